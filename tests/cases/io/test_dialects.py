"""Files of cases from other tools, and those that can be read in two ways."""

import logging
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import bnet
from bnet.cases.io import sheet

AB = {"A": ["y", "n", "y"], "B": ["n", "y", "y"]}
DOSES = "".join(f"{5 + n % 3},{'fm'[n % 2]},{30 + n}\n" for n in range(12))
NETICA = (
    "// ~->[CASE-1]->~\n\nIDnum\tNumCases\tA\tB\n1\t30\tyes\t#0 // seen\n2\t10\tno\tv\n3\t2\t*\t*\n"
)
PAIR = """
nodes:
  A: {table: {yes: 0.5, no: 0.5}}
  B: {parents: [A], states: [u, v], table: {yes: [0.9, 0.1], no: [0.2, 0.8]}}
"""


@pytest.fixture
def read(tmp_path):
    def run(text, name="c.csv", net=None, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return bnet.read_cases(tmp_path / name, net and bnet.loads(net), **options)

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", '"A" "B"\n"y" "n"\n"n" "y"\n"y" "y"\n'),
        ("r.txt", '"A" "B"\n"1" "y" "n"\n"2" "n" "y"\n"3" "y" "y"\n'),
        ("r.tsv", '"A"\t"B"\n"1"\t"y"\t"n"\n"2"\t"n"\t"y"\n"3"\t"y"\t"y"\n'),
        ("r.tsv", "A\tB\nMazda\ty\tn\nFiat\tn\ty\nVolvo\ty\ty\n"),
        ("r.csv", '"A","B"\n"1","y","n"\n"2","n","y"\n"3","y","y"\n'),
        ("r.csv", '"A" "B"\n"y" "n"\n"n" "y"\n"y" "y"\n'),
        ("n.txt", "# A B\ny n\nn y\ny y\n"),
        ("h.csv", '"A", "B"\n"y", "n"\n"n", "y"\n"y", "y"\n'),
        ("t.tsv", "Survey\nA\tB\ny\tn\nn\ty\ny\ty\n"),
        ("c.dat", "  A    B \n  y    n\n  n\ty\n  y    y\n"),
        ("c.data", "A, B\ny, n\nn, y\ny, y\n"),
        ("c.cas", "// ~->[CASE-1]->~\n// by hand\nA B\ny n\nn y // odd\ny y\n"),
        (
            "c.arff",
            "% x\n@RELATION r\n@attribute A {y, n}\n@attribute 'B' string\n"
            "@DATA\ny,n\n'n', y % z\n{1 y}\n",
        ),
    ],
)
def test_other_tools_files(read, name, text):
    assert read(text, name).rename(columns=str.strip).to_dict("list") == AB


def test_spaces_inside_one_column_do_not_split_it(read):
    assert list(read("Home town\nNew York\nOslo\nRio de Janeiro\n", "c.txt")) == ["Home town"]
    assert list(read("Home town\nNew York\n", "c.txt", separator=",")) == ["Home town"]
    assert read('"A" "B"\n1,5 2,5\n3,5 4\n', "c.txt").to_dict("list") == {
        "A": [1.5, 3.5],
        "B": [2.5, 4],
    }


def test_what_is_not_an_amount_or_a_variable(read):
    assert read('"A" "B"\n"say \\"hi\\" now" 1\n', "r.txt")["A"].tolist() == ['say "hi" now']
    long = [str(2**60 + 1), str(2**60 + 3)]
    assert read("K\n" + "\n".join(long))["K"].tolist() == long
    with pytest.warns(bnet.BnetWarning, match="row names"):
        assert bnet.learn(read('"","A"\n"4","x"\n"9","y"\n"11","y"\n')).variables == ["A"]


def test_arff_declares_states_and_has_gaps(read):
    frame = read(
        "@relation r\n@attribute A {hi,'a, b',lo}\n@attribute N real\n@data\nlo,?\n?,1.500\n",
        "c.arff",
    )
    assert frame["A"].cat.categories.tolist() == ["hi", "a, b", "lo"]
    assert (frame["A"].isna().tolist(), frame["N"].fillna(0).tolist()) == ([False, True], [0, 1.5])


def test_netica_weights_count_in_every_command(read, cli):
    frame, net = read(NETICA, "c.cas", PAIR), bnet.loads(PAIR)
    assert frame["B"].tolist() == ["u", "v", None]
    for fitted in (bnet.fit(net, frame, 0), bnet.learn(frame, pseudocount=0)):
        assert fitted.query("A")["yes"] == pytest.approx(0.75)
        assert fitted.variables == ["A", "B"]
    assert bnet.evaluate(net, frame, "A").confusion.to_numpy().tolist() == [[30, 0], [0, 10]]
    Path("m.yaml").write_text(PAIR)
    assert cli("predict", "m.yaml", "c.cas", "A", "-o", "o.csv").code == 0
    for data in ("c.cas", "o.csv"):
        assert bnet.loads(cli("fit", "m.yaml", data).out).query("A")["yes"] == pytest.approx(
            31 / 42
        )


