"""Keeping a file that is being written within the size that can be read back."""

from __future__ import annotations

from collections.abc import Iterator

from bnet.errors import mistake
from bnet.support import limits


def check_size(length: int) -> None:
    if length > limits.FILE_BYTES:
        most = limits.FILE_BYTES // 2**20
        raise mistake(f"the file would pass the limit of {most} MiB, and could not be read back")


def joined(pieces: Iterator[str]) -> str:
    """Join the lines of a file, and give up as soon as they pass the limit on its size."""
    lines, length = [], 0
    for line in pieces:
        lines.append(line)
        length += len(line) + 1
        check_size(length)
    return "\n".join([*lines, ""])
