"""The method of cells is loaded only by a question that needs it."""

import subprocess
import sys


def modules_loaded_by(example):
    code = f"import bnet, sys; bnet.example({example!r}).marginals(); print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    prefix = "bnet.inference.cells."
    return {name.removeprefix(prefix) for name in names if name.startswith(prefix)}


def test_a_network_of_tables_loads_only_the_backends():
    assert modules_loaded_by("asia") == {"backend"}


def test_a_posterior_loads_no_other_task():
    tasks = {name for name in modules_loaded_by("coin") if name.startswith("tasks.")}
    assert tasks == {"tasks.posterior_query"}
