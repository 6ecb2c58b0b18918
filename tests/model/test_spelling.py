"""A linear law that is spelled from its numbers reads back as the same numbers."""

import numpy as np
import pytest

import bnet
from bnet.model.linear import linear_gaussian
from bnet.model.spelling import describe_linear, spell_input


def test_a_law_is_spelled_as_a_person_would():
    parameters = np.array([[1.2, 0.3, 0.5, -1], [0, 2, -1, 0]])
    inputs = [spell_input("sepal length (cm)"), spell_input("X", in_logs=True, previous=True)]
    assert describe_linear(parameters, [["a", "b"]], inputs)["distribution"] == {
        "a": "normal(1.2 + 0.5 * `sepal length (cm)` - log(previous(X)), 0.3)",
        "b": "normal(-`sepal length (cm)`, 2)",
    }
    assert describe_linear(np.array([[0, 0, 2.0]]), [], ["X"]) == {"value": "2 * X"}


def test_every_digit_survives():
    rng, names = np.random.default_rng(0), ["not", "2 b", *(f"Parent {i}" for i in range(100))]
    parameters = rng.normal(size=(2, 104)) * 10.0 ** rng.integers(-20, 20, (2, 104))
    parameters[:, 1] = abs(parameters[:, 1])
    nodes = {name: {"distribution": "normal(0, 1)"} for name in names}
    law = describe_linear(parameters, [["a", "b"]], list(map(spell_input, names)))
    nodes |= {"G": {"table": {"a": 0.5, "b": 0.5}}, "Y": {"parents": ["G", *names], **law}}
    model = bnet.from_dict({"nodes": nodes}).model
    assert (linear_gaussian(model, model.copies["Y"][0]).parameters == parameters).all()


def test_what_cannot_be_spelled_is_refused():
    with pytest.raises(bnet.ModelError, match="cannot name"):
        spell_input("a`b")
    with pytest.raises(bnet.ModelError, match="for all or none"):
        describe_linear(np.array([[0, 1.0], [0, 0]]), [["a", "b"]], [])
