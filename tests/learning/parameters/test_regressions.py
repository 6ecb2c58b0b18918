"""Normal and lognormal nodes that are fitted to complete rows, against least squares."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.errors import DataError
from bnet.model.linear import linear_gaussian
from bnet.model.training.estimates import fitted_regression

NORMAL = {"distribution": "normal"}
STRUCTURE = {"nodes": {"X": NORMAL, "G": {}, "Y": {**NORMAL, "parents": ["X", "G"]}}}


def numbers(net, name):
    """Return a row for each case: the intercept, the sd and the slopes."""
    return linear_gaussian(net.model, net.model.copies[name][-1]).parameters


def least_squares(y, *parents):
    x = np.column_stack([np.ones(len(y)), *parents])
    line = np.linalg.lstsq(x, y, rcond=None)[0]
    return [line[0], np.linalg.norm(y - x @ line) / np.sqrt(len(y) - len(line)), *line[1:]]


def two_groups(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x, is_b, noise = rng.normal(10, 2, rows), rng.random(rows) < 0.3, rng.normal(size=rows)
    y = np.where(is_b, 4000 - 90 * x + 500 * noise, 1 + 0.5 * x + 0.001 * noise)
    return pd.DataFrame({"X": x, "G": np.where(is_b, "b", "a"), "Y": y})


def regress(frame, child="Y"):
    """Fit a normal for each column, where the child has all the others as parents."""
    nodes = {name: NORMAL if frame[name].dtype == float else {} for name in frame}
    parents = [name for name in frame if name != child]
    return bnet.fit({"nodes": nodes | {child: {**NORMAL, "parents": parents}}}, frame)


def test_each_case_agrees_with_least_squares():
    frame = two_groups()
    net = bnet.fit(STRUCTURE, frame)
    for row, (_, own) in zip(numbers(net, "Y"), frame.groupby("G"), strict=True):
        assert row == pytest.approx(least_squares(own.Y, own.X), rel=1e-6)
    assert numbers(net, "X")[0] == pytest.approx([frame.X.mean(), frame.X.std()], rel=1e-6)


def test_a_fitted_network_is_the_one_that_it_saves_as(tmp_path):
    net = bnet.fit(STRUCTURE, two_groups())
    net.save(tmp_path / "net.yaml")
    again = bnet.load(tmp_path / "net.yaml")
    assert (numbers(again, "Y") == numbers(net, "Y")).all()
    assert again.states("Y") == net.states("Y")


def test_weights_updates_and_dask_equal_one_fit(tmp_path):
    frame = two_groups()
    whole = numbers(bnet.fit(STRUCTURE, pd.concat([frame, frame[:100]])), "Y")
    bnet.fit(STRUCTURE, frame[:30]).save(tmp_path / "net.yaml")
    updated = bnet.update(bnet.update(bnet.load(tmp_path / "net.yaml"), frame[30:]), frame[:100])
    weighted = frame.assign(n=1 + (frame.index < 100))
    for net in (
        updated,
        bnet.fit(STRUCTURE, weighted, weights="n"),
        bnet.fit(STRUCTURE, dd.from_pandas(weighted, npartitions=7), weights="n"),
    ):
        assert numbers(net, "Y") == pytest.approx(whole, rel=1e-6)


def test_timestamps_keep_their_small_noise():
    rng = np.random.default_rng(0)
    sent = 1.7e9 + rng.uniform(0, 3e7, 2000)
    frame = pd.DataFrame({"Sent": sent, "Y": sent + rng.normal(0.05, 0.001, 2000)})
    net = bnet.update(regress(frame[:500]), frame[500:])
    intercept, sd, slope = numbers(net, "Y")[0]
    assert sd == pytest.approx((frame.Y - sent).std(), rel=1e-3)
    assert intercept + (slope - 1) * sent.mean() == pytest.approx(0.05, abs=1e-4)


def test_a_lognormal_enters_by_its_logarithm():
    rng = np.random.default_rng(0)
    size = rng.lognormal(3, 1, 500)
    frame = pd.DataFrame({"size (m)": size, "Price": size**2 * rng.lognormal(0, 0.1, 500)})
    net = bnet.fit([("size (m)", "Price")], frame)
    assert "* log(`size (m)`)" in net.to_dict()["nodes"]["Price"]["distribution"]
    expected = least_squares(np.log(frame.Price), np.log(size))
    assert numbers(net, "Price")[0] == pytest.approx(expected, abs=1e-6)
    for bad in (0, -1):
        with pytest.raises(DataError, match="row 7, column 'Price'"):
            bnet.update(net, frame.assign(Price=frame.Price.mask(frame.index == 7, bad)))


def test_links_alone_tell_measurements_from_codes():
    rng = np.random.default_rng(0)
    frame = two_groups().assign(Month=rng.integers(1, 13, 400), Rain=rng.normal(-1, 1, 400).clip(0))
    frame["Cloud"] = frame.Rain + rng.normal(size=400)
    links = [("X", "Y"), ("G", "Y"), ("Month", "X"), ("Cloud", "Rain")]
    nodes = bnet.fit(links, frame).to_dict()["nodes"]
    assert {name for name in nodes if "distribution" in nodes[name]} == {"X", "Y"}
    assert {name for name in nodes if "range" in nodes[name]} == {"Rain", "Cloud"}


def test_a_column_that_is_cut_is_a_discrete_parent_and_may_have_blanks():
    rng = np.random.default_rng(0)
    rain = rng.normal(-0.5, 1, 2000).clip(0)
    frame = pd.DataFrame({"Rain": rain, "Yield": rng.normal(5 * (rain > 0))})
    net = bnet.fit([("Rain", "Yield")], frame.mask(rng.random((2000, 2)) < 0.1))
    assert numbers(net, "Yield") == pytest.approx(np.array([[0, 1]] + [[5, 1]] * 3), abs=0.2)
    assert bnet.update(net, frame).query("Rain", {"Yield": 4}).attrs["method"] == "gaussian"


def test_a_column_of_percentages_can_be_read_again(tmp_path):
    values = np.random.default_rng(0).normal(90, 8, 100).round(1)
    (path := tmp_path / "cases.csv").write_text("X\n" + "".join(f"{x}%\n" for x in values))
    net = bnet.fit({"nodes": {"X": NORMAL}}, bnet.read_cases(path))
    assert net.log_probability({"X": "95%"}) == net.log_probability({"X": 0.95})
    assert numbers(net, "X")[0, 0] == pytest.approx(values.mean() / 100)


def test_a_typo_beyond_the_data_is_very_unlikely():
    frame = two_groups()
    net = bnet.fit([("X", "Y"), ("G", "Y")], frame)
    assert net.log_probability({"X": 100}) < net.log_probability({"X": 10}) - 500


def test_copied_constant_and_collinear_columns():
    frame = two_groups()[["X"]].assign(Z=lambda f: 32 + 1.8 * f.X)
    intercept, sd, slope = numbers(regress(frame, "Z"), "Z")[0]
    assert (intercept, slope, sd) == pytest.approx((32, 1.8, frame.Z.std() / 1000), rel=1e-5)
    frame["Y"] = frame.X + np.random.default_rng(1).normal(size=400)
    _, sd, of_x, of_z = numbers(regress(frame), "Y")[0]
    assert [sd, of_x + 1.8 * of_z] == pytest.approx(least_squares(frame.Y, frame.X)[1:], rel=1e-5)
    assert max(abs(of_x), abs(of_z)) < 1
    with pytest.raises(DataError, match="two different numbers for 'Y'"):
        regress(frame.assign(Y=0.1))


def test_a_case_with_few_rows_or_none_borrows_from_the_others():
    rng = np.random.default_rng(0)
    x, groups = rng.normal(size=203), ["a"] * 200 + ["b"] * 2 + ["c"]
    y = 2 * x + rng.normal(size=203) + 100 * (np.arange(203) >= 200)
    frame = pd.DataFrame({"X": x, "G": pd.Categorical(groups, list("abcd")), "Y": y})
    net = regress(frame)
    _, two, one, none = numbers(net, "Y")
    for row in (two, one):
        assert row == pytest.approx([100, 1, 2], abs=2.5)
        assert row[1] > 0.8
    assert none == pytest.approx(least_squares(y, x), rel=1e-4)
    assert ("Y", "G=d") in net.report.unreached


@pytest.mark.parametrize("varies", [0, 0.001])
def test_a_case_borrows_only_the_slope_of_a_parent_that_hardly_varies_in_it(varies):
    rng = np.random.default_rng(0)
    is_rare, (x, z, noise) = np.arange(1000) < 30, rng.normal(size=(3, 1000))
    x = np.where(is_rare, 1 + varies * x, x)
    y = x + np.where(is_rare, -2, 2) * z + noise
    frame = pd.DataFrame({"X": x, "Z": z, "G": np.where(is_rare, "b", "a"), "Y": y})
    common, rare = numbers(regress(frame), "Y")
    assert common == pytest.approx(least_squares(y[30:], x[30:], z[30:]), abs=1e-5)
    assert rare == pytest.approx([0, 1, 1, -2], abs=0.5)


def test_a_steep_slope_that_the_rows_show_clearly_is_kept():
    rng = np.random.default_rng(0)
    is_rare, (x, noise) = np.arange(1000) < 30, rng.normal(size=(2, 1000))
    frame = pd.DataFrame({"X": np.where(is_rare, x / 1000, x), "G": is_rare, "Y": 3 * x + noise})
    expected = least_squares(frame.Y[:30], frame.X[:30])
    assert numbers(regress(frame), "Y")[1] == pytest.approx(expected, rel=1e-4)


def test_more_parents_than_rows_is_not_overconfident():
    columns = [*(f"X{i}" for i in range(20)), "Y"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1012, 21)), columns=columns)
    intercept, sd, *slopes = numbers(regress(frame[:12]), "Y")[0]
    errors = frame.Y[12:] - intercept - frame[columns[:-1]][12:] @ slopes
    assert np.sqrt((errors**2).mean()) < 2 * sd


def test_a_typed_law_is_fitted_only_if_it_is_free():
    typed = {"a": "normal(X, 1)", "b": "normal(7 + 2 * X, 3)"}
    nodes = {
        "X": NORMAL,
        "G": {"states": ["a", "b"]},
        "Y": {"parents": ["G"], "distribution": typed},
    }
    frame = two_groups().query("G == 'a'")
    assert numbers(bnet.fit({"nodes": nodes}, frame), "Y").tolist() == [[0, 1, 1], [7, 3, 2]]
    net = bnet.fit({"nodes": nodes}, frame[:100], free="Y")
    expected = [least_squares(frame.Y, frame.X), [7, 3, 2]]
    assert numbers(bnet.update(net, frame[100:]), "Y") == pytest.approx(np.array(expected), 1e-6)
    with pytest.raises(bnet.QueryError, match="cannot be fitted"):
        bnet.fit({"nodes": {"X": {"distribution": "gamma(2, 1)"}}}, frame[["X"]], free="X")


def test_a_prior_weight_counts_as_so_many_cases():
    frame, structure = two_groups(100)[["X"]], {"nodes": {"X": {"distribution": "normal(4, 1)"}}}
    net = bnet.fit(structure, frame, free="X", prior_weight=300)
    mean = (frame.X.sum() + 300 * 4) / 400
    squares = ((frame.X - mean) ** 2).sum() + 300 * (1 + (4 - mean) ** 2)
    assert numbers(net, "X")[0] == pytest.approx([mean, np.sqrt(squares / 399)], rel=1e-6)


def test_an_edited_law_loses_its_counts_or_is_refused(tmp_path):
    frame, path = two_groups(), tmp_path / "net.yaml"
    net = bnet.fit(STRUCTURE, frame)
    edited = bnet.update(net.edit({"X": {"distribution": "normal(3, 1)"}}), frame)
    assert numbers(edited, "X").tolist() == [[3, 1]]
    net.save(path)
    text = path.read_text()
    for old, new in [("normal(9.", "normal(8."), ("scatter: [[", "scatter: [[1, ")]:
        with pytest.raises(bnet.QueryError, match="no longer what its 'counts' give"):
            bnet.update(bnet.loads(text.replace(old, new, 1)), frame)


def test_an_autoregression_over_sequences():
    rng = np.random.default_rng(0)
    paths = rng.normal(size=(40, 30))
    for step in range(1, 30):
        paths[:, step] += 1 + 0.7 * paths[:, step - 1]
    frame = pd.DataFrame({"id": np.arange(40).repeat(30), "X": paths.ravel()})
    structure = {"nodes": {"X": {**NORMAL, "repeat": 1, "previous": ["X"]}}}
    net = bnet.update(bnet.fit(structure, frame[:30], sequence="id"), frame[30:], sequence="id")
    expected = least_squares(paths[:, 1:].ravel(), paths[:, :-1].ravel())
    assert numbers(net.edit({"X": {"repeat": 2}}), "X")[0] == pytest.approx(expected, rel=1e-5)
    first = linear_gaussian(net.model, 0).parameters[0]
    assert first == pytest.approx(least_squares(paths[:, 0]), abs=1e-5)


def test_draws_have_the_standard_errors_of_least_squares():
    frame, rng = two_groups(60).query("G == 'a'")[["X", "Y"]], np.random.default_rng(0)
    model = regress(frame).model
    kind, counts = fitted_regression(model, "Y"), model.training.counts["Y"]
    draws = np.array([kind.drawn(counts, rng).parameters[0] for _ in range(2000)])
    x, sd = np.column_stack([np.ones(len(frame)), frame.X]), kind.parameters[0, 1]
    errors = sd * np.sqrt(np.linalg.inv(x.T @ x).diagonal())
    assert draws.std(axis=0)[[0, 2]] == pytest.approx(errors, rel=0.08)
    assert draws[:, 1].std() == pytest.approx(sd / np.sqrt(2 * len(frame)), rel=0.15)


def test_a_few_equal_numbers_in_one_case_are_not_taken_as_certain():
    values = np.r_[np.random.default_rng(0).normal(size=100), np.full(8, 0.5)]
    frame = pd.DataFrame({"G": ["a"] * 100 + ["b"] * 8, "Y": values})
    assert numbers(regress(frame), "Y")[1] == pytest.approx([0.5, 1 / np.sqrt(8)], rel=0.1)


def test_rows_that_do_not_show_a_node_leave_it_alone():
    frame = two_groups()
    net = bnet.fit(STRUCTURE, frame)
    assert (numbers(bnet.update(net, frame[["G"]]), "Y") == numbers(net, "Y")).all()
    with pytest.raises(DataError, match="two different numbers for 'Y'"):
        bnet.fit(STRUCTURE, frame[["G", "X"]])


def test_a_zero_in_one_of_many_rows_rules_out_a_lognormal():
    values = np.random.default_rng(0).lognormal(0, 0.6, 200_000)
    for first, family in [(1, "lognormal("), (0, "normal(")]:
        frame = pd.DataFrame({"X": np.r_[first, values]})
        for rows in (frame, dd.from_pandas(frame, npartitions=3)):
            law = bnet.fit({"nodes": {"X": {}}}, rows).to_dict()["nodes"]["X"]["distribution"]
            assert law.startswith(family)
