"""The floats in a table are its exact numbers, correctly rounded."""

import gc
import pickle
import random
from contextlib import suppress
from fractions import Fraction

import pytest

import bnet


def random_number(rng):
    """Return a number below a third, as text in one of several styles, and its exact value."""
    digits, power = rng.randrange(10 ** rng.randint(1, 25)), rng.randint(1, 320)
    divisor = 3 * digits + rng.randint(1, 99)
    return rng.choice(
        [
            (f"0.2{digits}", Fraction(f"0.2{digits}")),
            (f".2{digits}", Fraction(f"0.2{digits}")),
            (f"12.{digits}%", Fraction(f"12.{digits}") / 100),
            (f"2.{digits}e-{power:02}", Fraction(f"2.{digits}e-{power}")),
            (f"{digits}/{divisor}", Fraction(digits, divisor)),
            (f"1.5/{divisor + 9}", Fraction(3, 2 * divisor + 18)),
            (f"p * 0.{digits}", Fraction(f"0.{digits}") / 7),
        ]
    )


def test_entries_and_remainders_are_exact_and_correctly_rounded():
    rng, nodes, rows = random.Random(1), {}, []
    for index in range(300):
        texts, numbers = zip(*(random_number(rng) for _ in "abc"), strict=True)
        nodes[f"N{index}"] = {"states": list("abcd"), "table": dict(zip("abc", texts, strict=True))}
        rows.append([*numbers, 1 - sum(numbers)])
    net = bnet.from_dict({"params": {"p": "1/7"}, "nodes": nodes})
    for each in (net, pickle.loads(pickle.dumps(net))):
        for node, row in zip(each.model.nodes.values(), rows, strict=True):
            assert node.table.values.tolist() == [list(map(float, row))]
            assert node.table.exact().tolist() == [row]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("[1e-399, 1]", "below the limit of 5e-324"),
        ("[-1e-399, 1]", "cannot be negative"),
        ("[1e999, 0]", "cannot be above 1"),
        ("[1/0, 0]", "division by zero"),
        ("[0.5, 0.5011]", "sums to 1.0011"),
    ],
)
def test_a_number_that_floats_would_hide_is_refused(row, message):
    with pytest.raises(bnet.ModelError, match=message):
        bnet.loads(f"nodes: {{A: {{states: [a, b], table: {row}}}}}")


@pytest.mark.parametrize("text", ["nodes: {A: {table: {a: 1}}}", "nodes: ["])
@pytest.mark.parametrize("is_enabled", [False, True])
def test_loading_leaves_the_garbage_collector_as_it_was(text, is_enabled):
    try:
        (gc.enable if is_enabled else gc.disable)()
        with suppress(bnet.ModelError):
            bnet.loads(text)
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
