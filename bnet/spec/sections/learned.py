"""What a file keeps from data: each node's `counts`, and the `learned` section."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.errors import QueryError, mistake
from bnet.model.problems import Problems
from bnet.model.training.counts import Counts
from bnet.spec.document import Map, Value, fields, lookup, to_python
from bnet.spec.reading.ranges import read_truth
from bnet.spec.spec import Spec
from bnet.support.arrays import Array
from bnet.support.text import quote

if TYPE_CHECKING:
    from bnet.model.training.recipe import Recipe

# The keys of `counts`, in the order of the fields of `Counts` that they fill.
COUNT_KEYS = ("cases", "prior", "worth", "pseudocount", "recent", "largest")
REGRESSION_KEYS = ("means", "sds", "scatter", "coefficients", "curvature")  # rows of any sign
_LARGEST = 1e200  # of a count, which leaves floats room for sums of counts


def read_counts(spec: Spec, problems: Problems, known: Mapping[str, Counts]) -> dict[str, Counts]:
    """Read the counts that are not `known`. They need not match a table that was corrected."""
    found = {}
    for name, node in spec.section("nodes").items():
        if name in known:
            found[str(name)] = known[name]
        elif (section := lookup(node).get("counts")) is not None:
            with problems.catch(section.line, name):
                given = fields(section, "'counts'", COUNT_KEYS + REGRESSION_KEYS, problems, name)
                found[str(name)] = _counts(given)
    return found


def read_from_data(spec: Spec, problems: Problems) -> frozenset[str]:
    """Return the nodes that say `from_data: true`."""
    found = set()
    for name, node in spec.section("nodes").items():
        if (flag := lookup(node).get("from_data")) is not None:
            with problems.catch(flag.line, name):
                found.update([str(name)] if read_truth(flag, "'from_data'") else [])
    return frozenset(found)


def _counts(given: Mapping[str, Value]) -> Counts:
    found: dict[str, Any] = {key: _numbers(given.get(key), key) for key in COUNT_KEYS}
    cases, prior, sizes, recent = (found[key] for key in ("cases", "prior", "worth", "recent"))
    if cases is None or cases.ndim != 2:
        raise mistake("'counts' needs 'cases': a list for each row of the table")
    if prior is not None and prior.shape not in ((), cases.shape):
        raise mistake("in 'counts', 'prior' is one number, or has the shape of 'cases'")
    if sizes is not None and sizes.shape != (len(cases),):
        raise mistake("in 'counts', 'worth' has a number for each row of 'cases'")
    if recent is not None and (recent.shape != cases.shape or sizes is None):
        raise mistake("in 'counts', 'recent' has the shape of 'cases', and goes with 'worth'")
    for key in ("pseudocount", "largest"):
        if found[key] is not None:
            if found[key].ndim:
                raise mistake(f"in 'counts', {quote(key)} is one number")
            found[key] = float(found[key])
    found["prior"] = np.zeros(cases.shape) + (0 if prior is None else prior)
    found["regression"] = {k: _numbers(given[k], k) for k in REGRESSION_KEYS if k in given}
    return Counts(*found.values())


def _numbers(value: Value | None, key: str) -> Array | None:
    if value is None:
        return None
    least, sign = (-_LARGEST, "") if key in REGRESSION_KEYS else (0, ", 0 or more,")
    with suppress(ValueError, TypeError):
        numbers = np.array(value, float)
        if all(least <= number < _LARGEST for number in numbers.ravel().tolist()):
            return numbers
    cause = f"{quote(key)} must hold plain numbers{sign} in rows of one length"
    raise mistake(cause, value.line)


def describe_counts(counts: Counts) -> dict[str, Any]:
    """Return a node's `counts` as they are saved. A prior that is all one number is saved once."""
    given: dict[str, Any] = {
        key: part for key, part in zip(COUNT_KEYS, counts, strict=False) if part is not None
    }
    if counts.regression:
        del given["prior"]
        given |= counts.regression
    elif (counts.prior == counts.prior.flat[0]).all():
        given["prior"] = counts.prior.flat[0]
    if counts.effective_sample_size is not None:
        given["worth"] = [float(f"{each:.4g}") for each in counts.effective_sample_size]
    return {key: _spelled(np.asarray(part, float).tolist()) for key, part in given.items()}


def read_recipe(section: Map, problems: Problems) -> Recipe | None:
    """Read the `learned` section, which holds the options that `learn` was given."""
    if not section:
        return None
    from bnet.model.training.recipe import RECIPE_KEYS, Recipe  # few files have one

    fields(section, "'learned'", RECIPE_KEYS, problems)
    given = {key: part for key, part in to_python(section).items() if key in RECIPE_KEYS}
    checksum = str(given.pop("checksum", ""))
    for key in given.keys() & {"max_parents", "bins", "seed"}:
        given[key] = _as_numbers(given[key])
    try:
        return replace(Recipe.of(**given), checksum=checksum)
    except (QueryError, ValueError) as error:  # the latter for lists of unequal lengths
        problems.add(f"in 'learned': {error}", section.line)
        return None


def _as_numbers(given: Any) -> Any:
    """Return plain data with each text that spells a number turned into that number."""
    if isinstance(given, dict):
        return {key: _as_numbers(part) for key, part in given.items()}
    if isinstance(given, list):
        return list(map(_as_numbers, given))
    with suppress(ValueError):
        return int(given) if given.isdecimal() else float(given)
    return given


def describe_recipe(recipe: Recipe) -> dict[str, Any]:
    """Return the `learned` section as it is saved."""
    from bnet.model.training.recipe import OTHERS, RECIPE_KEYS

    given = {key: getattr(recipe, key) for key in RECIPE_KEYS}
    if recipe.method != "hill-climb":
        del given["score"], given["max_parents"]
    result = {key: _spelled(part) for key, part in given.items() if part not in (None, ())}
    bins = result["bins"]
    bins[OTHERS] = bins.pop(OTHERS)  # which puts it last
    return result if len(bins) > 1 else result | {"bins": bins[OTHERS]}


def _spelled(value: Any) -> Any:
    """Return plain data with each scalar turned into text."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list | tuple):
        return list(map(_spelled, value))
    if isinstance(value, dict):
        return {key: _spelled(part) for key, part in value.items()}
    return "none" if value is None else str(value)
