"""The public Network. The layers below work in numbers, not names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from bnet import formats
from bnet.errors import QueryError
from bnet.inference import Budget, Explanation, Plan, exported, make_engine
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.given import Given, reusable
from bnet.model.evidence.lookup import find_targets, find_variable, find_variables
from bnet.model.model import Model
from bnet.model.training.report import FitReport
from bnet.spec.document import is_frame
from bnet.support import arguments
from bnet.support.arguments import Seed
from bnet.support.caching import cached_property
from bnet.support.files import PathLike, as_path
from bnet.support.text import counted, quote

# pandas, networkx and matplotlib each take longer to import than a query takes to answer.
if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bnet.cases.frames import Columns
    from bnet.explorer.page import Page
    from bnet.model.labels import Labels, Marginals

Names = str | Iterable[str]


class Network:
    """A Bayesian network: immutable, always valid, picklable and safe across threads.

    Make one with `bnet.load`, `bnet.loads`, `bnet.from_dict` or `bnet.example`.
    """

    def __init__(
        self, model: Model, budget: Budget | None = None, report: FitReport | None = None
    ) -> None:
        self._model, self._budget, self._report = model, budget or Budget(), report
        self.engine = make_engine(model, self._budget)

    def __reduce__(self) -> tuple[type[Network], tuple[Any, ...]]:
        return Network, (self._model, self._budget, self._report)

    def __repr__(self) -> str:
        name = f" {quote(self.name)}" if self.name else ""
        return f"<Network{name}: {counted(len(self.variables), 'variable')}>"

    @property
    def model(self) -> Model:
        """The frozen data, for the layers above. Like `engine`, it is not a stable interface."""
        return self._model

    @cached_property
    def labels(self) -> Labels:
        from bnet.model.labels import Labels

        return Labels(self.model)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def description(self) -> str:
        return self.model.description

    @property
    def report(self) -> FitReport | None:
        """How it went, if this network came from `fit` or `learn`."""
        return self._report

    @property
    def params(self) -> dict[str, Fraction]:
        return dict(self.model.params)

    @property
    def variables(self) -> list[str]:
        """Every variable in declared order, with a repeated node as its numbered copies.

        The decisions come last, if any of them is a parent or knows something.
        """
        return list(islice(self.model.variables, len(self.model.listed)))

    @property
    def decisions(self) -> list[str]:
        """In the order in which they are made. `states` gives the options of each."""
        return list(self.model.decisions)

    def states(self, variable: str) -> list[str]:
        """The states of a variable, or of a repeated node, in declared order."""
        return list(self.model.owners[find_variables(self.model, [variable])[0]].states)

    def parents(self, variable: str) -> list[str]:
        parents = self.model.parents[find_variable(self.model, variable)]
        return [self.model.variables[parent] for parent in parents]

    def table(self, variable: str) -> pd.DataFrame:
        """A row for each combination of the parents' states, and a column for each state."""
        number = find_variable(self.model, variable)
        return self.labels.table(number, self.engine.table(number))

    def label(self, variable: str) -> str:
        """The name to show for a variable: its label, if it has one."""
        number = find_variable(self.model, variable)
        return self.model.owners[number].label or self.model.variables[number]

    def describe(self, variable: str) -> str:
        """A variable's description."""
        return self.model.owners[find_variables(self.model, [variable])[0]].description

    def save(self, path: PathLike, *, format: str | None = None, rename: bool = False) -> None:
        """Write the format that the suffix names. A failure leaves any old file as it was.

        A name that the format cannot hold is a ModelError or, with `rename`, is replaced.
        """
        formats.write_file(self.engine, as_path(path), format, rename)

    def dumps(self, format: str = "yaml", *, rename: bool = False) -> str:
        """The text that `save` would write. "dot" and "mermaid" give the graph alone."""
        return formats.write(self.engine, format, rename)

    def to_dict(self) -> dict[str, Any]:
        """What `from_dict` takes: the YAML format as dicts, lists and text, to change at will."""
        from bnet.spec.describe import describe

        return describe(self.model)

    def to_networkx(self) -> nx.DiGraph[str]:
        """The graph, with each variable's states, parents and table as attributes."""
        from bnet.formats.foreign.objects import to_networkx

        return to_networkx(self.engine.tabulated(lenient=True))

    def to_pgmpy(self) -> Any:
        """The same network as a pgmpy DiscreteBayesianNetwork."""
        from bnet.formats.foreign.objects import to_pgmpy

        return to_pgmpy(exported(self.engine))

    def edit(self, changes: Mapping[str, Mapping[str, Any] | None]) -> Network:
        """A new network, in which each node named has these keys merged in, or is added.

        None removes a node or a key. A table may be a labelled DataFrame or an array. Params and
        expressions are kept. Raises a ModelError that lists every mistake.
        """
        from bnet.spec.editing import edit

        return Network(edit(self.model, changes), self._budget)

    def with_params(self, params: Mapping[str, object]) -> Network:
        """This network with other values for some of its params."""
        return Network(formats.with_params(self.model, params), self._budget)

    def with_limits(
        self,
        memory: int | str | None = None,
        work: float | None = None,
        accuracy: float | None = None,
        threads: int | None = None,
    ) -> Network:
        """This network with other limits on inference.

        `memory` is in bytes, or text such as "500MB"; the default is 2 GiB. `work` counts the
        multiplications of one query; the default is 2e11. `accuracy` is that of a probability
        which involves a quantity; the default is 0.001. `threads` is by default the number of
        processors, and never changes an answer.
        """
        budget = self._budget.replace(memory, work, accuracy, threads)
        return Network(self.model, budget, self._report)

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

        With `exact`, the values are fractions, computed from the numbers as typed. If a quantity
        is involved, `attrs["error"]` is an estimate of the largest error.
        Raises QueryError, ImpossibleEvidence or TooLarge.
        """
        targets = find_targets(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        return self.labels.posterior(targets, *self.engine.estimate(targets, known, exact))

    def marginals(
        self,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> Marginals:
        """The posterior of every variable, for about the cost of three queries."""
        known = resolve(self.model, evidence, likelihood, do)
        values = self.engine.flat_marginals(self.model.listed, known, exact)
        return self.labels.marginals(values)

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
        """P(evidence), which is 0 if it is impossible. Below 1e-308, use `log_probability`.

        With a number on a continuous law, it is a density, and may pass 1.
        """
        return self.engine.probability(resolve(self.model, evidence, likelihood, do), exact)

    def log_probability(
        self, evidence: Given = None, *, likelihood: Given = None, do: Given = None
    ) -> float:
        """The natural logarithm of P(evidence): finite however small, and -inf if impossible."""
        return self.engine.log_probability(resolve(self.model, evidence, likelihood, do))

    def mpe(
        self,
        evidence: Given | pd.DataFrame = None,
        over: Names | None = None,
        *,
        likelihood: Given = None,
        do: Given = None,
    ) -> Explanation:
        """The most probable states of all the unobserved variables together.

        With `over`, of those variables alone, and the others are summed out (marginal MAP).
        Over a chain that is the most likely path, and the evidence may have a row for each step.
        """
        net, known = self.by_step(evidence, likelihood, do)
        model, known = net.model, known.expanded()
        named = model.listed if over is None else find_variables(model, over)
        variables = [
            v for v in dict.fromkeys(named) if v not in known.observed and v not in known.forced
        ]
        return net.engine.most_probable(variables, known)

    def by_step(
        self, evidence: Given | pd.DataFrame, likelihood: Given, do: Given
    ) -> tuple[Network, Evidence]:
        """For the layers above. A frame with a row for each step may need a longer network."""
        if not (is_frame(evidence) and self.model.repeated):
            return self, resolve(self.model, cast(Given, evidence), likelihood, do)
        from bnet.cases import steps

        if not (names := steps.stepped(self.model, evidence)):
            return self, resolve(self.model, cast(Given, evidence), likelihood, do)
        net = self.with_steps(names, len(cast("pd.DataFrame", evidence)))
        return net, resolve(net.model, steps.as_evidence(net.model, evidence), likelihood, do)

    def with_steps(self, names: Iterable[str], steps: int, fewer: bool = False) -> Network:
        """For the layers above. See `formats.with_steps`."""
        model = formats.with_steps(self.model, names, steps, fewer)
        return self if model is self.model else Network(model, self._budget)

    def plan(
        self,
        target: Names | None = None,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
    ) -> Plan:
        """What `query` would do and spend or, with no target, `marginals`. Nothing is run."""
        targets: Sequence[int] = self.model.listed
        if target is not None:
            targets = find_targets(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        return self.engine.plan(targets, target is not None, known)

    def predict(
        self,
        frame: pd.DataFrame,
        target: str,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        errors: Literal["raise", "coerce"] = "raise",
        unknown: Literal["raise", "blank"] = "raise",
        ignore: Columns = (),
    ) -> pd.DataFrame:
        """The target's posterior for each row, with the frame's index and a column per state.

        The columns named after other variables are evidence, but for those to `ignore`, and a blank
        is unobserved. Any `evidence` holds for every row. A row with an unknown value or impossible
        evidence raises, or with errors="coerce" gives NaN. With unknown="blank", a value that the
        model lacks is unobserved. A Dask frame gives a lazy Dask frame.
        """
        from bnet.cases import frames

        variable, frame = find_variable(self.model, target), frames.without(frame, ignore)
        given = reusable(evidence, likelihood, do)
        known = resolve(self.model, **given)
        if frames.is_dask(frame):
            lazy: Any = frame
            job: Any = partial(self.predict, target=target, errors=errors, unknown=unknown, **given)
            return lazy.map_partitions(job, meta=job(lazy._meta))  # type: ignore[no-any-return]
        values = frames.score(self.engine, frame, variable, known, errors, unknown)
        return self.labels.rows(values, frame.index, variable)

    def log_probabilities(
        self,
        frame: pd.DataFrame,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        errors: Literal["raise", "coerce"] = "raise",
        unknown: Literal["raise", "blank"] = "raise",
        ignore: Columns = (),
    ) -> pd.Series[float]:
        """`log_probability` of each row, read as in `predict`. An impossible row gives -inf."""
        import pandas as pd

        from bnet.cases import frames

        known = resolve(self.model, evidence, likelihood, do)
        values = frames.score(
            self.engine, frames.without(frame, ignore), None, known, errors, unknown
        )
        return pd.Series(values[:, 0], frame.index, name="log_probability", copy=False)

    def sample(
        self,
        count: int,
        evidence: Given = None,
        seed: Seed = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        sequence: str | None = None,
    ) -> pd.DataFrame:
        """Cases drawn from the posterior, however rare the evidence, as categoricals.

        With `sequence`, there is a row for each step, and a column of that name numbers the cases.
        """
        known = resolve(self.model, evidence, likelihood, do)
        count, rng = arguments.whole("count", count, 0), arguments.generator(seed)
        codes = self.engine.sample(count, known, rng)
        return self.labels.cases(codes) if sequence is None else self.labels.steps(codes, sequence)

    def likelihood_weighting(
        self,
        target: str,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        samples: int = 100_000,
        seed: Seed = 0,
    ) -> pd.DataFrame:
        """An estimate of a posterior, for a network too large for `query`.

        The columns are probability and standard_error, and `attrs` has "effective_samples".
        Raises TooLarge if those are too few to trust.
        """
        variable = find_variable(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        count, rng = arguments.whole("samples", samples, 1), arguments.generator(seed)
        found = self.engine.likelihood_weighting(variable, known, count, rng)
        return self.labels.estimate(variable, *found)

    def independent(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the graph alone makes two (sets of) variables independent: d-separation."""
        one, other, known = (set(find_variables(self.model, n)) for n in (first, second, given))
        if not one or not other:
            raise QueryError("name at least one variable on each side")
        return self.engine.independent(one, other, known)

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
        strength: pd.DataFrame | None = None,
    ) -> Figure:
        """Draw the graph with each node's probabilities, and save it if there is a `path`.

        `around` keeps the nodes within `radius` links of those named. `ax` draws into your axes.
        `strength`, from `link_strength`, sets the widths of the arrows.
        """
        from bnet.drawing.picture import draw
        from bnet.drawing.scene import Options

        centres = None if around is None else find_variables(self.model, around)
        known = resolve(self.model, evidence, likelihood, do)
        # With a node in doubt there is no prior to show. A finding is a question, and is refused.
        if self.model.is_marked and not (known.findings or known.forced):
            names_only = True
        options = Options(
            names_only, direction, centres, arguments.whole("radius", radius, 0), layout
        )
        return draw(self.engine, known, options, title, path, ax, strength)

    def explore(
        self,
        evidence: Given = None,
        path: PathLike | None = None,
        *,
        likelihood: Given = None,
        do: Given = None,
    ) -> Page:
        """The explorer as one HTML page that works offline, saved if there is a `path`.

        It shows itself in a notebook. Raises TooLarge if the network is too large for a page.
        """
        from bnet.explorer.offline import offline_page

        return offline_page(self.engine, resolve(self.model, evidence, likelihood, do), path)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """The picture for a notebook, if the network is small enough to take in."""
        from bnet.drawing.picture import preview

        return preview(self.engine, resolve(self.model))
