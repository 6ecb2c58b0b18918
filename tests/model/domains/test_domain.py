"""A domain reads numbers and intervals with no bins at all."""

import math
from fractions import Fraction

import numpy as np
import pytest

import bnet
from bnet.model.domains.domain import Domain

REAL = Domain(is_numeric=True)
DIE = Domain(is_numeric=True, whole=True, ends=(Fraction(1, 2), Fraction(13, 2)))


def test_a_number():
    assert REAL.number("3.2") == 3.2
    assert REAL.number("tall") is None


def test_a_percentage_needs_a_scale():
    assert Domain(is_numeric=True, per_cent=Fraction(1, 100)).number("40%") == 0.4
    with pytest.raises(bnet.QueryError, match=r"could be 40 or 0\.4"):
        REAL.check_unambiguous("40%", "X")


@pytest.mark.parametrize(
    ("domain", "value", "expected"),
    [
        (REAL, ">5", ">5"),
        (REAL, {"to": 2}, "<=2"),
        (REAL, (1, 2.5), "1..2.5"),
        (DIE, ">4", "5..6"),
        (DIE, "1.5..2.5", "2"),
    ],
)
def test_an_interval(domain, value, expected):
    assert str(domain.interval(value, "X")) == expected


def test_an_interval_that_holds_nothing_is_refused():
    with pytest.raises(bnet.QueryError, match="takes a whole number from 1 to 6"):
        DIE.interval(">6", "X")


def test_the_numbers_that_can_be_given():
    values = np.array([0, 1, 2.5, 6, 7, math.nan])
    assert DIE.accepts(values).tolist() == [False, True, False, True, False, False]
    assert REAL.accepts(values).tolist() == [True, True, True, True, True, False]
