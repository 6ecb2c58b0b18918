"""Where a model came from: its file, and what is needed to build it again after a change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bnet.model.problems import Doubt


@dataclass(frozen=True, eq=False)
class Source:
    """What a model was built from, and what was learned of its params on the way."""

    spec: object = None  # for `spec_of` to read. A derived model, or another tool's, has none.
    file: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)  # params, in place of the file's
    repeats: Mapping[str, int] = field(default_factory=dict)  # that rows of data have changed
    other_doubts: tuple[Doubt, ...] = ()  # on no node or payoff, such as a saved query's
    unused: frozenset[str] = frozenset()  # the params on which nothing depends
    # For each node, the params that its definition uses.
    uses: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For each node that is written in expressions, the nodes that those name.
    mentions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    has_parts: bool = False  # so that a deferred spec need not be made to find out
    cites_lines: bool = True  # False once it is edited, since the text no longer describes it