@pytest.mark.parametrize(
    "above", ["Survey,May 2024,\n", "Survey\n", "Printed,today,\n\n", "Survey,,\nWave 2,,\n"]
)
def test_a_clear_title_is_skipped(read, above):
    clean = read(f"dose,sex,age\n{DOSES}")
    assert read(f"{above}dose,sex,age\n{DOSES}").to_dict("list") == clean.to_dict("list")


@pytest.mark.parametrize(
    ("before", "after", "message", "options"),
    [
        ("dose,sex,age\nmg,,years\n", "", r"row 2 is unlike .*--skip 2", {"skip": 2}),
        ("dose,sex,age\n-,,-\n", "", r"row 2 is unlike", {"skip": "2"}),
        ("dose,sex,age\n---,---,---\n", "", r"row 2 is unlike", {"skip": "2"}),
        ("Survey,May,2024x\ndose,sex,age\n", "", r"row 2 .*--header 2", {"header": 2}),
        ("", "", r"row 1 .*--header none", {"header": None}),
        ("dose,sex,age\n", "Mean,,35.5\nSD,,3.6\n", r"row 14 .*--skip 14-15", {"skip": "14-15"}),
        ("dose,sex,age\n", "72,,426\n", r"row 14 holds the sums", {"skip": [14]}),
        ("dose,sex,age\n", "Source: the ward's book\n", r"row 14 looks like a note", {"skip": 14}),
        ("dose,sex,age\n", "\nn,,\n", r"row 15 looks like a note", {"skip": 15}),
        ("dose,sex,age\n", "dose,sex,age\n", r"row 14 repeats the header", {"skip": 14}),
        ("dose,sex,age\n", "East Total,,9\n,,\n", r"row 14 looks like totals", {"skip": 14}),
    ],
)
def test_a_doubtful_row_is_named_with_the_option_that_settles_it(
    read, before, after, message, options
):
    with pytest.raises(bnet.QueryError, match=message):
        read(before + DOSES + after)
    frame = read(before + DOSES + after, **options)
    assert frame.iloc[:, 2].tolist() == list(range(30, 42))


def test_a_doubtful_row_can_be_kept(read):
    assert len(read(f"dose,sex,age\n{DOSES}Total,,9\n", keep=14)) == 13
    assert list(read("Land,2019,2020,2021\nx,1,2,3\ny,4,5,6\n"))[-1] == "2021"
    assert list(read("2019,2020\n1,2\n3,4\n", header=1)) == ["2019", "2020"]


def test_a_footer_is_found_wherever_the_blocks_end(read, monkeypatch):
    for cells in range(3, 45, 3):
        monkeypatch.setattr(sheet, "BLOCK_FIELDS", cells)
        with pytest.raises(bnet.QueryError, match="row 14 looks like totals"):
            read(f"dose,sex,age\n{DOSES}Total,,9\n")


def test_a_case_whose_cells_name_variables_is_a_case(read):
    net = """nodes:
      first: {table: {fever: 0.5, cough: 0.5}}
      fever: {table: {yes: 1}}
      cough: {table: {yes: 1}}"""
    text = "first,second\ncough,none\nfever,cough\ncough,x\n"
    assert read(text, net=net)["first"].tolist() == ["cough", "fever", "cough"]
    with pytest.raises(bnet.QueryError, match=r"row 2 names a variable, .*--header 1"):
        read("one,two\nfever,cough\nrash,itch\nrash,ache\n", net=net)
    assert list(read("first\n\nfirst,id\ncough,1\n", net=net)) == ["first", "id"]


def test_with_no_header_the_columns_are_the_variables_in_order(read):
    assert read("yes,u\nno,v\n", net=PAIR, header="none")["B"].tolist() == ["u", "v"]
    with pytest.raises(bnet.QueryError, match="2 variables in order, and the file has 3"):
        read("1,yes,u\n", net=PAIR, header="none")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X,Y\n1.234,a\n", [1.234]),
        ("X;Y\n1,234;0,5\n", [1.234]),
        ('X,Y\n"1,234",0.5\n', [1234]),
        ('X\n"1,250,000"\n"1,250"\n', [1_250_000, 1250]),
        ("X;Y\n1'250.5;a\n\u22122;b\n", [1250.5, -2]),
        ("X;Y\n1,234;a\n", None),
        ("X;Y\n1.234;a\n", None),
        ('X,Y\n"1,234",a\n', None),
        ("X\tY\n1.234\t0,5\n", None),
        ('X,Y\n1.234,a\n2.345,b\n"1,5",c\n', None),
    ],
)
def test_a_decimal_mark_is_shown_by_the_file_or_asked_for(read, monkeypatch, text, expected):
    for cells in (2, 100):
        monkeypatch.setattr(sheet, "BLOCK_FIELDS", cells)
        if expected:
            assert read(text)["X"].tolist() == expected
        else:
            with pytest.raises(bnet.QueryError, match=r"row 2, column 'X'.*--decimal"):
                read(text)


