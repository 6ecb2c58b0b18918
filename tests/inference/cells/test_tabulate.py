"""The counting of a row's points, checked against a search for each."""

import numpy as np
import pytest

from bnet.inference.cells.tasks.tabulate import _histogram


@pytest.mark.parametrize("edge_count", [0, 1, 8, 200])
@pytest.mark.parametrize("odd", [[], [np.nan], [np.inf, -np.inf]])
@pytest.mark.parametrize(("low", "high"), [(-9, -5), (2, 3), (2, 6), (-5, 300), (400, 500)])
def test_each_value_is_counted_in_its_bin(edge_count, odd, low, high):
    edges = np.arange(float(edge_count))
    values = np.append(np.random.default_rng(0).integers(2 * low, 2 * high, 500) / 2, odd)
    bins = np.digitize(values[~np.isnan(values)], edges)
    assert np.array_equal(_histogram(values, edges), np.bincount(bins, minlength=edge_count + 1))


def test_a_row_with_no_values_has_no_counts():
    assert not _histogram(np.full(5, np.nan), np.arange(3.0)).any()
