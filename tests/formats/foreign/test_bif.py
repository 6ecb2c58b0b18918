import gzip
import re

import pytest
from conftest import BNLEARN, bnlearn

import bnet

VARIABLES = """\
network demo { property note = "a; b }" ; }
variable A { type discrete [ 2 ] { <5, 5-12] }; }
variable "B b" { type discrete[3] { "x,1" "y" z }; property position = (1, 2) ; }
/* a comment */ variable C { type discrete [ 2 ] { on, off }; }
probability ( A ) { table 0.25, 0.75; }  // another
probability ( "B b" ) { default .2 .3 .5; }
"""
ROWS = """\
probability ( C | A, "B b" ) {
  (5-12], z) 0.6, 0.4;
  (<5, "x,1") 0.1, /* inside; */ 0.9;
  (<5, y) 0.2, 0.8;
  (<5, z) 0.3, 0.7;
  (5-12], "x,1") 0.4, 0.6;
  (5-12], y) 0.5, 0.5;
}
"""


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        ROWS.replace("(<5, y)", "default"),
        'probability ( "C" "A" "B b" ) { table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4 ; }',
    ],
)
def test_ways_to_write_a_table(table):
    net = bnet.loads(VARIABLES + table, format="bif")
    assert net.states("B b") == ["x,1", "y", "z"]
    assert net.table("C")["on"].tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("  (<5, y) 0.2, 0.8;\n", "", 7, "row for A=<5, B b=y is missing"),
        ("(<5, y)", "(<5, z)", 11, "row for A=<5, B b=z is given twice"),
        ("0.2, 0.8", "0.2, 0.7", 10, "row for A=<5, B b=y sums to 0.9"),
        ("0.2, 0.8", "-0.2, 1.2", 10, "negative"),
        ("0.2, 0.8", "nan, 0.8", 10, "not a number"),
        ("0.2, 0.8", "0.2, O.8", 10, "'O.8' is not a number"),
        ("0.2, 0.8", "0.2", 10, "has 1 number"),
        ("(<5, y)", "(<5, yy)", 10, "Did you mean 'y'"),
        ("(<5, y)", "(<5)", 10, "a state of each parent"),
        ("0.5;\n}\n", "0.5;", 13, "is it complete"),
        (ROWS, "", 4, "no table"),
        (ROWS, ROWS * 2, 15, "two tables"),
    ],
)
def test_mistakes(old, new, line, cause):
    with pytest.raises(bnet.ModelError) as caught:
        bnet.loads(VARIABLES + ROWS.replace(old, new), format="bif")
    (problem,) = caught.value.problems
    assert (problem.line, problem.node) == (line, "C")
    assert cause in problem.cause


@pytest.mark.parametrize("path", sorted(BNLEARN.glob("*.bif.gz")), ids=lambda path: path.name)
def test_bnlearn_networks(path):
    """Each table's first and last rows, as a plain search of the text finds them."""
    source = gzip.decompress(path.read_bytes()).decode()
    net = bnlearn(path.name.split(".")[0])
    assert net.variables == re.findall(r"^variable (\S+)", source, re.MULTILINE)
    blocks = re.findall(r"probability \( (\S+) \|.*\{\n([^}]*)\n\}", source)
    assert blocks
    for name, body in blocks[:: 1 + len(blocks) // 20]:
        table, rows = net.table(name), body.splitlines()
        for row in (rows[0], rows[len(rows) // 3], rows[-1]):
            labels, numbers = re.fullmatch(r"\s*\((.*)\) (.*);", row).groups()
            key = tuple(labels.split(", ")) if ", " in labels else labels
            expected = [float(number) for number in numbers.split(",")]
            assert table.loc[key].tolist() == pytest.approx(expected, abs=1e-6)
