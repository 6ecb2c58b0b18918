"""Influence diagrams in other tools' files, read and written."""

import contextlib
import itertools
import math
import random
import re

import pyagrum as gum
import pytest
from conftest import DATA
from pyagrum import influence_diagram as peer

import bnet
from bnet import analysis

READ = ["xdsl", "net", "dne", "xmlbif"]
WRITTEN = ["xdsl", "net", "xmlbif"]
# Survey, and spray on spots: -2 + (45 + 7.2 + 0.4) + (3.5 + 11.7 + 8).
CROP, FEE = 75.8, -2


def harvest(suffix, old="", new=""):
    source = (DATA / f"harvest.{suffix}").read_text()
    assert old in source
    return bnet.loads(source.replace(old, new), format=suffix)


def again(net, format="yaml", **options):
    return bnet.loads(net.dumps(format, **options), format=format)


def expected_utility(net):
    return analysis.solve(net).expected_utility


@pytest.mark.parametrize("suffix", READ)
def test_one_diagram_as_each_tool_spells_it(suffix):
    net = harvest(suffix)
    for copy in (net, *(again(net, format) for format in ("yaml", *WRITTEN))):
        solution = analysis.solve(copy)
        assert copy.decisions == ["Survey", "Spray"]
        assert solution.payoffs.to_dict() == pytest.approx({"Fee": FEE, "Crop": CROP})
        assert solution.rules == analysis.solve(net).rules
        assert copy.model.decisions["Spray"].knows == ("Report",)
        assert copy.label("Spray") == "Spray the field?"
        assert copy.model.utilities[1].description == "Less the spray"


@pytest.mark.parametrize(
    ("suffix", "old", "new", "line", "node", "cause"),
    [
        ("xdsl", "-2 0", "-2 0 1", 10, "Fee", "3 payoffs, and needs 2"),
        ("xdsl", "<utilities>-2 0</utilities>", "", 10, "Fee", "0 payoffs"),
        ("xdsl", "65 60", "65 nan", 12, "Crop", "Blight=some, Spray=no has the payoff nan"),
        ("xdsl", "-2 0", "-2e300 0", 10, "Fee", "1e300"),
        ("xdsl", "<parents>Report<", "<parents>Fee<", 6, "Spray", "utility node 'Fee'"),
        ("xdsl", "<parents>Report<", "<parents>Reprot<", 6, "Spray", "unknown parent"),
        ("xdsl", "Survey Blight", "Spray Blight", 6, "Spray", "cycle: Spray -> Report -> Spray"),
        ("xdsl", 'id="Fee"', 'id="Blight"', 10, "Blight", "declared twice"),
        ("xdsl", "Survey", "report", 7, "report", "taken for the node 'Report'"),
        ("xdsl", '"no"/></decision>', '"yes"/></decision>', 7, "Survey", "listed twice"),
        ("net", "{ data = (-2 0); }", "{ }", 12, "Fee", "no data"),
        ("net", "data = (-2 0)", "model_data = (-2)", 12, "Fee", "expression"),
        ("net", "potential (Fee | Survey) { data = (-2 0); }", "", 6, "Fee", "no table"),
        ("dne", "(-2, 0)", "(-2, @undef)", 9, "Fee", "not set"),
        ("dne", "(-2, 0)", "(, 0)", 9, "Fee", "not set"),
        ("dne", "(-2, 0)", "(-INFINITY, 0)", 9, "Fee", "-inf"),
        ("dne", "functable = (-2, 0);", "", 9, "Fee", "no table"),
        ("dne", "functable = (-2, 0)", 'equation = "Fee () = 1"', 9, "Fee", "equation"),
        ("dne", "(Blight, Spray)", "(Fee, Spray)", 10, "Crop", "can only be added"),
        ("dne", "states = (yes, no); parents = ();", "discrete = FALSE;", 6, "Survey", "levels"),
        ("xmlbif", "<TABLE>-2 0</TABLE>", "", 14, "Fee", "0 payoffs"),
    ],
)
def test_mistakes_name_the_node_and_line(suffix, old, new, line, node, cause):
    with pytest.raises(bnet.ModelError) as caught:
        harvest(suffix, old, new)
    (problem,) = caught.value.problems
    assert cause in problem.cause
    assert (problem.line, problem.node) == (line, node)


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ("discrete = TRUE; levels = (1, 0);", ["1", "0"]),
        ("discrete = FALSE; levels = (9, 5, 0);", ["9 to 5", "5 to 0"]),
    ],
)
def test_levels_name_a_decisions_options(fields, options):
    net = harvest("dne", "states = (yes, no); parents = ();", fields)
    for copy in (net, again(net)):
        assert (copy.states("Survey"), expected_utility(copy)) == (
            options,
            pytest.approx(CROP + FEE),
        )


