"""The parts that choose one quantity's edges, each on a case that can be checked by eye."""

import numpy as np
import pytest

from bnet.expressions.terms import call, minus, number, variable
from bnet.inference.cells.edges.criteria import at_narrow_peaks, split_scores, tail_edges
from bnet.inference.cells.edges.partition import ENDS, Partition
from bnet.inference.cells.edges.roots import find_roots
from bnet.inference.cells.question.slots import Slot
from bnet.model.domains.cells import Cells

X = variable(1)


@pytest.fixture(autouse=True)
def _quietly():
    """As every task does, since infinite bounds are ordinary here."""
    with np.errstate(all="ignore"):
        yield


def partition(breakpoints=(), **fields):
    """Return the partition of a quantity whose prior is about uniform from 0 to 10."""
    slot = Slot(None, (), None, breakpoints=[np.array(breakpoints, float)], refined=True, **fields)
    return Partition(slot, np.linspace(0, 10, 256), resolution=12)


def test_two_close_roots_are_both_found_though_no_sign_changes_across_them():
    term = call("*", minus(X, number(3.0)), minus(X, number(3.001)))
    assert find_roots(term, 1, np.array([-100.0, 100.0]), {}) == pytest.approx([3, 3.001])


def test_roots_are_found_for_every_state_of_another_input():
    term = minus(call("^", X, number(2.0)), variable(2))
    found = find_roots(term, 1, np.array([0.0, 100.0]), {2: np.array([4, 9])})
    assert found == pytest.approx([2, 3])


def test_a_breakpoint_is_an_edge_and_never_the_last():
    edges = partition([2.5, 1000]).edges
    assert {2.5, 1000} <= set(edges[1:-1])


def test_a_whole_breakpoint_gets_a_cell_of_its_own():
    edges = partition([4], whole=True).edges
    assert {3.5, 4.5} <= set(edges)
    assert (edges % 1 == 0.5).all()


def test_only_an_open_end_is_extended():
    lower, upper = ENDS
    positive = partition(bounds=(0.0, np.inf))
    last = positive.edges[-1]
    assert not positive.extend(lower)
    assert positive.extend(upper)
    assert positive.edges[0] == 0
    assert positive.edges[-1] > 2 * last


@pytest.mark.parametrize(("low", "high", "middle"), [(2, 4, 3), (1e-6, 1e-2, 1e-4)])
def test_a_cell_is_halved_by_its_width_or_by_its_ratio(low, high, middle):
    own = partition()
    before = own.edges
    assert own.split(Cells.between(np.array([low, high], float)), np.array([2]))
    assert np.setdiff1d(own.edges, before) == pytest.approx([middle])


def test_a_tail_scores_above_its_probability_and_an_atom_scores_nothing():
    cells = Cells.between(np.array([0.0, 1, 1, 2, 3]))
    tail, atom, middle, _ = split_scores(cells, np.array([[0.001], [0.2], [0.798], [0.001]]))[:, 0]
    assert atom == 0
    assert 0.01 < tail < middle


@pytest.mark.parametrize(("sd", "expected"), [(0.1, [4, 5]), (3, [])])
def test_only_a_peak_narrower_than_its_cells_is_picked(sd, expected):
    logs = -0.5 * ((np.arange(10.0)[None] - 4.2) / sd) ** 2
    assert np.flatnonzero(at_narrow_peaks(logs, logs)).tolist() == expected


def test_a_wide_empty_cell_gets_edges_next_to_a_narrow_full_one():
    cells = Cells.between(np.array([0.0, 1, 1000]))
    found = tail_edges(cells, np.array([[1.0], [0.0]]))
    assert len(found) > 0
    assert ((found > 1) & (found < 20)).all()
