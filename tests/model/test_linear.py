"""Which laws are linear Gaussian, and their numbers."""

import pytest

import bnet
from bnet.model.linear import linear_gaussian

PARENTS = {
    "G": {"table": {"a": 0.5, "b": 0.5}},
    "X": {"distribution": "normal(1, 2)"},
    "L": {"distribution": "lognormal(0, 1)"},
}


def law_of(definition):
    model = bnet.from_dict({"nodes": {**PARENTS, "Y": definition}}).model
    return linear_gaussian(model, 3)


@pytest.mark.parametrize(
    ("definition", "parameters", "in_logs"),
    [
        ({"distribution": "normal(3, 4)"}, [[3, 4]], False),
        ({"distribution": "normal((X - 1) / 4 + 2 * X, 3)"}, [[-0.25, 3, 2.25]], False),
        ({"distribution": "lognormal(X - 2 * log(L), 1)"}, [[0, 1, 1, -2]], True),
        ({"value": "5 - X"}, [[5, 0, -1]], False),
        ({"value": "if(G == 'a', 2 * X, 7)"}, [[0, 0, 2], [7, 0, 0]], False),
        (
            {"parents": ["G"], "distribution": {"a": "normal(1, 2)", "b": "normal(3 * X, 4)"}},
            [[1, 2, 0], [0, 4, 3]],
            False,
        ),
    ],
)
def test_the_numbers_of_a_linear_law(definition, parameters, in_logs):
    law = law_of(definition)
    assert (law.parameters.tolist(), law.in_logs) == (parameters, in_logs)


@pytest.mark.parametrize(
    "definition",
    [
        {"table": {"a": 0.5, "b": 0.5}},
        {"value": "X * X"},
        {"value": "if(X > 0, X, 0)"},
        {"value": "L"},
        {"value": "L + log(L)"},
        {"distribution": "normal(0, exp(X))"},
        {"distribution": "uniform(X, X + 1)"},
        {"distribution": "normal(X, 1)", "range": {"whole": True}},
        {"distribution": "normal(X, 1)", "range": {"from": 0, "outside": "drop"}},
        {"value": "X", "range": {"from": 0, "outside": "drop"}},
        {"parents": ["G"], "distribution": {"a": "normal(1, 2)", "b": "lognormal(1, 2)"}},
    ],
)
def test_any_other_law_is_not_taken_for_one(definition):
    assert law_of(definition) is None
