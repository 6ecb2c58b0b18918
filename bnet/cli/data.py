"""Commands between networks and files of cases. They import pandas only when they run."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

import bnet
from bnet.cli import output
from bnet.cli.analysis import Picture, Target
from bnet.cli.findings import Pairs, assignments
from bnet.cli.options import (
    Case,
    JsonOption,
    ModelArgument,
    SetOption,
    model_path,
    open_model,
    with_case,
)
from bnet.errors import BnetWarning, QueryError
from bnet.model.lookup import find_variable
from bnet.model.names import Names
from bnet.network import Network
from bnet.progress import progress
from bnet.text import decimal, listing, quote

if TYPE_CHECKING:
    import pandas as pd

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, xlsx or Parquet file.")]
SheetOption = Annotated[str | None, typer.Option("--sheet", help="Which sheet of a workbook.")]
CasesOut = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: CSV on stdout.")
]
ModelOut = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: YAML on stdout.")
]
Seed = Annotated[int, typer.Option(min=0, help="For the random numbers.")]
Pseudocount = Annotated[float | None, typer.Option(min=0, help="Added to every count. Default: 1.")]

_CELLS = 2_000_000  # sampled at a time


class Method(StrEnum):
    hill_climb = "hill-climb"
    tan = "tan"
    naive = "naive"


class Score(StrEnum):
    bic = "bic"
    aic = "aic"
    bdeu = "bdeu"
    k2 = "k2"


def _say_columns(header: Iterable[Any], used: Iterable[int]) -> None:
    names, positions = list(header), set(used)
    for verb, wanted in (("Using", True), ("Not using", False)):
        if chosen := [name for i, name in enumerate(names) if (i in positions) == wanted]:
            typer.echo(f"{verb} the columns {listing(chosen, 40)}", err=True)


def _write_cases(blocks: Iterable[pd.DataFrame], path: Path | None, as_json: bool) -> None:
    from bnet.sheets import write

    if path is not None:
        write.write_file(blocks, path)
        output.wrote(path)
    elif as_json:
        output.print_json_list(
            dict(zip(b.columns, row, strict=True))
            for b in blocks
            for row in b.to_numpy(object).tolist()
        )
    else:
        write.write_text(blocks, sys.stdout)


@with_case
def predict(
    case: Case,
    data: Data,
    target: Target,
    path: CasesOut = None,
    coerce: Annotated[
        bool, typer.Option("--coerce", help="Leave a bad row's probabilities blank, and go on.")
    ] = False,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a file of cases: its own columns, and then the probability of each state.

    \b
    Examples:
      bnet examples spam --data > mail.csv
      bnet predict spam mail.csv Spam -o scored.xlsx
    """
    import pandas as pd

    from bnet import frames
    from bnet.sheets import cases, cells, read

    net, variable = case.net, find_variable(case.net.model, target)
    failed = 0

    def scored(table: read.Sheet, used: list[int]) -> Iterator[pd.DataFrame]:
        nonlocal failed
        nodes = {
            p: node for p, node in cases.nodes_by_column(table, net.model).items() if p in used
        }
        with progress("Scoring", 1) as advance:
            done = 0.0
            for block in table.blocks:
                frame = cells.meanings(block, nodes, table.delimiter)
                found = net.predict(
                    frame, target, **case.known, errors="coerce" if coerce else "raise"
                )
                failed += int(found.iloc[:, 0].isna().sum())
                names = [f"P({found.columns.name}={state})" for state in found.columns]
                yield pd.concat([block, found.set_axis(names, axis=1)], axis=1)
                advance(table.done() - done)
                done = table.done()

    with read.open_sheet(data, cases.knows(net.model), sheet) as table:
        used = list(frames.match_columns(net.model, table.header, variable).values())
        _say_columns(table.header, used)
        _write_cases(scored(table, used), path, as_json)
    if failed:
        typer.echo(
            f"Rows left blank, for an unknown value or impossible evidence: {failed:,}", err=True
        )


