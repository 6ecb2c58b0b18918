"""Evidence over time, in one sequence or many, and the two ways to answer a question about it.

Where it can, the engine follows the sequences step by step, on the model as it is. Otherwise the
model is unrolled to the length of each sequence in turn, and asked like any other network.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bnet.errors import ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.inference import (
    Engine,
    FindingColumns,
    ImpossibleSequence,
    Sequences,
    Stepwise,
    follow,
    make_engine,
    quickest,
)
from bnet.model.causal.guard import check_effect
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.model import Model
from bnet.spec import variants
from bnet.spec.document import is_frame
from bnet.support import limits
from bnet.support.caching import cached_property
from bnet.support.data_frames import as_pandas
from bnet.support.text import quote

if TYPE_CHECKING:
    import pandas as pd

    from bnet.cases.time_series import Rows

Result = TypeVar("Result")


def with_steps(engine: Engine, names: Iterable[str], steps: int, fewer: bool = False) -> Engine:
    """Return an engine in which these repeated nodes have at least so many steps.

    The nodes that are paired with them follow. With `fewer`, they have exactly so many.
    """
    model = variants.with_steps(engine.model, names, steps, fewer)
    return engine if model is engine.model else make_engine(model, engine.budget)


def rows_in(
    model: Model, evidence: Any, sequence: Hashable | None, as_steps: bool = True
) -> tuple[Rows | None, Any]:
    """Read evidence that has a row for each copy. Return those rows, and any other evidence."""
    is_pair = isinstance(evidence, tuple) and len(evidence) == 2
    frame, others = evidence if is_pair else (evidence, None)
    if is_frame(frame := as_pandas(frame)):
        from bnet.cases.time_series import read_rows, repeated_columns

        if sequence is not None or repeated_columns(model, frame):
            return read_rows(model, frame, sequence, as_steps=as_steps), others
    if sequence is not None:
        raise QueryError("sequence names a column, so the evidence must have a row for each step")
    return None, evidence


class Timeline:
    """The sequences of one question.

    `names` are repeated nodes, which with those paired with them have a copy for each step. `given`
    has the keyword arguments of `resolve`, and holds in every sequence. With `steps`, blank steps
    make each sequence that long. Without `fewer`, a node that has more steps than that keeps them.
    """

    def __init__(
        self,
        engine: Engine,
        names: Collection[str],
        rows: Rows | None,
        given: Mapping[str, Any],
        steps: int | None,
        fewer: bool = True,
    ) -> None:
        model = engine.model
        nodes = [model.nodes[name] for name in names]
        self.timed = {each.name for node in nodes for each in (node, *model.paired(node))}
        if rows and rows.names is not None:
            # In a sequence of their own length, nodes with as many copies would be steps too.
            repeats = {node.repeat for node in nodes}
            self.timed |= {node.name for node in model.repeated if node.repeat in repeats}
        self.sequences = rows.sequences if rows else Sequences(np.array([0, steps]))
        self.rows, self._original, self._given, self._fewer = rows, engine, given, fewer
        self._engines: dict[int, Engine] = {}  # by the number of steps
        lengths = self.sequences.lengths
        shortest = steps or int(lengths.min(initial=lengths.max(initial=1)))

        # Rows alone need no more steps in the model, which would take longer than the answer does.
        is_gathered = any(
            model.nodes[child].repeat != model.nodes[name].repeat
            for name in self.timed
            for child in model.graph.children(name)
        )
        if not rows or any(given.values()) or is_gathered:
            engine = self._engine(shortest)
        if (added := shortest * len(lengths) - int(lengths.sum())) > limits.LISTED:
            raise TooLarge(
                f"this would add {added:,} blank steps, and the limit is {limits.LISTED:,}"
            )
        if added > 0:
            self.sequences = self.sequences.take(np.arange(len(lengths)), self.timed, steps)
        self.engine, self.known = engine, resolve(engine.model, **given).expanded()
        # A chain that is followed step by step does not pass the engine's own checks.
        check_effect(self.known, (v for name in self.timed for v in engine.model.copies[name]))
        if self.labels is None:
            self.timed |= {node.name for node in engine.model.repeated if node.repeat == steps}

    @cached_property
    def findings(self) -> FindingColumns:
        return FindingColumns(self.sequences, self.known, self.timed)

    @property
    def labels(self) -> pd.Index[Any] | None:
        """Each sequence's name, if a column names them."""
        return self.rows.names if self.rows else None

    def index(self) -> pd.Index[Any]:
        """Return the labels for a table that has a row for each step of each sequence."""
        import pandas as pd

        lengths = self.sequences.lengths
        steps = pd.RangeIndex(1, int(lengths.max(initial=0)) + 1, name="step")
        if self.labels is None:
            return steps
        levels: Any = [self.labels, steps]
        codes: Any = [np.arange(len(lengths)).repeat(lengths), self.sequences.steps()]
        names = [self.labels.name, steps.name]
        return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)

    def readings(self, name: str) -> pd.DataFrame:
        """Return the numbers observed on a node, and on any that are it plus normal noise."""
        import pandas as pd

        from bnet.model.linear import linear_gaussian

        model, found = self.engine.model, {}
        for (other, _), numbers in self.findings.numbers.items():
            law = linear_gaussian(model, model.copies[other][-1])
            inputs = [model.inputs(model.nodes[other])[i] for i in law.numeric] if law else []
            is_noisy = law and inputs == [name] and (law.parameters[:, ::2] == (0, 1)).all()
            if other in self.timed and (other == name or is_noisy):
                found[other] = numbers
        return pd.DataFrame(found, self.index())

    def unrolled(self, sequence: int) -> tuple[Engine, Evidence]:
        """Return an engine with as many steps as a sequence has, and that sequence as evidence."""
        if not self.rows:
            return self.engine, self.known
        from bnet.cases.time_series import as_evidence

        start, end = self.sequences.starts[sequence : sequence + 2].tolist()
        engine = self._engine(end - start)
        evidence = as_evidence(engine.model, self.sequences, sequence, self._given["evidence"])
        return engine, resolve(engine.model, **{**self._given, "evidence": evidence}).expanded()

    def answer(
        self,
        stepwise: Callable[[Stepwise], Result] | None,
        unrolled: Callable[[Iterator[tuple[Engine, Evidence]]], Result],
        asked: Collection[str] = (),
        target: str | None = None,
        queries: int = 1,
    ) -> Result:
        """Answer a question in the quicker way. `unrolled` is given each sequence in turn."""
        current = 0

        def set_up() -> Stepwise:
            return follow(self.findings, self.known, self.engine.budget, asked, target)

        def each_sequence() -> Iterator[tuple[Engine, Evidence]]:
            nonlocal current
            for current in range(len(self.sequences.starts) - 1):
                yield self.unrolled(current)

        try:
            if stepwise is None:
                return unrolled(each_sequence())
            return quickest(set_up, stepwise, lambda: unrolled(each_sequence()), queries)
        except ImpossibleSequence as found:
            current, step = found.args
            error = self._conflict(current, step)
        except ImpossibleEvidence as found:
            error = found
        if self.labels is not None:
            message = f"sequence {quote(self.labels.tolist()[current])}: {error}"
            error = ImpossibleEvidence(message, error.findings)
        raise error from None

    def _engine(self, steps: int) -> Engine:
        if steps not in self._engines:
            self._engines[steps] = with_steps(self._original, self.timed, steps, self._fewer)
        return self._engines[steps]

    def _conflict(self, sequence: int, step: int) -> ImpossibleEvidence:
        """Return the error for a sequence that is impossible from some step on."""
        try:
            engine, known = self.unrolled(sequence)
        except ModelError:  # it has too many steps to be unrolled
            cause = f"step {step + 1:,} cannot follow those before it"
            return ImpossibleEvidence(f"the evidence is impossible: {cause}", {})
        return engine.impossible(known)
