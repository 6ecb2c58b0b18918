"""Making the page that works offline."""

import pytest
from conftest import bnlearn, chain, grid

import bnet


def test_alarm_is_small():
    assert len(bnlearn("alarm").explore().html.encode()) < 300_000


@pytest.mark.parametrize(
    ("make", "cause"), [(lambda: grid(24), "multiplications"), (lambda: chain(5001), "variables")]
)
def test_a_network_that_is_too_large_leaves_the_old_file(tmp_path, make, cause):
    (path := tmp_path / "page.html").write_text("old")
    with pytest.raises(bnet.TooLarge, match=f"{cause}.*Serve it instead, with bnet explore"):
        make().explore(path=path)
    assert path.read_text() == "old"


def test_mistakes(tmp_path):
    net = bnet.example("asia")
    with pytest.raises(bnet.BnetError, match="unknown suffix 'png'"):
        net.explore(path=tmp_path / "page.png")
    with pytest.raises(bnet.QueryError, match="maybe"):
        net.explore({"xray": "maybe"})
    assert not list(tmp_path.iterdir())
