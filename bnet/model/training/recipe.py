"""How a network is learned from data: `learn`'s options, which its file keeps."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Number
from typing import Any, Literal, cast, get_args

from bnet.errors import QueryError
from bnet.model.numbering import NumberedNodes
from bnet.support import arguments, limits
from bnet.support.arguments import is_pair, is_several
from bnet.support.text import quote, unknown

Method = Literal["hill-climb", "tan", "naive", "pc"]
Score = Literal["bic", "aic", "bdeu", "k2"]
# "cut" is for automatic bins. "auto" chooses among that and the two distributions.
BinningWord = Literal["auto", "cut", "normal", "lognormal"]
Binning = int | tuple[float, ...] | BinningWord | None  # or a count, edges, or None for no bins
Link = tuple[str, str]  # the names of a parent and its child

OTHERS = "else"  # the key in `bins` for the columns that it does not name


@dataclass(frozen=True)
class Recipe:
    """The checked options of `learn`, with which cross-validation can learn a network again."""

    method: str
    target: str | None
    score: str
    max_parents: int | None  # None for the default, which depends on the node
    required: tuple[Link, ...]
    forbidden: tuple[Link, ...]
    tiers: tuple[tuple[str, ...], ...]
    bins: Mapping[str, Binning]  # by column, and always with an entry for OTHERS
    pseudocount: float  # a file keeps this in its counts, and not with the other options
    seed: int
    checksum: str = ""  # of the structure that was learned, to detect later edits

    @staticmethod
    def of(
        target: object = None,
        *,
        method: object = "hill-climb",
        score: object = "bic",
        required: Any = (),
        forbidden: Any = (),
        tiers: Any = (),
        max_parents: object = None,
        bins: Any = "auto",
        pseudocount: object = 1,
        seed: object = 0,
    ) -> Recipe:
        """Check a user's arguments, except for whether the columns that they name exist."""
        for option, value, choices in (("method", method, Method), ("score", score, Score)):
            if str(value) not in get_args(choices):
                raise QueryError(unknown(option, value, get_args(choices)))
        links, levels = (_links(required), _links(forbidden)), _tiers(tiers)
        if method in ("tan", "naive"):
            if target is None:
                raise QueryError(f"the method '{method}' needs a target")
            if any(links) or levels:
                raise QueryError(
                    f"the method '{method}' has a set form: it takes no edges or tiers"
                )
        by_column = bins.items() if hasattr(bins, "items") else [(OTHERS, bins)]
        if not isinstance(seed, Number):  # a file can keep only a number
            seed = arguments.generator(seed).integers(2**31)
        return Recipe(
            str(method),
            None if target is None else str(target),
            str(score),
            None if max_parents is None else arguments.whole("max_parents", max_parents, 0),
            *links,
            levels,
            {str(name): _binning(name, each) for name, each in [(OTHERS, "auto"), *by_column]},
            arguments.finite("pseudocount", 1 if pseudocount is None else pseudocount, 0),
            arguments.whole("seed", seed, 0),
        )

    def among(self, names: Collection[str]) -> Recipe:
        """Return the recipe without its constraints on columns other than these."""
        required, forbidden = (
            tuple(link for link in links if all(end in names for end in link))
            for links in (self.required, self.forbidden)
        )
        tiers = tuple(tuple(name for name in tier if name in names) for tier in self.tiers)
        return replace(self, required=required, forbidden=forbidden, tiers=tiers)

    def renamed(self, exact: Callable[[str], str]) -> Recipe:
        """Return the recipe with the columns' own names, where the user's match only loosely."""
        return replace(
            self,
            target=self.target and exact(self.target),
            required=tuple((exact(a), exact(b)) for a, b in self.required),
            forbidden=tuple((exact(a), exact(b)) for a, b in self.forbidden),
            tiers=tuple(tuple(map(exact, tier)) for tier in self.tiers),
            bins={name if name == OTHERS else exact(name): how for name, how in self.bins.items()},
        )


RECIPE_KEYS = [key for key in Recipe.__dataclass_fields__ if key != "pseudocount"]  # in a file


def checksum(model: NumberedNodes) -> str:
    """Return a checksum of the nodes, their states and their links, to tell if any has changed."""
    parts = [  # a law's bins are chosen from its numbers, so they are no part of the structure
        " ".join([name, *(() if node.kind.law else node.states), *sorted(node.parents)])
        for name, node in model.nodes.items()
    ]
    return f"{zlib.crc32(ascii(sorted(parts)).encode()):08x}"


def _links(given: Any) -> tuple[Link, ...]:
    if given is None:
        return ()
    pairs = list(given) if is_several(given) else [given]
    if not all(map(is_pair, pairs)):
        raise QueryError("required and forbidden are lists of pairs, such as [('A', 'B')]")
    return tuple((str(parent), str(child)) for parent, child in pairs)


def _tiers(given: Any) -> tuple[tuple[str, ...], ...]:
    if given is None:
        return ()
    ordered = is_several(given) and not isinstance(given, set | frozenset | Mapping)
    if not ordered or not all(map(is_several, tiers := list(given))):
        raise QueryError("tiers is a list of lists of columns, such as [['age', 'sex'], ['dose']]")
    return tuple(tuple(map(str, tier)) for tier in tiers)


def _binning(name: object, given: Any) -> Binning:
    """Check what the argument `bins` says of one column."""
    what = "bins" if name == OTHERS else f"bins for {quote(name)}"
    if given is None or (isinstance(given, str) and given.lower() == "none"):
        return None
    if isinstance(given, str) and given.lower() in get_args(BinningWord):
        return cast(BinningWord, given.lower())
    if isinstance(given, str) and given.isalpha():
        raise QueryError(unknown("value", given, [*get_args(BinningWord), "none"], f" of {what}"))
    if isinstance(given, str) or not isinstance(given, Iterable):
        count = arguments.whole(what, given, 2)
        if count > limits.LEARNED_STATES:
            raise QueryError(f"{what} passes the limit of {limits.LEARNED_STATES:,}")
        return count
    edges = tuple(arguments.real(f"each edge of the {what}", edge) for edge in given)
    if not 3 <= len(edges) <= limits.LEARNED_STATES + 1 or any(a >= b for a, b in pairwise(edges)):
        raise QueryError(
            f"the {what} need edges that rise, with both ends, for 2 to "
            f"{limits.LEARNED_STATES:,} bins: such as [0, 18, 65, inf]"
        )
    return edges
