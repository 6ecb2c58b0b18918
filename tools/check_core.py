"""Checks of the core: `lint` runs clang-tidy and the compiler's warnings, and `sanitize` runs the
engine's tests under the address and undefined-behaviour sanitizers, on Linux."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import compiler

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]


def lint(found: compiler.Compiler, folder: Path) -> int:
    tidy = [str(Path(sys.executable).with_name("clang-tidy")), "--quiet"]
    tidy += [f"--config-file={compiler.CORE / '.clang-tidy'}", str(compiler.one_unit(folder))]
    with ThreadPoolExecutor() as pool:
        tidied = pool.submit(subprocess.call, [*tidy, "--", "-std=c++17", f"-I{compiler.CORE}"])
        compiler.build(found, folder / "core.so", WARNINGS)
        return tidied.result()


def sanitize(found: compiler.Compiler, folder: Path) -> int:
    library = folder / "core.so"
    compiler.build(found._replace(link_flags=()), library, [*SANITIZERS, "-O1", "-g1"])
    # Python was not built with the sanitizer, whose runtime must be the first library loaded.
    runtimes = [
        subprocess.check_output([*found.command, f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    environment = os.environ | {
        "BNET_CORE": str(library),
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",  # Python itself leaks
    }
    tests = ["tests/core", "tests/inference", "--ignore=tests/inference/cells", "tests/analysis"]
    tests += [
        "tests/learning/parameters/test_fit.py",
        "tests/learning/structure/test_search.py",
        "tests/learning/structure/test_regression_scores.py",
        "tests/cases/test_predict.py",
        "tests/over_time",
    ]
    options = ["--quiet", "--capture=sys", "-m", "not measures_memory"]
    return subprocess.call([sys.executable, "-m", "pytest", *options, *tests], env=environment)


if __name__ == "__main__":
    check = {"lint": lint, "sanitize": sanitize}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as name:
        sys.exit(check(compiler.installed() or sys.exit("this needs a C++ compiler"), Path(name)))
