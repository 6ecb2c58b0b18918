"""Keeping a file that is being written within the size that can be read back."""

from __future__ import annotations

from collections.abc import Iterator

from bnet.spec.describe import check_size


def joined(pieces: Iterator[str]) -> str:
    """Join the lines of a file, and give up as soon as they pass the limit on its size."""
    lines, length = [], 0
    for line in pieces:
        lines.append(line)
        length += len(line) + 1
        check_size(length)
    return "\n".join([*lines, ""])
