"""Compiling the core into one shared library, with the machine's C++ compiler or with Zig's."""

from __future__ import annotations

import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

CORE = Path(__file__).resolve().parent.parent / "bnet" / "core"
ZIG = "ziglang>=0.17.1,<0.18"  # on PyPI, with a C++ compiler for every target

FLAGS = ["-std=c++17", "-O3", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-pthread"]
_VECTORS = [["-mavx2", "-mfma"], ["-mavx512f", "-mfma"]]  # tiles.cpp is compiled again for each
# Python may have loaded an older C++ library than the compiler's, as conda's does.
_OWN_RUNTIME = ["-static-libstdc++", "-Wl,--exclude-libs,ALL"]
_PROBE = "#include <mutex>\n#include <optional>\nstd::optional<std::mutex> probe;\n"


class Compiler(NamedTuple):
    command: list[str]
    x86: bool
    link_flags: Sequence[str] = ()


def library_name(system: str = sys.platform) -> str:
    return {"win32": "bnet.dll", "darwin": "libbnet.dylib"}.get(system, "libbnet.so")


def sources() -> list[Path]:
    return sorted([*CORE.rglob("*.cpp"), *CORE.rglob("*.h")])


def _machine() -> str:
    """That of this Python, which may be emulated."""
    name = sysconfig.get_platform()[4:] if sys.platform == "win32" else platform.machine()
    return {"amd64": "x86_64", "arm64": "aarch64"}.get(name, name)


@cache
def installed() -> Compiler | None:
    """The first that can build a library here. The core needs the vector types of GCC or Clang."""
    names = [os.environ.get("CXX", ""), "c++", "g++", "clang++"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cpp").write_text(_PROBE)
        for name in filter(None, names) if sys.platform != "win32" else ():
            for flags in (_OWN_RUNTIME, []):
                command = [*shlex.split(name), *FLAGS, "-shared", "probe.cpp", *flags]
                try:
                    subprocess.run(command, cwd=folder, capture_output=True, check=True)
                except (OSError, subprocess.CalledProcessError):
                    continue
                return Compiler(shlex.split(name), _machine() == "x86_64", flags)
    return None


def zig(target: str | None = None) -> Compiler:
    """For a target such as x86_64-linux-gnu, which needs no headers or libraries of its own."""
    if target is None:
        musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
        systems = {"win32": "windows-gnu", "darwin": "macos", "linux": "linux-gnu.2.17"}
        target = f"{_machine()}-{'linux-musl' if musl else systems.get(sys.platform, 'native')}"
    command = [sys.executable, "-m", "ziglang", "c++", "-target", target]
    return Compiler(command, target.startswith("x86_64"), ["-s"])


def one_unit(folder: Path) -> Path:
    """A file that includes all the others, so that small functions are inlined across them."""
    unit = folder / "core.cpp"
    names = sorted(path.relative_to(CORE).as_posix() for path in CORE.rglob("*.cpp"))
    unit.write_text("".join(f'#include "{name}"\n' for name in names))
    return unit


def build(compiler: Compiler, library: Path, flags: Sequence[str] = ()) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), [*compiler.command, *FLAGS, *flags, f"-I{CORE}"]
        units = [[str(one_unit(folder))]]
        tiles = str(CORE / "running" / "tiles.cpp")
        units += [[*vectors, tiles] for vectors in _VECTORS if compiler.x86]
        objects = [f"{index}.o" for index in range(len(units))]
        commands = [[*start, "-c", *unit, "-o", o] for unit, o in zip(units, objects, strict=True)]
        run = partial(subprocess.run, cwd=folder, check=True)
        with ThreadPoolExecutor() as pool:
            list(pool.map(run, commands))
        run([*start, "-shared", *objects, *compiler.link_flags, "-o", library.name])
        library.parent.mkdir(parents=True, exist_ok=True)
        library.unlink(missing_ok=True)  # a running Python may have the old one mapped
        library.write_bytes((folder / library.name).read_bytes())
        library.chmod(0o755)
