"""Every command in its plainest form, and with each option alone, against a known answer."""

import io
import itertools
import json
import math
import re
from pathlib import Path

import jsonschema
import openpyxl
import pandas as pd
import pytest
import typer
import yaml

import bnet
from bnet.cli.main import COMMANDS, _app

MODEL = """
params: {p: 0.2, q: 0.7}
nodes:
  Z: {table: {yes: 0.5, no: 0.5}}
  A: {states: [yes, no], parents: [Z], table: {yes: {yes: p}, no: {yes: 0.6}}}
  B: {states: [yes, no], parents: [A], table: {yes: {yes: 0.9}, no: {yes: 0.3}}}
  C: {states: [yes, no], parents: [A], table: {yes: {yes: q}, no: {yes: 0.4}}}
  N: {range: {edges: [0, 10, 20]}, parents: [A], table: {yes: [0.25, 0.75], no: [0.5, 0.5]}}
decisions:
  Bet: {parents: [A], utility: {go: {yes: 10, no: 0}, stay: 4.5}}
queries:
  prior: {target: A, expect: {yes: (p + 0.6) / 2}}
"""
FILES = {
    "m.yaml": MODEL,
    "two.yaml": MODEL + "  later: {target: A, evidence: {B: yes}}",
    "days.yaml": MODEL.replace("decisions:", "  D: {repeat: 2, table: {x: 1}}\ndecisions:"),
    "days.csv": "id,Rain,Umbrella\n1,yes,yes\n1,yes,yes\n2,no,no\n",
    "chain.yaml": "nodes: {Rain: {repeat: 2, states: [yes, no], previous: [Rain],\n"
    "  first: [0.5, 0.5], table: {yes: {yes: 2/3}, no: {yes: 1/3}},\n"
    "  counts: {cases: [[1, 1], [2, 1], [1, 2]]}}}",
    "stale.yaml": "nodes: {X: {table: {a: 0.5, b: 0.5}, counts: {cases: [[3, 1]]}}}",
    "strange.csv": "X,Y\nc,u\n",
    "odd.csv": "X,Y\nc,\nb,\n",
    "xy.dagitty": "dag { X -> Y }",
    "apart.dagitty": "dag { X Y }",
    "back.dagitty": "dag { A -> {X B} B -> Y X -> Y }",
    "xy.csv": "X,Y\n" + "1,1\n" * 30 + "1,0\n" * 10 + "0,1\n" * 10 + "0,0\n" * 30,
    "gaps.csv": "X,Y\n" + "1,1\n" * 30 + "1,0\n" * 10 + "0,1\n" * 10 + "1,\n" + "0,0\n" * 30,
    "tally.csv": "X,Y,n\n1,1,30\n1,0,10\n0,1,10\n0,0,30\n",
    "c.csv": "C\nyes\n",
    "pair.yaml": "params: {p: 0.5}\nnodes:\n  X: {table: {a: p, b: 1 - p}}\n"
    "  Y: {states: [u, v], parents: [X], table: {a: [0.9, 0.1], b: [0.2, 0.8]}}",
    "pair.csv": "X,Y\n" + "a,u\n" * 18 + "a,v\n" * 2 + "b,u\n" * 2 + "b,v\n" * 8,
    "counts.csv": "X,Y,n\na,u,3\nb,v,1\n",
    "signs.csv": "A,B,N\nyes,yes,\n",
    "no_y.csv": "X,id\na,1\na,2\nb,3\n",
    "blank.csv": "X,Y\na,u\n,v\nb,v\n,u\n",
    "three.csv": "X,Y,W\n" + "a,u,s\n" * 30 + "a,v,t\n" * 30 + "b,u,t\n" * 30 + "b,v,s\n" * 30,
    "weak.csv": "X,Y\n" + "a,u\nb,v\n" * 29 + "a,v\nb,u\n" * 21,
    "sizes.csv": "S\n" + "".join(f"{n}.5\n" for n in range(30)),
    "size.yaml": "nodes: {S: {distribution: 'normal(0, 1)'}}",
    "bad.csv": "C\nyes\nperhaps\n",
    "counted.yaml": "params: {p: 0.5}\nnodes:\n  W: {table: {s: p, t: 1 - p}}\n"
    "  X: {states: [a, b], parents: [W], table: {s: [0.75, 0.25], t: [0.5, 0.5]},\n"
    "    counts: {cases: [[2, 0], [0, 0]], prior: 1}}",
    "more.csv": "W,X,n\ns,b,4\n",
    "no_w.csv": "X,id\na,1\n",
    "level.yaml": "nodes:\n  Y: {repeat: 2, distribution: 'normal(X, 2)'}\n  X: {repeat: 2,\n"
    "    previous: [X], first: 'normal(0, 2)', distribution: 'normal(previous(X), 1)'}",
    "mix.yaml": "params: {p: 0.5}\nnodes:\n  D: {table: {a: p, b: 1 - p}}\n"
    "  X: {parents: [D], distribution: {a: 'normal(0, 1)', b: 'normal(2, 3)'}}",
    "span.yaml": "nodes: {N: {range: {edges: [0, 10, 20]}, table: [0.5, 0.5],\n"
    "  counts: {cases: [[0, 0]], prior: 1}}}",
    "spaced.yaml": "nodes: {a b: {table: {x: 1}}}",
    "normal.yaml": "nodes: {X: {distribution: 'normal(0, 1)', range: {edges: [-inf, 1, inf]}}}",
}


