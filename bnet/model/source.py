"""Where a model came from: its file, and what is needed to build it again after a change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from bnet.model.problems import Doubt


class Written(Protocol):
    """A `bnet.spec.spec.Spec`, which this layer cannot import. `spec_of` there gives all of it."""

    def definition(self, section: str, name: str) -> Any:
        """Return an entry of a section as plain data, or an empty dict if there is none."""


@dataclass(frozen=True, eq=False)
class Source:
    """What a model was built from, and what was learned of its params on the way."""

    spec: Written | None = None  # None if the model came from another tool, or was derived
    file: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)  # params, in place of the file's
    other_doubts: tuple[Doubt, ...] = ()  # on no node or payoff, such as a saved query's
    unused: frozenset[str] = frozenset()  # the params on which nothing depends
    # For each node, the params that its definition uses.
    uses: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For each node that is written in expressions, the nodes that those name.
    mentions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    cites_lines: bool = True  # False once it is edited, since the text no longer describes it