@with_case
def sample(
    case: Case,
    count: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many cases.")] = 10,
    seed: Seed = 0,
    path: CasesOut = None,
    as_json: JsonOption = False,
) -> None:
    """Draw cases from the network, exactly, under any evidence.

    \b
    Examples:
      bnet sample asia -n 1000 -o cases.csv
      bnet sample asia -n 5 -e tub=yes --do smoke=no --seed 7
    """
    rng, stride = np.random.default_rng(seed), max(_CELLS // len(case.net.model.variables), 100)

    def blocks() -> Iterator[pd.DataFrame]:
        with progress("Sampling", count) as advance:
            for start in range(0, count, stride):
                yield case.net.sample(min(stride, count - start), **case.known, seed=rng)
                advance(min(stride, count - start))

    _write_cases(blocks(), path, as_json)


@with_case
def likelihood_weighting(
    case: Case,
    target: Target,
    samples: Annotated[int, typer.Option("--samples", "-n", min=1, help="How many.")] = 100_000,
    seed: Seed = 0,
    as_json: JsonOption = False,
) -> None:
    """Estimate a posterior by sampling, for a network too large for an exact answer.

    \b
    Examples:
      bnet likelihood-weighting asia lung -e xray=yes -n 200000
    """
    table = case.net.likelihood_weighting(target, **case.known, samples=samples, seed=seed)
    if as_json:
        output.print_json({**table.to_dict(), **table.attrs})
    else:
        effective = table.attrs["effective_samples"]
        output.print_frame(table)
        typer.echo(f"\nAn estimate: effective sample size {effective:,.0f} of {samples:,}")


@contextmanager
def _about(data: Path) -> Iterator[None]:
    """Name the file in errors about its cells. The report says what the warnings would."""
    from bnet.sheets.read import naming

    with warnings.catch_warnings(), naming(data):
        warnings.simplefilter("ignore", BnetWarning)
        yield


def _write_model(net: Network, path: Path | None, as_json: bool) -> None:
    assert net.report
    typer.echo(net.report, err=True)
    if path is not None:
        net.save(path)
        output.wrote(path)
    if as_json and path is not None:
        output.print_json(asdict(net.report))
    elif path is None:
        typer.echo(net.dumps("json" if as_json else "yaml"), nl=False)


def fit(
    model: ModelArgument,
    data: Data,
    path: ModelOut = None,
    pseudocount: Pseudocount = None,
    weights: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Each row's weight.")
    ] = None,
    fixed: Annotated[list[str] | None, typer.Option(metavar="NODE", help="Keep its table.")] = None,
    prior_weight: Annotated[
        float, typer.Option(min=0, help="Count each row of the model's tables as so many cases.")
    ] = 0,
    iterations: Annotated[int, typer.Option("--max-iterations", min=1, help="Of EM.")] = 500,
    seed: Seed = 0,
    settings: SetOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a model's tables to a file of cases. The model may give its structure alone.

    \b
    Examples:
      bnet fit asia cases.csv -o fitted.yaml
      bnet fit asia cases.csv --fixed either --prior-weight 50
    """
    from bnet.learning.structure import read_structure
    from bnet.sheets.cases import read_frame

    structure = read_structure(model_path(model), assignments(settings, "--set"))
    frame = read_frame(data, structure.model, structure.open, sheet, numbers=weights)
    with _about(data):
        net = bnet.fit(
            structure,
            frame,
            pseudocount,
            weights=next((c for c in frame.columns if c.strip() == weights), weights),
            fixed=fixed or (),
            prior_weight=prior_weight,
            seed=seed,
            max_iterations=iterations,
        )
    _write_model(net, path, as_json)


def learn(
    data: Data,
    path: ModelOut = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="For tan and naive.")] = None,
    method: Annotated[Method, typer.Option(help="How to find the links.")] = Method.hill_climb,
    score: Annotated[Score, typer.Option(help="What hill climbing raises.")] = Score.bic,
    required: Annotated[
        Pairs, typer.Option("--require", metavar="A->B", help="A link to have.")
    ] = None,
    forbidden: Annotated[
        Pairs, typer.Option("--forbid", metavar="A->B", help="One not to.")
    ] = None,
    ignored: Annotated[
        Pairs, typer.Option("--ignore", metavar="COLUMN", help="Leave it out.")
    ] = None,
    max_parents: Annotated[int, typer.Option(min=0, help="For any node.")] = 4,
    bins: Annotated[int, typer.Option(min=2, help="For each numeric column.")] = 4,
    pseudocount: Pseudocount = None,
    seed: Seed = 0,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a network's links and tables from a file of cases.

    \b
    Examples:
      bnet learn cases.csv -o learned.yaml --require 'smoke->lung'
      bnet learn mail.csv --method tan --target Spam
    """
    from bnet.sheets.cases import read_frame

    frame = read_frame(data, tab=sheet)
    with _about(data):
        names = Names(list(frame.columns))
        net = bnet.learn(
            frame.drop(columns=[names.names[names.find(name, "column")] for name in ignored or ()]),
            target,
            method=method.value,
            score=score.value,
            required=map(_edge, required or ()),
            forbidden=map(_edge, forbidden or ()),
            max_parents=max_parents,
            bins=bins,
            pseudocount=1 if pseudocount is None else pseudocount,
            seed=seed,
        )
    _write_model(net, path, as_json)


def _edge(text: str) -> tuple[str, str]:
    parent, arrow, child = text.partition("->")
    if not arrow:
        raise QueryError(f"a link is written 'A->B', in quotes, and {quote(text)} is not one")
    return parent.strip(), child.strip()


def evaluate(
    model: ModelArgument,
    data: Data,
    target: Target,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate: fit the tables again for each fold.")
    ] = None,
    pseudocount: Pseudocount = None,
    seed: Seed = 0,
    path: Picture = None,
    settings: SetOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a network's accuracy, log loss, Brier score and confusion matrix on a file of cases.

    \b
    Examples:
      bnet evaluate spam mail.csv Spam --folds 5 -o calibration.png
    """
    from bnet import frames
    from bnet.sheets.cases import read_frame

    net = open_model(model, settings)
    frame = read_frame(data, net.model, tab=sheet)
    with _about(data):
        _say_columns(frame.columns, frames.match_columns(net.model, frame.columns).values())
        result = bnet.evaluate(
            net,
            frame,
            target,
            folds=folds,
            refit=lambda rest: bnet.fit(net, rest, pseudocount, seed=seed),
            seed=seed,
        )
    if path is not None:
        bnet.charts.calibration(result.calibration, path)
        output.wrote(path)
    if as_json:
        tables = {
            "confusion": result.confusion.to_dict("index"),
            "calibration": result.calibration.to_dict("records"),
        }
        output.print_json(vars(result) | tables)
        return
    figures = {
        "Accuracy": result.accuracy,
        "Log loss": result.log_loss,
        "Brier score": result.brier,
    }
    output.print_rows(
        [["Rows", f"{result.rows:,}"], *([k, decimal(v, 4)] for k, v in figures.items())], indent=""
    )
    typer.echo()
    output.print_frame(result.confusion.rename_axis("actual \\ predicted"))
