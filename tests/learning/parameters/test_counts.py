"""A fitted network's counts: in its file, for `update`, and for `uncertainty`."""

import contextlib
import pickle

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import bnlearn
from scipy import stats

import bnet
from bnet.analysis import uncertainty
from bnet.spec.schema import schema
from bnet.support import limits

ASIA = bnet.example("asia")
CASES = ASIA.sample(600, seed=0)
PAIR = bnet.loads("""
    nodes:
      X: {table: {a: 0.4, b: 0.6}}
      Y: {states: [u, v], parents: [X], table: {a: {u: 0.7}, b: {u: 0.35}}}
""")
NOISY = bnet.loads("""
    nodes:
      A: {table: {no: 0.5, yes: 0.5}}
      B: {table: {no: 0.5, yes: 0.5}}
      E:
        states: [no, yes]
        noisy_max: {leak: {yes: 0.2}, causes: {A: {yes: {yes: 0.5}}, B: {yes: {yes: 0.3}}}}
""")


def entries(net):
    return np.concatenate([net.table(name) for name in net.variables], None)


@pytest.mark.parametrize("format", ["yaml", "json"])
@pytest.mark.parametrize(
    "options",
    [{}, {"pseudocount": 0}, {"pseudocount": 0.3, "fixed": "either"}, {"prior_weight": 20}],
)
def test_updating_is_fitting_all_the_rows(options, format):
    net = bnet.fit(ASIA, CASES[:50], **options)
    for rows in (CASES[50:51], CASES[51:]):
        net = bnet.update(bnet.loads(net.dumps(format), format=format), rows)
    assert entries(net) == pytest.approx(entries(bnet.fit(ASIA, CASES, **options)), abs=1e-14)
    jsonschema.validate(yaml.safe_load(net.dumps()), schema())


def test_updating_gives_the_same_file_whatever_the_network_came_from():
    for net in (ASIA, bnlearn("asia"), bnet.example("cab")):
        rows = net.sample(80, seed=1)
        assert (
            bnet.update(bnet.fit(net, rows[:30]), rows[30:]).dumps() == bnet.fit(net, rows).dumps()
        )
    learned = bnet.learn(CASES[:300])
    assert bnet.update(learned, CASES[300:]).dumps() == bnet.fit(learned, CASES).dumps()
    jsonschema.validate(yaml.safe_load(learned.dumps()), schema())


def test_updating_with_weights_and_sequences():
    weights = np.random.default_rng(0).random(600)
    net = bnet.loads(bnet.fit(ASIA, CASES[:99], weights=weights[:99]).dumps())
    net = bnet.update(net, CASES[99:], weights=weights[99:])
    assert entries(net) == pytest.approx(entries(bnet.fit(ASIA, CASES, weights=weights)))
    umbrella = bnet.example("umbrella")
    steps = umbrella.sample(20, seed=0, sequence="id")
    net = bnet.loads(bnet.fit(umbrella, steps[steps["id"] < 8], sequence="id").dumps())
    net = bnet.update(net, steps[steps["id"] >= 8], sequence="id")
    assert net.dumps() == bnet.fit(umbrella, steps, sequence="id").dumps()


def test_updating_with_blanks_is_close_to_fitting_all_the_rows():
    rows = PAIR.sample(4000, seed=0).mask(np.random.default_rng(1).random((4000, 2)) < 0.3)
    net = bnet.update(bnet.fit(PAIR, rows[:2000]), rows[2000:])
    assert entries(net) == pytest.approx(entries(bnet.fit(PAIR, rows)), abs=0.01)


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_file_is_written_only_if_it_can_be_read(monkeypatch, format):
    net = bnet.fit(PAIR, PAIR.sample(9, seed=0))
    text, outcomes = net.dumps(format), set()
    for limit in range(40, 90):
        monkeypatch.setattr(limits, "VALUES", limit)
        done = []
        for job in (lambda: net.dumps(format), lambda: bnet.loads(text)):
            with contextlib.suppress(bnet.ModelError):
                done.append(job())
        outcomes.add(len(done))
    assert outcomes == {0, 2}


def test_a_network_with_no_counts_says_so():
    for net in (ASIA, bnet.loads(bnet.fit(ASIA, CASES).dumps("bif"), format="bif")):
        with pytest.raises(bnet.QueryError, match="has no counts"):
            bnet.update(net, CASES)
        with pytest.raises(bnet.QueryError, match="has no counts"):
            uncertainty(net, "lung")
    with pytest.raises(bnet.QueryError, match="only on tables that have no counts, among 'lung'"):
        uncertainty(bnet.fit(ASIA, CASES, fixed="lung"), "lung", {"smoke": "yes"}, draws=800)


