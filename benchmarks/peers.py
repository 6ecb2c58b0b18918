"""bnet and its peers behind one interface, each through its public API.

Each reads its numbers out of its own kind of result, as a user would, within the time taken.
"""

from __future__ import annotations

import importlib.util
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum as gum

import bnet
from bnet.support.arrays import Array

warnings.filterwarnings("ignore", category=FutureWarning)

from pgmpy.inference import VariableElimination  # noqa: E402

logging.getLogger("pgmpy").setLevel(logging.ERROR)

Findings = Mapping[str, str]


def bnlearn_path(name: str) -> Path:
    spec = importlib.util.find_spec("pgmpy")
    assert spec
    assert spec.origin
    return Path(spec.origin).parent / "utils" / "example_models" / f"{name}.bif.gz"


def flat(answer: Any) -> Array:
    """A posterior or every marginal, as any contender gives it. This is not timed."""
    if isinstance(answer, dict):
        answer = [list(each.values()) for each in answer.values()]
    return np.hstack(list(answer))


class Bnet:
    def __init__(self, net: bnet.Network) -> None:
        self.net = net

    def query(self, target: str, findings: Findings) -> Array:
        return self.net.query(target, findings).to_numpy()

    def marginals(self, findings: Findings) -> dict[str, dict[str, float]]:
        return self.net.marginals(findings).to_dict()


def agrum_model(net: bnet.Network) -> Any:
    """Built from arrays, since pyAgrum reads a BIF file's numbers in single precision."""
    model = gum.BayesNet()
    for name in net.variables:
        model.add(gum.LabelizedVariable(name, name, net.states(name)))
    for name in net.variables:
        for parent in reversed(net.parents(name)):  # its first parent varies fastest
            model.addArc(parent, name)
        model.cpt(name).fillWith(net.table(name).to_numpy().ravel().tolist())
    return model


class Agrum:
    def __init__(self, model: Any, algorithm: str) -> None:
        self.model, self.engine = model, getattr(gum, algorithm)(model)
        self.target: str | None = None
        self.observed: set[str] = set()

    def _observe(self, findings: Findings) -> None:
        """Changing only the states lets it keep its junction tree."""
        if findings.keys() == self.observed:
            self.engine.updateEvidence(findings)
        else:
            self.engine.setEvidence(findings)
            self.observed = set(findings)
        self.engine.makeInference()

    def query(self, target: str, findings: Findings) -> Array:
        if target != self.target:
            self.engine.setTargets({target})
            self.target = target
        self._observe(findings)
        return np.asarray(self.engine.posterior(target).toarray())

    def marginals(self, findings: Findings) -> list[Array]:
        self._observe(findings)
        return [self.engine.posterior(node).toarray() for node in range(self.model.size())]


class Pgmpy:
    def __init__(self, net: bnet.Network) -> None:
        self.engine = VariableElimination(net.to_pgmpy())

    def query(self, target: str, findings: Findings) -> Array:
        answer = self.engine.query([target], dict(findings), show_progress=False)
        return np.asarray(answer.values)
