"""The core's linear Gaussian systems, against conditioning a dense covariance in fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest

from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.inference.gaussian.system import NO_EQUATION, Items, System


def make_system(laws):
    """Each law is an intercept, an sd, and a slope by parent."""
    starts = np.cumsum([0, *(len(slopes) for _, _, slopes in laws)])
    parents = np.array([p for _, _, slopes in laws for p in slopes], int)
    parameters = np.array([x for a, sd, slopes in laws for x in (a, sd, *slopes.values())], float)
    return System(starts, parents, parameters), (starts[:-1] + 2 * np.arange(len(laws)))[None]


def in_fractions(laws, numbers):
    """Return the posterior means and covariance, and the log-density, with no rounding."""
    size = len(laws)
    mean, cov = np.zeros(size, object), np.zeros((size, size), object)
    for own, (intercept, sd, slopes) in enumerate(laws):
        line = np.zeros(size, object)
        line[list(slopes)] = [Fraction(slope) for slope in slopes.values()]
        mean[own] = Fraction(intercept) + line @ mean
        cov[own] = cov[:, own] = cov @ line
        cov[own, own] = Fraction(sd) ** 2 + line @ cov[own]
    log = 0.0
    for own in np.flatnonzero(~np.isnan(numbers)):
        if variance := cov[own, own]:
            error, gain = Fraction(numbers[own]) - mean[own], cov[own] / variance
            log -= (math.log(2 * math.pi * variance) + error**2 / variance) / 2
            mean, cov = mean + gain * error, cov - np.outer(gain, cov[own])
    return mean.astype(float), cov.astype(float), log


def random_laws(rng, size, spread, exact=0.0):
    """Each variable has units of its own, and noise that may be far below its parents' spread."""
    units, laws = 10 ** rng.uniform(-spread, spread, size), []
    for own in range(size):
        parents = rng.permutation(own)[: rng.integers(4)].tolist()
        slopes = {p: rng.normal() * units[own] / units[p] for p in parents}
        sd = 0 if parents and rng.random() < exact else 10 ** rng.uniform(-spread, 0)
        laws.append((rng.normal() * units[own], sd * units[own], slopes))
    return laws


def simulate(rng, laws, reach=1):
    values = []
    for intercept, sd, slopes in laws:
        line = sum(slope * values[p] for p, slope in slopes.items())
        values.append(intercept + line + reach * sd * rng.normal())
    return np.array(values)


@pytest.mark.parametrize(
    ("spread", "exact", "reach"), [(0, 0, 1), (4.5, 0, 1), (1, 0.4, 1), (1, 0, 50)]
)
def test_moments_and_density(spread, exact, reach):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        laws = random_laws(rng, size := 11, spread, exact)
        numbers = np.where(rng.random(size) < 0.4, simulate(rng, laws, reach), np.nan)
        system, offsets = make_system(laws)
        pairs = np.indices((size, size)).reshape(2, -1).T
        found = system.solve(Items(offsets, numbers[None]), np.arange(size), Budget(), pairs=pairs)
        mean, cov, log = in_fractions(laws, numbers)
        sds = np.sqrt(cov.diagonal())
        assert found.sds[0] == pytest.approx(sds, rel=1e-9, abs=0)
        assert (abs(found.means[0] - mean) <= 1e-8 * sds + 1e-12 * abs(mean)).all()
        assert (abs(found.covariances.reshape(size, size) - cov) <= 1e-9 * np.outer(sds, sds)).all()
        assert found.logs[0, 0] == pytest.approx(log, rel=1e-8, abs=1e-8)


def test_a_difference_keeps_its_digits_beside_a_far_wider_parent():
    laws = [(0, 1e3, {}), (0, 1e-6, {0: 1}), (0, 1e-6, {0: 1}), (0, 0, {1: 1, 2: -1})]
    system, offsets = make_system(laws)
    found = system.solve(Items(offsets, np.full((1, 4), np.nan)), np.arange(4), Budget())
    assert found.sds[0] == pytest.approx([1e3, 1e3, 1e3, 2**0.5 * 1e-6], rel=1e-12)