@pytest.mark.parametrize(
    "change", [{"table": [0.5, 0.5]}, {"parents": ["asia"], "table": {"else": [0.5, 0.5]}}]
)
def test_a_corrected_table_loads_and_is_not_passed_off_as_counted(change):
    net = bnet.fit(ASIA, CASES)
    data = net.to_dict()
    data["nodes"]["smoke"] |= change
    corrected = bnet.from_dict(data)
    assert corrected.query("smoke").tolist() == pytest.approx([0.5, 0.5])
    for job in (lambda: bnet.update(corrected, CASES), lambda: uncertainty(corrected, "lung")):
        with pytest.raises(bnet.QueryError, match="'smoke' is no longer what its 'counts' give"):
            job()
    edited = net.edit({"smoke": change})
    assert uncertainty(edited, "lung", draws=800).attrs["exact"] == ["smoke"]
    assert bnet.update(edited, CASES).report.fixed == ["smoke"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("counts: {cases: [[1, -2]]}", "0 or more"),
        ("counts: {cases: [[1, 2], [3]]}", "rows of one length"),
        ("counts: {cases: [1, 2]}", "a list for each row"),
        ("counts: {cases: [[1, 2]], prior: [1, 2, 3]}", "'prior' is one number"),
        ("counts: {cases: [[1, 2]], worth: 3}", "a number for each row"),
        ("counts: {cases: [[1, 2]], priors: 1}", "Did you mean 'prior'"),
        ("\nlearned: {method: tann}", "line 5: in 'learned': unknown method"),
        ("\nlearned: {bins: [1, x, 3]}", "each edge"),
    ],
)
def test_mistakes_in_a_file(text, message):
    with pytest.raises(bnet.ModelError, match=message):
        bnet.loads(f"nodes:\n  X:\n    table: {{a: 0.4, b: 0.6}}\n    {text}")


@pytest.mark.parametrize(
    ("hits", "misses", "level"), [(3, 1, 0.95), (3600, 400, 0.95), (20, 0, 0.8)]
)
def test_the_interval_of_one_entry_is_a_betas(hits, misses, level):
    rows = pd.DataFrame({"X": ["a", "a", "b"], "Y": ["u", "v", "u"], "n": [hits, misses, 7]})
    net = bnet.loads(bnet.fit(PAIR, rows, weights="n").dumps())
    beta = stats.beta(hits + 1, misses + 1)
    for given in ({"evidence": {"X": "a"}}, {"do": {"X": "a"}}):
        found = uncertainty(net, "Y", **given, level=level)
        assert list(found.columns) == ["mean", "lower", "upper"]
        expected = [beta.mean(), *beta.interval(level)]
        assert found.loc["u"].tolist() == pytest.approx(expected, abs=0.2 * beta.std())


def test_bayes_rule_against_drawing_by_hand():
    rows = pd.DataFrame({"X": [*"aabb"], "Y": [*"uvuv"], "n": [9, 2, 4, 15]})
    rng = np.random.default_rng(1)
    x, hit, false = (rng.beta(*pair, 100_000) for pair in ((12, 20), (10, 3), (5, 16)))
    draws = x * hit / (x * hit + (1 - x) * false)
    found = uncertainty(bnet.fit(PAIR, rows, weights="n"), "X", {"Y": "u"}).loc["a"]
    assert found.tolist() == pytest.approx(
        [draws.mean(), *np.quantile(draws, [0.025, 0.975])], abs=0.02
    )


def test_four_cases_are_no_certainty_even_with_no_pseudocount():
    net = bnet.fit(PAIR, pd.DataFrame({"X": ["a"] * 4, "Y": ["u"] * 4}), pseudocount=0)
    lower = uncertainty(net, "X").loc["a", "lower"]
    assert lower == pytest.approx(stats.beta(4.5, 0.5).ppf(0.025), abs=0.04)


@pytest.mark.parametrize(
    ("options", "message"), [({"level": 95}, "between 0 and 1"), ({"level": 0.999}, "40,000 draws")]
)
def test_levels_that_cannot_be_had(options, message):
    with pytest.raises(bnet.QueryError, match=message):
        uncertainty(bnet.fit(ASIA, CASES), "lung", **options)


def hide(rows, column, where):
    return rows.assign(**{column: rows[column].mask(where)})


