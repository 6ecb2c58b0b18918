"""How fitting a model went."""

from __future__ import annotations

from dataclasses import dataclass, field

from bnet.support.text import counted, decimal, listing, quote

_FORMS = {"normal": "Normal", "lognormal": "Lognormal", "bins": "Cut into bins"}


@dataclass(frozen=True)
class FitReport:
    """What `fit`, `update` or `learn` used, and what the data could not tell it.

    It is the `report` of the network that they return. Print it for a summary.

    Attributes
    ----------
    rows : int
        The number of rows that were used. A row whose weight is 0 is not.
    columns : list of str
        The columns that were matched to nodes.
    hidden : list of str
        The nodes that had no column.
    fixed : list of str
        The nodes that kept their definitions.
    log_likelihoods : list of float
        The log-likelihood of the data at each iteration of EM. It is empty if EM was not needed.
    converged : bool
        False if EM ran out of iterations.
    unreached : list of tuple of (str, str)
        The node and the label of each table row, or case of a regression, that no data reached.
    skipped : dict of str to str
        The columns that `learn` left out, each with the reason.
    cases : float or None
        The total weight of the rows, or None if that equals their number.
    blanks : dict of str to int
        The number of blanks for each variable that has any.
    measurements : dict of str to str
        What `learn` made of each column of measurements: "normal", "lognormal" or "bins".

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"Rain": ["yes", "no", "no"], "Grass": ["wet", "dry", "wet"]})
    >>> report = bnet.fit([("Rain", "Grass")], frame).report
    >>> report
    Fitted to 3 rows, with the columns 'Rain', 'Grass'
    >>> report.converged, report.unreached
    (True, [])
    """

    rows: int
    columns: list[str]
    hidden: list[str]
    fixed: list[str]
    log_likelihoods: list[float]
    converged: bool
    unreached: list[tuple[str, str]]
    skipped: dict[str, str] = field(default_factory=dict)
    cases: float | None = None
    blanks: dict[str, int] = field(default_factory=dict)
    measurements: dict[str, str] = field(default_factory=dict)

    @property
    def iterations(self) -> int:
        """The number of iterations of EM, which is 0 if the rows could simply be counted.

        Returns
        -------
        int
            The length of `log_likelihoods`.

        Examples
        --------
        >>> import bnet
        >>> asia = bnet.example("asia")
        >>> cases = asia.sample(200, seed=0)
        >>> bnet.fit(asia, cases).report.iterations
        0
        >>> bnet.fit(asia, cases.drop(columns="bronc")).report.iterations > 0
        True
        """
        return len(self.log_likelihoods)

    def __str__(self) -> str:
        rows = counted(self.rows, "row")
        rows += "" if self.cases is None else f" that stand for {decimal(self.cases)} cases"
        lines = [f"Fitted to {rows}, with the columns {listing(self.columns, 40)}"]
        for form, label in _FORMS.items():
            if names := [name for name, own in self.measurements.items() if own == form]:
                lines.append(f"{label}: {listing(names, 40)}")
        lines += [f"Left out {quote(name)}: {reason}" for name, reason in self.skipped.items()]
        if self.blanks:
            blanks = counted(sum(self.blanks.values()), "blank cell")
            lines.append(f"{blanks}, in {listing(self.blanks)}")
        for label, names in (("Hidden, with no column", self.hidden), ("Held fixed", self.fixed)):
            if names:
                lines.append(f"{label}: {listing(names)}")
        if self.log_likelihoods:
            outcome = "converged" if self.converged else "did NOT converge"
            steps, last = counted(self.iterations, "iteration"), self.log_likelihoods[-1]
            lines.append(f"EM {outcome} in {steps}, at log-likelihood {last:,.2f}")
        if self.unreached:
            names = [f"{node} given {row}" if row else node for node, row in self.unreached]
            lines.append(f"No data reached {counted(len(names), 'table row')}: {listing(names, 5)}")
        return "\n".join(lines)

    __repr__ = __str__
