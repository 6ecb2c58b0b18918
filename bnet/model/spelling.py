"""Terms and linear laws as a person would type them: the reverse of `parsing` and `linear`.

Each number of a linear law is written in the fewest digits that read back as the same float.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from bnet.errors import mistake
from bnet.expressions.renaming import spell_name
from bnet.expressions.terms import COMPARISONS, Term, neg
from bnet.model.kinds.table import nest_by
from bnet.support.arrays import Array

# The operators, from the one that binds least tightly. The others are spelled as functions.
_LEVELS = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "neg": 5, "*": 6, "^": 7}


def spell(term: Term, within: int = 0) -> str:
    """Return the text of a parsed term, in brackets unless it binds more tightly than `within`."""
    op, level = term.op, _LEVELS.get(term.op, 0)
    if op == "name":
        return spell_input(term.value)
    if op == "number" and term.value >= 0:
        return str(Decimal(term.value.numerator) / term.value.denominator)
    if op in ("number", "neg"):
        level = _LEVELS["neg"]
        text = "-" + spell(term.args[0] if term.args else neg(term), level)
    elif not level:
        return f"{op}({', '.join(map(spell, term.args))})"
    else:
        text = spell(term.args[0], level)
        for arg in term.args[1:]:
            if arg.op == "inv":
                text += f" / {spell(arg.args[0], level)}"
            else:
                part = spell(arg, level)
                text += f" - {part[1:]}" if op == "+" and part[0] == "-" else f" {op} {part}"
    return text if level > within else f"({text})"


def spell_input(name: str, in_logs: bool = False, previous: bool = False) -> str:
    """Return a numeric parent as an expression names it, such as log(previous(`net pay`))."""
    text = spell_name(name)
    text = f"previous({text})" if previous else text
    return f"log({text})" if in_logs else text


def spell_line(intercept: float, slopes: Sequence[float], inputs: Sequence[str]) -> str:
    """Return a sum such as `1.2 - 0.5 * X + Y`, without the parts that are 0."""
    parts = [_spell_number(intercept)] if intercept else []
    for slope, name in zip(slopes, inputs, strict=True):
        factor = {1.0: "", -1.0: "-"}.get(slope, f"{_spell_number(slope)} * ")
        parts += [factor + name] if slope else []
    first, *rest = parts or ["0"]
    return first + "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in rest)


def describe_linear(
    parameters: Array, states: Sequence[Sequence[str]], inputs: Sequence[str], in_logs: bool = False
) -> dict[str, Any]:
    """Return a node's `distribution`, or its `value` if it has no noise, nested by its parents.

    `parameters` are as in `LinearGaussian`. `states` has those of each discrete parent, in the
    order of the node's `parents`, and `inputs` has each numeric parent from `spell_input`.
    """
    rows = [(spell_line(first, rest, inputs), sd) for first, sd, *rest in parameters.tolist()]
    if not any(sd for _, sd in rows):
        return {"value": nest_by([f"exp({line})" if in_logs else line for line, _ in rows], states)}
    if not all(sd for _, sd in rows):
        raise mistake("its sd is 0 for some of its parents' states, and must be for all or none")
    family = "lognormal" if in_logs else "normal"
    calls = [f"{family}({line}, {_spell_number(sd)})" for line, sd in rows]
    return {"distribution": nest_by(calls, states)}


def _spell_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