# Each fits rows, of which it loses some cells by a random number for each row.
LOSSES = {
    "a cause, mostly": lambda rows, u: bnet.fit(PAIR, hide(rows, "X", u < 0.9)),
    "an effect, mostly": lambda rows, u: bnet.fit(PAIR, hide(rows, "Y", u < 0.9)),
    "a cause, by its effect": lambda rows, u: bnet.fit(
        PAIR, hide(rows, "X", (u < 0.95) & (rows["Y"] == "u"))
    ),
    "before an update": lambda rows, u: bnet.update(
        bnet.fit(PAIR, hide(rows, "X", u < 0.95)[:350]), rows[350:]
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_intervals_after_em_cover_the_truth(loss):
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(40):
        net = bnet.loads(LOSSES[loss](PAIR.sample(400, seed=rng), rng.random(400)).dumps())
        for question in (("X", {}), ("X", {"Y": "u"}), ("Y", {"X": "a"})):
            _, lower, upper = uncertainty(net, *question, 0.8, draws=4000).iloc[0]
            covered.append(lower <= PAIR.query(*question).iloc[0] <= upper)
            widths.append(upper - lower)
    assert np.mean(covered) > 0.73
    assert np.mean(widths) < 0.4


def curvature(net, rows, prior):
    """Of the log-posterior by the logit of each row of binary tables, by differences."""
    names, step = net.variables, 1e-3
    tables = [net.table(name).to_numpy() for name in names]
    centre = np.concatenate([np.log(table[:, 0] / table[:, 1]) for table in tables])

    def log_posterior(logits):
        first = 1 / (1 + np.exp(-logits))
        parts = np.split(np.c_[first, 1 - first], np.cumsum(list(map(len, tables)))[:-1])
        other = net.edit({name: {"table": part} for name, part in zip(names, parts, strict=True)})
        return other.log_probabilities(rows).sum() + prior * np.log(first * (1 - first)).sum()

    def second(one, other):
        corners = ((1, one + other), (1, -one - other), (-1, one - other), (-1, other - one))
        return sum(sign * log_posterior(centre + move) for sign, move in corners) / (4 * step**2)

    moves = np.eye(len(centre)) * step
    return -np.array([[second(a, b) for a in moves] for b in moves]), centre


@pytest.mark.parametrize("seed", range(4))
def test_the_effective_sample_sizes_claim_no_more_than_the_likelihood_in_any_direction(seed):
    rng = np.random.default_rng(seed)
    truth = PAIR.edit({"Z": {"states": [0, 1], "parents": "X", "table": [[0.8, 0.2], [0.1, 0.9]]}})
    rows = truth.sample(2000, seed=rng)
    rows = hide(rows, "X", rng.random(2000) < np.where(rows["Y"] == "u", 0.97, 0.3 * seed))
    rows = hide(rows, "Z", rng.random(2000) < 0.3)
    net = bnet.fit(truth, rows)
    observed, logits = curvature(net, rows, 1)
    sizes = np.concatenate(
        [net.model.training.counts[name].effective_sample_size for name in net.variables]
    )
    claimed = np.sqrt(sizes / (2 + 2 * np.cosh(logits)))
    assert 0.97 < np.linalg.eigvalsh(observed / np.outer(claimed, claimed))[0] < 4


def test_what_was_wholly_seen_counts_in_full_and_stays_exact():
    net = bnet.fit(ASIA, hide(CASES, "bronc", np.arange(600) % 2 == 0))
    assert [
        name
        for name, own in net.model.training.counts.items()
        if own.effective_sample_size is not None
    ] == [
        "bronc",
        "dysp",
    ]
    assert net.to_dict()["nodes"]["lung"] == bnet.fit(ASIA, CASES).to_dict()["nodes"]["lung"]


def test_a_noisy_or_has_intervals_that_cover_the_truth():
    rng, covered, given = np.random.default_rng(0), [], {"A": "yes", "B": "no"}
    for _ in range(30):
        net = bnet.loads(bnet.fit(NOISY, NOISY.sample(300, seed=rng)).dumps())
        _, lower, upper = uncertainty(net, "E", given, 0.8, draws=200).loc["yes"]
        covered.append(lower < 0.6 < upper < lower + 0.35)
    assert np.mean(covered) > 0.7


@pytest.mark.parametrize(
    ("name", "target", "evidence"),
    [
        ("cab", "Culprit", {"Witness": {"blue": 3}}),
        ("umbrella", "Rain_2", {"Umbrella_1": "yes"}),
        ("oil", "Oil", {}),
    ],
)
def test_many_cases_leave_little_doubt_in_any_kind_of_network(name, target, evidence):
    truth = bnet.example(name)
    net = bnet.fit(truth, truth.sample(5, seed=0), prior_weight=1e8)
    found = uncertainty(net, target, evidence, 0.5, draws=80)
    for column in found:
        assert found[column].tolist() == pytest.approx(
            truth.query(target, evidence).tolist(), abs=1e-3
        )


def test_a_fitted_network_that_was_pickled_before_it_was_saved_saves_alike():
    structure = [("smoke", "lung"), ("lung", "xray")]
    copy = pickle.loads(pickle.dumps(bnet.fit(structure, CASES)))
    assert copy.dumps() == bnet.fit(structure, CASES).dumps()
    assert bnet.loads(copy.dumps()).table("lung").equals(copy.table("lung"))
