"""Following random dynamic networks step by step, against the same networks unrolled."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from chains import forward_backward, viterbi

import bnet
from bnet.analysis import track
from bnet.inference.temporal import stepwise
from bnet.learning.parameters import sequences

STEPS = 6
TIMED = ["A", "B", "C", "Seen", "Alarm", "Both"]


def near(values, within=1e-10):
    return pytest.approx(np.asarray(values, float), abs=within)


def random_network(rng, most_states=3):
    """Chains that follow each other, below two fixed nodes, and above a noisy-OR and a gate."""
    sizes = {name: int(rng.integers(2, most_states + 1)) for name in ["Kind", "A", "B", "Seen"]}
    sizes |= {"C": int(rng.integers(1, 3)), "Site": 2, "Trial": 2}

    def table(name, parents):
        if parents:
            return {f"s{i}": table(name, parents[1:]) for i in range(sizes[parents[0]])}
        row = rng.dirichlet(np.ones(sizes[name]))
        row[row.argmin()] *= sizes[name] == 1 or rng.random() < 0.85
        return (row / row.sum()).tolist()

    def some(names):
        return [name for name in names if rng.random() < 0.5]

    def node(name, parents, previous=(), **more):
        parts = {"states": [f"s{i}" for i in range(sizes[name])], "parents": parents, **more}
        if previous:
            parts |= {"previous": previous, "first": table(name, parents)}
        return parts | {"table": table(name, [*parents, *previous])}

    each = {"repeat": "steps"}
    causes = {"A": {"s1": {"on": 0.7}}, "B": {"s0": {"on": 0.4}}}
    nodes = {
        "Site": node("Site", []),
        "Kind": node("Kind", ["Site"]),
        "Trial": node("Trial", ["Kind"], repeat=STEPS + 3),
        "A": node("A", some(["Kind"]), ["B", *some(["A"])], **each),
        "B": node("B", some(["Site", "A"]), ["A", *some(["C"])], **each),
        "C": node("C", ["B"], some(["C"]), **each),
        "Seen": node("Seen", ["A", *some(["C", "Kind"])], **each),
        "Alarm": {"states": ["off", "on"], "noisy_max": {"leak": {"on": 0.1}, "causes": causes}},
        "Both": {"states": ["yes", "no"], "formula": {"yes": "A == 's0' and Alarm == 'on'"}},
    }
    nodes["Alarm"] |= each
    nodes["Both"] |= each
    return bnet.from_dict({"params": {"steps": STEPS}, "nodes": nodes})


def random_rows(rng, net, count=1, do=None):
    """Sampled sequences, in which each column is whole, has blanks, or is left out."""
    cases, columns = net.sample(count, seed=rng, do=do), {}
    for name in [*TIMED, "Kind"]:
        copies = [name] * STEPS if name == "Kind" else [f"{name}_{i + 1}" for i in range(STEPS)]
        values = pd.Series(cases[copies].to_numpy(object).ravel())
        shown = rng.choice([0, 0, 0.5, 1] if name != "Seen" else [0.7, 1])
        if shown:
            columns[name] = values.where(rng.random(len(values)) < shown, None)
    return pd.DataFrame(columns)


def as_evidence(rows, steps=STEPS):
    found = {}
    for name, column in rows.items():
        for step, state in enumerate(column):
            if isinstance(state, str) and (name == "Kind" or step < steps):
                found[name if name == "Kind" else f"{name}_{step + 1}"] = state
    return found


@pytest.fixture
def never_unrolled(monkeypatch):
    def only_stepwise(set_up, task, *_):
        return task(set_up())

    monkeypatch.setattr("bnet.over_time.timeline.quickest", only_stepwise)


@pytest.mark.parametrize("seed", range(12))
def test_against_queries_on_the_unrolled_network(seed, forced, never_unrolled):
    rng = np.random.default_rng(seed)
    net = random_network(rng, most_states=3 if seed % 4 else 11)
    do = {"B_3": "s1", "Alarm_2": "on"} if seed % 2 else {}
    weights = {"Trial_2": [1, 3], "Both_4": [2, 5]} if seed % 3 else {}
    rows, given = random_rows(rng, net, do=do), {"do": do, "likelihood": weights}
    evidence, ours = as_evidence(rows), forced(net)
    for name in ["A", "C", "Seen", "Both", "Site"]:
        targets = [name if name == "Site" else f"{name}_{i + 1}" for i in range(STEPS)]
        expected = [net.query(target, evidence, **given) for target in targets]
        assert track(ours, name, rows, **given).to_numpy() == near(expected)
        expected = []
        for step, target in enumerate(targets, 1):
            so_far = {k: v for k, v in weights.items() if k != "Both_4" or step >= 4}
            expected.append(net.query(target, as_evidence(rows, step), likelihood=so_far, do=do))
        assert track(ours, name, rows, True, **given).to_numpy() == near(expected)

    shared = {"likelihood": weights}  # `do` is refused beside a column of the same node
    (log,) = ours.log_probabilities(
        random := random_rows(rng, net).assign(id=0), sequence="id", **shared
    )
    assert log == near(net.log_probability(as_evidence(random), **shared))

    for over in (["Site", "Kind", "A", "B", "C"], [*TIMED, "Site", "Kind", "Trial"]):
        best = ours.mpe(rows, over, **given)
        copies = [v for v in net.variables if v.partition("_")[0] in over]  # which unrolls it
        expected = net.mpe(evidence, copies, **given)
        assert best.states.keys() == expected.states.keys()
        assert best.log_probability == near(expected.log_probability)
        total = net.log_probability(evidence, **given)
        joint = net.log_probability(evidence | best.states, **given)
        assert joint - total == near(expected.log_probability)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("ignore:EM did not converge")
def test_em_finds_the_same_counts_as_on_unrolled_sequences(seed, forced, monkeypatch):
    rng = np.random.default_rng(seed)
    net = random_network(rng)
    rows = random_rows(rng, net, 12).assign(id=np.arange(12).repeat(STEPS))
    rows = rows[rows.groupby("id").cumcount() <= rows["id"]]  # of different lengths
    rows["weight"] = 1 + rows["id"] % 3
    net = forced(net.edit({"Trial": None}))
    hidden = [name for name in [*TIMED, "Kind", "Site"] if name not in rows]
    options = {"sequence": "id", "weights": "weight", "hidden": hidden, "max_iterations": 3}
    unrolled = bnet.fit(net, rows, **options)
    monkeypatch.setattr(sequences, "_LONG", 1)
    monkeypatch.setattr(sequences.StepRows, "_unrolled", None)
    found = bnet.fit(net, rows, **options)
    assert found.report.log_likelihoods == near(unrolled.report.log_likelihoods, 1e-9)
    for name, counts in unrolled.model.training.counts.items():
        assert found.model.training.counts[name].cases == near(counts.cases, 1e-9)


def hidden_markov_model(start, moves, shows):
    states = [f"s{i}" for i in range(len(start))]
    hidden = {"states": states, "previous": ["H"], "first": list(map(float, start))}
    hidden["table"] = dict(zip(states, np.asarray(moves, float).tolist(), strict=True))
    seen = {"states": list(range(len(shows[0]))), "parents": ["H"]}
    seen["table"] = dict(zip(states, np.asarray(shows, float).tolist(), strict=True))
    return bnet.from_dict({"nodes": {"H": hidden | {"repeat": 1}, "O": seen | {"repeat": 1}}})


def check_hidden_markov_model(start, moves, shows, seen, change=lambda net: net):
    net, rows = change(hidden_markov_model(start, moves, shows)), pd.DataFrame({"O": seen})
    with np.errstate(divide="ignore"):
        logs = np.log(start), np.log(moves), np.log(shows).T[seen]
    filtered, smoothed, log = forward_backward(*logs)
    assert np.abs(track(net, "H", rows, True).to_numpy() - filtered).max() < 1e-9
    assert np.abs(track(net, "H", rows).to_numpy() - smoothed).max() < 1e-9
    assert net.log_probabilities(rows.assign(id=1), sequence="id")[1] == near(log, 1e-8)
    best = net.mpe(rows, "H")
    path = best.path["H"].cat.codes.to_numpy()
    joint = (
        logs[0][path[0]]
        + logs[1][path[:-1], path[1:]].sum()
        + logs[2][range(len(path)), path].sum()
    )
    assert [joint, best.log_probability + log] == near([viterbi(*logs)[1]] * 2, 1e-8)


@pytest.mark.parametrize(("states", "symbols"), [(1, 2), (7, 300), (47, 3), (135, 490)])
def test_every_width_of_message(states, symbols, forced):
    rng = np.random.default_rng(states)
    start, *moves = rng.dirichlet(np.ones(states), states + 1)
    shows = rng.dirichlet(np.ones(symbols), states)
    check_hidden_markov_model(start, moves, shows, rng.integers(symbols, size=70), forced)


@pytest.mark.parametrize(
    "runs",
    [
        [(0, 20), (1, 900)],
        [(0, 400), (1, 1200), (0, 400)],
        [(1, 340), (0, 341)],
        [(0, 100), (1, 101)],
    ],
    ids=["lost for good", "lost from both ends", "comes back", "rare"],
)
@pytest.mark.parametrize("leak", [0, 0.01])
def test_states_that_underflow(runs, leak):
    seen = np.repeat(*np.transpose(runs))
    moves = [[1 - leak, leak], [0, 1]]
    check_hidden_markov_model([0.5, 0.5], moves, [[0.9, 0.1], [0.1, 0.9]], seen)


@pytest.mark.parametrize("steps", [1, 3, 4, 7, 9, 50])
def test_paths_that_never_meet(steps):
    moves, shows = np.roll(np.eye(3), 1, axis=1), [[0.8, 0.2], [0.5, 0.5], [0.1, 0.9]]
    seen = np.random.default_rng(steps).integers(2, size=steps)
    check_hidden_markov_model([0.2, 0.3, 0.5], moves, shows, seen)


def test_a_state_that_cannot_occur_has_probability_0():
    rows = pd.DataFrame({"O": [1] * 2000})
    net = hidden_markov_model(
        [1, 0, 0], [[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]], [[0.9, 0.1], [0.5, 0.5], [0, 1]]
    )
    for filtered in (True, False):
        found = track(net, "H", rows, filtered)
        assert (found["s2"] == 0).all()
        assert found["s1"].iloc[-1] == 1


def test_numbers_whose_likelihoods_underflow():
    net = bnet.loads("""
        nodes:
          H: {repeat: 1, states: [a, b], previous: [H], first: [1, 0],
              table: {a: [1, 0], b: [0, 1]}}
          X: {repeat: 1, parents: [H], distribution: {a: "normal(0, 1)", b: "normal(100, 1)"}}
    """)
    rows = pd.DataFrame({"X": [0.0, 100.0, np.nan], "id": 1})
    assert track(net, "H", rows[["X"]])["a"].tolist() == [1, 1, 1]
    assert net.log_probabilities(rows, sequence="id")[1] == near(-5000 - np.log(2 * np.pi))


@pytest.mark.filterwarnings("ignore:EM did not converge")
def test_threads_change_no_bit():
    rng = np.random.default_rng(0)
    start, *moves = rng.dirichlet(np.ones(5), 6)
    net = hidden_markov_model(start, moves, rng.dirichlet(np.ones(3), 5))
    rows = pd.DataFrame({"O": rng.integers(3, size=150_000), "id": np.arange(150_000) // 700})
    fitted, tracked = [], []
    for threads in (1, 3):
        own = net.with_limits(threads=threads)
        fitted.append(bnet.fit(own, rows, sequence="id", max_iterations=2).dumps())
        tracked.append(track(own, "H", rows, sequence="id"))
    assert fitted[0] == fitted[1]
    pd.testing.assert_frame_equal(*tracked, check_exact=True)
    assert tracked[0].loc[213].equals(track(net, "H", rows.loc[rows["id"] == 213, ["O"]]))


def test_filtering_keeps_no_step_but_the_last():
    rng = np.random.default_rng(0)
    start, *moves = rng.dirichlet(np.ones(30), 31)
    net = hidden_markov_model(start, moves, rng.dirichlet(np.ones(2), 30))
    rows = pd.DataFrame({"O": rng.integers(2, size=600_000)})  # more than could be unrolled
    small = net.with_limits(memory="100kB")
    track(small, "O", rows[:5], True)
    tracemalloc.start()
    found = track(small, "O", rows, True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["1"].tolist() == rows["O"].tolist()
    assert peak < 1.3 * found.to_numpy().nbytes
    with pytest.raises(bnet.TooLarge, match="of memory"):
        track(small, "H", rows)


@pytest.mark.parametrize("filtered", [False, True])
def test_a_wide_message_gives_way_to_the_unrolled_network(monkeypatch, filtered):
    rng = np.random.default_rng(1)
    net = random_network(rng)
    rows = random_rows(rng, net, 2).assign(id=np.arange(2).repeat(STEPS)).iloc[:-2]

    def answers():
        found = track(net, "A", rows, filtered, sequence="id", most_likely=True)
        logs = net.log_probabilities(rows, sequence="id")
        best = net.mpe(rows, sequence="id")
        return found, logs.to_frame(), best.path, pd.DataFrame([best.states])

    expected = answers()
    monkeypatch.setattr(stepwise.Stepwise, "is_wide", lambda *_: True)
    monkeypatch.setattr(stepwise.Stepwise, "_follow", None)
    for found, own in zip(answers(), expected, strict=True):
        pd.testing.assert_frame_equal(found, own, check_like=True)
