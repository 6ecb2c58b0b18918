"""What the readers of one file's nodes and decisions share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bnet.spec.document import Value
from bnet.spec.params import Params
from bnet.support.caching import cached_property

if TYPE_CHECKING:
    from bnet.model.priors import Priors


@dataclass
class Context:
    params: Params
    nodes: Mapping[Any, Value]  # as they were typed
    mentioned: set[str] = field(default_factory=set)  # the nodes that an expression names

    @cached_property
    def priors(self) -> Priors:
        from bnet.model.priors import Priors

        return Priors()