@pytest.fixture
def run(cli):
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("gbk.yaml").write_text("nodes: {天气: {table: {晴: 1}}}", "gbk")
    return lambda line: cli(*line.split())


def shows(*values, within=1e-4):
    """Whether each of these is among the numbers that a command prints."""

    def check(ran):
        printed = list(map(float, re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", ran.out)))
        return all(any(abs(each - value) <= within for each in printed) for value in values)

    return check


def says(*texts, but=()):
    return lambda ran: all(t in ran.out for t in texts) and not any(t in ran.out for t in but)


def data(test):
    return lambda ran: test(json.loads(ran.out))


def model(test):
    return lambda ran: test(bnet.loads(ran.out))


def drawn(*texts, but=(), name="o.svg"):
    return lambda ran: says(*texts, but=but)(ran._replace(out=Path(name).read_text()))


def near(value):
    return pytest.approx(value, abs=1e-9)


def bits(p, hit=0.7, miss=0.4):
    """What a sign tells about a cause of probability p."""

    def entropy(x):
        return -x * math.log2(x) - (1 - x) * math.log2(1 - x)

    return entropy(p * hit + (1 - p) * miss) - p * entropy(hit) - (1 - p) * entropy(miss)


def likeliest(p=0.2, z=(0.5, 0.5), b=(1, 1)):
    """The probability of the most probable explanation, by enumeration."""
    worlds = [
        z[i] * (a, 1 - a)[j] * ((0.9, 0.1), (0.3, 0.7))[j][k] * b[k] * c * n
        for (i, a), j, k in itertools.product(enumerate((p, 0.6)), (0, 1), (0, 1))
        for c, n in itertools.product(((0.7, 0.3), (0.4, 0.6))[j], ((0.25, 0.75), (0.5, 0.5))[j])
    ]
    return max(worlds) / sum(worlds)


def is_sample(
    count=10, seed=0, params=None, read=lambda ran: pd.read_csv(io.StringIO(ran.out)), **known
):
    expected = bnet.loads(MODEL, params).sample(count, seed=seed, **known)
    return lambda ran: read(ran).to_numpy().tolist() == expected.to_numpy().tolist()


def is_page(params=None, accuracy=None, **known):
    def check(_):
        net = bnet.load("m.yaml", params).with_limits(accuracy=accuracy)
        return Path("o.html").read_text("utf-8") == net.explore(**known).html

    return check


def is_wide():
    width, height = re.search(r'viewBox="0 0 (\S+) (\S+)"', Path("o.svg").read_text()).groups()
    return float(width) > float(height)


def table(name, *values):
    return model(lambda net: net.table(name).to_numpy()[:, 0].tolist() == near(values))


def links(*pairs):
    return model(lambda net: set(map("".join, map(sorted, net.to_networkx().edges))) == set(pairs))


def strength(**options):
    def check(ran):
        (row,) = bnet.link_strength(pd.read_csv("pair.csv"), **options).to_numpy().tolist()
        return ran.out.split()[4:] == [*row[:2], *(f"{share:.2f}" for share in row[2:])]

    return check


# With each option: P(A = yes), and what it does to `likeliest` and in Python.
KNOWN = {
    "": (0.4, {}, {}),
    "--evidence B=yes": (2 / 3, {"b": (1, 0)}, {"evidence": {"B": "yes"}}),
    "--likelihood B=0.5,1": (22 / 73, {"b": (0.5, 1)}, {"likelihood": {"B": [0.5, 1]}}),
    "--do Z=yes": (0.2, {"z": (1, 0)}, {"do": {"Z": "yes"}}),
    "--set p=0.3": (0.45, {"p": 0.3}, {"params": {"p": 0.3}}),
    "--accuracy 0.01": (0.4, {}, {}),
}
ASKING = {
    "query m.yaml": lambda p, *_: shows(p, 0.4 + 0.3 * p),
    "mpe m.yaml": lambda _, world, __: shows(likeliest(**world)),
    "draw m.yaml -o o.svg": lambda p, *_: drawn(f"{p:.1%}"),
    "explore m.yaml -o o.html": lambda _, __, known: is_page(**known),
    "explain m.yaml C": lambda p, *_: shows(0.4 + 0.3 * p),
    "trace m.yaml A": lambda p, *_: shows(p),
    "impact m.yaml A": lambda p, *_: shows(max(p, 1 - p)),
    "summary m.yaml N": lambda p, *_: shows(10 + 2.5 * p),
    "drivers m.yaml N": lambda p, *_: shows(10, 12.5, within=0.5),
    "counterfactual m.yaml A --had C=no": lambda p, *_: shows(p, 1 - p),
    "next-test m.yaml A": lambda p, *_: shows(bits(p)),
    "sensitivity m.yaml C yes": lambda p, *_: shows(p, 0.3 * p / (0.4 + 0.3 * p)),
    "sweep m.yaml C q": lambda p, *_: shows(0.4 * (1 - p), 0.4 * (1 - p) + p),
    "decide m.yaml Bet": lambda p, *_: shows(10 * p, 4.5),
    "solve m.yaml": lambda p, *_: shows(max(10 * p, 4.5)),
    "track days.yaml A": lambda p, *_: shows(p, 1 - p),
    "predict m.yaml c.csv A": lambda p, *_: shows(0.7 * p / (0.4 + 0.3 * p)),
    "sample m.yaml": lambda _, __, known: is_sample(**known),
    "likelihood-weighting m.yaml A": lambda p, *_: shows(p, within=0.008),
}
PAIR = "pair.yaml pair.csv"
FITTED = table("Y", 19 / 22, 3 / 12)
SCORED = shows(
    26 / 30,
    -sum(n * math.log(p) for n, p in [(18, 9 / 11), (2, 1 / 9), (2, 2 / 11), (8, 8 / 9)]) / 30,
)
OWN = {
    "query m.yaml Z A --joint": shows(0.1, 0.4, 0.3, 0.2),
    "query m.yaml --exact": says("2/5", "27/50"),
    "query m.yaml --json": data(lambda d: d["B"]["yes"] == near(0.54)),
    "query normal.yaml --accuracy 0.00001": says("0.84134"),
    "adjust back.dagitty X Y": says("Adjust for B.", "\n  B\n  A\n"),
    "adjust back.dagitty X Y --hidden B": says("Adjust for A."),
    "adjust back.dagitty X Y --top 1": says("B\n  … and more"),
    "adjust back.dagitty X Y --output o.svg": drawn("adjust for"),
    "adjust back.dagitty X Y --json": data(lambda d: d["sets"] == [["B"], ["A"]] and d["complete"]),
    "effect m.yaml A B": shows(0.6),
    "effect m.yaml A B --control yes": shows(-0.6),
    "effect m.yaml A B --treated no": shows(-0.6),
    "effect m.yaml A B --state no": shows(-0.6),
    "effect m.yaml A N --json": data(lambda d: d["estimate"] == near(2.5)),
    "effect xy.dagitty X Y --data xy.csv": shows(0.5, 0.29, 0.71),
    "effect xy.dagitty X Y --data=xy.csv --level 0.5": shows(0.43, 0.57, within=0.01),
    "effect xy.dagitty X Y --data=xy.csv --smooth": shows(0.5),
    "effect xy.dagitty X Y --data=xy.csv --seed 1": shows(0.5),
    "effect xy.dagitty X Y --data=gaps.csv --blanks drop": says("0.50", "Left out 1 row of 81"),
    "effect xy.dagitty X Y --data=tally.csv --weights n": shows(0.5, 0.29, 0.71),
    "effect xy.dagitty X Y --data=tally.csv --ignore n": says(": 0.0"),
    "check-graph apart.dagitty weak.csv --json": data(lambda d: d[0]["violated"] is False),
    "check-graph apart.dagitty weak.csv --top 1": says("X  Y"),
    "check-graph apart.dagitty weak.csv --hidden Y": says("cannot test"),
    "check-graph xy.dagitty tally.csv --weights n": says("cannot test"),
    "check-graph apart.dagitty tally.csv --ignore n": says("none of"),
    "check-graph apart.dagitty blank.csv --blanks drop": says("none of"),
    "counterfactual m.yaml B --had A=no --json": data(
        lambda d: d["bounds"]["yes"]["upper"] == near(0.3)
    ),
    "counterfactual m.yaml B -e B=yes -e A=yes --had A=no": shows(2 / 9, 1 / 3),
    "check-graph xy.dagitty xy.csv": says("cannot test"),
    "check-graph apart.dagitty weak.csv --significance 0.01": says("none of"),
    "mpe m.yaml --over A": lambda ran: shows(0.6)(ran) and says("A  no")(ran),
    "mpe m.yaml --json": data(lambda d: d["probability"] == near(likeliest())),
    "plan m.yaml B": says("Z, A"),
    "plan m.yaml Z --evidence B=yes": says("order: A\n"),
    "plan m.yaml Z --likelihood B=1,2": says("A", "B"),
    "plan m.yaml B --do A=yes": says("nothing to eliminate"),
    "plan cab Witness_30 --set witnesses=30": says("Culprit"),
    "plan m.yaml B --memory 1": says("Too large"),
    "plan m.yaml B --max-work 1": says("Too large"),
    "plan normal.yaml X --accuracy 0.01": says("entries, over X"),
    "plan m.yaml B --json": data(lambda d: d["order"] == ["Z", "A"] and d["feasible"]),
    "run m.yaml": lambda ran: shows(0.4)(ran) and says("as expected")(ran),
    "run m.yaml --set p=0.3": shows(0.45),
    "run m.yaml --accuracy 0.01": shows(0.4),
    "run m.yaml --exact": says("2/5"),
    "run m.yaml --json": data(lambda d: d["prior"]["posterior"]["yes"] == near(0.4)),
    "compare m.yaml A B": lambda ran: shows(0.4, 0.54)(ran) and says("prior")(ran),
    "compare two.yaml A --scenario later": lambda r: shows(2 / 3)(r) and not shows(0.4)(r),
    "compare m.yaml A --set p=0.3": shows(0.45),
    "compare m.yaml Bet --accuracy 0.01": shows(4, 4.5),
    "compare m.yaml A --json": data(lambda d: d["A"]["prior"]["yes"] == near(0.4)),
    "explore m.yaml --output o.html": is_page(),
    "explore m.yaml -o o.html --no-browser": is_page(),
    "explore m.yaml -o o.html --accuracy 0.01": is_page(accuracy=0.01),
    "check m.yaml": says("ok (5 variables, 1 expected value)"),
    "check m.yaml --against pgmpy": says("ok", "from pgmpy in 21 queries"),
    "check cab --set witnesses=30": says("ok (31 variables"),
    "check m.yaml --accuracy 0.01": says("ok"),
    "check m.yaml --json": data(lambda d: d["m.yaml"]["ok"]),
    "draw m.yaml --output o.svg": drawn("40.0%", "54.0%"),
    "draw m.yaml -o o.svg --names-only": drawn("Z", but=["40.0%"]),
    "draw pair.yaml -o o.svg --left-to-right": lambda _: is_wide(),
    "draw pair.yaml -o o.svg --top-to-bottom": lambda _: not is_wide(),
    "draw m.yaml -o o.svg --around Z": drawn("40.0%", but=["54.0%"]),
    "draw m.yaml -o o.svg --around Z --radius 2": drawn("40.0%", "54.0%"),
    "draw m.yaml -o o.svg --radius 0": drawn("40.0%", "54.0%"),
    "draw m.yaml -o o.svg --layout layered": drawn("40.0%", "54.0%"),
    "draw m.yaml -o o.svg --title Hello": drawn("Hello"),
    "examples": says(*bnet.examples()),
    "examples cab": model(lambda net: net.query("Culprit")["blue"] == near(0.25)),
    "examples spam --data": lambda ran: pd.read_csv(io.StringIO(ran.out)).shape == (200, 6),
    "examples --json": data(lambda d: d["cab"]["name"] == "Hit and run"),
    "convert m.yaml o.bif": lambda _: bnet.load("o.bif").query("A")["yes"] == near(0.4),
    "diff m.yaml two.yaml": says("The models mean the same."),
    "diff m.yaml two.yaml --top 1": says("The models mean the same."),
    "diff m.yaml two.yaml --json": data(lambda found: found == {"differences": [], "queries": {}}),
    "tables m.yaml -o t.xlsx": lambda _: openpyxl.load_workbook("t.xlsx")["A"]["B6"].value == 0.2,
    "convert m.yaml - --to dot": says('"Z" -> "A"'),
    "convert spaced.yaml o.bif --rename": lambda _: bnet.load("o.bif").variables == ["a_b"],
    "convert m.yaml - --set p=0.3": table("A", 0.3, 0.6),
    "convert normal.yaml o.xml --accuracy 0.00001": drawn("0.84134", name="o.xml"),
    "convert gbk.yaml - --encoding gbk": says("天气"),
    "schema": data(lambda d: jsonschema.validate(yaml.load(MODEL, yaml.BaseLoader), d) is None),
    "explain m.yaml A --exact": says("2/5", "3/5"),
    "explain m.yaml A --output o.svg": drawn("40.0%"),
    "explain m.yaml A --json": data(lambda d: d["table"]["yes"]["posterior"] == near(0.4)),
    "trace m.yaml A --output o.svg": drawn("Posterior of A"),
    "trace m.yaml A --json": data(lambda d: d[0]["posterior"]["yes"] == near(0.4)),
    "impact m.yaml A --state yes": says("P(A=yes) goes from 0.4 to 0.4"),
    "impact m.yaml A --output o.svg": drawn("P(A = no)"),
    "impact m.yaml A --json": data(lambda d: d["posterior"] == near(0.6)),
    "summary m.yaml N --quantile 70%": shows(15),
    "summary m.yaml N --shortfall 70%": shows(17.5),
    "drivers m.yaml N --top 1": says("A ", "and 1 more"),
    "drivers m.yaml N --json": data(lambda found: found["drivers"]["A"]["high_at"] == "yes"),
    "drivers m.yaml N --output o.svg": drawn("Drivers of N"),
    "summary m.yaml N --level 0.2": shows(10, 10 + 10 / 3),
    "summary m.yaml --output o.csv": lambda _: pd.read_csv("o.csv")["mean"][0] == near(11),
    "summary m.yaml --json": data(lambda d: d["N"]["mean"] == near(11)),
    "summary level.yaml X": says("X_1", "X_2", "2.2361"),
    "summary m.yaml N --json": data(lambda d: d["mean"] == near(11)),
    "covariance mix.yaml X": shows(6),
    "covariance mix.yaml X --evidence D=b": shows(9),
    "covariance mix.yaml X --likelihood D=1,3": shows(7.75),
    "covariance mix.yaml X --do D=b": shows(9),
    "covariance mix.yaml X --set p=0.25": shows(7.75),
    "covariance mix.yaml X --accuracy 0.01": shows(6),
    "covariance mix.yaml X --json": data(lambda d: d["X"]["X"] == near(6)),
    "next-test m.yaml A --candidate C": lambda r: shows(bits(0.4))(r) and "B" not in r.out,
    "next-test m.yaml A --cost C=2,5": shows(bits(0.4) / 2.5),
    "next-test m.yaml A --top 1": lambda r: shows(bits(0.4, 0.9, 0.3))(r) and "3 more" in r.out,
    "next-test m.yaml A --output o.svg": drawn(f"{bits(0.4):.3}"),
    "next-test m.yaml A --json": data(lambda d: d["C"] == near(bits(0.4))),
    "sensitivity m.yaml C yes --params": shows(0.4, 0.15, 0.15 * 0.2 / 0.52),
    "sensitivity m.yaml C yes --top 1": lambda r: shows(0.24 / 0.52)(r) and "17 more" in r.out,
    "sensitivity m.yaml C yes --output o.svg": drawn("P(C=yes | A=no) = 0.4", "raised by 10%"),
    "sensitivity m.yaml C yes --json": data(lambda d: d[0]["derivative"] == near(0.6)),
    "sweep m.yaml A p --from 0.5": shows(0.55, 0.575, 0.8),
    "sweep m.yaml A p --to 0.5": shows(0.3, 0.325, 0.55),
    "sweep m.yaml A p --steps 3": shows(0.3 + 1 / 6, 0.3 + 2 / 6),
    "sweep m.yaml A p --output o.svg": drawn("Posterior of A"),
    "sweep m.yaml A p --json": data(lambda d: d[-1]["posterior"]["yes"] == near(0.8)),
    "decide m.yaml Bet --candidate Z": lambda r: shows(0.75)(r) and not shows(2.2)(r),
    "decide m.yaml Bet --top 1": lambda r: shows(2.2)(r) and not shows(0.75)(r),
    "solve oil --tables": says("Drill unless Seismic is diffuse", "diffuse  no"),
    "solve oil --exact": says("45/2"),
    "solve oil --json": data(
        lambda d: (
            (d["expected_utility"], d["policies"]["Drill"]["cases"][2])
            == (near(22.5), {"given": {"Seismic": "diffuse"}, "option": "no"})
        )
    ),
    "sweep oil Test test_cost --json": data(
        lambda d: d[0]["expected_utility"]["yes"] == near(32.5)
    ),
    "track umbrella Rain -e Umbrella=yes,yes --filtered": shows(9 / 11, 621 / 703),
    "track umbrella Rain days.csv --sequence id": says("id  step"),
    "track level.yaml X -e Y=4 --summary": shows(2, 2**0.5, 3**0.5, within=1e-3),
    "track umbrella Rain --steps 7": says("\n7 ", but=["\n8 "]),
    "track umbrella Rain -e Umbrella=yes,no,no --path": lambda r: r.out.count("  no\n") == 4,
    "track umbrella Rain days.csv --ignore Rain --ignore id": shows(0.861929, 0.799161, 0.190668),
    "track umbrella Rain -e Umbrella=yes --output o.svg": drawn("forecast", "Rain, given all"),
    "track umbrella Rain --output o.csv": lambda _: (
        pd.read_csv("o.csv")["yes"].tolist() == near([0.5] * 5)
    ),
    "track umbrella Rain -e Umbrella=yes --json": data(
        lambda d: d[0]["posterior"]["yes"] == near(9 / 11)
    ),
    "sample umbrella --sequence id": lambda r: pd.read_csv(io.StringIO(r.out)).shape == (50, 3),
    "fit umbrella days.csv --sequence id": table("Rain_2", 2 / 3, 0.3),
    "decide m.yaml Bet --exact": says("9/2"),
    "decide m.yaml Bet --output o.svg": drawn("stay", "4.5"),
    "decide m.yaml Bet --json": data(lambda d: d["value_of_information"]["A"] == near(2.2)),
    "predict m.yaml c.csv A --output o.csv": drawn("yes,0.538461", name="o.csv"),
    "predict m.yaml bad.csv A --coerce": says("yes,0.538461", "perhaps,,"),
    "predict pair.yaml counts.csv Y --ignore n": shows(0.9, 0.2),
    "predict m.yaml c.csv A --json": data(lambda d: d[0]["P(A=yes)"] == near(7 / 13)),
    "predict m.yaml c.csv N --summary": shows(10 + 2.5 * 7 / 13),
    "impute pair.yaml blank.csv": says("a,u\nb,v\nb,v\na,u"),
    "impute pair.yaml blank.csv --seed 1": says("a,u\n", "b,v\n"),
    "impute pair.yaml blank.csv --set p=0.9": says("a,u\na,v\nb,v\na,u"),
    "impute pair.yaml blank.csv --accuracy 0.01": says("a,u\nb,v\nb,v\na,u"),
    "impute pair.yaml blank.csv --ignore Y": says("a,u\na,v\nb,v\na,u"),
    "impute pair.yaml blank.csv --output o.csv": drawn("b,v\nb,v", name="o.csv"),
    "impute pair.yaml blank.csv --json": data(lambda d: d[1] == {"X": "b", "Y": "v"}),
    "impute pair.yaml odd.csv --coerce": says("c,\nb,v"),
    "impute pair.yaml odd.csv --unknown blank": says("c,u\nb,v"),
    "sample normal.yaml --bins": says(".."),
    "sample m.yaml --rows 25": is_sample(25),
    "sample m.yaml --seed 3": is_sample(seed=3),
    "sample m.yaml --output o.parquet": is_sample(read=lambda _: pd.read_parquet("o.parquet")),
    "sample m.yaml --json": is_sample(read=lambda ran: pd.DataFrame(json.loads(ran.out))),
    "likelihood-weighting m.yaml A --samples 5000": lambda r: (
        shows(0.4, within=0.03)(r) and "of 5,000" in r.out
    ),
    "likelihood-weighting m.yaml A --seed 3": lambda ran: shows(
        bnet.loads(MODEL).likelihood_weighting("A", seed=3).iloc[0, 0], within=1e-6
    )(ran),
    "likelihood-weighting m.yaml A --json": data(
        lambda d: abs(d["probability"]["yes"] - 0.4) < 0.01
    ),
    f"fit {PAIR}": FITTED,
    f"fit {PAIR} --output o.yaml": drawn("19/22", name="o.yaml"),
    f"fit {PAIR} --pseudocount 0": table("Y", 0.9, 0.2),
    "fit pair.yaml counts.csv --weights n": table("X", 4 / 6),
    "fit size.yaml sizes.csv --free S": says("normal(15, 8.803408)"),
    f"fit {PAIR} --fixed X": table("X", 0.5),
    "fit pair.yaml no_y.csv --hidden Y": table("X", 3 / 5),
    "fit pair.yaml no_y.csv --ignore id": table("X", 3 / 5),
    f"fit {PAIR} --prior-weight 10": table("X", 25 / 40),
    "fit pair.yaml blank.csv --max-iterations 2": lambda r: "NOT converge in 2 iterations" in r.err,
    f"fit {PAIR} --seed 3": FITTED,
    f"fit {PAIR} --set p=0.1": model(lambda net: float(net.params["p"]) == 0.1),
    f"fit {PAIR} --json": data(lambda d: d["nodes"]["X"]["table"]["a"] == "21/32"),
    "learn pair.csv": links("XY"),
    "learn pair.csv --output o.yaml": lambda _: bnet.load("o.yaml").variables == ["X", "Y"],
    "learn pair.csv --target Y": links("XY"),
    "learn three.csv --method naive --target Y": links("WY", "XY"),
    "learn pair.csv --method hill-climb": links("XY"),
    "learn weak.csv": links(),
    "learn weak.csv --score aic": links("XY"),
    "learn weak.csv --require Y->X": model(lambda net: net.parents("X") == ["Y"]),
    "learn pair.csv --forbid X->Y": model(lambda net: net.parents("X") == ["Y"]),
    "learn pair.csv --ignore Y": model(lambda net: net.variables == ["X"]),
    "learn pair.csv --max-parents 0": links(),
    "learn sizes.csv --bins 3": table("S", 1 / 3),
    "learn pair.csv --pseudocount 0": model(
        lambda n: n.probability({"X": "a", "Y": "u"}) == near(0.6)
    ),
    "learn pair.csv --seed 3": links("XY"),
    "learn pair.csv --json": data(lambda d: list(d["nodes"]) == ["X", "Y"]),
    "check stale.yaml": lambda ran: "ok" in ran.out and "no longer what" in ran.err,
    "learn pair.csv --tier Y": links("XY"),
    "learn pair.csv --tier Y --tier X": model(lambda net: net.parents("X") == ["Y"]),
    "learn counts.csv --weights n": model(
        lambda net: net.model.training.counts["X"].cases.sum() == 4
    ),
    "learn sizes.csv --bins S=0,3,inf": table("S", 4 / 32),
    "learn sizes.csv --bins none": table("S", 1 / 30),
    "learn pair.csv --method pc": links("XY"),
    **{
        f"link-strength pair.csv {option}".strip(): strength(**options)
        for option, options in {
            "": {},
            "--target Y": {"target": "Y"},
            "--method pc": {"method": "pc"},
            "--score k2": {"score": "k2"},
            "--require Y->X": {"required": [("Y", "X")]},
            "--forbid Y->X": {"forbidden": [("Y", "X")]},
            "--tier Y --tier X": {"tiers": [["Y"], ["X"]]},
            "--pseudocount 2": {},
            "--seed 3": {"seed": 3},
            "--resamples 7": {"resamples": 7},
        }.items()
    },
    "link-strength pair.csv --max-parents 0": says("parent", but=["X"]),
    "link-strength pair.csv --ignore Y": says("parent", but=["X"]),
    "link-strength pair.csv --bins X=none": strength(),
    "link-strength counts.csv --weights n": says("X", but=["n "]),
    "link-strength three.csv --top 1": lambda ran: len(ran.out.splitlines()) <= 3,
    "link-strength pair.csv --output o.svg": drawn("in every resample"),
    "link-strength pair.csv -o o.html": lambda _: "<!doctype" in Path("o.html").read_text("utf-8"),
    "link-strength pair.csv --json": data(lambda d: d[0]["direction"] == 0.5),
    "update counted.yaml more.csv": table("X", 3 / 5, 0.5),
    "update counted.yaml more.csv --output o.yaml": drawn("3/5", name="o.yaml"),
    "update counted.yaml more.csv --weights n": table("X", 3 / 8, 0.5),
    "update counted.yaml more.csv --ignore n": table("X", 3 / 5, 0.5),
    "update counted.yaml more.csv --seed 3": table("X", 3 / 5, 0.5),
    "update counted.yaml more.csv --json": data(
        lambda d: d["nodes"]["X"]["counts"]["cases"][0] == ["2", "1"]
    ),
    "update counted.yaml no_w.csv --hidden W": model(
        lambda net: net.model.training.counts["X"].cases.sum() == near(3)
    ),
    "update counted.yaml no_w.csv --max-iterations 2": lambda r: "NOT converge in 2" in r.err,
    "update chain.yaml days.csv --sequence id": table("Rain_2", 3 / 4, 1 / 3),
    # X is Beta(3, 1) if W is s, and uniform if not.
    "uncertainty counted.yaml X": lambda r: shows(0.625, within=0.01)(r) and "counts: 'W'" in r.out,
    "uncertainty counted.yaml X --evidence W=s": shows(0.75, 0.025 ** (1 / 3), within=0.02),
    "uncertainty counted.yaml X --likelihood W=0,1": shows(0.5, 0.025, 0.975, within=0.01),
    "uncertainty counted.yaml X --do W=t": shows(0.5, 0.025, 0.975, within=0.01),
    "uncertainty counted.yaml X --set p=0": shows(0.5, 0.025, 0.975, within=0.01),
    "uncertainty counted.yaml X -e W=t --level 0.5": shows(0.25, 0.75, within=0.02),
    "uncertainty span.yaml N --summary": shows(10, 5.25, 14.75, within=0.1),
    "uncertainty counted.yaml X --draws 900": says("from 900 draws"),
    "uncertainty counted.yaml X --seed 3": shows(0.625, within=0.01),
    "uncertainty counted.yaml X --json": data(lambda d: abs(d["mean"]["a"] - 0.625) < 0.01),
    "predict m.yaml bad.csv A --unknown blank": lambda ran: (
        says("yes,0.538461", "perhaps,0.4")(ran) and "value in 1 row" in ran.err
    ),
    "evaluate pair.yaml counts.csv Y --weights n": shows(-(3 * math.log(0.9) + math.log(0.8)) / 4),
    "evaluate pair.yaml strange.csv Y --unknown blank": shows(-math.log(0.55)),
    f"evaluate {PAIR} X": SCORED,
    # Each row is left out in turn.
    f"evaluate {PAIR} Y --folds 30": shows(
        -sum(n * math.log(p) for n, p in [(18, 18 / 21), (2, 2 / 21), (2, 2 / 11), (8, 8 / 11)])
        / 30
    ),
    f"evaluate {PAIR} Y --folds 30 --pseudocount 0": shows(
        -sum(n * math.log(p) for n, p in [(18, 17 / 19), (2, 1 / 19), (2, 1 / 9), (8, 7 / 9)]) / 30
    ),
    "evaluate m.yaml signs.csv A --hidden Z": shows(-math.log(2 / 3)),
    "evaluate m.yaml signs.csv A --ignore B": shows(-math.log(0.4)),
    f"evaluate {PAIR} X --seed 3": SCORED,
    f"evaluate {PAIR} X --output o.svg": drawn("Calibration"),
    f"evaluate {PAIR} X --set p=0.01": shows(10 / 30),
    f"evaluate {PAIR} X --json": data(lambda d: d["confusion"]["a"] == {"a": 18, "b": 2}),
}
ANSWERED = {
    **{
        f"{line} {option}".strip(): check(*known)
        for line, check in ASKING.items()
        for option, known in KNOWN.items()
    },
    **OWN,
}
LIMITED = [
    *(line.replace("trace m.yaml A", "trace m.yaml A -e B=yes") for line in ASKING),
    *(
        "run m.yaml",
        "check m.yaml",
        "covariance mix.yaml X",
        "compare m.yaml A",
        "fit pair.yaml blank.csv",
        "update counted.yaml no_w.csv",
        "impute pair.yaml blank.csv",
        "uncertainty counted.yaml X",
        f"evaluate {PAIR} X",
    ),
]
REFUSED = {
    "tables m.yaml --from pair.csv -o new.yaml": "must be in a workbook",
    "tables m.yaml -o t.csv": "a file that ends in .xlsx",
    "query m.yaml B=yes": "looks like evidence: give it as -e B=yes",
    "query m.yaml A B=yes": "looks like evidence: give it as -e B=yes",
    "mpe m.yaml B=yes": "looks like evidence: give it as -e B=yes",
    **{f"{line} {limit} 1": "limits" for line in LIMITED for limit in ("--memory", "--max-work")},
    **{
        f"{line} --accuracy 0.5": "at most 0.01"
        for line in [*ASKING, "run m.yaml", "uncertainty counted.yaml X"]
    },
    **{
        f"{line} {option}": cause
        for line in [*LIMITED, "plan m.yaml B"]
        if not line.startswith(("fit", "update", "evaluate"))
        for option, cause in [("--method guess", "method 'guess'"), ("--seed -1", "--seed")]
    },
    **{
        f"{line} --data bad.csv": "bad.csv: no column"
        for line in [*LIMITED, "plan m.yaml B"]
        if not line.startswith(("fit", "update", "evaluate", "run", "check", "compare", "impute"))
    },
    "learn sizes.csv --bins 0,1,000,inf": "could be one number or several",
    "effect xy.dagitty X Y --data=xy.csv --adjust X": "adjusting for X does not work",
    "effect xy.dagitty X Y --data=xy.csv --hidden Y": "'Y' is latent",
    "uncertainty m.yaml A": "has no counts",
    "predict m.yaml bad.csv A": "--unknown blank",
    f"evaluate {PAIR} X --pseudocount 0": "give --folds too",
    "explore m.yaml -o o.html --edit": "leave out -o",
    "explore m.yaml -o o.html --port 8000": "give one of them",
    "examples --data": "needs the name",
    "query m.yaml --joint": "needs the targets",
    "learn pair.csv --method tan": "needs a target",
}

# One table, saved so that each option is needed to read it.
SIZED = """
nodes:
  X: {table: {č: 0.5, b: 0.5}, counts: {cases: [[1, 1]]}}
  Y: {range: {edges: [0, 5, 5000]}, parents: [X], table: {č: [0.9, 0.1], b: [0.2, 0.8]}}
"""
ROWS = "č,1\nb,2000\nč,3000\n"
DIALECTS = {
    "--sheet Second": None,
    "--header none": ROWS,
    "--header 2": f"X,Y\nX,Y\n{ROWS}",
    "--skip 2": f"X,Y\nname,kg\n{ROWS}",
    "--keep 5": "id,X,Y\n,č,1\n,b,2000\n,č,3000\nnot seen yet,,\n",
    "--encoding cp1250": f"X,Y\n{ROWS}",
    "--separator :": f"X,Y\n{ROWS}".replace(",", ":"),
    "--decimal ,": "X;Y\nč;1\nb;2.000\nč;3.000\n",
    "--missing none": f"X,Y\n{ROWS}none,none\n",
    "--not-missing X=NA": f"X,Y\n{ROWS}",
}
READING = {
    "predict sized.yaml {} X": shows(9 / 11, 1 / 9),
    "impute sized.yaml {}": says("č,1", "b,2"),
    "track stepped.yaml Y {}": lambda ran: (
        re.findall(r"(?m)^\d +(\S+)", ran.out)[:3] == ["1", "0", "0"]
    ),
    "query stepped.yaml X_2 Y_3 --data {}": says("X_2", "Y_3"),
    "fit sized.yaml {}": table("Y", 1 / 2, 1 / 3),
    "learn {}": model(
        lambda net: (
            [net.states(v) for v in net.variables[-2:]] == [["b", "č"], ["1", "2000", "3000"]]
        )
    ),
    "check-graph sized.yaml {}": says("cannot test"),
    "effect sized.yaml X Y --control=b --blanks=drop --data={}": says("in place of b: 0 (95%"),
    "link-strength {}": says("strength"),
    "update sized.yaml {}": table("X", 3 / 5),
    "evaluate sized.yaml {} X": shows(-math.log(9 / 11 * 8 / 9 * 1 / 9) / 3),
}


@pytest.mark.parametrize("line", ANSWERED)
def test_answer(run, line):
    ran = run(line)
    assert ran.code == 0, ran.err
    assert ANSWERED[line](ran), ran.out


@pytest.mark.parametrize("line", REFUSED)
def test_refusal(run, line):
    ran = run(line)
    assert ran.code == 2
    assert REFUSED[line] in ran.err


@pytest.mark.parametrize("option", DIALECTS)
@pytest.mark.parametrize("line", READING)
def test_option_for_reading(run, line, option):
    Path("sized.yaml").write_text(SIZED, "utf-8")
    Path("stepped.yaml").write_text(re.sub(r"(?m)^(  \w: \{)", r"\1repeat: 1, ", SIZED), "utf-8")
    if DIALECTS[option]:
        Path(name := "d.csv").write_text(
            DIALECTS[option], "cp1250" if "1250" in option else "utf-8"
        )
    else:
        book = openpyxl.Workbook()
        for sheet, rows in ((book.active, "b,1\nb,2"), (book.create_sheet("Second"), ROWS)):
            for row in f"X,Y\n{rows}".split():
                sheet.append(row.split(","))
        book.save(name := "d.xlsx")
    ran = run(f"{line.format(name)} {option}")
    assert ran.code == 0, ran.err
    assert READING[line](ran), ran.out


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_or_option_is_left_out(name):
    command = typer.main.get_command(_app(name)).commands[name]
    # The hidden options say how to read --data. All commands share them, and READING has one.
    options = [each for each in command.params if each.opts[0].startswith("--") and not each.hidden]
    needed = {spelling for each in options if each.required for spelling in each.opts}
    lines = [*ANSWERED, *REFUSED, *(f"{line} {option}" for line in READING for option in DIALECTS)]
    # An option that is joined to its value by = only sets the scene for the one that is tried.
    given = [
        {word for word in line.split() if word.startswith("--") and "=" not in word} - needed
        for line in lines
        if line.split()[0] == name
    ]
    assert set() in given
    wanted = [each.opts[:1] + each.secondary_opts for each in options if not each.required]
    assert [option for each in wanted for option in each if {option} not in given] == []