def with_nodes(nodes):
    return harvest("xdsl", "</nodes>", f"{nodes}</nodes>")


def mau(name, parents, weights):
    return f'<mau id="{name}"><parents>{parents}</parents><weights>{weights}</weights></mau>'


def maux(expression):
    return f'<maux id="M"><parents>Fee Crop</parents><expression>{expression}</expression></maux>'


@pytest.mark.parametrize(
    ("nodes", "fee", "crop", "more"),
    [
        (mau("M", "Crop Fee", "3 0.5"), 0.5, 3, 0),
        (mau("M", "Crop", "2"), 1, 2, 0),
        (mau("M", "Crop Fee", "2 0"), 0, 2, 0),
        (mau("M", "Crop Fee", "2 1") + mau("N", "Crop", "3"), 1, 5, 0),
        (mau("N", "M Crop", "2 1") + mau("M", "Crop Fee", "3 0.5"), 1, 7, 0),
        (maux("2 * (Crop + Fee / 4) - -Crop"), 0.5, 3, 0),
        (maux("M = Sum(Crop, 10) - (1 - 2) * Fee") + mau("N", "M", "2"), 2, 2, 20),
        (maux("Crop"), 0, 1, 0),
        ('<utility id="Grant"><utilities>7</utilities></utility>', 1, 1, 7),
        (
            '<decision id="Wait"><state id="ok"/><state id="no"/></decision>'
            '<utility id="Rest"><parents>Wait</parents><utilities>1e-320 0</utilities></utility>',
            *(1, 1, 0),
        ),
    ],
)
def test_what_adds_up(nodes, fee, crop, more):
    net = with_nodes(nodes)
    for copy in (net, *(again(net, format) for format in ("yaml", *WRITTEN))):
        assert expected_utility(copy) == pytest.approx(fee * FEE + crop * CROP + more)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        *((maux(e), "not a weighted sum") for e in ("Fee * Crop", "1 / Crop", "Min(Fee, Crop)")),
        *((maux(e), "not a weighted sum") for e in ("Crop ^ 2", "Crop / 0", "Blight", "Tan(Fee)")),
        (maux(""), "one expression"),
        (mau("M", "Crop Fee", "1"), "2 finite weights"),
        (mau("M", "Crop Spray", "1 2"), "depends on 'Spray'"),
        (mau("M", "Corp", "1"), "unknown parent"),
        (mau("M", "M Crop", "1 1"), "cycle"),
    ],
)
def test_what_does_not_add_up(nodes, cause):
    with pytest.raises(bnet.ModelError, match=f"node 'M': .*{cause}"):
        with_nodes(nodes)


def test_limits():
    sizes = '<utility id="U"><parents>A B</parents><utilities>1</utilities></utility>'
    states = "".join(f'<state id="s{i}"/>' for i in range(1001))
    with pytest.raises(bnet.ModelError, match=r"'U': .*limit of 1,000,000"):
        with_nodes("".join(f'<decision id="{n}">{states}</decision>' for n in "AB") + sizes)
    with pytest.raises(bnet.ModelError, match="limit of 1,000 decisions"):
        with_nodes("".join(f'<decision id="D{i}"><state id="a"/></decision>' for i in range(999)))


def test_decisions_whose_order_matters_need_a_link():
    sell = '<decision id="Sell"><state id="a"/><state id="b"/>{}</decision>'
    sell += (
        '<utility id="U"><parents>Sell Blight</parents><utilities>1 0 0 0 1 1</utilities></utility>'
    )
    with pytest.raises(bnet.ModelError, match=r"'Sell' is made before or after 'Spray'.*'Report'"):
        with_nodes(sell.format(""))
    with pytest.warns(bnet.BnetWarning, match="taken is 'Survey', 'Spray', 'Sell'"):
        net = with_nodes(sell.format("").replace("1 0 0 0 1 1", "2 3 4 0 1 1"))
    assert expected_utility(net) == pytest.approx(CROP + FEE + 2.7)
    assert with_nodes(sell.format("<parents>Spray</parents>")).decisions[-1] == "Sell"
    assert with_nodes(sell.format("<parents>Report</parents>")).decisions[-1] == "Sell"


