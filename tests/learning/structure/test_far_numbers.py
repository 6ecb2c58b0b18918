"""Numbers that are far from those that a Gaussian network was learned from."""

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.sklearn import BayesNetClassifier

RNG = np.random.default_rng(0)
ILL = RNG.random(500) < 0.4
FEATURES = pd.DataFrame({"Age": RNG.normal(40 + 10 * ILL, 8), "Cost": RNG.lognormal(3 + ILL, 1)})
NET = bnet.learn(FEATURES.assign(Ill=ILL), bins={"Cost": "lognormal"})


@pytest.mark.parametrize("slip", [{"Age": -999}, {"Age": 450.0}, {"Cost": 1e6}])
def test_a_slip_is_warned_of_and_taken_as_it_is(slip):
    with pytest.warns(bnet.BnetWarning, match="1 number beyond the range .* taken as given"):
        log = NET.log_probability(slip)
    with pytest.warns(bnet.BnetWarning, match="1 number beyond"):
        assert list(NET.log_probabilities(pd.DataFrame([slip]))) == pytest.approx([log])
    assert log < -50


def test_the_data_itself_gets_no_warning():
    assert np.isfinite(NET.log_probabilities(FEATURES)).all()


def test_a_zero_is_refused_by_a_lognormal_and_is_blank_to_the_classifier():
    rows = pd.DataFrame({"Age": [50, 50], "Cost": [0, np.nan]})
    with pytest.raises(bnet.ImpossibleEvidence, match="A lognormal is never 0"):
        NET.predict(rows, "Ill")
    classifier = BayesNetClassifier(bins={"Cost": "lognormal"}).fit(FEATURES, ILL)
    with pytest.warns(bnet.BnetWarning, match="'Cost' lacks the value in 1 row"):
        zero, blank = classifier.predict_proba(rows)
    assert list(zero) == pytest.approx(list(blank))
    assert rows["Cost"][0] == 0
