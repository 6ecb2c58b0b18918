"""Reading a file as text, and writing one so that a failure leaves the old file whole."""

from __future__ import annotations

import gzip
import math
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from bnet import limits
from bnet.errors import BnetError, mistake
from bnet.text import quote

PathLike = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The suffix that names a file's format, in lower case, without the dot or any .gz."""
    return Path(path.stem if is_gzip(path) else path.name).suffix.lower().removeprefix(".")


def read_text(path: Path) -> str:
    """The text of a model file, which may be gzipped."""
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise mistake(
            f"cannot read the file: {getattr(error, 'strerror', None) or error}"
        ) from None
    check_length(len(data))
    return str(match_encoding(data))


def match_encoding(data: bytes) -> charset_normalizer.CharsetMatch:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise mistake("the file is not text in UTF-8, UTF-16 or cp1252")
    # Not `best`, which ranks by likeness to prose and takes some valid UTF-8 for cp1252.
    return min(matches, key=lambda match: _ENCODINGS.index(match.encoding))


def check_length(length: int) -> None:
    if length > limits.FILE_BYTES:
        raise mistake(f"the file is larger than the limit of {limits.FILE_BYTES // 2**20} MiB")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose contents take the file's place once they are complete."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".bnet-{os.urandom(8).hex()}.part")
    try:
        try:
            with partial.open("xb") as stream:
                if target.is_file():
                    shutil.copymode(target, partial)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BnetError(f"cannot write {quote(path)}: {error.strerror or error}") from error
