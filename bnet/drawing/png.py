"""Saving a figure as a PNG.

matplotlib leaves this to Pillow, which tries every PNG filter on each row of pixels and cannot be
told not to. That takes longer than all the drawing, and flat colours compress as well unfiltered.
The format is at https://www.w3.org/TR/png-3/.
"""

from __future__ import annotations

import io
import struct
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bnet.support.arrays import Array

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGBA, _PER_METRE, _NO_FILTER = 8, 6, 1, 0  # the format's codes
_ZLIB_START, _ZLIB_END = b"\x78\x01", b"\x03\x00"  # the header, and a last block that is empty
_THREADS, _STRIP_ROWS = 2, 64  # two threads keep up with the checksum, and a strip stays in cache
_METRES_PER_INCH = 0.0254
_LEVEL = 3  # the tightest of zlib's fast levels: the next one takes over twice as long
_MEMORY_LEVEL = 6  # zlib keeps rewriting its hash table, and flat colours need only a small one


class _Pixels(io.BytesIO):
    """A file that keeps matplotlib's array of pixels, whose shape its bytes alone would lose."""

    def write(self, buffer: Any) -> int:
        self.rows = np.asarray(buffer)
        return self.rows.nbytes


def encode(figure: Figure, dpi: float) -> bytes:
    """Draw a figure, and return it as the bytes of a PNG file."""
    pixels = _Pixels()
    figure.savefig(pixels, format="rgba", dpi=dpi, backend="agg")
    (height, width, _), per_metre = pixels.rows.shape, round(dpi / _METRES_PER_INCH)
    chunks = [
        b"IHDR" + struct.pack(">IIBBxxx", width, height, _BITS, _RGBA),
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, _PER_METRE),
        b"IDAT" + _compressed(pixels.rows.reshape(height, -1)),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(map(_framed, chunks))


def _compressed(rows: Array) -> bytes:
    """Return rows of bytes as one zlib stream, whose strips are compressed by several threads."""
    checksum, parts = zlib.adler32(b""), []
    with ThreadPoolExecutor(_THREADS) as threads:
        for start in range(0, len(rows), _STRIP_ROWS):
            strip = np.insert(rows[start : start + _STRIP_ROWS], 0, _NO_FILTER, axis=1).data
            parts.append(threads.submit(_deflated, strip))
            checksum = zlib.adler32(strip, checksum)
    return b"".join([_ZLIB_START, *map(Future.result, parts), _ZLIB_END, checksum.to_bytes(4)])


def _deflated(strip: memoryview) -> bytes:
    """Compress bytes with no header or checksum, and end them so that more can follow."""
    compressor = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS, memLevel=_MEMORY_LEVEL)
    return compressor.compress(strip) + compressor.flush(zlib.Z_SYNC_FLUSH)


def _framed(chunk: bytes) -> bytes:
    """Put a chunk's length before it, not counting its four-letter type, and its checksum after."""
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
