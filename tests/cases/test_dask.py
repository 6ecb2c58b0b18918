"""Dask frames on a real cluster of worker processes, against the pandas result."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import bnet

ASIA = bnet.example("asia")
WHOLE = ASIA.sample(900, seed=0).astype(str).assign(n=np.arange(900) % 3)
GAPPY = WHOLE.mask((np.random.default_rng(0).random(WHOLE.shape) < 0.2) & (WHOLE.columns != "n"))


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster),
    ):
        yield


def test_predict_is_lazy_and_gives_the_same():
    scored = ASIA.predict(dd.from_pandas(GAPPY, 4), "lung", do={})
    assert isinstance(scored, dd.DataFrame)
    pd.testing.assert_frame_equal(scored.compute(), ASIA.predict(GAPPY, "lung"))
    later = ASIA.predict(dd.from_pandas(GAPPY.replace("no", "nope"), 4), "lung")
    with pytest.raises(bnet.QueryError, match="unknown state 'nope'"):
        later.compute()


@pytest.mark.parametrize("frame", [WHOLE, GAPPY], ids=["counting", "EM"])
def test_fit_sums_counts_across_partitions(frame):
    structure = {"nodes": {name: {"parents": ASIA.parents(name)} for name in ASIA.variables}}
    frame = frame.sort_values("smoke", ignore_index=True)  # so no partition has every state
    lazy = dd.from_pandas(frame, 5)
    lazy = lazy.map_partitions(lambda part: part.loc[200:])  # and one has no rows
    theirs, ours = (
        bnet.fit(structure, f, weights="n", tolerance=1e-5) for f in (lazy, frame[200:])
    )
    assert theirs.report.iterations == ours.report.iterations
    for name in ASIA.variables:
        pd.testing.assert_frame_equal(theirs.table(name), ours.table(name), rtol=1e-9)


def test_update_takes_partitions():
    net = bnet.fit(ASIA, WHOLE[:100], weights="n")
    updated = bnet.update(net, dd.from_pandas(WHOLE[100:], 3), weights="n")
    expected = bnet.fit(ASIA, WHOLE, weights="n")
    pd.testing.assert_frame_equal(updated.table("dysp"), expected.table("dysp"))
