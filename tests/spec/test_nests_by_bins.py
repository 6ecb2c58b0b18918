"""A law that is nested by the bins of a parent with a table, which it takes as a discrete one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnet

TEXT = """
nodes:
  X: {range: {edges: [10, 11, 20], outside: nearest}, table: [0.3, 0.7]}
  G: {table: {a: 0.5, b: 0.5}}
  Z: {distribution: "normal(0, 1)"}
  Y:
    parents: [X, G]
    distribution:
      10..11: {else: "normal(Z, 1)"}
      11..20: {a: "normal(5 + 2 * Z, 1)", b: "normal(3 + 2 * Z, 1)"}
"""
NET = bnet.loads(TEXT)
JOINT = stats.norm.pdf(2.5, [0, 5, 3], np.sqrt([2, 5, 5])) * [0.3, 0.35, 0.35]


def test_it_is_answered_exactly():
    found = NET.query("X", {"Y": 2.5})
    assert found.attrs["method"] == "gaussian"
    assert found.iloc[0] == pytest.approx(JOINT[0] / JOINT.sum(), rel=1e-12)
    for given in (15, "11..20"):
        assert bnet.analysis.summary(NET, "Y", {"X": given})["mean"] == pytest.approx(4)
        assert bnet.analysis.summary(NET, "Y", do={"X": given})["mean"] == pytest.approx(4)
    rows = pd.DataFrame({"X": [10.5, 15, None], "Z": 1.0})
    assert NET.predict(rows, "Y", summary=True)["mean"].tolist() == pytest.approx([1, 6, 4.5])


def test_samples_follow_the_bin():
    means = NET.sample(20_000, seed=0).groupby("X", observed=True)["Y"].mean()
    assert means.tolist() == pytest.approx([0, 4], abs=0.06)


@pytest.mark.parametrize("reader", ["Z", "X"])
def test_cells_agree_even_if_another_node_reads_its_number(reader):
    net = NET.edit({"W": {"distribution": f"normal(abs({reader}), 1e4)"}})
    found = net.query("X", {"Y": 2.5, "W": 0})
    assert found.attrs["method"] != "gaussian"
    assert found.iloc[0] == pytest.approx(JOINT[0] / JOINT.sum(), abs=1e-3)
    given = bnet.analysis.summary(net, "Y", {"X": 15, "W": 0})
    assert given["mean"] == pytest.approx(4, abs=1e-2)


@pytest.mark.parametrize(
    "change",
    [("normal(Z, 1)", "normal(X, 1)"), ("table: [0.3, 0.7]", 'distribution: "uniform(10, 20)"')],
)
def test_a_nest_cannot_go_by_a_number_that_is_read_or_has_a_law(change):
    with pytest.raises(bnet.ModelError, match="nests deeper"):
        bnet.loads(TEXT.replace(*change))
