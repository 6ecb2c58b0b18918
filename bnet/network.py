"""`Network`, the class through which users ask their questions.

Each method turns names into the numbers of variables and states, asks the engine, and puts the
names back on its answer. No arithmetic is done here.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial, wraps
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, overload

from bnet import formats, methods
from bnet.errors import QueryError
from bnet.inference import Budget, Explanation, Plan, Provenance, exported, make_engine
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import check_numeric, find_targets, find_variable, find_variables
from bnet.model.evidence.soft import softened
from bnet.model.evidence.values import Given, reusable
from bnet.model.model import Model
from bnet.over_time.paths import most_probable
from bnet.over_time.timeline import rows_in
from bnet.spec.variants import with_params, with_steps
from bnet.support import arguments
from bnet.support.arguments import Seed
from bnet.support.caching import cached_property
from bnet.support.data_frames import Frame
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
    from bnet.model.training.report import FitReport

VariableNames = str | Iterable[str]  # the name of one variable, or those of several
Question = TypeVar("Question", bound=Callable[..., Any])


def takes_rows(question: Question) -> Question:
    """Let a function of a network take a frame as its `evidence`, and a soft intervention in `do`.

    Either changes the network that the function is given.
    """
    place = question.__code__.co_varnames.index("evidence")

    @wraps(question)
    def ask(*args: Any, **keywords: Any) -> Any:
        evidence = args[place] if place < len(args) else keywords.get("evidence")
        if (evidence is None or type(evidence) is dict) and _is_hard(keywords.get("do")):
            return question(*args, **keywords)
        given = inspect.signature(question).bind(*args, **keywords).arguments
        first = next(iter(given))
        given[first], given["evidence"] = with_rows(given[first], evidence)
        if "do" in given:
            given[first], given["do"] = with_soft_do(given[first], given["do"])
        return question(**given)

    return cast(Question, ask)


def _is_hard(do: Given) -> bool:
    """Whether `do` plainly sets each of its variables to one value."""
    return do is None or (type(do) is dict and not any(hasattr(v, "items") for v in do.values()))


def with_soft_do(net: Network, do: Given) -> tuple[Network, dict[Any, Any]]:
    """Return the network under the soft interventions in `do`, and the rest of `do`."""
    model, rest = softened(net.model, do)
    return net if model is net.model else Network(model, net.engine.budget), rest


def with_rows(net: Network, evidence: Given) -> tuple[Network, Any]:
    """Return the network with a copy for each row of any frame, and the evidence as a mapping."""
    rows, others = rows_in(net.model, evidence, None, as_steps=False)
    if rows is None:
        return net, others
    if not rows.longest:
        raise QueryError("the data has no rows")
    given = rows.evidence(net.model, others)
    return _with_copies(net, tuple(rows.repeated(net.model)), rows.longest), given


@lru_cache(1)  # so that several questions on the same rows share their plans and samples
def _with_copies(net: Network, names: tuple[str, ...], count: int) -> Network:
    model = with_steps(net.model, names, count, fewer=True, same_bins=False)
    return Network(model, net.engine.budget)


class Network:
    """A Bayesian network: immutable, always valid, picklable and safe across threads.

    Get one from `bnet.load`, `bnet.loads`, `bnet.from_dict` or `bnet.example`, or from data with
    `bnet.fit` or `bnet.learn`. A network may also have decisions and payoffs. In a question, any
    decision that the evidence leaves open follows its best policy.

    Notes
    -----
    Each pandas result of a question says in ``attrs["method"]`` how it was found. With "tables", no
    quantity was involved and the answer is exact. With "gaussian", all the quantities were linear
    Gaussian, and it is exact but for rounding. With "cells", it is good to the accuracy that
    `with_limits` sets. With "sampling", ``attrs["error"]`` is three standard errors: see
    `with_method`.

    The attributes ``model`` (the frozen data), ``engine`` (inference, by variable number) and
    ``labels`` (which names the engine's arrays) are for the other parts of bnet. They are not a
    stable interface, and may change in any release.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("asia")
    >>> net
    <Network 'Chest clinic': 8 variables>
    >>> net.query("lung", {"xray": "yes"}).round(3).to_dict()
    {'yes': 0.489, 'no': 0.511}
    """

    def __init__(
        self, model: Model, budget: Budget | None = None, report: FitReport | None = None
    ) -> None:
        self.model, self._report = model, report
        self._budget = budget or Budget(method=model.method)
        self.engine = make_engine(model, self._budget)
        # The names that `query` has looked up, as a small query is quick enough for that to show.
        self._targets: dict[str, tuple[int, ...]] = {}

    def __reduce__(self) -> tuple[type[Network], tuple[Any, ...]]:
        return Network, (self.model, self._budget, self._report)

    def __repr__(self) -> str:
        name = f" {quote(self.name)}" if self.name else ""
        return f"<Network{name}: {counted(len(self.variables), 'variable')}>"

    @cached_property
    def labels(self) -> Labels:
        """What puts names on the engine's arrays. This is not a stable interface."""
        from bnet.model.labels import Labels

        return Labels(self.model)

    @property
    def name(self) -> str:
        """The network's name, which is empty if it has none.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").name
        'Chest clinic'
        """
        return self.model.name

    @property
    def description(self) -> str:
        """The network's description, which is empty if it has none.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").description
        'Why is the patient short of breath?'
        """
        return self.model.description

    @property
    def report(self) -> FitReport | None:
        """How the fitting went, for a network that was just made from data, or else None.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia")
        >>> net.report is None
        True
        >>> bnet.fit(net, net.sample(100, seed=0)).report.rows
        100
        """
        return self._report

    @property
    def params(self) -> dict[str, Fraction]:
        """The exact value of each param, in a new dict. To change one, use `with_params`.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cab").params
        {'witnesses': Fraction(20, 1), 'reliability': Fraction(3, 5)}
        """
        return dict(self.model.params)

    @property
    def variables(self) -> list[str]:
        """The names of the variables in declared order, with a repeated node as its copies.

        The decisions come last. They are listed only if one of them is a node's parent or knows
        something, or if the network has nothing else.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cab", {"witnesses": 2}).variables
        ['Culprit', 'Witness_1', 'Witness_2']
        """
        return list(islice(self.model.variables, len(self.model.reported)))

    @property
    def decisions(self) -> list[str]:
        """The names of the decisions, in the order in which they are made.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("oil")
        >>> net.decisions
        ['Test', 'Drill']
        >>> net.states("Drill")
        ['yes', 'no']
        """
        return list(self.model.decisions)

    def states(self, variable: str) -> list[str]:
        """Return the states of a variable, in declared order.

        Parameters
        ----------
        variable : str
            The name of a variable, a repeated node or a decision.

        Returns
        -------
        list of str
            The states. Those of a numeric node are its bins, and those of a decision its options.

        Raises
        ------
        QueryError
            If there is no such variable.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cab").states("Witness")
        ['red', 'blue']
        """
        return list(self.model.node_of[find_variables(self.model, [variable])[0]].states)

    def parents(self, variable: str) -> list[str]:
        """Return the parents of a variable.

        Parameters
        ----------
        variable : str
            The name of a variable. For a repeated node, name one copy, such as ``"Witness_1"``.

        Returns
        -------
        list of str
            The parent variables, in the order that the variable's table has them.

        Raises
        ------
        QueryError
            If there is no such variable.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").parents("dysp")
        ['bronc', 'either']
        """
        parents = self.model.parents[find_variable(self.model, variable)]
        return [self.model.variables[parent] for parent in parents]

    def table(self, variable: str) -> pd.DataFrame:
        """Return a variable's conditional probability table.

        A node that is defined by expressions has its table worked out over its bins and its
        parents' bins.

        Parameters
        ----------
        variable : str
            The name of a variable. For a repeated node, name one copy, such as ``"Witness_1"``.

        Returns
        -------
        pandas.DataFrame
            A row for each combination of the parents' states, and a column for each state. It is a
            copy, which can be changed and given to `edit`.

        Raises
        ------
        QueryError
            If there is no such variable, or it is a decision.
        TooLarge
            If the table would be too large to write out.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").table("lung")
        lung    yes    no
        smoke
        yes    0.10  0.90
        no     0.01  0.99
        """
        number = find_variable(self.model, variable)
        return self.labels.table(number, self.engine.table(number))

    def label(self, variable: str) -> str:
        """Return the text to show for a variable.

        Parameters
        ----------
        variable : str
            The name of a variable. For a repeated node, name one copy, such as ``"Witness_1"``.

        Returns
        -------
        str
            Its node's label or, if that has none, the variable's name.

        Raises
        ------
        QueryError
            If there is no such variable.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia").edit({"tub": {"label": "Tuberculosis"}})
        >>> net.label("tub"), net.label("lung")
        ('Tuberculosis', 'lung')
        """
        number = find_variable(self.model, variable)
        return self.model.node_of[number].label or self.model.variables[number]

    def describe(self, variable: str) -> str:
        """Return a variable's description.

        Parameters
        ----------
        variable : str
            The name of a variable, or of a repeated node.

        Returns
        -------
        str
            The description, which is empty if there is none.

        Raises
        ------
        QueryError
            If there is no such variable.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").describe("dysp")
        'Is short of breath'
        """
        return self.model.node_of[find_variables(self.model, [variable])[0]].description

    def save(self, path: PathLike, *, format: str | None = None, rename: bool = False) -> None:
        """Write the network to a file. If that fails, any old file is left as it was.

        A network that came from YAML saves as that text, with its comments, changed only where the
        network has changed. Outside its own folder, any parts from other files are written into it.

        Parameters
        ----------
        path : str or path-like
            The file. Its suffix names the format, and a further ``.gz`` compresses it.
        format : str, optional
            The format, in place of the one that the suffix names. See `dumps` for the choices.
        rename : bool, default False
            Whether to replace the names that the format cannot hold, which are otherwise refused.

        Raises
        ------
        ModelError
            If the format is unknown, or cannot hold this network or one of its names.
        BnetError
            If the file cannot be written.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("asia").save("asia.bif")
        >>> bnet.load("asia.bif").parents("dysp")
        ['bronc', 'either']
        """
        formats.write_file(self.engine, as_path(path), format, rename)

    def dumps(self, format: str = "yaml", *, rename: bool = False) -> str:
        """Return the text that `save` would write.

        Parameters
        ----------
        format : str, default "yaml"
            One of bnet's own formats, "yaml" and "json", or another tool's: "bif", "xmlbif",
            "xdsl", "net" or "uai". "dot", "mermaid" and "dagitty" give the graph alone.
        rename : bool, default False
            Whether to replace the names that the format cannot hold, which are otherwise refused.

        Returns
        -------
        str
            The network in that format.

        Raises
        ------
        ModelError
            If the format is unknown, or cannot hold this network or one of its names.

        Examples
        --------
        >>> import bnet
        >>> print(bnet.example("weather").dumps("mermaid"), end="")
        flowchart TD
            n0("Weather")
            n1("Running")
            n0 --> n1
        """
        return formats.write(self.engine, format, rename)

    def to_dict(self) -> dict[str, Any]:
        """Return the model as Python data, in the shape of the YAML format.

        Returns
        -------
        dict
            New dicts and lists, which can be changed and given to `bnet.from_dict`. Numbers and
            expressions are text, as they were typed.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cab").to_dict()["params"]
        {'witnesses': '20', 'reliability': '60%'}
        """
        from bnet.spec.describe import describe

        return describe(self.model)

    def to_networkx(self) -> nx.DiGraph[str]:
        """Return the graph as a networkx DiGraph.

        Returns
        -------
        networkx.DiGraph
            A vertex for each variable, with its states, parents and table as attributes. A table
            that is too large to write out is left off. Decisions and payoffs are vertices too.

        Examples
        --------
        >>> import bnet
        >>> graph = bnet.example("asia").to_networkx()
        >>> sorted(graph.successors("smoke"))
        ['bronc', 'lung']
        """
        from bnet.formats.foreign.objects import to_networkx

        return to_networkx(self.engine.tabulated(lenient=True))

    def to_pgmpy(self) -> Any:
        """Return the same network as a pgmpy model.

        Returns
        -------
        pgmpy.models.DiscreteBayesianNetwork or pgmpy.models.LinearGaussianBayesianNetwork
            The second if every node is linear Gaussian. Otherwise the first, in which a quantity
            becomes a table over its bins.

        Raises
        ------
        ModelError
            If a node depends on a decision, which pgmpy cannot hold.
        TooLarge
            If a table would be too large, or a node has more parents than pgmpy can hold.

        Examples
        --------
        >>> import bnet
        >>> list(bnet.example("weather").to_pgmpy().edges)
        [('Weather', 'Running')]
        """
        from bnet.formats.foreign.objects import is_gaussian, to_pgmpy

        return to_pgmpy(exported(self.engine, with_laws=is_gaussian(self.model)))

    def edit(self, changes: Mapping[str, Mapping[str, Any] | None]) -> Network:
        """Return a new network in which some nodes are changed, added or removed.

        Every param, expression and description that the changes leave alone is kept.

        Parameters
        ----------
        changes : mapping
            For each node, decision or payoff, the keys of the YAML format that replace its own. A
            new name adds a node. None in place of the keys removes the node, and None as a key's
            value removes that key. A table may also be an array, or a DataFrame with the parents in
            its index or in columns.

        Returns
        -------
        Network
            The changed network, with the same limits.

        Raises
        ------
        ModelError
            If the changed model has mistakes. It lists them all.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia")
        >>> fewer_smokers = net.edit({"smoke": {"table": {"yes": 0.1, "no": 0.9}}})
        >>> fewer_smokers.query("lung").round(3).to_dict()
        {'yes': 0.019, 'no': 0.981}
        """
        from bnet.spec.editing import edit

        return Network(edit(self.model, changes), self._budget)

    def with_params(self, params: Mapping[str, object]) -> Network:
        """Return this network with other values for some of its params.

        Parameters
        ----------
        params : mapping
            The new value of each param to change, as a number or as text such as ``"60%"``.

        Returns
        -------
        Network
            The network, built again with those values and the same limits.

        Raises
        ------
        ModelError
            If there is no such param, or the model is not valid with the new values.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("cab").with_params({"reliability": "90%"})
        >>> net.query("Culprit", {"Witness_1": "blue"}).round(3).to_dict()
        {'red': 0.25, 'blue': 0.75}
        """
        return Network(with_params(self.model, params), self._budget)

    def with_limits(
        self,
        memory: int | str | None = None,
        work: float | None = None,
        accuracy: float | None = None,
        threads: int | None = None,
    ) -> Network:
        """Return this network with other limits on inference. Those left out stay as they are.

        Parameters
        ----------
        memory : int or str, optional
            The memory for the tables that inference makes, in bytes or as text such as ``"500MB"``.
            A network starts with 2 GiB.
        work : float, optional
            The multiplications that one question may take. A network starts with 2e11.
        accuracy : float, optional
            The error allowed in a probability that involves a quantity, above 0 and at most 0.01. A
            network starts with 0.001. See `with_method` for what sampling on request allows.
        threads : int, optional
            How many threads to use, which never changes an answer. A network starts with
            ``BNET_THREADS``, or else ``OMP_NUM_THREADS``, or else the number of processors.

        Returns
        -------
        Network
            The same model under the new limits.

        Raises
        ------
        QueryError
            If a limit is not valid.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia")
        >>> net.plan("dysp").feasible, net.with_limits(work=10).plan("dysp").feasible
        (True, False)
        """
        budget = self._budget.replace(memory, work, accuracy, threads)
        return Network(self.model, budget, self._report)

    def with_method(self, method: Literal["auto", "sampling"], seed: int = 0) -> Network:
        """Return this network with another way to answer its questions.

        Like the limits, this is not saved. A file asks for a method with the key ``method``.

        Parameters
        ----------
        method : {"auto", "sampling"}
            With "auto", bnet picks a method that meets the accuracy, or refuses. With "sampling",
            it draws until the error is at most 0.02 for a probability, or 4% of the sd for a mean.
            An accuracy from `with_limits` replaces that, and may then be as coarse as 0.1.
        seed : int, default 0
            For any answer by sampling. The same seed gives the same answer.

        Returns
        -------
        Network
            The same model and limits, under that method.

        Raises
        ------
        QueryError
            If the method or the seed is not valid.

        Examples
        --------
        >>> import bnet
        >>> found = bnet.example("asia").with_method("sampling").query("smoke")
        >>> found.round(1).to_dict()
        {'yes': 0.5, 'no': 0.5}
        """
        return Network(self.model, self._budget.with_method(method, seed), self._report)

    @takes_rows
    def query(
        self,
        target: VariableNames,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> pd.Series[Any]:
        """Return the posterior of one variable, or the joint posterior of several.

        Names of variables and states match exactly or, failing that, without regard to case, outer
        spaces and Unicode form.

        Parameters
        ----------
        target : str or list of str
            The variable or variables to ask about. For a repeated node, name a copy, such as
            ``"Witness_1"``.
        evidence : mapping or DataFrame, optional
            What is observed. A mapping takes the name of a variable or node to one of these.

            - A state. A number, a boolean or a date stands for the state that is spelled that way,
              so True is "true" or "yes". A number is never a position.
            - A list or set of states, if the variable is only known to be in one of them.
            - On a numeric node: a number, the name or label of a bin, or an interval, such as
              ``(0.4, 0.6)``, ``"0.4..0.6"``, ``">0.5"``, ``{"from": 0.4}`` or a pandas Interval.
            - On a repeated node: a list with an observation for each copy from the first, in which
              None, NaN or ``""`` skips a copy. Or counts, such as ``{"blue": 12, "red": 8}``,
              unless the copies are steps in time or read ``index``.
            - On a decision: an option, which makes that choice.

            A frame has a column for each of some repeated nodes, and a row for each copy. It sets
            the number of copies. For a frame and more evidence, give ``(frame, mapping)``.
        likelihood : mapping, optional
            Soft evidence. It maps a variable to a weight for every state, as a mapping or a list.
            The probability of each state is multiplied by its weight.
        do : mapping, optional
            Interventions. It maps a variable to a state or number, which is set with the arrows
            into the variable cut. The evidence is what is seen after that. A mapping of states to
            probabilities, such as ``{"yes": 0.3, "no": 0.7}``, sets the variable at random.
        exact : bool, default False
            Whether to compute in fractions, from the numbers as they were typed. A question that
            involves a quantity is then refused.

        Returns
        -------
        pandas.Series
            The probability of each state, in declared order. Several targets give a MultiIndex.
            ``attrs["method"]`` is "tables", "gaussian", "cells" or "sampling". With the last two,
            ``attrs["error"]`` is an estimate of the largest error.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid, or the network came from data that
            does not determine the effect of `do`.
        ImpossibleEvidence
            If the evidence has probability 0.
        TooLarge
            If the answer cannot be found within the network's limits.
        ModelError
            If the question meets a mistake in the model, such as an expression with no value.

        See Also
        --------
        marginals : The posterior of every variable at once.
        predict : A posterior for each row of a DataFrame.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia")
        >>> net.query("lung", {"xray": "yes", "smoke": True}).round(3)
        lung
        yes    0.646
        no     0.354
        Name: lung, dtype: float64
        >>> net.query(["lung", "tub"], do={"smoke": "no"}).round(4)
        lung  tub
        yes   yes    0.0001
              no     0.0099
        no    yes    0.0103
              no     0.9797
        Name: probability, dtype: float64

        Evidence on a repeated node may be counts, and the answer may be exact.

        >>> cab = bnet.example("cab")
        >>> cab.query("Culprit", {"Witness": {"blue": 12, "red": 8}}, exact=True).to_dict()
        {'red': Fraction(16, 43), 'blue': Fraction(27, 43)}
        """
        if not isinstance(target, str):
            targets = find_targets(self.model, target)
        elif not (targets := self._targets.get(target, ())):
            targets = self._targets[target] = find_targets(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        if self.engine.only_tables:  # a small query would take a tenth longer with `Provenance`
            values, errors = self.engine.estimate(targets, known, exact)
            return methods.record(self.labels.posterior(targets, values, errors), methods.TABLES)
        with Provenance() as how:
            values, errors = self.engine.estimate(targets, known, exact)
        result = self.labels.posterior(targets, values, errors)
        return methods.record(result, methods.of_several(how.methods))

    @takes_rows
    def marginals(
        self,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> Marginals:
        """Return the posterior of every variable, for about the cost of three queries.

        Parameters
        ----------
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        exact : bool, default False
            Whether to compute in fractions. A question that involves a quantity is then refused.

        Returns
        -------
        Marginals
            A mapping from each of `variables` to a Series of its posterior.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        ImpossibleEvidence
            If the evidence has probability 0.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> posteriors = bnet.example("asia").marginals({"xray": "yes"})
        >>> posteriors["tub"].round(3).to_dict()
        {'yes': 0.092, 'no': 0.908}
        """
        known = resolve(self.model, evidence, likelihood, do)
        if self.engine.only_tables:
            values = self.engine.flat_marginals(self.model.reported, known, exact)
            return self.labels.marginals(values, None, methods.TABLES)
        with Provenance() as how:
            values = self.engine.flat_marginals(self.model.reported, known, exact)
        return self.labels.marginals(values, how.errors, methods.of_several(how.methods))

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

    @takes_rows
    def probability(
        self,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        exact: bool = False,
    ) -> float | Fraction:
        """Return the probability of the evidence.

        Parameters
        ----------
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        exact : bool, default False
            Whether to compute in fractions. A question that involves a quantity is then refused.

        Returns
        -------
        float or fractions.Fraction
            The probability, multiplied by any likelihoods as they were given. It is 0 if the
            evidence is impossible, or too rare for a float: below 1e-308, use `log_probability`. If
            a continuous quantity is observed as a number, it is a density, and may pass 1.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("cab")
        >>> net.probability({"Witness": ["blue", "blue"]}, exact=True)
        Fraction(21, 100)
        """
        return self.engine.probability(resolve(self.model, evidence, likelihood, do), exact)

    @takes_rows
    def log_probability(
        self, evidence: Given = None, *, likelihood: Given = None, do: Given = None
    ) -> float:
        """Return the natural logarithm of the probability of the evidence.

        Parameters
        ----------
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.

        Returns
        -------
        float
            The logarithm of `probability`. It is finite however rare the evidence is, and -inf if
            the evidence is impossible.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("cab", {"witnesses": 2000})
        >>> round(net.log_probability({"Witness": {"blue": 1000, "red": 1000}}), 1)
        -1427.1
        """
        return self.engine.log_probability(resolve(self.model, evidence, likelihood, do))

    def mpe(
        self,
        evidence: Given = None,
        over: VariableNames | None = None,
        *,
        sequence: Hashable | None = None,
        likelihood: Given = None,
        do: Given = None,
    ) -> Explanation:
        """Return the most probable explanation: the best states of the variables together.

        These need not be each variable's own most probable state. Over a chain in time, they are
        the most likely path.

        Parameters
        ----------
        evidence : mapping or DataFrame, optional
            What is observed, in any form that `query` takes. Or a frame with a row for each step in
            time and a column for each node, which adds steps if it has more than the network.
        over : str or list of str, optional
            The variables to explain, with the others summed out (marginal MAP). A repeated node
            stands for all its copies. By default, all the variables.
        sequence : column label, optional
            The frame's column that names each row's sequence. Each has as many steps as rows.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.

        Returns
        -------
        Explanation
            The ``states`` of those variables that are neither observed nor set, and their
            ``probability`` given the evidence. Its ``path`` has them with a row for each step.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        ImpossibleEvidence
            If the evidence has probability 0.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> best = bnet.example("asia").mpe({"xray": "yes", "dysp": "yes"}, over=["lung", "tub"])
        >>> best.states, round(best.probability, 3)
        ({'lung': 'yes', 'tub': 'no'}, 0.615)
        """
        net, do = with_soft_do(self, do)
        return most_probable(net.engine, over, sequence, evidence, likelihood, do)

    @takes_rows
    def plan(
        self,
        target: VariableNames | None = None,
        evidence: Given = None,
        *,
        likelihood: Given = None,
        do: Given = None,
    ) -> Plan:
        """Return what a query would do and what it would cost, without running it.

        Parameters
        ----------
        target : str or list of str, optional
            The targets of `query`. By default, the plan is that of `marginals`.
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.

        Returns
        -------
        Plan
            The order of elimination, the work and memory that it takes, and whether it is
            ``feasible`` within the limits. With quantities, it is the plan for their first cells.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.

        Examples
        --------
        >>> import bnet
        >>> plan = bnet.example("asia").plan("lung", {"xray": "yes"})
        >>> plan.largest_table, plan.feasible
        (8, True)
        """
        targets = self.model.reported if target is None else find_targets(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        return self.engine.plan(targets, target is not None, known)

    @takes_rows
    def predict(
        self,
        frame: Frame,
        target: str | Sequence[str],
        evidence: Given = None,
        *,
        summary: bool = False,
        likelihood: Given = None,
        do: Given = None,
        errors: Literal["raise", "coerce"] = "raise",
        unknown: Literal["raise", "blank"] = "raise",
        ignore: Columns = (),
    ) -> pd.DataFrame:
        """Return the target's posterior for each row of a frame.

        Parameters
        ----------
        frame : DataFrame of pandas, polars, Arrow or Dask
            The cases. Each column that is named after a variable is evidence, apart from the
            target's own. A missing value or an empty string is unobserved.
        target : str or list of str
            The variable to ask about, or several. No target's column is evidence for another.
        evidence : mapping, optional
            What is observed in every row, in any form that `query` takes.
        summary : bool, default False
            For a numeric target, give its ``mean``, ``sd``, ``lower``, ``median`` and ``upper`` in
            place of its bins' probabilities. From ``lower`` to ``upper`` is a central 95% interval.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        errors : {"raise", "coerce"}, default "raise"
            With "coerce", a row with an unknown value or impossible evidence gives NaN.
        unknown : {"raise", "blank"}, default "raise"
            With "blank", a value that is not a state of its variable is taken as unobserved.
        ignore : label or list of labels, optional
            Columns to leave out.

        Returns
        -------
        pandas.DataFrame
            The frame's index, and a column for each state. ``attrs["method"]`` allows for the
            target, the evidence and every column that is used. A Dask frame gives
            a lazy Dask frame, which has no ``attrs`` until it is computed. With a list of
            targets, the columns have two levels, the variable and the state or figure.

        Raises
        ------
        QueryError
            If a name or value is unknown, no column is a variable, a column looks like a misspelt
            variable, or a variable is both a column and in the evidence.
        ImpossibleEvidence
            If a row has probability 0. The message names the row.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> import pandas as pd
        >>> cases = pd.DataFrame({"xray": ["yes", None, "no"], "smoke": [True, True, False]})
        >>> bnet.example("asia").predict(cases, "lung").round(3)
        lung    yes     no
        0     0.646  0.354
        1     0.100  0.900
        2     0.000  1.000
        """
        import pandas as pd

        from bnet.cases import frames

        targets, frame = find_targets(self.model, target), frames.without(frame, ignore)
        given = reusable(evidence, likelihood, do)
        known = resolve(self.model, **given)
        for variable in targets if summary else ():
            check_numeric(self.model, variable)
        if frames.is_dask(frame):
            lazy: Any = frame
            options: Any = {"summary": summary, "errors": errors, "unknown": unknown, **given}
            job: Any = partial(self.predict, target=target, **options)
            return lazy.map_partitions(job, meta=job(lazy._meta))  # type: ignore[no-any-return]
        values, used = frames.score(self.engine, frame, targets, known, errors, unknown, summary)
        tables = {
            self.model.variables[variable]: self.labels.rows(own, frame.index, variable, summary)
            for variable, own in zip(targets, values, strict=True)
        }
        if arguments.is_several(target):
            result = pd.concat(tables, axis=1, names=["variable", "figure" if summary else "state"])
        else:
            (result,) = tables.values()
        return methods.record(result, methods.of_several(used))

    @takes_rows
    def log_probabilities(
        self,
        frame: Frame,
        evidence: Given = None,
        *,
        sequence: Hashable | None = None,
        likelihood: Given = None,
        do: Given = None,
        errors: Literal["raise", "coerce"] = "raise",
        unknown: Literal["raise", "blank"] = "raise",
        ignore: Columns = (),
    ) -> pd.Series[float]:
        """Return the natural logarithm of the probability of each row of a frame.

        Parameters
        ----------
        frame : DataFrame of pandas, polars or Arrow
            The cases. Each column that is named after a variable is evidence. A missing value or an
            empty string is unobserved.
        evidence : mapping, optional
            What is also observed in every row, in any form that `query` takes.
        sequence : column label, optional
            With this, each row is a step, in order, of the sequence that this column names. The
            result then has a value for each sequence, and the other evidence holds in each.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        errors : {"raise", "coerce"}, default "raise"
            With "coerce", a row with an unknown value gives NaN.
        unknown : {"raise", "blank"}, default "raise"
            With "blank", a value that is not a state of its variable is taken as unobserved.
        ignore : label or list of labels, optional
            Columns to leave out.

        Returns
        -------
        pandas.Series
            Each row's `log_probability`, with the frame's index. An impossible row gives -inf.

        Raises
        ------
        QueryError
            If a name or value is unknown, or the columns cannot be used, as in `predict`.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> import pandas as pd
        >>> cases = pd.DataFrame({"lung": ["no", "yes"], "either": ["no", "no"]})
        >>> bnet.example("asia").log_probabilities(cases).round(3).tolist()
        [-0.067, -inf]

        >>> days = pd.DataFrame({"guard": ["a", "a", "b"], "Umbrella": ["yes", "yes", "no"]})
        >>> bnet.example("umbrella").log_probabilities(days, sequence="guard").round(3).to_dict()
        {'a': -1.046, 'b': -0.799}
        """
        import pandas as pd

        from bnet.cases import frames
        from bnet.over_time import scores

        frame = frames.without(frame, ignore)
        if sequence is not None:
            given = reusable(evidence, likelihood, do)
            return scores.log_probabilities(self.engine, frame, sequence, given, errors, unknown)
        known = resolve(self.model, evidence, likelihood, do)
        (values,), used = frames.score(self.engine, frame, (), known, errors, unknown)
        result = pd.Series(values[:, 0], frame.index, name="log_probability", copy=False)
        return methods.record(result, methods.of_several(used))

    @takes_rows
    def sample(
        self,
        count: int,
        evidence: Given = None,
        seed: Seed = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        sequence: str | None = None,
        bins: bool = False,
    ) -> pd.DataFrame:
        """Draw cases from the posterior.

        No case is rejected or weighted, so rare evidence takes no longer than any other.

        Parameters
        ----------
        count : int
            How many cases to draw.
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        seed : int or numpy.random.Generator, optional
            The source of randomness. By default, each call gives other cases.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        sequence : str, optional
            Asks for a row for each step in time, and names the column that numbers the cases from
            1.
        bins : bool, default False
            Whether a quantity's column has the names of its bins, in place of numbers.

        Returns
        -------
        pandas.DataFrame
            A row for each case, and a column for each variable. A quantity's holds floats, or
            integers if it is whole. Any other is categorical, as is that of a node with a table
            over bins. With `sequence`, a row for each step and a column for each node.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        ImpossibleEvidence
            If the evidence has probability 0.
        TooLarge
            If the answer cannot be found within the network's limits.

        Examples
        --------
        >>> import bnet
        >>> cases = bnet.example("asia").sample(3, {"tub": "yes"}, seed=0)
        >>> cases[["tub", "either", "smoke"]]
           tub either smoke
        0  yes    yes   yes
        1  yes    yes    no
        2  yes    yes    no
        """
        known = resolve(self.model, evidence, likelihood, do)
        count, rng = arguments.whole("count", count, 0), arguments.generator(seed)
        with Provenance() as how:
            drawn, labels = self.engine.sample(count, known, rng), self.labels
        cases = (
            labels.cases(drawn, bins) if sequence is None else labels.steps(drawn, sequence, bins)
        )
        return methods.record(cases, methods.of_several(how.methods))

    @takes_rows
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
        """Estimate a posterior by sampling, for a network that is too large for `query`.

        Parameters
        ----------
        target : str
            The variable to ask about.
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        samples : int, default 100_000
            How many weighted cases to draw.
        seed : int, numpy.random.Generator or None, default 0
            The source of randomness. With None, each call gives another estimate.

        Returns
        -------
        pandas.DataFrame
            A row for each state, with the columns "probability" and "standard_error".
            ``attrs["effective_samples"]`` is the number of exact draws that would be as
            informative, and ``attrs["method"]`` is "sampling".

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        TooLarge
            If the estimate cannot be trusted, as when the effective samples are fewer than 100.

        Examples
        --------
        >>> import bnet
        >>> estimate = bnet.example("asia").likelihood_weighting("lung", {"xray": "yes"})
        >>> estimate["probability"].round(1).to_dict()
        {'yes': 0.5, 'no': 0.5}
        """
        variable = find_variable(self.model, target)
        known = resolve(self.model, evidence, likelihood, do)
        count, rng = arguments.whole("samples", samples, 1), arguments.generator(seed)
        found = self.engine.likelihood_weighting(variable, known, count, rng)
        return methods.record(self.labels.estimate(variable, *found), methods.SAMPLING)

    def independent(
        self, first: VariableNames, second: VariableNames, given: VariableNames = ()
    ) -> bool:
        """Return whether the graph alone makes some variables independent: d-separation.

        Parameters
        ----------
        first, second : str or list of str
            The variables on each side. A repeated node stands for all its copies.
        given : str or list of str, optional
            The variables that are observed.

        Returns
        -------
        bool
            True if the two sides are independent whatever numbers the tables hold.

        Raises
        ------
        QueryError
            If a name is unknown, or a side is empty.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.example("asia")
        >>> net.independent("tub", "lung"), net.independent("tub", "lung", given="xray")
        (True, False)
        """
        one, other, known = (set(find_variables(self.model, n)) for n in (first, second, given))
        if not one or not other:
            raise QueryError("name at least one variable on each side")
        return self.engine.independent(one, other, known)

    @takes_rows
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
        around: VariableNames | None = None,
        radius: int = 1,
        layout: Literal["auto", "dot", "layered"] = "auto",
        title: str | None = None,
        strength: Frame | None = None,
    ) -> Figure:
        """Draw the graph, with each node's probabilities.

        Parameters
        ----------
        evidence : mapping, optional
            What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
        path : str or path-like, optional
            A file to save the picture in, as PNG, SVG or PDF by its suffix.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        ax : matplotlib.axes.Axes, optional
            Axes to draw into. By default a new figure is made.
        names_only : bool, default False
            Whether to leave out the probabilities, so that no inference is needed.
        direction : {"auto", "down", "right"}, default "auto"
            Which way the arrows run. "auto" is down, unless that would make a very wide strip.
        around : str or list of str, optional
            Draws only the nodes near these. The probabilities still use all the evidence.
        radius : int, default 1
            How many links from `around` a node may be.
        layout : {"auto", "dot", "layered"}, default "auto"
            What places the nodes. "auto" is Graphviz's dot or, if that will not import, "layered".
        title : str, optional
            A title in place of the network's name. An empty one gives none.
        strength : DataFrame, optional
            A result of `bnet.link_strength`, which sets the widths of the arrows.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the picture.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        ImpossibleEvidence
            If the evidence has probability 0.
        TooLarge
            If there is too much for one picture, or the probabilities pass the network's limits.
        BnetError
            If the picture cannot be saved at `path`.

        Examples
        --------
        >>> import bnet
        >>> import os
        >>> figure = bnet.example("weather").draw({"Running": "yes"}, "weather.png")
        >>> os.listdir()
        ['weather.png']
        """
        from bnet.drawing.picture import draw
        from bnet.drawing.scene import Options

        centres = None if around is None else find_variables(self.model, around)
        known = resolve(self.model, evidence, likelihood, do)
        # A node whose meaning is in doubt, or that is given, has no prior to show, so the graph is
        # drawn alone. With evidence the user has asked a question, and a refusal should reach them.
        if (self.model.is_marked or self.model.given) and not (known.findings or known.forced):
            names_only = True
        radius = arguments.whole("radius", radius, 0)
        options = Options(names_only, direction, centres, radius, layout)
        return draw(self.engine, known, options, title, path, ax, strength)

    @takes_rows
    def explore(
        self,
        evidence: Given = None,
        path: PathLike | None = None,
        *,
        likelihood: Given = None,
        do: Given = None,
        strength: Frame | None = None,
    ) -> Page:
        """Return the explorer, as one HTML page that works offline.

        Parameters
        ----------
        evidence : mapping, optional
            What is observed when the page opens, in any form that `query` takes.
        path : str or path-like, optional
            A file to save the page in.
        likelihood : mapping, optional
            Soft evidence: for a variable, a weight for each of its states.
        do : mapping, optional
            Interventions: for a variable, the state or number that it is set to.
        strength : DataFrame, optional
            A result of `bnet.link_strength`, which sets the widths of the arrows.

        Returns
        -------
        Page
            The page, which shows itself in a notebook.

        Raises
        ------
        QueryError
            If a name, a state or another argument is not valid.
        TooLarge
            If the network is too large for a page.
        BnetError
            If the page cannot be saved at `path`.

        Examples
        --------
        >>> import bnet
        >>> import os
        >>> page = bnet.example("asia").explore({"xray": "yes"}, "asia.html")
        >>> os.listdir()
        ['asia.html']
        """
        from bnet.explorer.offline import offline_page

        start = resolve(self.model, evidence, likelihood, do)
        return offline_page(self.engine, start, path, strength)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """Return the picture for a notebook, if the network is small enough to take in."""
        from bnet.drawing.picture import preview

        return preview(self.engine, resolve(self.model))
