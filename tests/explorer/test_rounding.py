"""The page, pictures, charts and the terminal round alike, also where a number ends in a half."""

import random
from decimal import Decimal

import pytest
from browser import FORMS

import bnet
from bnet import analysis, charts
from bnet.drawing.captions import format_utility
from bnet.explorer.page import bundle
from bnet.support.text import decimal, percent, to_within

HALVES = """
nodes:
  Cause: {table: {a: 1/16, b: 15/16}}
  Typed: {table: {a: 1.35%, b: 12.45%, c: 86.2%}}
  Effect: {parents: [Cause], states: [y, n], table: {a: [1/2, 1/2], b: [1/2, 1/2]}}
  Day:
    repeat: 2
    states: [y, n]
    previous: [Day]
    first: {y: 1/8}
    table: {y: {y: 1%}, n: {y: 1%}}
"""


def test_each_way_of_writing_a_number(explore):
    rng = random.Random(0)
    halves = [Decimal(rng.randrange(5, 10**k, 10)) / 10**k for k in range(2, 9) for _ in range(40)]
    halves += [half / 10**5 for half in halves[:80]]
    for half in halves:
        digits = len(half.as_tuple().digits) - 1 or 1
        for noise in (-1e-14, 0, 1e-14):
            assert Decimal(decimal(float(half) * (1 + noise), digits)) == Decimal(
                f"{half:.{digits}g}"
            )

    values = [*map(float, halves), *(rng.random() for _ in range(200))]
    script = f"""(values) => {{ {bundle("text.js")}
      const {{ decimal, formatUtility, percent, toWithin }} = $text_js;
      return values.map((x) => [
        percent(x), toWithin(-10 * x - 1, 0.001), formatUtility(1e4 * x + 1, 0),
        Number(decimal(x, 3)),
      ]);
    }}"""
    expected = [
        [
            percent(x),
            to_within(-10 * x - 1, 0.001),
            format_utility(1e4 * x + 1, 0),
            float(decimal(x, 3)),
        ]
        for x in values
    ]
    page = explore("cab").page
    for noise in (-1e-14, 0, 1e-14):
        assert page.evaluate(script, [x * (1 + noise) for x in values]) == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_half_goes_to_the_even_digit_everywhere(explore, form):
    net, expected = (
        bnet.loads(HALVES),
        {"6.2%", "93.8%", "1.4%", "12.4%", "12%", "88%", "1%", "99%"},
    )
    tab = explore(net, form, "#is.Effect=y")
    assert expected <= set(tab.page.locator("#display text").all_text_contents())
    assert expected <= {text.get_text() for text in net.draw({"Effect": "y"}).axes[0].texts}
    legend = charts.area(analysis.bayes_table(net, "Cause", {"Effect": "y"})).axes[0].get_legend()
    assert legend.get_texts()[0].get_text() == "a\n6.2% × 50.0% → 6.2%"


def test_the_names_of_bins_are_those_in_saved_files():
    net = bnet.loads("nodes: {X: {range: {edges: [0, 0.12345665, 1]}, table: [0.5, 0.5]}}")
    assert net.states("X")[0] == "0..0.1234567"
