"""A file of cases that is given as -."""

import io
import subprocess
import sys
from pathlib import Path

import pytest

import bnet


@pytest.mark.parametrize(
    "line", ["predict asia {} lung", "fit asia {}", "learn {}", "evaluate asia {} lung"]
)
def test_standard_input_is_read_as_a_file_is(cli, monkeypatch, line):
    data = bnet.example("asia").sample(300, seed=0).to_csv(index=False, sep=";").encode()
    Path("c.csv").write_bytes(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    ran = cli(*line.format("-").split())
    assert (ran.code, ran.out) == (0, cli(*line.format("c.csv").split()).out)


def test_a_pipe_is_named_in_errors_and_a_redirected_file_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-m", "bnet", "predict", "asia", "-", "lung", "-o", "c.csv"]
    ran = subprocess.run(command, input=b"xray\nyes\nmaybe\n", capture_output=True)
    assert b"error: standard input: row 3, column 'xray'" in ran.stderr
    Path("c.csv").write_text("xray\nyes\n")
    with open("c.csv") as stream:
        assert b"is the input" in subprocess.run(command, stdin=stream, capture_output=True).stderr
