"""One good elimination order for a whole network, which most queries can use as it is.

Pruning and evidence only remove variables, so they never make that order worse.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

from bnet.inference.order import default_order
from bnet.inference.scopes import Scope, Sizes

_WIDEST = 64  # no product of more variables can be run


class StandingOrder:
    def __init__(self, scopes: Sequence[Scope], sizes: Sizes) -> None:
        # A variable in one scope alone goes first at no cost. That is most of a large network.
        uses = Counter("".join(scopes))
        self._leaves = {scope[-1]: scope[:-1] for scope in scopes if scope and uses[scope[-1]] == 1}
        scopes = list(
            dict.fromkeys(self._leaves.get(scope[-1], scope) for scope in scopes if scope)
        )
        names = default_order(scopes, sizes)
        self._rank = rank = dict(zip([*self._leaves, *names], count()))
        # The elimination tree: a variable's product, and the variable that its result waits for.
        self._cliques: dict[str, Scope] = {}
        self._next: dict[str, str] = {}
        waiting: dict[str, set[str]] = {name: {name} for name in names}
        for scope in filter(None, scopes):
            waiting[min(scope, key=rank.__getitem__)].update(scope)
        for name in names:
            clique = waiting.pop(name)
            self._cliques[name] = "".join(sorted(clique, key=rank.__getitem__))
            if 1 < len(clique) <= _WIDEST:
                self._next[name] = self._cliques[name][1]
                waiting[self._next[name]].update(self._cliques[name][1:])

    def sort(self, names: Iterable[str], target: str = "") -> list[str]:
        """The names in order, with the tree turned to end at the target.

        Otherwise the target would ride along in every table from its own place to the end.
        """
        last = dict.fromkeys(self._leaves.get(target, ""))
        target = min(last, key=self._rank.__getitem__, default=target)
        while target in self._cliques:
            last.update(dict.fromkeys(self._cliques[target]))
            target = self._next.get(target, "")
        rest = set(names)
        ending = [name for name in reversed(last) if name in rest]
        return sorted(rest.difference(ending), key=self._rank.__getitem__) + ending
