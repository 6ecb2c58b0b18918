"""Random draws: `uncertainty` beside as many queries, and `sample` beside the last release."""

from __future__ import annotations

import zlib

import numpy as np
from peers import bnlearn_path
from races import Race, Races, beside_release, median_times

import bnet

_DRAWS = 4000
# A network, a target, and how many other variables are observed. The findings are spread evenly.
_QUESTIONS = (
    ("asia", "lung", 2),
    ("alarm", "HYPOVOLEMIA", 2),
    ("alarm", "HYPOVOLEMIA", 12),
    ("insurance", "Accident", 2),
    ("insurance", "Accident", 12),
    ("hepar2", "Cirrhosis", 2),
    ("hepar2", "Cirrhosis", 24),
)


def _intervals(name: str, target: str, findings: int) -> Race:
    truth = bnet.load(bnlearn_path(name))
    cases = truth.sample(5000, seed=0)
    net, others = bnet.fit(truth, cases), cases.columns.drop(target)
    observed = others[np.linspace(0, len(others) - 1, findings).astype(int)]
    evidence = {name: cases[name].iloc[0] for name in observed}

    def interval() -> np.ndarray:
        return bnet.analysis.uncertainty(net, target, evidence, draws=_DRAWS).to_numpy()

    def queries() -> list[np.ndarray]:
        return [net.query(target, evidence).to_numpy() for _ in range(_DRAWS)]

    (_, lower, upper), posterior = interval().T, queries()[0]
    assert ((lower <= posterior) & (posterior <= upper)).all()
    work = f"`uncertainty`, {_DRAWS:,} draws: {name}, {findings} findings"
    return Race(work, f"{_DRAWS:,} queries", *median_times(interval, queries))


def intervals() -> Races:
    for question in _QUESTIONS:
        yield _intervals(*question)


def forward_sampling() -> Races:
    for name, rows in (("asia", 1000), ("alarm", 1000), ("alarm", 10**6), ("pigs", 10**5)):
        # The same rows must come out on both sides, which a checksum of the first ones shows.
        setup = (
            f"import bnet, zlib; net = bnet.load({str(bnlearn_path(name))!r}); "
            "checksum = zlib.crc32(net.sample(100, seed=0).to_numpy(str).tobytes()); "
            f"assert checksum == {_checksum(name)}"
        )
        yield beside_release(f"`sample`: {rows:,} rows of {name}", setup, f"net.sample({rows})")


def _checksum(name: str) -> int:
    return zlib.crc32(bnet.load(bnlearn_path(name)).sample(100, seed=0).to_numpy(str).tobytes())


def long_chain() -> Races:
    setup = "import bnet, pandas; net = bnet.example('umbrella', params={'days': 100_000})"
    work = "`sample`: one chain of 100,000 steps"
    yield beside_release(work, setup, "net.sample(1, sequence='id')", rounds=1)


RACES = [intervals, forward_sampling, long_chain]
