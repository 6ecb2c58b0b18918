"""The example networks that come with bnet."""

from __future__ import annotations

from pathlib import Path

from bnet.errors import mistake
from bnet.support.text import unknown


def examples() -> list[str]:
    return sorted(path.stem for path in _examples_folder().glob("*.yaml"))


def example_path(name: str) -> Path:
    if name not in examples():
        raise mistake(unknown("example", name, examples()))
    return _examples_folder() / f"{name}.yaml"


def _examples_folder() -> Path:
    """A wheel has the folder inside the package, and a checkout has it alongside."""
    package = Path(__file__).parent.parent
    return package / "networks" if (package / "networks").is_dir() else package.parent / "networks"
