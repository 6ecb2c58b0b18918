"""No command overwrites a file that it reads."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from bnet.cli.options import model_path
from bnet.errors import BnetError
from bnet.support import files
from bnet.support.text import quote


def protecting_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command refuse to run if its output would overwrite one of its inputs.

    Every command names the files that it reads `model`, `data`, `workbook` and `rows`, and its
    output `path`.
    """

    @wraps(command)
    def run(**given: Any) -> None:
        path = None if str(given.get("path")) == "-" else given.get("path")
        model = given.get("model") and model_path(given["model"])
        for source in (model, given.get("data"), given.get("workbook"), *(given.get("rows") or ())):
            if isinstance(source, Path) and _would_change(source, path):
                raise BnetError(
                    f"{quote(source)} is the input, and the output would overwrite it: "
                    "name another file"
                )
        command(**given)

    return run


def _would_change(source: Path, path: Path | str | None) -> bool:
    """Return whether writing to the path, or to stdout if it is None, would change the source.

    It might do so through a link, or as a new part in a folder of Parquet files.
    """
    source = Path("/dev/stdin") if source == files.STDIN else source
    with suppress(OSError, ValueError):  # one of them is not there, or is no file
        if path is None:
            written = os.fstat(sys.stdout.fileno())
            return stat.S_ISREG(written.st_mode) and os.path.samestat(written, source.stat())
        return Path(path).resolve().is_relative_to(source.resolve()) or source.samefile(path)
    return False
