"""The engine checks each answer, and refuses one that a backend has got plainly wrong."""

import numpy as np
import pytest

import bnet
from bnet import analysis
from bnet.inference import checks
from bnet.inference.decisions.strategy import Strategy
from bnet.inference.decisions.tables import ByTables
from bnet.inference.tables import derivatives
from bnet.inference.tables.backend import TablesBackend


@pytest.mark.parametrize("values", [[np.nan, np.nan], [0.0, 0.0], [1.5, -0.5], [np.inf, 0.0]])
def test_no_answer_leaves_the_engine_unless_it_is_a_distribution(values, monkeypatch):
    net = bnet.example("asia")
    monkeypatch.setattr(TablesBackend, "posterior", lambda *_: (np.array(values), None))
    with pytest.raises(bnet.TooLarge, match="do not make a distribution"):
        net.query("lung")
    with pytest.raises(bnet.TooLarge):
        checks.rows_of_distributions(np.array([[0.5, 0.5], [values[0], 0.6]]))


def test_no_slope_or_payoff_leaves_the_engine_unless_it_is_finite(monkeypatch):
    asia, oil, broken = bnet.example("asia"), bnet.example("oil"), np.array([[np.nan, 1.0]])
    monkeypatch.setattr(derivatives, "gradient_by_table", lambda *_: {None: broken})
    monkeypatch.setattr(ByTables, "strategy", lambda *_: Strategy(oil.model, {}, {}, broken[0]))
    with pytest.raises(bnet.TooLarge, match="a figure is infinite"):
        analysis.sensitivity(asia, "lung", state="yes")
    with pytest.raises(bnet.TooLarge, match="a figure is infinite"):
        analysis.solve(oil)
