"""Commands that fit a model's tables to a file of cases."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import bnet
from bnet import formats
from bnet.cases.loading import read_frame
from bnet.cases.request import Dialect, Known
from bnet.cli import output
from bnet.cli.data_files import (
    Data,
    Hidden,
    IgnoreOption,
    Pseudocount,
    Weights,
    reporting_on,
    with_dialect,
)
from bnet.cli.evidence_syntax import assignments
from bnet.cli.options import (
    JsonOption,
    MemoryOption,
    ModelArgument,
    Seed,
    SetOption,
    WorkOption,
    model_path,
    number,
    open_model,
)
from bnet.learning.parameters.structure import read_structure
from bnet.network import Network
from bnet.support import files


def _writable(path: Path | None) -> Path | None:
    """Checked before the work, which may be long."""
    if path is not None:
        formats.writable(files.suffix_of(path))
    return path


ModelOut = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", callback=_writable, help="Default: YAML on stdout."
    ),
]
SequenceOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Names each row's sequence. Rows are then its steps."),
]
Iterations = Annotated[int, typer.Option("--max-iterations", min=1, help="Of EM.")]


def write_model(net: Network, path: Path | None, as_json: bool) -> None:
    assert net.report
    typer.echo(net.report, err=True)
    if path is not None:
        net.save(path)
        output.wrote(path)
    if as_json and path is not None:
        output.print_json(asdict(net.report))
    elif path is None:
        output.data_stream().write(net.dumps("json" if as_json else "yaml"))


@with_dialect
def fit(
    dialect: Dialect,
    model: ModelArgument,
    data: Data,
    path: ModelOut = None,
    pseudocount: Pseudocount = None,
    weights: Weights = None,
    sequence: SequenceOption = None,
    fixed: Annotated[list[str] | None, typer.Option(metavar="NODE", help="Keep its table.")] = None,
    hidden: Hidden = None,
    ignore: IgnoreOption = None,
    prior_weight: Annotated[
        float,
        typer.Option(parser=number, metavar="N", help="Count each table row as so many cases."),
    ] = 0,
    iterations: Iterations = 500,
    seed: Seed = 0,
    settings: SetOption = None,
    memory: MemoryOption = None,
    work: WorkOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a model's tables to a file of cases. The model may give its structure alone.

    \b
    Examples:
      bnet fit asia cases.csv -o fitted.yaml
      bnet fit asia cases.csv --fixed either --prior-weight 50
      bnet fit machine weeks.csv --sequence machine --ignore Wear
    """
    structure = read_structure(model_path(model), assignments(settings, "--set"))
    structure = structure._replace(budget=structure.budget.replace(memory, work))
    frame = read_frame(data, Known(structure.model, structure.open), dialect, weights, ignore or ())
    with reporting_on(data):
        net = bnet.fit(
            structure,
            frame,
            pseudocount,
            weights=weights,
            sequence=sequence,
            fixed=fixed or (),
            hidden=hidden or (),
            prior_weight=prior_weight,
            seed=seed,
            max_iterations=iterations,
        )
    write_model(net, path, as_json)


@with_dialect
def update(
    dialect: Dialect,
    model: ModelArgument,
    data: Data,
    path: ModelOut = None,
    weights: Weights = None,
    sequence: SequenceOption = None,
    hidden: Hidden = None,
    ignore: IgnoreOption = None,
    iterations: Iterations = 500,
    seed: Seed = 0,
    memory: MemoryOption = None,
    work: WorkOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add more cases to a fitted model, as if it were fitted to them all.

    \b
    Examples:
      bnet update fitted.yaml march.csv -o updated.yaml
    """
    net = open_model(model).with_limits(memory, work)
    frame = read_frame(data, Known(net.model), dialect, weights, ignore or ())
    with reporting_on(data):
        net = bnet.update(
            net,
            frame,
            weights=weights,
            sequence=sequence,
            hidden=hidden or (),
            seed=seed,
            max_iterations=iterations,
        )
    write_model(net, path, as_json)
