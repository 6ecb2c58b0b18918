"""Ordinary files from other tools, in the folder that BNET_SAMPLES names, and its expected.json."""

import json
import os
from pathlib import Path

import pytest

import bnet

FOLDER = Path(os.environ.get("BNET_SAMPLES", ""))
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes()) if FOLDER.name else {}
NAMES = sorted(f"ordinary/{path.name}" for path in FOLDER.glob("ordinary/*")) if EXPECTED else []


@pytest.mark.skipif(not EXPECTED, reason="BNET_SAMPLES is not set")
@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize("name", NAMES)
def test_file(name):
    net, expected = bnet.load(FOLDER / name), EXPECTED[name]
    assert expected["marginals"]
    for copy in (net, bnet.loads(net.dumps())):
        marginals = copy.marginals(expected.get("evidence"))
        for variable, values in expected["marginals"].items():
            assert marginals[variable].tolist() == pytest.approx(values, abs=1e-5)
