"""How much a posterior depends on each of the model's params."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import partial

import pandas as pd

from bnet.analysis.sensitivity import RELATIVE, ranked
from bnet.errors import ImpossibleEvidence, ModelError, QueryError
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given, reusable
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.network import Network
from bnet.support import arguments
from bnet.support.progress import progress

_STEP = Fraction(1, 10**5)  # of a param's scale, in a difference of exact answers
_WIDE_STEP = Fraction(1, 10)  # in one of answers that are only so accurate
_GENTLE = 0.3  # the most that the log odds may change over a step

_Shares = tuple[float, float]  # the probability of the state, and of the others


def param_sensitivity(
    net: Network,
    target: str,
    state: object,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    relative: float = RELATIVE,
) -> pd.DataFrame:
    """The derivative of P(target = state | evidence) by each param, ranked by elasticity.

    The columns are param, value, derivative, elasticity, lowered and raised: the last two are the
    posterior with the param moved by this `relative` share. What cannot be moved so is NaN.
    """
    model, given = net.model, reusable(evidence, likelihood, do)
    share = Fraction(str(arguments.finite("relative", relative, 0)))
    variable, known = find_variable(model, target), resolve(model, **given)
    chosen = find_state(model, variable, state)
    if not model.params:
        raise QueryError("the network has no params")
    name = model.owners[variable].states[chosen]
    step = _WIDE_STEP if net.engine.accuracy([variable], known) else _STEP

    def shares(other: Network) -> _Shares:
        found = other.query(target, **given)
        return found[name], found.drop(name).sum()

    def moved(param: str, by: Fraction) -> _Shares | None:
        if param in model.source.unused:
            return here
        try:
            return shares(net.with_params({param: model.params[param] + by}))
        except (ModelError, QueryError, ImpossibleEvidence, KeyError):  # as for half a repeat
            return None

    here, rows = shares(net), []
    posterior = float(here[0])
    with progress("Varying", len(model.params)) as advance:
        for param, value in model.params.items():
            scale = min(value, 1 - value) if _is_probability(net, param) else abs(value)
            slope = _slope(partial(moved, param), here, step * (scale or Fraction(1, 1000)))
            swung = ((moved(param, side * share * scale) or [math.nan])[0] for side in (-1, 1))
            elasticity = slope * float(scale) / posterior if posterior else math.nan
            rows.append((param, float(value), slope, elasticity + 0.0, *swung))
            advance(1)
    columns = ["param", "value", "derivative", "elasticity", "lowered", "raised"]
    frame = ranked(pd.DataFrame(rows, columns=columns))
    named: dict[Hashable, object] = {"target": model.variables[variable], "state": name}
    frame.attrs = {**named, "posterior": posterior, "relative": float(share)}
    return frame


def _slope(moved: Callable[[Fraction], _Shares | None], here: _Shares, step: Fraction) -> float:
    """By differences of the log odds, which keep their digits near 0 and near 1 alike."""
    for _ in range(30):
        ends = [(by, found) for by in (-step, step) if (found := moved(by))]
        if not ends:
            return math.nan
        (low, first), (high, last) = [*ends, (Fraction(0), here)][:2]
        if not all(here):
            return (last[0] - first[0] if here[1] else first[1] - last[1]) / float(high - low)
        if all(first) and all(last):
            change = math.log(last[0] / first[0]) - math.log(last[1] / first[1])
            if abs(change) <= 2 * _GENTLE:
                slope = here[0] * here[1] * change / float(high - low)
                return slope if abs(change) > 1e-14 else 0.0
        step /= 4
    return math.nan  # it jumps here


def _is_probability(net: Network, param: str) -> bool:
    """Whether it is from 0 to 1, and the model has no meaning with it above 1."""
    if not 0 <= net.model.params[param] <= 1:
        return False
    try:
        net.with_params({param: "1.01"})
    except ModelError:
        return True
    return False
