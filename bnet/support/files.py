"""Reading a file as text, and writing one so that a failure leaves the old file whole."""

from __future__ import annotations

import codecs
import gzip
import logging
import math
import os
import shutil
import signal
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
from charset_normalizer.utils import any_specified_encoding

from bnet.errors import BnetError, mistake
from bnet.support import limits
from bnet.support.text import printable, quote

PathLike = str | os.PathLike[str]

STDIN = Path("-")  # in place of a file of cases

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise BnetError(f"path must be the name of a file, and is {quote(path)}")
    return Path(path)


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case, without the dot or any .gz."""
    return Path(path.stem if is_gzip(path) else path.name).suffix.lower().removeprefix(".")


def is_within(path: Path, folder: Path) -> bool:
    """Whether a path leads to somewhere in or below a folder, once any links are followed.

    A model may be someone else's, and must not be able to read just any file.
    """
    if "\0" in str(path):
        return False
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def open_seekable(path: Path) -> Iterator[BinaryIO]:
    """Open a file to read more than once. Standard input is copied to a temporary file for that."""
    import tempfile

    with tempfile.TemporaryFile() if path == STDIN else path.open("rb") as stream:
        if path == STDIN:
            shutil.copyfileobj(sys.stdin.buffer, stream)
            stream.seek(0)
        yield stream


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_bytes(path: Path) -> bytes:
    """Return what a model file holds, which may be gzipped. It stops just past the limit."""
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as stream:
            return stream.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise mistake(unreadable(error)) from None


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    return decoded(data, name, encoding)[0]


def decoded(data: bytes, name: object, encoding: str | None = None) -> tuple[str, str]:
    """Return a file's text, and the encoding in which to save it again.

    That is its own, unless it had to be named, and would have to be named each time.
    """
    check_length(len(data))
    try:
        own = encoding or encoding_of(data, name)
        again = "utf_8_sig" if data.startswith(codecs.BOM_UTF8) else "utf_8" if encoding else own
        return data.decode(own).removeprefix("\ufeff"), again
    except (UnicodeError, LookupError) as error:
        raise mistake(undecodable(error)) from None


def encoding_of(data: bytes, name: object) -> str:
    """Return the first encoding that fits: the one that XML declares, UTF-8, UTF-16 or cp1252."""
    is_xml = data.startswith(b"<?xml")
    declared = any_specified_encoding(data.partition(b"?>")[0]) if is_xml else None
    choices = [declared, *_ENCODINGS] if declared else _ENCODINGS
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=choices, threshold=math.inf, enable_fallback=False
    )
    fitting = {each for match in matches for each in match.could_be_from_charset}
    if not (encoding := next((choice for choice in choices if choice in fitting), None)):
        raise mistake("this is not UTF-8, UTF-16 or cp1252: name its encoding (--encoding)")
    if encoding not in ("utf_8", declared):
        logging.getLogger("bnet").warning(
            "%s is not UTF-8, and is read as %s. If that garbles it, name its encoding "
            "(--encoding).",
            printable(str(name)),
            codecs.lookup(encoding).name,
        )
    return encoding


def unreadable(error: Exception) -> str:
    return f"cannot read the file: {getattr(error, 'strerror', None) or error}"


def undecodable(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"not all of the file is {error.encoding} text: name its encoding (--encoding)"
    return f"cannot use that encoding: {error}"


def check_length(length: int) -> None:
    if length > limits.FILE_BYTES:
        raise mistake(f"the file is larger than the limit of {limits.FILE_BYTES // 2**20} MiB")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Give a stream whose contents take the file's place once they are complete."""
    target = Path(os.path.realpath(as_path(path)))
    partial = target.with_name(f".bnet-{os.urandom(8).hex()}.part")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is read-only" if target.is_file() else "it is not a plain file")
        with _unwinding_when_stopped():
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


@contextmanager
def _unwinding_when_stopped() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that a partial file is removed.

    By default they end the process where it stands, with nothing cleaned up.
    """
    with ExitStack() as stack:
        may_handle = threading.current_thread() is threading.main_thread()
        for stop in _STOPS:
            if may_handle and signal.getsignal(stop) is signal.SIG_DFL:
                stack.callback(signal.signal, stop, signal.SIG_DFL)
                signal.signal(stop, lambda number, _: sys.exit(128 + number))  # as a shell reports
        yield


def check_size(length: int) -> None:
    """Refuse to write a file of this length if it could not be read back."""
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
