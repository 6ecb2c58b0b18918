"""Results that are put together from the parts of pandas, against those that pandas makes."""

import pickle
from fractions import Fraction

import pandas as pd
import pytest
from pandas.testing import assert_series_equal

import bnet
from bnet.model import labels

WEATHER = {"sunny": 0.5, "bewölkt": 0.25, "1": 0.25}


def network():
    return bnet.from_dict({"nodes": {name: {"table": WEATHER} for name in ("Today", "Tomorrow")}})


def expected(number=float):
    index = pd.Index(list(WEATHER), name="Today")
    return pd.Series(list(map(number, WEATHER.values())), index, name="Today")


def test_the_installed_pandas_passes_the_trials():
    assert labels._SERIES_FITS
    assert labels._INDEX_FITS or pd.Index([""]).dtype == object


@pytest.mark.parametrize("from_parts", [True, False])
@pytest.mark.parametrize("number", [float, Fraction])
def test_a_posterior_is_the_series_that_pandas_would_make(monkeypatch, from_parts, number):
    if not from_parts:
        monkeypatch.setattr(labels, "_SERIES_FITS", False)
        monkeypatch.setattr(labels, "_INDEX_FITS", False)
    labels.states_index.cache_clear()
    found, usual = network().query("Today", exact=number is Fraction), expected(number)
    assert type(found) is pd.Series
    assert found.attrs == {"method": "tables"}
    assert repr(found) == repr(usual)
    assert found["1"] == 0.25
    for use in (
        lambda series: series,
        lambda series: pickle.loads(pickle.dumps(series)),
        lambda series: series.sort_index() + series,
        lambda series: series.to_frame()["Today"],
        lambda series: pd.concat([series, usual]),
    ):
        assert_series_equal(use(found), use(usual), check_index_type=True)


def test_changing_a_result_changes_no_other():
    net = network()
    earlier, changed = net.query("Today"), net.query("Today")
    copy = changed.copy()
    changed.iloc[0] = 7
    changed.name = changed.index.name = changed.attrs["method"] = "other"
    changed.flags.allows_duplicate_labels = False
    changed["foggy"] = 1
    assert changed.to_dict() == WEATHER | {"sunny": 7, "foggy": 1}
    for other in (earlier, copy, net.query("Today"), net.marginals()["Today"]):
        assert_series_equal(other, expected())
        assert other.attrs == {"method": "tables"}
    assert net.query("Tomorrow").index.name == "Tomorrow"
