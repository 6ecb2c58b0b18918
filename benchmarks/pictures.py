"""Drawing a network to a PNG file."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
from peers import bnlearn_path
from PIL import Image
from races import Races, beside_release

import bnet
from bnet.drawing import canvas

_DRAW = "net.draw(evidence, path='net.png')"


def drawing() -> Races:
    for name, evidence in (("alarm", {}), ("alarm", {"BP": "LOW"}), ("hepar2", {})):
        _check_pixels(bnet.load(bnlearn_path(name)), evidence)
        setup = f"import bnet; net = bnet.load({str(bnlearn_path(name))!r}); evidence = {evidence}"
        work = f"Drawing to PNG: {name}{', with evidence' if evidence else ''}"
        yield beside_release(work, f"{setup}; {_DRAW}", _DRAW)
        if name == "alarm" and not evidence:
            yield beside_release(f"{work}, the first time, imports included", setup, _DRAW)


def _check_pixels(net: bnet.Network, evidence: dict[str, str]) -> None:
    """Assert that the file has the pixels that matplotlib would save, as the last release did."""
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.png"), Path(folder, "theirs.png")
        figure = net.draw(evidence, path=ours)
        with Image.open(ours) as image:
            figure.savefig(theirs, dpi=canvas._resolution(figure))
            with Image.open(theirs) as other:
                assert np.array_equal(np.asarray(image), np.asarray(other))


RACES = [drawing]
