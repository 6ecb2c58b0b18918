"""Random causal models, and their answers by enumeration, for the tests of `bnet.causal`."""

import itertools

import numpy as np
import pandas as pd

import bnet


class World:
    """A discrete model. Each table has an axis for each parent, and then one for the node."""

    def __init__(self, parents, tables, latent=()):
        self.parents, self.tables, self.latent = parents, tables, set(latent)
        self.names = list(parents)

    @classmethod
    def random(cls, rng, observed, latent=0, density=0.5, sizes=(2,), concentration=2.0):
        """Each latent node is a cause of two observed ones, and may have a cause of its own."""
        names = [f"V{i}" for i in range(observed)]
        parents = {n: [p for p in names[:i] if rng.random() < density] for i, n in enumerate(names)}
        for index in range(latent):
            first, second = sorted(rng.choice(observed, 2, replace=False))
            parents[f"U{index}"] = [p for p in names[:first] if rng.random() < 0.15]
            for child in (first, second):
                parents[names[child]].append(f"U{index}")
        return cls.on(rng, parents, [n for n in parents if n[0] == "U"], sizes, concentration)

    @classmethod
    def on(cls, rng, parents, latent=(), sizes=(2,), concentration=2.0):
        size = {name: rng.choice(sizes) for name in parents}
        tables = {
            name: rng.dirichlet([concentration] * size[name], [size[p] for p in own])
            for name, own in parents.items()
        }
        return cls(parents, tables, latent)

    def size(self, name):
        return self.tables[name].shape[-1]

    @property
    def observed(self):
        return [name for name in self.names if name not in self.latent]

    @property
    def graph(self):
        nodes = {n: {"parents": own, "latent": n in self.latent} for n, own in self.parents.items()}
        return {"nodes": nodes}

    @property
    def net(self):
        nodes = self.graph["nodes"]
        for name, node in nodes.items():
            node |= {"states": list(range(self.size(name))), "table": self.tables[name].tolist()}
            node["table"] = self._nested(node["table"], len(node["parents"]))
        return bnet.from_dict({"nodes": nodes})

    def _nested(self, rows, depth):
        return dict(enumerate(self._nested(r, depth - 1) for r in rows)) if depth else rows

    def joint(self, do=None):
        operands = []
        for name, own in self.parents.items():
            if name in (do or {}):
                operands += [np.eye(self.size(name))[do[name]], [self.names.index(name)]]
            else:
                operands += [self.tables[name], [self.names.index(n) for n in (*own, name)]]
        return np.einsum(*operands, list(range(len(self.names))))

    def marginal(self, names, do=None):
        axes = list(range(len(self.names)))
        return np.einsum(self.joint(do), axes, [self.names.index(name) for name in names])

    def effect(self, cause, outcome):
        control, treated = (self.marginal([outcome], {cause: value})[1] for value in (0, 1))
        return treated - control

    def cells(self):
        return list(itertools.product(*(range(self.size(name)) for name in self.observed)))

    def sample(self, rng, count):
        drawn = rng.choice(self.cells(), count, p=self.marginal(self.observed).ravel())
        return pd.DataFrame(drawn, columns=self.observed)

    def population(self, count):
        """Return every combination once, with its share of so many cases as `NumCases`."""
        counts = (count * self.marginal(self.observed).ravel()).round()
        return pd.DataFrame(self.cells(), columns=self.observed).assign(NumCases=counts)

    def counterfactuals(self, target, seen, had, in_doubt):
        """Return P(target had `had`, seen) for each state, by the response functions of some nodes.

        It has an axis for each of those nodes. The other nodes must have certain rows, or be roots.
        """
        responses = {n: self.responses(n) for n in in_doubt}
        found = np.zeros([*(len(own) for own in responses.values()), self.size(target)])
        roots = [n for n in self.names if not self.parents[n]]
        for states in itertools.product(*(range(self.size(n)) for n in roots)):
            chance = np.prod([self.tables[n][s] for n, s in zip(roots, states, strict=True)])
            for chosen in np.ndindex(found.shape[:-1]):
                functions = {n: responses[n][i] for n, i in zip(in_doubt, chosen, strict=True)}
                actual = self._solve(dict(zip(roots, states, strict=True)), functions)
                if all(actual[name] == state for name, state in seen.items()):
                    other = self._solve(dict(zip(roots, states, strict=True)) | had, functions)
                    found[(*chosen, other[target])] += chance
        return found

    def responses(self, name):
        shape = self.tables[name].shape[:-1]
        every = itertools.product(range(self.size(name)), repeat=int(np.prod(shape)))
        return np.array(list(every)).reshape(-1, *shape)

    def _solve(self, values, functions):
        for name in (name for name in self.names if name not in values):
            row = tuple(values[parent] for parent in self.parents[name])
            certain = self.tables[name].argmax(axis=-1)
            values[name] = functions.get(name, certain)[row]
        return values

    def margins(self, name):
        """Return the equations that a distribution over a node's response functions must meet."""
        flat = self.responses(name).reshape(len(self.responses(name)), -1)
        left = (flat.T[:, None] == np.arange(self.size(name))[:, None]).reshape(-1, len(flat))
        return left.astype(float), self.tables[name].ravel()
