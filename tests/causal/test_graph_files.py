"""Graphs with no tables: dagitty's text, other formats, and pictures."""

import pytest
from conftest import BNLEARN
from pgmpy.base import DAG

import bnet
from bnet.causal import adjustment_sets, draw, save
from bnet.causal.graph import CausalGraph


def links(source):
    graph = CausalGraph(source)
    edges = {(graph.names[p], n) for v, n in enumerate(graph.names) for p in graph.links.parents(v)}
    return edges, set(graph.named(graph.latent))


@pytest.fixture
def written(tmp_path):
    def write(text):
        (path := tmp_path / "g.dagitty").write_text(text, "utf-8")
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "dag {\nU [latent]\nU -> X\nU -> Y\nX -> Y\n}\n",
        '\ufeffDAG trial {\r\nbb="0,0,1,1"\r\nU [unobserved,pos="0.1,-2"]\r\nX [exposure]\r\n'
        'U -> X [pos="1,2", beta=-0.3]\r\nY <- U\r\nX -> Y\r\n}',
        "dag{U->{X->Y};U[u]}",
        'graph [layout=flat] "U" [l]; X <- U -> Y <- X',
    ],
)
def test_the_ways_to_write_one_graph(text, written):
    assert links(written(text)) == ({("U", "X"), ("U", "Y"), ("X", "Y")}, {"U"})


@pytest.mark.filterwarnings("ignore:.*deprecated")  # pgmpy's parser
@pytest.mark.parametrize(
    "name", ["Acid_1996", "Polzer_2012", "Schipf_2010", "Shrier_2008", "Kampen_2014"]
)
def test_published_graphs_read_as_in_pgmpy(name, written):
    text = (BNLEARN / f"{name}.txt").read_text("utf-8")
    assert links(written(text))[0] == set(DAG.from_dagitty(text).edges)


def test_a_bidirected_arrow_is_a_latent_cause(written):
    path = written((BNLEARN / "M-bias.txt").read_text("utf-8"))
    assert links(path)[1] == {"U(D, Z)", "U(E, Z)"}
    assert adjustment_sets(path, "E", "D") == [set()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dag {\nX -- Y }", "line 2: '--' is not an arrow of a dag"),
        ("pag { X @-> Y }", "only a dag can be read"),
        ("dag { X -> Y\nS [selected] }", "line 2: node 'S': .*selection bias"),
        ("dag { X -> Y", "is it complete"),
        ("dag { X -> Y } Z", "expected the end of the file"),
        ("dag { X -> Y -> X }", "cycle"),
        ("E E\nD O\n\nE D\n", "as dagitty writes it"),
        ("", "as dagitty writes it"),
        ("dag " + "{" * 300, "nesting"),
    ],
)
def test_a_bad_file_is_refused(text, message, written):
    with pytest.raises(bnet.ModelError, match=f"g.dagitty.*{message}"):
        links(written(text))


@pytest.mark.parametrize("suffix", ["dagitty", "yaml", "json"])
def test_a_graph_is_saved_whole(suffix, tmp_path):
    nodes = {'a "b" -> c': {"latent": True, "label": "Ünseen"}, "Y": {"parents": ['a "b" -> c']}}
    nodes |= {"Alone": {"distribution": "normal"}, "Sum": {"value": "Y + Alone"}}
    save({"nodes": nodes}, path := tmp_path / f"g.{suffix}")
    assert links(path) == ({('a "b" -> c', "Y"), ("Y", "Sum"), ("Alone", "Sum")}, {'a "b" -> c'})
    assert ("normal" in path.read_text("utf-8")) == (suffix != "dagitty")


def test_tables_are_never_made_up(cli, written):
    path = written("dag { X -> Y }")
    with pytest.raises(bnet.ModelError, match="no tables"):
        bnet.load(path)
    with pytest.raises(bnet.ModelError, match="no table"):
        save({"nodes": {"X": {"states": ["a", "b"]}}}, "g.bif")
    assert cli("convert", path, "g.yaml").code == cli("draw", "g.yaml", "-o", "g.png").code == 0
    for command in (["convert", "g.yaml", "g.xdsl"], ["query", "g.yaml"]):
        assert "no table" in cli(*command).err
    path = written("")
    path.with_suffix(".yaml").write_text(
        "nodes: {X: {states: [a, b]}, Y: {states: [c, d], parents: [X]}}"
    )
    assert "no table" in cli("draw", "g.yaml", "-e", "X=a", "-o", "g.png").err


def test_a_network_is_written_and_a_graph_is_fitted(written):
    asia = bnet.example("asia")
    fitted = bnet.fit(written(asia.dumps("dagitty")), asia.sample(500, seed=0))
    assert all(fitted.parents(name) == asia.parents(name) for name in asia.variables)


def test_the_picture_marks_the_set_and_dashes_what_is_latent(written):
    figure = draw(written("dag { U [latent] U -> {X Z} Z -> Y X -> Y }"), "X", "Y")
    texts = {each.get_text() for each in figure.axes[0].texts}
    assert texts == {"U", "X", "Y", "Z", "cause", "outcome", "adjust for", "latent"}
    dashed = [each for each in figure.axes[0].patches if each.get_linestyle() != "-"]
    assert len(dashed) == 2  # the card, and its sample in the legend
