"""Many updates with incomplete rows, against one fit to them all."""

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import bnet
from bnet.spec.schema import schema

LINKS = {
    "smoke": {"states": ["yes", "no"]},
    "lung": {"states": ["yes", "no"], "parents": ["smoke"]},
    "xray": {"states": ["yes", "no"], "parents": ["lung"]},
}
EFFECTS = {"A": (0.85, 0.2), "B": (0.8, 0.1), "C": (0.9, 0.3)}
CAUSE = bnet.from_dict(
    {
        "nodes": {
            "H": {"table": {"a": 0.4, "b": 0.6}},
            **{
                name: {"states": ["u", "v"], "parents": ["H"], "table": [[p, 1 - p], [q, 1 - q]]}
                for name, (p, q) in EFFECTS.items()
            },
        }
    }
)


def chest(seed, blank):
    rows = bnet.example("asia").sample(3000, seed=seed)[list(LINKS)]
    return rows.mask(np.random.default_rng(100 + seed).random(rows.shape) < blank)


def in_batches(structure, rows, size, saving=False):
    net = bnet.fit(structure, rows[:size])
    for start in range(size, len(rows), size):
        net = bnet.update(bnet.loads(net.dumps()) if saving else net, rows[start : start + size])
    return net


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "size"), [(0, 30), (1, 30), (2, 10), (3, 100), (4, 1000)])
def test_half_blank_rows_come_within_two_standard_errors_of_one_fit(seed, size):
    rows = chest(seed, 0.5)
    whole = bnet.fit({"nodes": LINKS}, rows)
    net = in_batches({"nodes": LINKS}, rows, size, saving=seed % 2)
    jsonschema.validate(yaml.safe_load(net.dumps()), schema())
    for child, parent in (("xray", "lung"), ("lung", "smoke")):
        for state in ("yes", "no"):
            expected = whole.query(child, {parent: state})["yes"]
            seen = ((rows[parent] == state) & rows[child].notna()).sum()
            error = np.sqrt(expected * (1 - expected) / seen)
            assert net.query(child, {parent: state})["yes"] == pytest.approx(
                expected, abs=2 * error
            )


def test_nodes_of_which_the_rows_tell_nothing_do_not_stop_an_update():
    asia, rows = bnet.example("asia"), chest(1, 0.5)
    nets = in_batches(asia, rows, 30), bnet.fit(asia, rows)
    found, expected = (net.query("xray", {"lung": "yes"})["yes"] for net in nets)
    assert found == pytest.approx(expected, abs=0.03)


def test_a_hidden_cause_follows_its_rows():
    rows = CAUSE.sample(3000, seed=0).drop(columns="H")
    whole, net = bnet.fit(CAUSE, rows), in_batches(CAUSE, rows, 30)
    for name in CAUSE.variables:
        assert net.table(name).to_numpy() == pytest.approx(whole.table(name).to_numpy(), abs=0.03)


def test_a_few_rows_do_not_sweep_away_many_that_were_guessed():
    rows = CAUSE.sample(20_030, seed=0)[["A"]]
    net = bnet.update(bnet.fit(CAUSE, rows[:20_000]), rows[20_000:].assign(A="u"))
    share = ((rows["A"][:20_000] == "u").sum() + 30) / 20_030
    assert net.query("A")["u"] == pytest.approx(share, abs=0.002)


def test_a_table_that_is_almost_all_guessed_is_refused():
    with pytest.raises(bnet.QueryError, match=r"almost all guessed.* fit them all at once"):
        in_batches({"nodes": LINKS}, chest(0, [0, 0.98, 0]), 30)


def test_a_typed_table_that_the_rows_cannot_settle_is_refused_once_it_drifts():
    rows = CAUSE.sample(3000, seed=1)[["A"]]  # one effect cannot tell a hidden cause's table
    with pytest.raises(bnet.QueryError, match=r"has drifted.* fit them all at once"):
        in_batches(CAUSE, rows, 10)
    whole, net = bnet.fit(CAUSE, rows), in_batches(CAUSE, rows, 300)
    assert net.table("A").to_numpy() == pytest.approx(whole.table("A").to_numpy(), abs=0.02)


def test_rows_that_contradict_the_guesses_are_refused():
    rows = CAUSE.sample(3300, seed=0)
    net = bnet.fit(CAUSE, rows[:3000].drop(columns="H"))
    assert bnet.update(net, rows[3000:]).query("H")["a"] == pytest.approx(0.4, abs=0.04)
    swapped = rows[3000:].assign(H=rows["H"].map({"a": "b", "b": "a"}))
    with pytest.raises(bnet.QueryError, match="later rows contradict it"):
        bnet.update(net, swapped)


def test_two_large_batches_that_differ_count_alike():
    links = {name: LINKS[name] for name in ("smoke", "lung")}
    first, second = (
        pd.DataFrame({"smoke": ["yes"] * n + ["no"] * (1000 - n) + [None] * 1000})
        for n in (200, 800)
    )
    lung = ["yes", "no"] * 1000
    net = bnet.update(bnet.fit({"nodes": links}, first.assign(lung=lung)), second.assign(lung=lung))
    assert net.query("smoke")["yes"] == pytest.approx(0.5, abs=2 * np.sqrt(0.25 / 2000))