@pytest.mark.parametrize("noise", [0, 1e-30, 1e-12])
@pytest.mark.parametrize("factor", [0.01, 0.25, -0.9])
@pytest.mark.parametrize(("steps", "items"), [(40, 1), (3000, 1), (3000, 2)])  # one item is swept
def test_a_decay_is_not_run_backwards(steps, items, factor, noise):
    """Each step is a mean of the start and the room, so those two have a regression's posterior."""
    laws = [(20, 5, {}), (90, 10, {}), (0, 1, {1: 1})]
    for step in range(1, steps):
        laws += [(0, noise, {0: 1 - factor, 2 * step - 1: factor}), (0, 1, {2 * step + 1: 1})]
    design = np.column_stack([left := factor ** np.arange(steps), 1 - left])
    numbers = np.full(len(laws), np.nan)
    numbers[2::2] = np.random.default_rng(0).normal(design @ [80, 23])
    cov = np.linalg.inv(np.diag([1 / 100, 1 / 25]) + design.T @ design)
    mean = cov @ (design.T @ numbers[2::2] + [90 / 100, 20 / 25])
    system, offsets = make_system(laws)
    batch = Items(offsets, numbers[None], np.zeros(items), np.zeros(items))
    found = system.solve(batch, np.arange(1, len(laws), 2), Budget())
    assert found.means[0] == pytest.approx(design @ mean, abs=5e-9)  # of a prior sd of 10
    assert found.sds[0] == pytest.approx(np.sqrt((design @ cov * design).sum(axis=1)), rel=1e-9)


