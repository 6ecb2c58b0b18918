"""The step of `pip install` that compiles the core. BNET_TARGET names another system."""

from __future__ import annotations

import compileall
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

import compiler
from wheels import TARGETS, native_tag


class CoreHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        return [] if "BNET_TARGET" not in os.environ and compiler.installed() else [compiler.ZIG]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if name := os.environ.get("BNET_TARGET"):
            triple, system, tag = TARGETS[name]
            chosen = compiler.zig(triple)
        else:
            system, tag = sys.platform, native_tag()
            chosen = compiler.installed() or compiler.zig()
        file = compiler.library_name(system)
        if version == "editable":
            library, changed = compiler.CORE / file, max(map(os.path.getmtime, compiler.sources()))
            if not library.exists() or library.stat().st_mtime < changed:
                compiler.build(chosen, library)
            # pip does this for a wheel. Without it, a Python that may not write bytecode compiles
            # each module at every start.
            compileall.compile_dir(compiler.CORE.parent, quiet=1)
            return
        self._folder = tempfile.TemporaryDirectory()
        compiler.build(chosen, library := Path(self._folder.name, file))
        build_data["force_include"][str(library)] = f"bnet/core/{file}"
        # The core is called through ctypes, so one wheel serves every version of Python.
        build_data.update(pure_python=False, tag=f"py3-none-{tag}")
