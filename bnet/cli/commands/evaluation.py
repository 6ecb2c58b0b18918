"""The command that scores a network's predictions."""

from __future__ import annotations

import textwrap
from typing import Annotated

import typer

import bnet
from bnet.cases import frames
from bnet.cases.loading import read_frame
from bnet.cases.request import Dialect, Known
from bnet.cli import output
from bnet.cli.data_files import (
    Data,
    Hidden,
    IgnoreOption,
    Pseudocount,
    UnknownChoice,
    UnknownOption,
    Weights,
    reporting_on,
    with_dialect,
)
from bnet.cli.options import (
    JsonOption,
    MemoryOption,
    ModelArgument,
    Picture,
    Seed,
    SetOption,
    Target,
    WorkOption,
    open_model,
)
from bnet.learning.data import recorded_weights, weights_column
from bnet.model.evidence.lookup import find_variables
from bnet.support.text import decimal


@with_dialect
def evaluate(
    dialect: Dialect,
    model: ModelArgument,
    data: Data,
    target: Target,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate: learn it again for each fold.")
    ] = None,
    pseudocount: Pseudocount = None,
    weights: Weights = None,
    unknown: UnknownOption = UnknownChoice.raise_,
    hidden: Hidden = None,
    ignore: IgnoreOption = None,
    seed: Seed = 0,
    path: Picture = None,
    settings: SetOption = None,
    memory: MemoryOption = None,
    work: WorkOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a network's predictions: accuracy, log loss, Brier score and AUC.

    \b
    Examples:
      bnet evaluate spam mail.csv Spam
      bnet evaluate spam mail.csv Spam --folds 5 -o calibration.png
    """
    net, hidden = open_model(model, settings).with_limits(memory, work), hidden or []
    frame = read_frame(data, Known(net.model), dialect, weights, ignore or ())
    with reporting_on(data):
        used = frames.match_columns(
            net.model, frame.columns, hidden=find_variables(net.model, hidden)
        )
        weighing = weights_column(
            net.model, frame.columns, recorded_weights(net.model, frame.columns, weights)
        )
        output.say_columns(frame.columns, [*used.values(), weighing])
        if unknown is UnknownChoice.blank:
            output.say_blanked(frames.count_unknown(net.model, frame, used))
        result = bnet.evaluate(
            net,
            frame,
            target,
            folds=folds,
            pseudocount=pseudocount,
            weights=weights,
            unknown=unknown.value,
            hidden=hidden,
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
        "AUC": result.auc,
    }
    output.print_rows(
        [["Rows", f"{result.rows:,}"], *([k, decimal(v, 4)] for k, v in figures.items())], indent=""
    )
    typer.echo()
    output.print_frame(result.confusion.rename_axis("actual \\ predicted"))
    if result.note:
        typer.echo(f"\n{textwrap.fill(result.note, 100)}")
