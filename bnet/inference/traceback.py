"""Going back over a finished elimination, to choose a state for each variable it eliminated.

Given the variables that outlast a step, its operands are proportional to the distribution of those
it eliminates. Taking their best states gives an explanation, and drawing them an exact sample.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from bnet.inference.numbers import aligned
from bnet.inference.plan import Tape
from bnet.model.tables import Array

Pick = Callable[[Array, Array], Array]  # a column of the scores, for each of these rows of them

_BLOCK = 2**20  # scores at a time


def trace_back(
    tape: Tape,
    first: int,
    values: Mapping[int, Array],
    chosen: dict[str, Array],
    count: int,
    pick: Pick,
) -> None:
    """Add to `chosen` each case's states of what the steps from slot `first` on eliminate."""
    for inputs, step in reversed(tape.steps[first - tape.factors :]):
        union = dict.fromkeys("".join(step.scopes))
        gone = "".join([name for name in union if name not in step.result])
        if not gone:
            continue
        shape = [tape.sizes[name] for name in gone]
        lengths = {name: int(chosen[name].max()) + 1 for name in step.result}
        context = flat_index([(chosen[name], length) for name, length in lengths.items()], count)
        # Cases that agree so far share their scores.
        _, examples, which = np.unique(context, return_index=True, return_inverse=True)
        views = [
            aligned(values[slot], scope, step.result + gone)
            for slot, scope in zip(inputs, step.scopes, strict=True)
        ]
        picked, stride = np.empty(count, dtype=np.intp), max(1, _BLOCK // tape.size(gone))
        for start in range(0, len(examples), stride):
            cases = examples[start : start + stride]
            scores = np.zeros((len(cases), *shape))
            for view in views:
                axes = zip(step.result, view.shape, strict=False)
                scores += view[
                    tuple([chosen[name][cases] if length > 1 else 0 for name, length in axes])
                ]
            members = (which >= start) & (which < start + stride)
            picked[members] = pick(scores.reshape(len(cases), -1), which[members] - start)
        for name, states, size in zip(gone, np.unravel_index(picked, shape), shape, strict=True):
            chosen[name] = states.astype(np.min_scalar_type(-size))


def flat_index(digits: Iterable[tuple[Array, int]], count: int) -> Array:
    """Each case's place in a table, from its state and the size along each axis."""
    index = np.zeros(count, dtype=np.intp)
    for code, size in digits:
        index *= size
        index += code
    return index
