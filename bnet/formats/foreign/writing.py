"""What the writers of other tools' files share: plain variables, with names they can hold."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bnet.errors import mistake
from bnet.model.nodes import Model, Node
from bnet.model.ordering import dependency_order
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.text import quote


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    meaning: str


IDENTIFIER = Rule(
    re.compile(r"[A-Za-z_][A-Za-z0-9_]*"), "letters, digits and _, and no digit first"
)
# No control characters, which XML refuses, and no outer spaces, which readers drop.
TEXT = Rule(
    re.compile(r"(?!\s)[^\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+(?<!\s)"),
    "no outer spaces or control characters",
)
ANYTHING = Rule(re.compile(".*", re.DOTALL), "any name")


class Variable(NamedTuple):
    name: str
    states: Sequence[str]
    parents: Sequence[int]
    label: str
    state_labels: Sequence[str]
    node: Node


class Flat(NamedTuple):
    """A model with its repeated nodes spelled out."""

    name: str
    description: str
    variables: list[Variable]

    def parents(self, variable: Variable) -> list[Variable]:
        return [self.variables[parent] for parent in variable.parents]

    def positions(self) -> dict[str, tuple[int, int]]:
        """A place for each variable in an editor's window, a row per generation, parents first."""
        needs = {v.name: [parent.name for parent in self.parents(v)] for v in self.variables}
        filled: Counter[int] = Counter()
        places: dict[str, tuple[int, int]] = {}
        for name in dependency_order(needs)[0]:
            y = max((places[parent][1] + 110 for parent in needs[name]), default=30)
            places[name] = (30 + 150 * filled[y], y)
            filled[y] += 1
        return places

    def rows(self, variable: Variable) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """Each row's parent states, and its numbers with every digit."""
        if 4 * variable.node.kind.entries > limits.FILE_BYTES:
            cause = "its table is too large to spell out in this format: YAML keeps it compact"
            raise mistake(cause, node=variable.name)
        values = variable.node.table.values
        labels = itertools.product(*(parent.states for parent in self.parents(variable)))
        return zip(labels, (list(map(repr, row)) for row in values.tolist()), strict=True)


def check_size(length: int) -> None:
    if length > limits.FILE_BYTES:
        most = limits.FILE_BYTES // 2**20
        raise mistake(f"the file would pass the limit of {most} MiB, and could not be read back")


def joined(pieces: Iterator[str]) -> str:
    """The lines of a file, given up as soon as they are too many."""
    lines, length = [], 0
    for line in pieces:
        lines.append(line)
        length += len(line) + 1
        check_size(length)
    return "\n".join([*lines, ""])


def flatten(model: Model, format: str, nodes: Rule, states: Rule, rename: bool) -> Flat:
    """Raises a ModelError for names that the format cannot hold, unless they may be replaced."""
    problems = Problems()

    def held(names: Sequence[str], rule: Rule, owner: str | None) -> list[str]:
        taken, result = set(names), list(names)
        for index, name in enumerate(names):
            if rule.pattern.fullmatch(name):
                continue
            if not rename:
                what = "the name" if owner is None else f"the state {quote(name)}"
                problems.add(
                    f"{format} cannot hold {what}: it takes {rule.meaning}. Change it, save as "
                    "YAML, or have such names replaced (rename=True, or --rename).",
                    node=name if owner is None else owner,
                )
                if owner is not None:
                    break
            stem = identifier(name)
            options = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(index + 1)))
            result[index] = next(o for o in options if o not in taken and rule.pattern.fullmatch(o))
            taken.add(result[index])
        return result

    def labels(old: Sequence[str], new: Sequence[str], given: Sequence[str]) -> list[str]:
        """A name that was replaced lives on as the label."""
        rows = itertools.zip_longest(old, new, given, fillvalue="")
        return [label or (before if before != after else "") for before, after, label in rows]

    names = held(model.variables, nodes, None)
    titles = labels(model.variables, names, [node.label for node in model.owners])
    of_node = {}
    for node in model.nodes.values():
        spelled = held(node.states, states, node.name)
        of_node[node] = (spelled, labels(node.states, spelled, node.state_labels))
    problems.raise_any()
    parts = zip(names, model.parents, titles, model.owners, strict=True)
    variables = [
        Variable(name, of_node[node][0], parents, title, of_node[node][1], node)
        for name, parents, title, node in parts
    ]
    return Flat(model.name, model.description, variables)


def identifier(name: str) -> str:
    """A name that every format can hold, as like this one as may be."""
    for sign, word in (("<=", "le_"), (">=", "ge_"), ("<", "lt_"), (">", "gt_"), ("+", "_plus")):
        name = name.replace(sign, word)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[\W_]+", "_", plain).strip("_")
    return plain if plain[:1].isalpha() else f"x{plain}"
