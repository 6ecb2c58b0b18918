import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BNLEARN

import bnet
from bnet.cli.main import COMMANDS
from bnet.formats.examples import example_path


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("cab Culprit -e Witness_1=blue", {"Culprit": {"red": "2/3", "blue": "1/3"}}),
        ("cab Culprit -e Witness=blue", {"Culprit": {"red": "2/3", "blue": "1/3"}}),
        ("cab Culprit -e Witness=blue,blue,red", {"Culprit": {"red": "2/3", "blue": "1/3"}}),
        ("cab Culprit -e Witness=blue -e witness=BLUE", {"Culprit": {"red": "4/7", "blue": "3/7"}}),
        (
            "cab Culprit -e Witness=blue:26,red:24 --set witnesses=50",
            {"Culprit": {"red": "4/7", "blue": "3/7"}},
        ),
        ("weather Running -e Weather=cloudy,rainy", {"Running": {"yes": "13/25", "no": "12/25"}}),
        ("beach Rain --likelihood Rain=9,1", {"Rain": {"yes": "1/2", "no": "1/2"}}),
        ("beach Rain --likelihood Rain=no:1,yes:9", {"Rain": {"yes": "1/2", "no": "1/2"}}),
        (
            "beach --do Cloudy=yes",
            {"Rain": {"yes": "1/10", "no": "9/10"}, "Cloudy": {"yes": "1", "no": "0"}},
        ),
    ],
)
def test_query(cli, arguments, expected):
    ran = cli("query", *arguments.split(), "--exact", "--json")
    assert (ran.code, json.loads(ran.out), ran.err) == (0, expected, "")


def test_alarm(cli):
    evidence = shlex.split("-e BP=LOW -e CVP=HIGH -e HRBP=HIGH -e SAO2=LOW")
    assert (
        "TRUE   0.8386627  █"
        in cli("query", BNLEARN / "alarm.bif.gz", "HYPOVOLEMIA", *evidence).out
    )


def test_names_that_hold_the_option_marks(cli):
    states = [">=7.5", "(0, 10]", "1:30", "1"]
    Path("m.json").write_text(
        json.dumps({"nodes": {"a=b": {"repeat": 4, "states": states, "table": [0.25] * 4}}})
    )
    answers = json.loads(cli("query", "m.json", "-e", "a=b=>=7.5,(0, 10]:2,1:30", "--json").out)
    assert [max(p, key=p.get) for p in answers.values()] == [">=7.5", "(0, 10]", "(0, 10]", "1:30"]


def test_users_text_stays_text(cli):
    Path("m.json").write_text(
        json.dumps({"nodes": {"[red]\x1b]0;x\x07": {"table": {"[/b]\n": 1}}}})
    )
    assert cli("query", "m.json").out.split()[:2] == [r"[red]\x1b]0;x\x07", r"[/b]\n"]
    assert "\x1b" not in cli("query", "m.json", "other").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("query cabb", "Did you mean 'cab'"),
        ("query none.yaml", "No such file"),
        ("query cab Culprt", "Did you mean 'Culprit'"),
        ("query cab -e Witness", "NODE=VALUE"),
        ("query cab -e Witness=blue:99999999999999", "too few"),
        ("query cab --set witness=3", "Did you mean 'witnesses'"),
        ("query weather -e Weather=sunny -e Weather=rainy", "twice"),
        ("query weather -e Weather=sunny,Running=yes", "its own option"),
        ("query asia -e lung=yes -e either=no", "impossible"),
        ("draw cab -o cab.gif", "'png', 'svg', 'pdf'"),
        ("draw cab -o no/such/cab.png", "cannot write"),
        ("examples wether", "Did you mean 'weather'"),
    ],
)
def test_mistakes_exit_2(cli, arguments, message):
    ran = cli(*arguments.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_failed_expect_exits_1(cli, command):
    Path("m.yaml").write_text(cli("examples", "beach").out.replace("1/8", "1/7"))
    ran = cli(command, "m.yaml")
    assert ran.code == 1
    assert "yes has probability 0.125, not 0.1428571429" in ran.err
    assert [entry["ok"] for entry in json.loads(cli(command, "m.yaml", "--json").out).values()] == [
        False
    ]


def test_check_goes_on_after_a_bad_model(cli):
    source = example_path("weather").read_text()
    Path("m.yaml").write_text(source.replace("0.32", "32").replace("10%", "15%"))
    ran = cli("check", "m.yaml", "cab")
    assert ran.code == 2
    assert re.fullmatch(r"m.yaml: 2 problems\ncab: ok .*\n", ran.out)
    assert len(ran.err.splitlines()) == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples(cli, command):
    assert f"\n    bnet {command}" in cli(command, "--help").out


def test_version(cli):
    assert cli("--version").out == f"bnet {bnet.__version__}\n"


def test_a_query_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "bnet", "query", "cab"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert not re.search(r"\| +(pgmpy|matplotlib|pandas|networkx)\b", imports)


def test_counts_may_not_invent_a_pairing(cli):
    Path("m.yaml").write_text("""
        nodes:
          H: {repeat: 3, table: {a: 1/2, b: 1/2}}
          O: {repeat: 3, states: [p, q], parents: [H], table: {a: {p: 0.9}, b: {p: 0.2}}}
    """)
    assert "counts do not say" in cli("query", "m.yaml", "-e", "O=p:2,q:1", "-e", "H=a").err
    assert cli("query", "m.yaml", "-e", "O=p,p,q", "-e", "H=a").code == 0
    assert cli("query", "m.yaml", "-e", "O=p:2,q:1", "-e", "H=a:3").code == 0
    assert "is the input" in cli("convert", "m.yaml", "./m.yaml").err
