"""The public Network. The layers below work in numbers; names and pandas labels go on here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

from bnet import formats
from bnet.errors import QueryError
from bnet.files import PathLike
from bnet.inference.engine import Engine
from bnet.model.evidence import (
    Given,
    find_targets,
    find_variable,
    find_variables,
    is_several,
    resolve,
)
from bnet.model.nodes import Model
from bnet.text import counted, quote

# pandas, networkx and matplotlib each take longer to import than a query takes to answer.
if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bnet.labels import Labels

Names = str | Iterable[str]


class Network:
    """A discrete Bayesian network: immutable, always valid, picklable and safe across threads.

    Make one with `bnet.load`, `bnet.loads`, `bnet.from_dict` or `bnet.example`.
    """

    def __init__(self, model: Model) -> None:
        self._model = model

    def __reduce__(self) -> tuple[type[Network], tuple[Model]]:
        return Network, (self.model,)

    def __repr__(self) -> str:
        name = f" {quote(self.name)}" if self.name else ""
        return f"<Network{name}: {counted(len(self.variables), 'variable')}>"

    @property
    def model(self) -> Model:
        """The frozen data, for the layers above. Like `engine`, it is not a stable interface."""
        return self._model

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model)

    @cached_property
    def _labels(self) -> Labels:
        from bnet.labels import Labels

        return Labels(self.model)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def description(self) -> str:
        return self.model.description

    @property
    def params(self) -> dict[str, Fraction]:
        return dict(self.model.params)

    @property
    def variables(self) -> list[str]:
        """Every variable in declared order, with a repeated node as its numbered copies."""
        return list(self.model.variables)

    def states(self, variable: str) -> list[str]:
        """The states of a variable, or of a repeated node, in declared order."""
        return list(self.model.owners[find_variables(self.model, [variable])[0]].states)

    def parents(self, variable: str) -> list[str]:
        parents = self.model.parents[find_variable(self.model, variable)]
        return [self.model.variables[parent] for parent in parents]

    def table(self, variable: str) -> pd.DataFrame:
        """A row for each combination of the parents' states, and a column for each state."""
        return self._labels.table(find_variable(self.model, variable))

    def with_params(self, params: Mapping[str, object]) -> Network:
        """This network with other values for some of its params."""
        return Network(formats.with_params(self.model, params))

    def query(
        self,
        target: Names,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> pd.Series[Any]:
        """The posterior of one variable, or the joint posterior of a list of them.

        With `exact`, the values are fractions, computed from the numbers as typed.
        Raises QueryError, ImpossibleEvidence or TooLarge.
        """
        targets = find_targets(self.model, target if is_several(target) else [target])
        known = resolve(self.model, evidence, likelihood, do)
        values = self.engine.posterior(targets, known, exact)
        if len(targets) == 1:
            return self._labels.series(targets[0], values)
        return self._labels.joint(targets, values)

    def marginals(
        self,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> Mapping[str, pd.Series[Any]]:
        """The posterior of every variable, for about the cost of three queries."""
        known = resolve(self.model, evidence, likelihood, do)
        values = self.engine.marginals(range(len(self.model.variables)), known, exact)
        return self._labels.marginals(values)

    @overload
    def probability(
        self,
        evidence: Given = ...,
        *,
        likelihood: Given = ...,
        do: Given = ...,
        exact: Literal[True],
    ) -> Fraction: ...

    @overload
    def probability(
        self,
        evidence: Given = ...,
        *,
        likelihood: Given = ...,
        do: Given = ...,
        exact: Literal[False] = ...,
    ) -> float: ...

    def probability(
        self,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> float | Fraction:
        """P(evidence), which is 0 if it is impossible. Below 1e-308, use `log_probability`."""
        return self.engine.probability(resolve(self.model, evidence, likelihood, do), exact)

    def log_probability(
        self, evidence: Given = None, *, likelihood: Given = None, do: Given = None
    ) -> float:
        """The natural logarithm of P(evidence): finite however small, and -inf if impossible."""
        return self.engine.log_probability(resolve(self.model, evidence, likelihood, do))

    def independent(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the graph alone makes two (sets of) variables independent: d-separation."""
        import networkx as nx

        one, other, known = (
            set(find_variables(self.model, names)) for names in (first, second, given)
        )
        if not one or not other:
            raise QueryError("name at least one variable on each side")
        one, other = one - known, other - known  # what is known depends on nothing
        if one & other:
            return False
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(len(self.model.variables)))
        graph.add_edges_from(
            (p, v) for v, parents in enumerate(self.model.parents) for p in parents
        )
        return not (one and other) or bool(nx.is_d_separator(graph, one, other, known))

    def draw(
        self,
        evidence: Given = None,
        path: PathLike | None = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        ax: Axes | None = None,
        names_only: bool = False,
        direction: Literal["auto", "down", "right"] = "auto",
        around: Names | None = None,
        radius: int = 1,
        layout: Literal["auto", "dot", "layered"] = "auto",
        title: str | None = None,
    ) -> Figure:
        """Draw the graph with each node's probabilities, and save it if there is a `path`.

        `around` keeps the nodes within `radius` links of those named. `ax` draws into your axes.
        """
        from bnet.drawing.picture import Options, draw

        centres = None if around is None else find_variables(self.model, around)
        options = Options(names_only, direction, centres, radius, layout, title)
        known = resolve(self.model, evidence, likelihood, do)
        return draw(self.engine, known, options, path, ax)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """The picture for a notebook, if the network is small enough to take in."""
        from bnet.drawing.picture import preview

        return preview(self.engine, resolve(self.model))