def random_links(rng):
    """The parents of chance nodes (C), decisions (D) and utility nodes (U)."""
    names = rng.sample(["C0", "C1", "C2", "C3", "D0", "D1", "D2"], 7)
    links = {n: [p for p in names[:i] if rng.random() < 0.25] for i, n in enumerate(names)}
    return links | {f"U{i}": rng.sample(names, 2) for i in range(3)}


def random_net(seed, links):
    """The tables depend on the seed alone, and not on what decisions know."""
    rng, blocks = random.Random(seed), []
    size = {name: 3 if name.endswith("1") else 2 for name in links}
    for name, parents in sorted(links.items()):
        kind = {"C": "node", "D": "decision", "U": "utility"}[name[0]]
        states = " ".join("abc"[: size[name]])
        count = math.prod(map(size.get, parents)) * {"C": size[name], "D": 0, "U": 1}[name[0]]
        data = " ".join(str(rng.randint(1, 9) ** 3) for _ in range(count))
        blocks.append(f"{kind} {name} {{ states = ({states}); }}")
        blocks.append(f"potential ({name} | {' '.join(parents)}) {{ data = ({data}); }}")
    return bnet.loads("\n".join(blocks), format="net")


def in_each_order(seed, links):
    for first, second, third in itertools.permutations(["D0", "D1", "D2"]):
        more = {b: list({*links[b], a}) for a, b in ((first, second), (second, third))}
        with contextlib.suppress(bnet.ModelError):  # a cycle
            yield random_net(seed, links | more)


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
def test_a_file_loads_only_if_every_order_is_worth_the_same():
    unordered = 0
    for seed in range(60):
        links = random_links(random.Random(seed))
        try:
            net = random_net(seed, links)
        except bnet.ModelError as error:
            assert "before or after" in str(error)  # noqa: PT017
            continue
        values = list(map(expected_utility, in_each_order(seed, links)))
        assert values == pytest.approx([expected_utility(net)] * len(values))
        unordered += len(values) > 1
    assert unordered > 15


def test_pyagrum_gets_the_same_worth_from_our_files(tmp_path):
    for net in (harvest("dne"), *map(bnet.example, ("oil", "dog_bark"))):
        net.save(path := tmp_path / "n.bifxml", rename=True)
        inference = peer.ShaferShenoyLIMIDInference(peer.loadID(str(path)))
        inference.makeInference()
        assert inference.MEU()["mean"] == pytest.approx(expected_utility(net))


@pytest.mark.parametrize("format", ["yaml", *WRITTEN])
def test_random_diagrams_come_back_with_the_same_policies(format):
    for seed in range(12):
        net = next(in_each_order(seed, random_links(random.Random(seed))))
        assert repr(analysis.solve(again(net, format))) == repr(analysis.solve(net))


def test_pyagrums_own_file(tmp_path):
    gum.initRandom(1)
    diagram = peer.fastID("A[3]->B->*D->C[4]<-A;C->*E[3]->$U<-A;D->$V<-C;D->E;B->E")
    peer.saveID(diagram, str(path := tmp_path / "n.bifxml"))
    inference = peer.ShaferShenoyLIMIDInference(diagram)
    inference.makeInference()
    assert expected_utility(bnet.load(path)) == pytest.approx(inference.MEU()["mean"], rel=1e-4)


@pytest.mark.parametrize("suffix", READ)
def test_what_loads_after_a_mutation_loads_from_yaml_too(suffix):
    rng = random.Random(suffix)
    pieces = re.findall(r"\w+|\s+|.", (DATA / f"harvest.{suffix}").read_text())
    words = [i for i, piece in enumerate(pieces) if piece[0].isalnum()]
    loaded = 0
    for _ in range(150):
        mutated = pieces.copy()
        mutated[rng.choice(words)] = rng.choice([pieces[rng.choice(words)], "", "else", "1e999"])
        with contextlib.suppress(bnet.BnetWarning):
            try:
                net = bnet.loads("".join(mutated), format=suffix)
            except bnet.ModelError:
                continue
            assert expected_utility(again(net)) == pytest.approx(expected_utility(net))
            loaded += 1
    assert loaded > 10  # a change to a label or a payoff is harmless, and must not be refused


