"""The PNG writer, checked against matplotlib's own."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image

import bnet


@pytest.mark.parametrize("settings", [{}, {"savefig.transparent": True, "savefig.bbox": "tight"}])
def test_a_png_has_the_pixels_and_resolution_that_matplotlib_would_save(tmp_path, settings):
    path, expected = tmp_path / "oil.png", io.BytesIO()
    with mpl.rc_context(settings):
        bnet.example("oil").draw(path=path).savefig(expected, format="png", dpi=200)
    with Image.open(path) as written:
        written.verify()  # the checksums
    with Image.open(path) as written, Image.open(expected) as other:
        assert np.array_equal(written, other)
        assert written.info["dpi"] == other.info["dpi"]