@pytest.mark.parametrize("items", [1, 2])
@pytest.mark.parametrize("added", [0, 1])
@pytest.mark.parametrize("steps", [200, 400, 500, 700, 1000, 3000, 20_000])
def test_exact_growth_against_level_findings_is_right_or_refused(steps, added, items):
    laws = [(0, 1, {}), (0, 1, {0: 1})]
    for step in range(1, steps):
        laws += [(added, 0, {2 * step - 2: 1.05}), (0, 1, {2 * step: 1})]
    numbers = np.where(np.arange(2 * steps) % 2, 100, np.nan)
    fixed, shares = -added / 0.05, 1.05 ** np.arange(1.0 - steps, 1)
    last = (shares.sum() * (100 - fixed) - fixed * shares[0]) / (shares @ shares + shares[0] ** 2)
    system, offsets = make_system(laws)
    batch = Items(offsets, numbers[None], np.zeros(items), np.zeros(items))
    try:
        found = system.solve(batch, np.arange(0, len(laws), 2), Budget())
    except TooLarge:
        assert steps > 200
    else:
        assert found.means[0] == pytest.approx(fixed + last * shares, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_deep_systems_of_weak_and_exact_links(seed):
    rng, laws = np.random.default_rng(seed), []
    for own in range(size := 30):
        parents = {max(own - back, 0) for back in rng.choice([1, 1, 2, 3, size], 2)} if own else []
        slopes = {int(p): float(rng.choice([-1, 1]) * 2.0 ** -rng.integers(0, 12)) for p in parents}
        laws.append((int(rng.integers(-99, 99)), float(not own or rng.random() < 0.3), slopes))
    is_known = np.array([sd and rng.random() < 0.6 for _, sd, _ in laws], bool)
    numbers = np.where(is_known, simulate(rng, laws).round(), np.nan)
    system, offsets = make_system(laws)
    found = system.solve(Items(offsets, numbers[None]), np.arange(size), Budget())
    mean, cov, log = in_fractions(laws, numbers)
    assert found.means[0] == pytest.approx(mean, abs=1e-9)
    assert found.sds[0] == pytest.approx(np.sqrt(cov.diagonal()), rel=1e-8, abs=1e-14)
    assert found.logs[0, 0] == pytest.approx(log)


def test_numbers_that_follow_from_others_must_agree():
    laws = [(0, 1, {}), (0, 1, {}), (0, 0, {0: 0.1, 1: 0.7}), (1, 0, {0: 0.3, 1: 2.1})]
    system, offsets = make_system(laws)
    numbers = np.array([[np.nan, np.nan, 1, 4], [np.nan, np.nan, 1, 4.001]])
    found = system.solve(Items(offsets, numbers, np.zeros(2), np.arange(2)), np.zeros(0), Budget())
    assert found.logs[:, 0] == pytest.approx([-math.log(math.pi) / 2 - 1, -math.inf])
    assert found.certain[0] == 1


def test_a_batch_of_rows_and_cases_equals_each_alone():
    rng = np.random.default_rng(0)
    laws = random_laws(rng, size := 7, 0)
    other = [(a + 1, 2 * sd, {p: -b for p, b in slopes.items()}) for a, sd, slopes in laws]
    (system, offsets), (second, _) = make_system(laws), make_system(other)
    offsets = np.concatenate([offsets, offsets + len(system.parameters)])
    system = system._replace(parameters=np.concatenate([system.parameters, second.parameters]))
    blanks = (rng.random((3, size)) < 0.5).repeat(3, axis=0)
    numbers = np.where(blanks, np.nan, rng.normal(size=blanks.shape))
    items = Items(offsets, numbers, *np.indices((2, 9)).reshape(2, -1))
    found = system.solve(items, np.arange(size), Budget())
    for item, (case, row) in enumerate(zip(items.case_of, items.row_of, strict=True)):
        mean, cov, log = in_fractions([laws, other][case], numbers[row])
        assert found.means[item] == pytest.approx(mean)
        assert found.sds[item] == pytest.approx(np.sqrt(cov.diagonal()))
        assert found.logs[item, 0] == pytest.approx(log)


def test_filtering_parts_and_given_numbers():
    rng, steps = np.random.default_rng(0), 9
    laws = [(0, 3, {}), (0, 2, {0: 1})]
    for step in range(1, steps):
        laws += [(0.5, 1, {2 * step - 2: 0.9}), (0, 2, {2 * step: 1})]
    numbers = np.where(np.arange(2 * steps) % 2, rng.normal(size=2 * steps), np.nan)
    system, offsets = make_system(laws)
    offsets[0, 8], numbers[8], laws[8] = NO_EQUATION, 7, (7, 0, {})
    levels, part_of = 2 * np.arange(steps), np.arange(2 * steps) // 2
    items = Items(offsets, numbers[None])
    found = system.solve(items, levels, Budget(), after=levels + 2, part_of=part_of)
    for step, level in enumerate(levels):
        mean, cov, log = in_fractions(laws[: level + 2], numbers[: level + 2])
        assert found.means[0, step] == pytest.approx(mean[level])
        assert found.sds[0, step] == pytest.approx(cov[level, level] ** 0.5)
        assert found.logs[0, : step + 1].sum() == pytest.approx(log)


def test_noise_makes_draws_with_the_posterior_covariance():
    laws = random_laws(np.random.default_rng(1), size := 8, 0, exact=0.3)
    numbers = np.array([*[np.nan] * 7, 0.5])
    system, offsets = make_system(laws)
    items = Items(offsets, numbers[None], np.zeros(size), np.zeros(size))
    draws = system.solve(items, np.arange(size), Budget(), noise=np.eye(size)).means
    mean, cov, _ = in_fractions(laws, numbers)
    assert (draws - mean).T @ (draws - mean) == pytest.approx(cov, abs=1e-12)


def test_the_limit_on_work_and_a_system_out_of_order():
    system, offsets = make_system(random_laws(np.random.default_rng(0), 30, 0))
    items = Items(offsets, np.full((1, 30), np.nan))
    with pytest.raises(TooLarge, match="limits of 100 multiplications"):
        system.solve(items, np.arange(30), Budget(work=100))
    with pytest.raises(ValueError, match="makes no sense"):
        system._replace(parents=system.parents + 1000).solve(items, np.arange(30), Budget())
