"""How fitting a model went."""

from __future__ import annotations

from dataclasses import dataclass, field

from bnet.support.text import counted, decimal, listing, quote


@dataclass(frozen=True)
class FitReport:
    """What `fit` or `learn` used, and what the data could not tell it."""

    rows: int
    columns: list[str]
    hidden: list[str]  # nodes with no column
    fixed: list[str]
    log_likelihoods: list[float]  # of the data, at each iteration of EM; none after counting
    converged: bool
    unreached: list[tuple[str, str]]  # the node and row of each table row that no data reached
    skipped: dict[str, str] = field(default_factory=dict)  # why `learn` left each column out
    cases: float | None = None  # that the rows stand for, if they have weights
    blanks: dict[str, int] = field(default_factory=dict)  # the blank cells of each column

    @property
    def iterations(self) -> int:
        return len(self.log_likelihoods)

    def __str__(self) -> str:
        rows = counted(self.rows, "row")
        rows += "" if self.cases is None else f" that stand for {decimal(self.cases)} cases"
        lines = [f"Fitted to {rows}, with the columns {listing(self.columns, 40)}"]
        lines += [f"Left out {quote(name)}: {reason}" for name, reason in self.skipped.items()]
        if self.blanks:
            lines.append(
                f"{counted(sum(self.blanks.values()), 'blank cell')}, in {listing(self.blanks)}"
            )
        for label, names in (("Hidden, with no column", self.hidden), ("Held fixed", self.fixed)):
            lines += [f"{label}: {listing(names)}"] * bool(names)
        if self.log_likelihoods:
            outcome = "converged" if self.converged else "did NOT converge"
            steps, last = counted(self.iterations, "iteration"), self.log_likelihoods[-1]
            lines.append(f"EM {outcome} in {steps}, at log-likelihood {last:,.2f}")
        if self.unreached:
            names = [f"{node} given {row}" if row else node for node, row in self.unreached]
            lines.append(f"No data reached {counted(len(names), 'table row')}: {listing(names, 5)}")
        return "\n".join(lines)

    __repr__ = __str__
