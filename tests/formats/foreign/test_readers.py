"""One small network, as each tool would write it, and what is refused."""

import contextlib
import gzip
import random
import re

import pytest
from conftest import DATA

import bnet

SUFFIXES = ["bif", "net", "dne", "dsc", "xdsl", "xmlbif", "xml"]


def garden(suffix):
    return (DATA / f"garden.{suffix}").read_text()


def assert_garden(net):
    assert net.name == "Garden"
    assert (net.states("Rain"), net.states("Tap")) == (["yes", "no"], ["0", "1", "2"])
    assert net.parents("Wet") == ["Rain", "Tap"]
    assert net.table("Wet")["yes"].tolist() == [0.7, 0.8, 0.9, 0, 0.4, 0.6]
    assert net.query("Wet")["yes"] == pytest.approx(0.2 * 0.77 + 0.8 * 0.24)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_garden(tmp_path, suffix, encoding, line_end):
    source = garden(suffix).replace("it rain?", "it räin?").replace("0.2 ", "0.2\xa0")
    data = source.replace("\n", line_end).encode(encoding)
    (tmp_path / f"G.{suffix.upper()}").write_bytes(data)
    (tmp_path / f"g.{suffix}.gz").write_bytes(gzip.compress(data))
    for net in map(bnet.load, tmp_path.iterdir()):
        assert_garden(net)
        assert (net.label("Rain"), net.label("Wet")) == ("Did it räin?", "Wet")
        assert suffix not in ("net", "dne", "xdsl") or net.describe("Wet") == "The lawn"


def test_genie_deterministic_and_noisy_nodes():
    net = bnet.load(DATA / "garden.xdsl")
    assert net.table("Waste")["yes"].tolist() == [0, 1, 1, 0, 0, 0]
    assert net.states("Mud") == ["deep", "some", "none"]
    assert net.table("Mud").loc["0", "no"].tolist() == [0, 0.1, 0.9]
    assert net.table("Mud").loc["2", "yes"].tolist() == pytest.approx([0.65, 0.215, 0.135])
    assert net.probability({"Mud": "none"}) == pytest.approx(0.9 * 0.9 * (0.5 + 0.21 + 0.06))


@pytest.mark.parametrize(
    ("fields", "outcomes"),
    [
        ("states = (a, b); functable = ((a, #1, b), (#0, a, a));", "abbaaa"),
        ("states = (a, b); levels = (5, 7); functable = ((5, 7.0, 7), (5, 5, 5));", "abbaaa"),
        (
            "discrete = FALSE; states = (a, b); levels = (0, 1, 9); "
            "functable = (0, 1, 9, .5, 0, 0);",
            "abbaaa",
        ),
    ],
)
def test_netica_function_tables(fields, outcomes):
    source = garden("dne").replace(
        "NodeSet", f"node F {{ parents = (Rain, Tap); {fields} }}; NodeSet"
    )
    assert "".join(bnet.loads(source, format="dne").table("F").idxmax(axis=1)) == outcomes


@pytest.mark.parametrize(
    ("suffix", "old", "new", "line", "node", "cause"),
    [
        ("net", "discrete node Tap", "continuous node Tap", 8, "Tap", "continuous"),
        ("net", "discrete node Tap", "discrete function Tap", 4, "Tap", "function"),
        ("net", "data = (0.2 0.8)", "model_data = (Distribution(1, 4))", 7, "Rain", "expression"),
        ("net", "(0.2 0.8)", "(2 -8)", 7, "Rain", "above 1"),
        ("net", "(0.2 0.8)", "(0,2 0,8)", 7, "Rain", "4 numbers"),
        ("net", "(Tap)", "(Tap Rain)", 8, "Tap", "one node"),
        ("net", "(yes no);", "(yes no)", 5, "Wet", "expected ';'"),
        ("dne", "node Tap {", "node Tap { kind = ASSUME;", 19, "Tap", "assume"),
        ("dne", "TRUE; levels = (0, 1, 2);", "FALSE;", 19, "Tap", "continuous"),
        ("dne", "probs = (0.2, 0.8)", 'equation = "x"', 18, "Rain", "equation"),
        ("dne", "(0.2, 0.8)", "(@undef, 0.8)", 18, "Rain", "'@undef' is not a number"),
        ("dne", "evidence = yes", "delays = ((1), (0))", 16, "Wet", "temporal"),
        ("dsc", "  default: 0, 1;\n", "", 8, "Wet", "Rain=no, Tap=0 is missing"),
        ("dsc", "(1, 2) :", "(2, 2) :", 9, "Wet", "unknown state '2' of parent 'Rain'"),
        ("dsc", "default: 0, 1", "function: max", 11, "Wet", "function"),
        ("xdsl", "deterministic", "noisyadder", 13, "Waste", "<noisyadder>"),
        ("xdsl", '<cpt id="Wet"', '<cpt dynamic="terminal" id="Wet"', 9, "Wet", "terminal"),
        ("xdsl", "no yes yes", "no yes maybe", 15, "Waste", "unknown state 'maybe'"),
        ("xdsl", "1 2 0 0 1", "1 1 0 0 1", 19, "Mud", "strengths of 'Tap'"),
        ("xmlbif", 'TYPE="nature"', 'TYPE="explanation"', 9, "Tap", "explanation"),
        ("xmlbif", "<GIVEN>Tap</GIVEN>", "", 14, "Wet", "12 numbers"),
        ("xmlbif", "<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY a "&b;&b;">', 3, None, "entity"),
        ("xmlbif", "<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY a SYSTEM "x.txt">', 3, None, "entity"),
        ("xmlbif", "<NETWORK>", "<a>" * 1000, 6, None, "limit"),
        ("dne", "user U1 {", "user U1 " + "{" * 1000, 19, "Tap", "limit"),
    ],
)
def test_refusals_name_the_node_and_line(suffix, old, new, line, node, cause):
    assert old in garden(suffix)
    with pytest.raises(bnet.ModelError) as caught:
        bnet.loads(garden(suffix).replace(old, new), format=suffix)
    (problem,) = caught.value.problems
    assert cause in problem.cause
    assert (problem.line, problem.node) == (line, node)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_never_gives_part_of_a_network(suffix):
    source = garden(suffix)
    for end in range(len(source)):
        with contextlib.suppress(bnet.ModelError):
            assert_garden(bnet.loads(source[:end], format=suffix))


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize("name", [*(f"garden.{suffix}" for suffix in SUFFIXES), "format1.yaml"])
def test_mutations_give_a_sound_network_or_a_model_error(name):
    rng, refused = random.Random(name), 0
    pieces = re.findall(r"\w+|\s+|.", (DATA / name).read_text())
    strays = [*pieces, *'\x00"{}[]();,:|&*<>%#\\', "-1", "1e999", "nan", "9" * 30, "²", "\ud800"]
    for _ in range(400):
        mutated = pieces.copy()
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(mutated))
            mutated[start : start + rng.choice([0, 1, 1, 5])] = rng.choices(
                strays, k=rng.randint(0, 2)
            )
        try:
            net = bnet.loads("".join(mutated), format=name.split(".")[1])
        except bnet.ModelError:
            refused += 1
        else:
            assert [p.sum() for p in net.marginals().values()] == pytest.approx(
                [1] * len(net.variables)
            )
    assert 100 < refused < 390  # some are harmless, and must load
