"""Labels and descriptions in formats whose other readers mistake some text for syntax.

Such a character is written as in a URL, %3B for a semicolon, and restored on reading.
"""

from __future__ import annotations

import re

_CODE = "%(0[9AD]|2[25F]|3[BD]|5C|6E|7[06BD])"  # the only codes that are written, or restored


def protect(text: str, syntax: str) -> str:
    """Encode each character that the pattern `syntax` matches, and any % that looks like a code."""
    return re.sub(f"{syntax}|(?={_CODE})%", lambda found: f"%{ord(found[0]):02X}", text)


def restore(text: str) -> str:
    """Undo `protect`."""
    return re.sub(_CODE, lambda found: chr(int(found[1], 16)), text)
