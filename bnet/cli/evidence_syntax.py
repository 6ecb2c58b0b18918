"""Evidence as it is typed on the command line, in the form that the Python interface takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bnet.errors import QueryError
from bnet.model.evidence.lookup import find_variables
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support import numerals
from bnet.support.text import quote

Pairs = list[str] | None


def assignments(pairs: Pairs, option: str) -> dict[str, str]:
    """Return each NAME=VALUE of an option as a name and its text."""
    for pair in pairs or ():
        if "=" not in pair:
            raise QueryError(f"{option} takes NAME=VALUE, and was given {quote(pair)}")
    return {name.strip(): value for name, value in (pair.split("=", 1) for pair in pairs or ())}


def likelihoods(model: Model, pairs: Pairs) -> dict[str, Any]:
    given = _pairs(model, pairs, "--likelihood")
    return _once([(name, _weights(value, "--likelihood")) for name, _, value in given])


def _pairs(model: Model, pairs: Pairs, option: str) -> Iterator[tuple[str, Node, str]]:
    """Yield the variable or repeated node that each NAME=VALUE names, its node, and the value."""
    for pair in pairs or ():
        # Either side may hold "=" too, as the state ">=7.5" does.
        splits = [(pair[:i], pair[i + 1 :]) for i, character in enumerate(pair) if character == "="]
        if not splits:
            raise QueryError(f"{option} takes NODE=VALUE, and was given {quote(pair)}")
        name, value = next((s for s in splits if model.names.candidates(s[0])), splits[0])
        node = model.node_of[find_variables(model, name)[0]]
        yield model.names.names[model.names.find(name, "variable")], node, value


def _once(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dictionary, and refuse a name that is given twice."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise QueryError(f"{quote(name)} is given twice: give it once")
    return dict(pairs)


def observations(model: Model, pairs: Pairs, option: str) -> dict[str, Any]:
    """Return the findings of -e or --do. A repeated node gets a list of states, or counts."""
    single: list[tuple[str, Any]] = []
    repeated: dict[Node, list[tuple[str, int]]] = {}
    by_count: set[Node] = set()
    for name, node, value in _pairs(model, pairs, option):
        is_repeated = name == node.name and bool(node.repeat)  # and not one copy of such a node
        runs = list(_runs(node, value, counts=is_repeated))
        has_colons = all(":" in text and not node.state_names.candidates(text) for text, _ in runs)
        if option == "--do" and has_colons and not is_repeated:  # a soft intervention
            single.append((name, _weights(value, option)))
        elif is_repeated:
            if node not in repeated:
                single.append((name, None))  # keeps its place in the order
            repeated.setdefault(node, []).extend(runs)
            # A colon that is no part of a state's name comes before a count.
            if value.count(":") > sum(state.count(":") for state, _ in runs):
                by_count.add(node)
        else:
            single.append((name, [state for state, _ in runs] if len(runs) > 1 else runs[0][0]))
    given = _once(single)
    for node, runs in repeated.items():
        counts: Counter[str] = Counter()
        for state, count in runs:
            counts[state] += count
        # Too many are passed on as counts, to be refused without being spelled out.
        fits = counts.total() <= (node.repeat or 0)
        listed = fits and (len(counts) < len(runs) or node not in by_count)
        if node.name in model.ordered:  # a command may add steps, so any number fits
            listed = node not in by_count
        given[node.name] = [s for s, count in runs for _ in range(count)] if listed else counts
    return given


def _is_one_number(node: Node, value: str, repeated: bool) -> bool:
    """Return whether commas are inside a number, as in 1,250,000 or >0,5, not between values."""
    bins, pieces = node.bins, value.split(",")
    if not bins or len(pieces) < 2:
        return False
    ends = [end for end in value.lstrip("<>= ").split("..") if end]
    if not all(numerals.parse(end) or numerals.infinity(end) for end in ends):
        return False
    # A list of numbers means something only if it has one for each copy, or a bin for each number.
    found = [bins.candidates(piece) for piece in pieces]
    listed = all(found) and (repeated or all(np.isfinite(bins.single[i]).all() for i in found))
    if not listed and all(found) and len(pieces) == 2 and bins.number(value) is not None:
        decimal, interval = value.replace(",", "."), value.replace(",", "..")
        raise QueryError(
            f"for {quote(node.name)}, {quote(value)} could be one number or an interval: "
            f"write {quote(decimal)} or {quote(interval)}"
        )
    if not listed:
        return not repeated
    edges, thousands = bins.bounds[np.isfinite(bins.bounds)], numerals.parse(value)
    number = float(thousands.point) if thousands and thousands.point else np.nan
    # It may still be one number: if a later piece has a leading zero, or the whole is in range.
    padded = any(piece[0] == "0" for piece in pieces[1:]) and not np.isnan(number)
    if padded or edges.min(initial=np.inf) <= number <= edges.max(initial=-np.inf):
        raise QueryError(
            f"for {quote(node.name)}, {quote(value)} could be one number or {len(pieces)}: "
            "leave out the commas, or put a space after each"
        )
    return False


def _runs(node: Node, value: str, counts: bool) -> Iterator[tuple[str, int]]:
    """Yield each state in a list such as a,b or a:12,b:8, with its count.

    A state's own name may hold a comma or a colon. Counts are read only if `counts` is true.
    """

    def run(text: str) -> tuple[str, int]:
        state, colon, count = text.rpartition(":")
        if counts and colon and count.strip().isdecimal() and not node.state_names.candidates(text):
            return state, int(count)
        return text, 1

    if _is_one_number(node, value, counts):
        yield value, 1
        return
    pieces = value.split(",")
    longest = 1 + max(state.count(",") for state in node.states)
    start = 0
    while start < len(pieces):
        # The longest run of pieces that names a state is taken, or else a single piece.
        for end in range(min(start + longest, len(pieces)), start, -1):
            state, count = run(",".join(pieces[start:end]))
            if node.state_names.candidates(state):
                break
        else:
            if start > 0 and "=" in state:
                cause = f"{quote(state)} is not a state of {quote(node.name)}"
                raise QueryError(f"{cause}: give each node its own option")
        yield state, count
        start = end


def _weights(value: str, option: str) -> list[str] | dict[str, str]:
    """Return the weights of some states: in order, or by state if each is written STATE:WEIGHT."""
    if found := numerals.hidden_thousands(value):
        raise QueryError(f"in {option}, {found} could be one number or several")
    pieces = value.split(",")
    if all(":" in piece for piece in pieces):
        parts = (piece.rpartition(":") for piece in pieces)
        return _once([(state, weight) for state, _, weight in parts])
    return pieces
