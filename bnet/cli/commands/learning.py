"""Commands that find the links in a file of cases."""

from __future__ import annotations

import csv
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import bnet
from bnet.cases.io.readers import naming_file
from bnet.cases.request import Dialect, Known
from bnet.cases.whole_file import read_frame
from bnet.cli import data_files, options, output
from bnet.cli.evidence_syntax import Pairs
from bnet.errors import QueryError
from bnet.model.training.recipe import OTHERS, BinningWord
from bnet.support import numerals
from bnet.support.text import quote


class LearningMethod(StrEnum):
    hill_climb = "hill-climb"
    tan = "tan"
    naive = "naive"
    pc = "pc"


class Score(StrEnum):
    bic = "bic"
    aic = "aic"
    bdeu = "bdeu"
    k2 = "k2"


def _recipe(
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What the network is to predict.")
    ] = None,
    method: Annotated[
        LearningMethod, typer.Option(help="How to find the links.")
    ] = LearningMethod.hill_climb,
    score: Annotated[Score, typer.Option(help="What hill climbing raises.")] = Score.bic,
    required: Annotated[
        Pairs, typer.Option("--require", metavar="A->B", help="A link to have.")
    ] = None,
    forbidden: Annotated[
        Pairs, typer.Option("--forbid", metavar="A->B", help="One not to.")
    ] = None,
    tiers: Annotated[
        Pairs,
        typer.Option("--tier", metavar="A,B", help="Columns that no later tier's may lead to."),
    ] = None,
    max_parents: Annotated[
        int | None, typer.Option(min=0, help="Default: 8 (4 without BIC), or 20 for a measurement.")
    ] = None,
    bins: Annotated[
        Pairs,
        typer.Option(
            metavar="[COLUMN=]BINS",
            help="For numeric columns, or one: a number, edges such as 0,18,65,inf, cut, normal, "
            "lognormal, or none.",
        ),
    ] = None,
    weights: data_files.Weights = None,
    pseudocount: data_files.Pseudocount = None,
    seed: options.Seed = 0,
) -> dict[str, Any]:
    """Return the options that say how to learn, as keyword arguments for `bnet.learn`."""
    return {
        "target": target,
        "method": method.value,
        "score": score.value,
        "required": list(map(_link, required or ())),
        "forbidden": list(map(_link, forbidden or ())),
        "tiers": [next(csv.reader([tier], skipinitialspace=True)) for tier in tiers or ()],
        "max_parents": max_parents,
        "bins": dict(map(_bins, bins or ())),
        "weights": weights,
        "pseudocount": pseudocount,
        "seed": seed,
    }


def _link(text: str) -> tuple[str, str]:
    parent, arrow, child = text.partition("->")
    if not arrow:
        raise QueryError(f"a link is written 'A->B', in quotes, and {quote(text)} is not one")
    return parent.strip(), child.strip()


def _bins(text: str) -> tuple[str, Any]:
    """Return the column that a --bins option is for, and its count, its edges or its word."""
    column, _, given = (part.strip() for part in text.rpartition("="))
    if given.lower() in ("none", *get_args(BinningWord)):
        return column or OTHERS, given
    if found := numerals.hidden_thousands(given):
        raise QueryError(
            f"in --bins, {found} could be one number or several: leave out its commas, or put a "
            "space after each"
        )
    numbers = list(map(options.number, given.strip("[]").split(",")))
    return column or OTHERS, numbers if len(numbers) > 1 else numbers[0]


@options.with_options(_recipe)
@data_files.with_dialect
def learn(
    dialect: Dialect,
    recipe: dict[str, Any],
    data: data_files.Data,
    path: data_files.ModelOut = None,
    ignore: options.Ignore = None,
    as_json: options.Json = False,
) -> None:
    """Learn a network's links and tables from a file of cases.

    \b
    Examples:
      bnet learn cases.csv -o learned.yaml --require 'smoke->lung'
      bnet learn mail.csv --method tan --target Spam
      bnet learn trial.csv --tier age,sex --tier dose --bins age=5 --bins dose=0,1,10,100
    """
    frame = read_frame(data, Known(), dialect, ignore=ignore)
    with data_files.reporting_on(data):
        net = bnet.learn(frame, **recipe)
    data_files.write_model(net, path, as_json)


@options.with_options(_recipe)
@data_files.with_dialect
def link_strength(
    dialect: Dialect,
    recipe: dict[str, Any],
    data: data_files.Data,
    resamples: Annotated[int, typer.Option(min=1, help="How many times to learn.")] = 100,
    path: Annotated[
        Path | None, options.output_file("Also draw a .png, .svg or .pdf, or an .html page.")
    ] = None,
    ignore: options.Ignore = None,
    top: options.Top = 50,
    as_json: options.Json = False,
) -> None:
    """Print how often each link is learned from resamples of the cases.

    The picture is the network that learn gives, with wider arrows for surer links.

    \b
    Examples:
      bnet link-strength mail.csv -o links.png
    """
    is_page = path is not None and path.suffix.lower() == ".html"
    if path is not None and not is_page:
        from bnet.drawing.canvas import file_format

        file_format(path)  # before the work, which may be long
    frame = read_frame(data, Known(), dialect, ignore=ignore)
    with naming_file(data):
        table = bnet.link_strength(frame, resamples=resamples, **recipe)
    if path is not None:
        with data_files.reporting_on(data):
            net = bnet.learn(frame, **recipe)
        if is_page:
            net.explore(path=path, strength=table)
        else:
            net.draw(path=path, names_only=True, strength=table)
        output.wrote(path)
    if as_json:
        output.print_json(table.to_dict("records"))
    else:
        output.print_frame(table.set_index("parent"), top, "{:.2f}".format)
