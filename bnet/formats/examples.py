"""The example networks that come with bnet."""

from __future__ import annotations

from pathlib import Path

from bnet.errors import mistake
from bnet.support.text import unknown


def examples() -> list[str]:
    """List the example networks that come with bnet.

    Returns
    -------
    list of str
        The names that `example` takes, in alphabetical order.

    Examples
    --------
    >>> import bnet
    >>> bnet.examples()[:3]
    ['ab_test', 'asia', 'beach']
    """
    return sorted(path.stem for path in _examples_folder().glob("*.yaml"))


def example_path(name: str) -> Path:
    """Return the path of an example's file, or raise a ModelError that lists the examples."""
    if name not in examples():
        raise mistake(unknown("example", name, examples()))
    return _examples_folder() / f"{name}.yaml"


def is_example(path: Path) -> bool:
    """Whether a path is the one that `example_path` gives for an example."""
    return path.stem in examples() and path == example_path(path.stem)


def _examples_folder() -> Path:
    """Return the folder, which is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "networks" if (package / "networks").is_dir() else package.parent / "networks"
