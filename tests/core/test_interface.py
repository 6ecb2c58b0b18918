"""The core refuses numbers that make no sense, and never crashes on them."""

import random

import numpy as np
import pytest
from conftest import bnlearn

from bnet import core
from bnet.core import Findings, question
from bnet.inference import Budget, Cases
from bnet.inference.tables import rows
from bnet.inference.tables.elimination import Elimination
from bnet.model.evidence.findings import Evidence

MODEL = bnlearn("asia").model
NOTHING = Findings({}, {}, {})


@pytest.mark.parametrize(
    ("asked", "size"),
    [
        (question(99, NOTHING), 1),
        (question(core.POSTERIOR, NOTHING, [8]), 2),
        (question(core.POSTERIOR, NOTHING, [-1]), 2),
        (question(core.POSTERIOR, NOTHING, [0]), 1),
        (question(core.POSTERIOR, NOTHING, each=[0, 0]), 5),
        (question(core.POSTERIOR, Findings({0: 2}, {}, {})), 1),
        (question(core.POSTERIOR, Findings({}, {0: -1}, {})), 1),
        (question(core.POSTERIOR, Findings({}, {}, {0: np.array([np.nan, 1])})), 1),
        (question(core.GRADIENT, Findings({}, {0: 1}, {}), each=[0]), 3),
        (question(core.COUNTS, NOTHING), 1),
    ],
)
def test_a_senseless_question(asked, size):
    with pytest.raises(ValueError, match="makes no sense"):
        Elimination(MODEL, Budget()).core.solve(asked, size)


@pytest.mark.parametrize("code", [-2, 2])
def test_a_row_with_no_such_state(code):
    with pytest.raises(ValueError, match="makes no sense"):
        rows.score(
            Elimination(MODEL, Budget()), [0], Cases({1: np.array([0, code])}, 2), Evidence(MODEL)
        )


def test_any_mix_of_roles_is_planned_or_refused():
    rng, planned = random.Random(0), 0
    for _ in range(3000):
        tables = Elimination(MODEL, Budget(memory=rng.choice([100, 10**6]), mode=rng.randrange(4)))

        def some():
            return rng.choices(range(8), k=rng.choice([0, 0, 1, 3]))

        weights = dict.fromkeys(some(), np.array([0.5, 0]))
        findings = Findings(dict.fromkeys(some(), 1), dict.fromkeys(some(), 0), weights)
        asked = question(rng.randrange(6), findings, joint := some(), each := some(), some())
        try:
            planned += len(tables.plans(asked)) > 0
            tables.core.solve(asked, 2 ** len(joint) * (1 + 2 * len(each)))
        except (ValueError, core.TooLarge):
            continue
    assert planned > 1500
