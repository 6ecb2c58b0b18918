"""Reading, scoring and writing files of cases, beside pandas and beside the last release."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from races import Race, Races, beside_release, median_times

import bnet

_COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
_SAMPLE_TO_XLSX = """
import contextlib, io, runpy, sys
def write(example, rows):
    sys.argv = ["bnet", "sample", example, "-n", str(rows), "-o", "out.xlsx"]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            runpy.run_module("bnet", run_name="__main__")
        except SystemExit as end:
            assert not end.code
"""


def _states(rows: int) -> pd.DataFrame:
    return bnet.example("asia").sample(rows, seed=0).astype(str)


def _numbers(rows: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(50, 20, (rows, 8)).round(4)
    return pd.DataFrame(values, columns=list("abcdefgh"))


def predict_csv() -> Races:
    """Each side is a new process, so the time of its imports counts."""
    states = _states(1_000_000)
    tables = {
        "8 columns of states": states,
        "states, ids and a number": states.assign(id=states.index, cost=_numbers(len(states))["a"]),
        "2 columns": states[["xray", "smoke"]],
    }
    with tempfile.TemporaryDirectory() as folder:
        data, scored, copied = (f"{folder}/{name}.csv" for name in ("data", "scored", "copied"))
        commands = (
            [sys.executable, "-m", "bnet", "predict", "asia", data, "lung", "-o", scored],
            [sys.executable, "-c", _COPY, data, copied],
        )
        works = [partial(subprocess.run, c, check=True, capture_output=True) for c in commands]
        for name, table in tables.items():
            table.to_csv(data, index=False)
            ours, theirs = median_times(*works, rounds=3)
            result = pd.read_csv(scored)
            assert result.iloc[:, :-2].equals(pd.read_csv(copied))
            assert np.allclose(result.iloc[:, -2:], bnet.example("asia").predict(table, "lung"))
            work = f"`bnet predict` on a million rows of CSV: {name}"
            yield Race(work, "pandas reading and writing", ours, theirs)


def read_csv() -> Races:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, make in (("states", _states), ("numbers", _numbers)):
            for rows in (10_000, 100_000, 1_000_000):
                make(rows).to_csv(path, index=False)
                assert np.array_equal(bnet.read_cases(path), pd.read_csv(path))
                times = median_times(partial(bnet.read_cases, path), partial(pd.read_csv, path))
                yield Race(f"`read_cases`: {rows:,} rows of {name}", "`pandas.read_csv`", *times)


def xlsx() -> Races:
    """A small file is read or written first, so that imports are not timed."""
    with tempfile.TemporaryDirectory() as folder:
        small, path = Path(folder, "small.xlsx"), Path(folder, "data.xlsx")
        _states(10).to_excel(small, index=False)
        for name, table in (("states", _states(20_000)), ("numbers", _numbers(10_000))):
            table.to_excel(path, index=False)
            assert np.array_equal(bnet.read_cases(path), table)
            size = f"{len(table):,} rows of {name}"
            setup = f"import bnet; bnet.read_cases({str(small)!r})"
            yield beside_release(f"Reading xlsx: {size}", setup, f"bnet.read_cases({str(path)!r})")
    for example, rows in (("asia", 20_000), ("project", 10_000)):  # of states, and of numbers
        setup = f"{_SAMPLE_TO_XLSX}\nwrite({example!r}, 10)"
        work = f"Writing xlsx: `bnet sample`, {rows:,} rows of `{example}`"
        yield beside_release(work, setup, f"write({example!r}, {rows})")


RACES = [predict_csv, read_csv, xlsx]
