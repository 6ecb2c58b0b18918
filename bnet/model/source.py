"""Where a model came from: its file, and what is needed to build it again with other params."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from bnet.model.doubts import Doubt


@dataclass(frozen=True, eq=False)
class Source:
    document: object = None  # the YAML as typed, to rebuild with other params
    file: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)  # params, in place of the file's
    other_doubts: tuple[Doubt, ...] = ()  # on no node or payoff, such as a saved query's
    unused: frozenset[str] = frozenset()  # the params on which nothing depends
    # For each node, the params that its definition uses.
    uses: Mapping[str, frozenset[str]] = field(default_factory=dict)