@pytest.mark.parametrize("format", WRITTEN)
def test_plain_payoff_tables_come_back(format):
    net = bnet.example("dog_bark")
    copy = again(net, format)
    assert copy.variables == net.variables
    for evidence in ({}, {"Bark": "yes"}):
        ours, theirs = (analysis.decide(n, "Response", evidence).to_dict() for n in (net, copy))
        assert theirs == pytest.approx(ours, rel=1e-12)


TWO = """
nodes: {Go_payoff: {table: {a: 0.25, b: 0.75}}, X: {repeat: 2, table: {a: 1, b: 0}}}
decisions:
  Go: {parents: [Go_payoff], utility: {yes: {a: 8, b: -2}, no: 0}}
  Stay in: {utility: {all day: 1, no: 3}}
utilities: {X_1: {utility: 10}}
"""


def test_the_names_in_plain_payoff_tables_are_replaced_with_a_warning():
    with pytest.warns(bnet.BnetWarning, match="decisions 'Stay in'"):
        copy = again(bnet.loads(TWO), "xdsl")
    assert copy.variables == ["Go_payoff", "X_1", "X_2"]
    assert (copy.decisions, copy.states("Stay_in")) == (["Go", "Stay_in"], ["all_day", "no"])
    payoffs = {"Go_payoff_2": 0.5, "Stay_in_payoff": 3, "X_1_2": 10}
    assert analysis.solve(copy).payoffs.to_dict() == pytest.approx(payoffs)
    with pytest.raises(bnet.ModelError, match="'Stay in': XDSL cannot hold the name"):
        bnet.loads(TWO.replace("{utility: {all", "{knows: [Go_payoff], utility: {all")).dumps(
            "xdsl"
        )


def test_a_payoff_in_a_quantity_is_written_as_its_mean_in_each_bin():
    net = bnet.loads("""
        nodes: {Demand: {distribution: 'normal(10, 3)'}}
        decisions: {Stock: {utility: {low: 'min(Demand, 8) - 4', high: 'min(Demand, 12) - 6'}}}
    """)
    ours, theirs = (analysis.decide(n, "Stock").to_dict() for n in (net, again(net, "xmlbif")))
    assert theirs == pytest.approx(ours, rel=2e-3)


def test_formats_with_no_decisions(cli):
    oil, dog = bnet.example("oil"), bnet.example("dog_bark")
    for write in (lambda: oil.dumps("bif"), lambda: oil.dumps("uai"), oil.to_pgmpy):
        with pytest.raises(bnet.ModelError, match="decision 'Test', on which 'Seismic' depends"):
            write()
    assert again(dog, "bif").variables == list(dog.to_pgmpy()) == ["Burglary", "Bark"]
    assert len(again(dog, "uai").variables) == 2
    assert "leaves out the decisions 'Response'" in cli("convert", "dog_bark", "d.bif").err
    assert "leaves out" not in cli("convert", "dog_bark", "d.net").err


def test_networkx():
    plain = bnet.example("dog_bark").to_networkx()
    assert list(plain) == ["Burglary", "Bark"]
    assert "kind" not in plain.nodes["Bark"]
    graph = bnet.example("oil").to_networkx()
    assert dict(graph.nodes(data="kind")) == {
        **dict.fromkeys(["Oil", "Seismic"], "chance"),
        **dict.fromkeys(["Test", "Drill"], "decision"),
        **dict.fromkeys(["Test payoff", "Drill payoff"], "payoff"),
    }
    assert set(graph.predecessors("Drill")) == {"Test", "Seismic"}
    assert graph.nodes["Drill payoff"]["parents"] == ["Drill", "Oil"]
    assert graph.nodes["Drill payoff"]["table"].ravel().tolist() == [-70, 50, 200, 0, 0, 0]


def test_dot_and_mermaid():
    oil = bnet.example("oil")
    assert {
        '    "Test" [style=solid];',
        '    "Drill payoff" [shape=diamond, style=solid];',
        '    "Seismic" -> "Drill" [style=dashed];',
        '    "Test" -> "Drill" [style=dashed];',
        '    "Oil" -> "Drill payoff";',
    } < set(oil.dumps("dot").splitlines())
    lines = {'    n3["Drill"]', '    n5{"Drill payoff"}', "    n1 -.-> n3", "    n3 --> n5"}
    assert lines < set(oil.dumps("mermaid").splitlines())
