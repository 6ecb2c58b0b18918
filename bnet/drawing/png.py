"""Saving a figure as a PNG.

matplotlib leaves this to Pillow, which tries every PNG filter on each row of pixels and cannot be
told not to. That takes longer than all the drawing, and flat colours compress as well unfiltered.
The format is at https://www.w3.org/TR/png-3/.
"""

from __future__ import annotations

import io
import struct
import zlib
from typing import Any

import numpy as np
from matplotlib.figure import Figure

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGBA, _PER_METRE, _NO_FILTER = 8, 6, 1, b"\0"  # the format's codes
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
    pixels, compressor = _Pixels(), zlib.compressobj(_LEVEL, memLevel=_MEMORY_LEVEL)
    figure.savefig(pixels, format="rgba", dpi=dpi, backend="agg")
    (height, width, _), per_metre = pixels.rows.shape, round(dpi / _METRES_PER_INCH)
    data = [compressor.compress(_NO_FILTER + row.tobytes()) for row in pixels.rows]
    chunks = [
        b"IHDR" + struct.pack(">IIBBxxx", width, height, _BITS, _RGBA),
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, _PER_METRE),
        b"IDAT" + b"".join([*data, compressor.flush()]),
        b"IEND",
    ]
    return _SIGNATURE + b"".join(map(_framed, chunks))


def _framed(chunk: bytes) -> bytes:
    """Put a chunk's length before it, not counting its four-letter type, and its checksum after."""
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
