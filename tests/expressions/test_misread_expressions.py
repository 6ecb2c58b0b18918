"""Expressions that could be taken for something else are refused."""

import pytest

import bnet


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("{value: 'min(X, 1,000)'}", "1,000 could be one number"),
        ("{distribution: 'triangular(0, 1,500)'}", "1,500 could be one number"),
        ("{range: {edges: [0, 1,500]}}", "1,500 could be one number"),
        ("{states: [y, n], formula: {y: X > 85%}}", "leave out the %"),
        ("{states: [y, n], formula: {y: Z > 1}}", "both a node and a param"),
    ],
)
def test_an_expression_that_would_not_mean_what_it_seems_to(node, message):
    text = "params: {Z: 5}\nnodes:\n  X: {range: {edges: [0, 100]}}\n  Z: {value: 1}\n  Y: "
    with pytest.raises(bnet.ModelError, match=f"line 5: .*{message}"):
        bnet.loads(text + node)
    assert len(bnet.loads(text + "{range: {edges: [0,10,100]}}").states("Y")) == 2
