"""What the readers of one spec's nodes and payoffs share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bnet.model.assemble import Draft
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.spec.patches import Patch
from bnet.spec.reading.params import Params
from bnet.support.caching import cached_property

if TYPE_CHECKING:
    from bnet.model.priors import Priors


@dataclass
class Context:
    """The state of one build, which is handed to each reader."""

    params: Params
    problems: Problems
    nodes: Collection[str]  # the names of the decisions and nodes
    ambiguous: Collection[str]  # the names that both a param and a quantity have
    to_fit: bool  # whether tables and states may be missing
    mentions: dict[str, Sequence[str]] = field(default_factory=dict)  # as in `Source`
    patches: list[Patch] = field(default_factory=list)  # to the spec that the model will keep
    # The checks of the drafts that are `over_steps`, to be made once all the nodes are finished.
    postponed: list[tuple[Draft, Callable[[Priors, Mapping[str, Node]], None]]] = field(
        default_factory=list
    )

    @cached_property
    def mentioned(self) -> set[str]:
        """The nodes that any expression names. Read this only once every node has been drafted."""
        return set().union(*self.mentions.values())

    @cached_property
    def priors(self) -> Priors:
        """The cases that are drawn from the nodes' priors, on which laws are tried."""
        from bnet.model.priors import Priors

        return Priors()