def test_a_later_block_cannot_change_what_an_earlier_one_meant(cli, monkeypatch):
    monkeypatch.setattr(sheet, "BLOCK_FIELDS", 1)
    Path("m.yaml").write_text("nodes: {X: {range: {edges: [0, 9, 9999]}}, Y: {table: {a: 1}}}")
    Path("c.csv").write_text('X\n1.234\n"2,5"\n')
    assert "--decimal" in cli("predict", "m.yaml", "c.csv", "Y").err


@pytest.mark.parametrize(
    ("top", "state"), [(100, "50..100"), (1, "0.5..1"), (200, None), ("200%", "0..1")]
)
def test_a_percentage_goes_by_the_range(read, tmp_path, top, state):
    text = f"nodes: {{X: {{range: {{from: 0, to: {top}, bins: 2}}}}, Y: {{value: X}}}}"
    book = openpyxl.Workbook()
    book.active.append(["X"]), book.active.append([0.85])
    book.active["A2"].number_format = "0%"
    book.save(tmp_path / "c.xlsx")
    net = bnet.loads(text)
    for frame in (
        read("X\n85%\n", net=text),
        bnet.read_cases(tmp_path / "c.xlsx", net),
        pd.DataFrame({"X": ["85 %"]}),
    ):
        if state:
            assert bnet.fit(net, frame, 0).query("X")[state] == pytest.approx(1)
        else:
            with pytest.raises(bnet.QueryError, match=r"could be 85 or 0\.85"):
                bnet.fit(net, frame)


def test_a_learned_network_takes_the_percentages_that_it_came_from(read):
    text = "X\n" + "".join(f"{n * 17}%\n" for n in range(20))
    saved = bnet.learn(read(text)).dumps()
    refitted = bnet.fit(bnet.loads(saved), read(text, net=saved))
    assert bnet.analysis.summary(refitted, "X")["mean"] == pytest.approx(1.615)
    saved = bnet.learn(read(text), bins="cut").dumps()
    assert bnet.fit(bnet.loads(saved), read(text, net=saved), 0).query("X").tolist() == [0.25] * 4
    with pytest.raises(bnet.QueryError, match=r"row 3, .*among percentages"):
        read("X\n85%\n90\n")


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "天气"), ("cp1250", "Řeka")])
def test_an_encoding_is_named_or_its_assumption_is_stated(read, cli, caplog, encoding, word):
    data = f"{word},B\nx,y\nx,z\n".encode(encoding)
    assert list(read(data, encoding=encoding)) == [word, "B"]
    assert not caplog.records
    assert word not in list(read(data))
    assert caplog.record_tuples[0][:2] == ("bnet", logging.WARNING)
    assert "c.csv is not UTF-8, and is read as cp1252" in cli("learn", "c.csv").err


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("c.csv", "é\n1\n".encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
        ("c.csv", "A\n1\n", {"encoding": "klingon"}, "klingon"),
        ("c.csv", "A\n1\n", {"header": 0}, "header"),
        ("c.csv", "A\n1\n", {"header": 9}, "row 9 is empty"),
        ("c.csv", "A\n1\n", {"skip": "two"}, "skip takes row numbers"),
        ("c.csv", "A\n1\n", {"sheet": "x"}, "--sheet does not apply"),
        ("c.csv", "A\n1.5\n", {"decimal": ","}, r"row 2, .* not a number"),
        (
            "c.dat",
            "A B C\n1 2\n3 4\n",
            {"separator": "space", "header": 1, "skip": 9},
            "row 2 has 2 cells",
        ),
        ("c.arff", "@attribute A real\n@data\n1, {5}\n", {}, "row 3 ends with a weight"),
        ("c.txt", "city age\nNew York 30\nSan Diego 40\n", {}, "row 1"),
        ("c.csv", "A\n1\n#DIV/0!\n", {}, "row 3, .*formula's error"),
        ("c.arff", "A,B\n1,2\n", {}, "row 1"),
    ],
)
def test_mistakes(read, name, text, options, message):
    with pytest.raises(bnet.QueryError, match=message):
        read(text, name, **options)
