"""A column stays lognormal only if its logarithm suits its links."""

import numpy as np
import pandas as pd
import pytest

import bnet

ROWS = 2000


def by_links(frame):
    return bnet.fit([(name, "Y") for name in frame if name != "Y"], frame)


def below_a_typed_law(frame):
    nodes = {"Km": {"distribution": "normal(5, 5)"}, "Y": {"parents": ["Km"]}}
    return bnet.fit({"nodes": nodes}, frame)


def lognormals(net):
    nodes = net.to_dict()["nodes"]
    return {name for name in nodes if "lognormal" in str(nodes[name]["distribution"])}


@pytest.mark.parametrize("build", [bnet.learn, by_links, below_a_typed_law])
@pytest.mark.parametrize("blanks", [0, 0.2])
def test_a_straight_link_stays_straight(build, blanks):
    rng = np.random.default_rng(0)
    km = rng.exponential(5, ROWS).round(1)
    frame = pd.DataFrame({"Km": km, "Y": 3 + 2.5 * km + rng.gamma(2, 1, ROWS)})
    assert lognormals(bnet.learn(frame[["Y"]])) == {"Y"}
    net = build(frame.mask(rng.random(frame.shape) < blanks))
    assert bnet.analysis.summary(net, "Y", {"Km": 30})["mean"] == pytest.approx(80, abs=1)


@pytest.mark.parametrize("build", [bnet.learn, by_links])
def test_a_skewed_parent_of_a_straight_link_is_normal(build):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(0, 0.7, (ROWS, 2)), columns=["Straight", "Bent"])
    frame["Y"] = rng.normal(frame.Straight - np.log(frame.Bent), 0.3)
    assert "Straight" not in lognormals(build(frame))


@pytest.mark.parametrize("build", [bnet.learn, by_links])
@pytest.mark.parametrize("sdlog", [0.6, 1, 3])
def test_links_that_are_linear_in_logarithms_keep_them(build, sdlog):
    x, z, noise = np.random.default_rng(0).normal(size=(3, ROWS))
    frame = pd.DataFrame({"X": x, "Z": np.exp(sdlog * z), "Y": np.exp(sdlog * (x + z + noise) / 2)})
    assert lognormals(build(frame)) == {"Z", "Y"}


def test_a_lognormal_that_is_asked_for_stays():
    km = np.random.default_rng(0).exponential(5, ROWS).round(1)
    frame = pd.DataFrame({"Km": km, "Y": 3 + 2.5 * km})
    assert lognormals(bnet.learn(frame, bins={"Y": "lognormal"})) == {"Y"}
