"""Random conditional linear Gaussian networks, and their answers by dense linear algebra."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import bnet


class Posterior(NamedTuple):
    """A mixture with a component for each combination of the discrete nodes' states."""

    log_evidence: float
    states: np.ndarray  # by component and discrete node
    weights: np.ndarray
    means: np.ndarray  # by component and quantity
    covariances: np.ndarray

    def mean(self):
        return self.weights @ self.means

    def covariance(self):
        apart = self.means - self.mean()
        return np.tensordot(self.weights, self.covariances, 1) + apart.T * self.weights @ apart

    def below(self, points, line):
        """P(line @ quantities < point) for each point."""
        sds = np.sqrt(self.covariances @ line @ line)
        return stats.norm.cdf(np.array(points)[:, None], self.means @ line, sds) @ self.weights


class RandomNetwork:
    """Discrete nodes D0, D1... with states a, b and c, above quantities X0, X1..."""

    def __init__(self, seed, quantities=6, discrete=3, values=0.0, spread=0.0):
        self.rng = rng = np.random.default_rng(seed)
        self.sizes, self.count = rng.integers(2, 4, discrete), quantities
        self.units = 10 ** rng.uniform(-spread, spread, quantities)
        self.tables, self.laws, self.nodes = [], [], {}
        for own, size in enumerate(self.sizes):
            parents = sorted(rng.permutation(own)[:1])
            table = rng.dirichlet(np.ones(size), self.sizes[parents])
            self.tables.append((parents, table))
            nest = self._nest(parents, lambda case, table=table: table[case].tolist())
            self._add(f"D{own}", parents, {"states": list("abc"[:size]), "table": nest})
        for own in range(quantities):
            switches = sorted(rng.permutation(discrete)[: rng.integers(3)])
            inputs = sorted(rng.permutation(own)[: rng.integers(4)])
            is_value = bool(inputs) and rng.random() < values
            numbers = rng.normal(size=(*self.sizes[switches], 2 + len(inputs))) * self.units[own]
            numbers[..., 1] = 0 if is_value else abs(numbers[..., 1]) + 0.1 * self.units[own]
            numbers[..., 2:] /= self.units[inputs]
            self.laws.append((switches, inputs, numbers))
            nest = self._nest(switches, lambda case, i=inputs, n=numbers: _spelled(i, *n[case]))
            self._add(f"X{own}", switches, {"value" if is_value else "distribution": nest})

    def _add(self, name, parents, definition):
        self.nodes[name] = {"parents": [f"D{parent}" for parent in parents], **definition}

    def _nest(self, parents, leaf, case=()):
        if len(case) == len(parents):
            return leaf(case)
        states = enumerate("abc"[: self.sizes[parents[len(case)]]])
        return {name: self._nest(parents, leaf, (*case, state)) for state, name in states}

    def network(self, **more):
        return bnet.from_dict({"nodes": {**self.nodes, **more}})

    def posterior(self, evidence, do=()):
        do, found = dict(do), []
        seen = [own for own in range(self.count) if f"X{own}" in evidence]
        numbers = np.array([evidence[f"X{own}"] for own in seen]) / self.units[seen]
        for states in map(np.array, itertools.product(*map(range, self.sizes))):
            log, (mean, cov) = self._log_prior(states, evidence, do), self._joint(states, do)
            if seen:
                inner = cov[np.ix_(seen, seen)]
                log += stats.multivariate_normal.logpdf(numbers, mean[seen], inner)
                gain = np.linalg.solve(inner, cov[seen]).T
                mean, cov = mean + gain @ (numbers - mean[seen]), cov - gain @ cov[seen]
            found.append((log, states, mean * self.units, cov * np.outer(self.units, self.units)))
        logs, states, means, covariances = map(np.array, zip(*found, strict=True))
        total = special.logsumexp(logs) - np.log(self.units[seen]).sum()
        return Posterior(total, states, special.softmax(logs), means, covariances)

    def _log_prior(self, states, evidence, do):
        log = 0.0
        for own, (parents, table) in enumerate(self.tables):
            state = "abc"[states[own]]
            if (evidence | do).get(f"D{own}", state) != state:
                return -np.inf
            log += 0 if f"D{own}" in do else np.log(table[(*states[parents], states[own])])
        return log

    def _joint(self, states, do):
        """The means and covariance, with each quantity in its own unit."""
        slopes, (intercepts, sds) = np.zeros((self.count, self.count)), np.zeros((2, self.count))
        for own, (switches, inputs, numbers) in enumerate(self.laws):
            if f"X{own}" in do:
                intercepts[own] = do[f"X{own}"] / self.units[own]
                continue
            row = numbers[tuple(states[switches].astype(int))] / self.units[own]
            intercepts[own], sds[own], slopes[own, inputs] = *row[:2], row[2:] * self.units[inputs]
        inverse = np.linalg.inv(np.eye(self.count) - slopes)
        return inverse @ intercepts, inverse * sds**2 @ inverse.T

    def evidence(self, share=0.35, reach=1.0, apart=()):
        """Findings on some nodes, about `reach` sds out. At most one is on a value."""
        prior, found, has_value = self.posterior({}), {}, False
        for own, size in enumerate(self.sizes):
            if self.rng.random() < share / 2:
                found[f"D{own}"] = "abc"[self.rng.integers(size)]
        sds = np.sqrt(prior.covariance().diagonal())
        values = [own for own, (_, _, numbers) in enumerate(self.laws) if not numbers[..., 1].any()]
        for own in reversed(range(self.count)):
            if self.rng.random() < share and f"X{own}" not in apart and not has_value:
                has_value = own in values  # whose parents are then left unobserved
                found[f"X{own}"] = prior.mean()[own] + reach * sds[own] * self.rng.normal()
        return {name: value for name, value in found.items() if name not in apart}


def _spelled(inputs, intercept, sd, *slopes):
    terms = (f"({slope:.17g}) * X{parent}" for parent, slope in zip(inputs, slopes, strict=True))
    mean = " + ".join([f"{intercept:.17g}", *terms])
    return f"normal({mean}, {sd:.17g})" if sd else mean
