"""The arguments that commands share, and turning them into a network and its evidence."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

import typer

from bnet import formats, loading
from bnet.cli.evidence_syntax import Pairs, assignments, likelihoods, observations
from bnet.errors import DataError, ModelError, QueryError, mistake
from bnet.formats import examples as bundled
from bnet.inference import Backend
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_variables
from bnet.network import Network, with_rows, with_soft_do
from bnet.support import files, numerals
from bnet.support.text import decimal, listing, quote, unknown


def number(text: str | float) -> float:
    """Read an option's value as a number, however people type it."""
    found = numerals.readings(str(text))
    if len(found) == 1:
        return float(found[0])
    if endless := numerals.infinity(str(text)):
        return endless
    cause = f"could be {' or '.join(map(decimal, found))}" if found else "is not a number"
    raise typer.BadParameter(f"{quote(text)} {cause}")


def number_option(*names: str, metavar: str, help: str) -> Any:
    """Return an option whose value is read by `number`. By default it has its parameter's name."""
    return typer.Option(*names, parser=number, metavar=metavar, help=help)


def output_file(help: str, check: Callable[..., Any] | None = None) -> Any:
    """Return the -o option. `check` is called with its value before the command runs."""
    return typer.Option("--output", "-o", metavar="FILE", callback=check, help=help)


ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="A file, or the name of an example.")
]
Observations = Annotated[
    Pairs,
    typer.Option(
        "--evidence",
        "-e",
        metavar="NODE=STATE",
        help="An observation. A=x,y means one of these states. "
        "On a repeated node it is one state per copy or step, or counts: A=x:12,y:8.",
    ),
]
Likelihood = Annotated[
    Pairs,
    typer.Option(
        "--likelihood", metavar="NODE=W,W,...", help="Soft evidence: a weight for each state."
    ),
]
Do = Annotated[
    Pairs,
    typer.Option(
        "--do",
        metavar="NODE=STATE",
        help="Set a node, ignoring its causes. A=x:30%,y:70% sets it at random.",
    ),
]
Settings = Annotated[
    Pairs, typer.Option("--set", metavar="PARAM=VALUE", help="Change one of the model's params.")
]
Memory = Annotated[
    str | None, typer.Option("--memory", metavar="SIZE", help="The memory limit. Default: 2GiB.")
]
Work = Annotated[
    float | None,
    number_option("--max-work", metavar="N", help="The limit on multiplications. Default: 2e11."),
]
Accuracy = Annotated[
    float | None, number_option(metavar="P", help="Of answers about quantities. Default: 0.001.")
]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="The variable to ask about.")]
Picture = Annotated[Path | None, output_file("Also draw a .png, .svg or .pdf.")]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Of the file, such as cp1250 or gbk."),
]
Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Do not use it.")
]
Rows = Annotated[
    list[Path] | None,
    typer.Option(
        "--data",
        metavar="FILE",
        help="Evidence with a row for each copy of the repeated nodes that its columns name. "
        "It takes the options of the DATA of fit, such as --sheet and --ignore.",
    ),
]
Candidates = Annotated[
    list[str] | None, typer.Option("--candidate", metavar="NODE", help="Consider only these.")
]
Top = Annotated[int, typer.Option(min=1, metavar="N", help="How many rows to print. JSON has all.")]
Seed = Annotated[int, typer.Option(min=0, help="For the random numbers.")]
Method = Annotated[
    str | None,
    typer.Option("--method", metavar="auto|sampling", help="Default: the model's, or else auto."),
]
Exact = Annotated[bool, typer.Option("--exact", help="Compute in fractions.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def model_path(name: str) -> Path:
    """Return the file that MODEL names. A file of an example's name comes before the example."""
    if name in bundled.examples() and not os.path.isfile(name):
        return bundled.example_path(name)
    if not Path(name).suffix and not os.path.exists(name):
        raise mistake(unknown("file or example", name, bundled.examples()))
    return Path(name)


def open_model(name: str, settings: Pairs = None, encoding: str | None = None) -> Network:
    return loading.load(model_path(name), assignments(settings, "--set"), encoding=encoding)


def open_graph(name: str, settings: Pairs = None, encoding: str | None = None) -> Network:
    """Open a model for a command that can do without tables. A node that has none is in doubt."""
    try:
        return open_model(name, settings, encoding)
    except ModelError:
        if not formats.may_lack_tables(files.suffix_of(path := model_path(name))):
            raise
        if not (
            structure := formats.read_structure_file(path, assignments(settings, "--set"))
        ).bare:
            raise
    return Network(structure.linked, structure.budget)


class Setup(NamedTuple):
    """A network and the evidence on it, in the form that the Python interface takes."""

    net: Network
    evidence: dict[str, Any]
    likelihood: dict[str, Any]
    do: dict[str, Any]

    @property
    def known(self) -> dict[str, Any]:
        """The evidence as keyword arguments."""
        return {"evidence": self.evidence, "likelihood": self.likelihood, "do": self.do}

    def accuracy(self, names: Iterable[str]) -> float | None:
        """Return the accuracy of an answer about these variables, or None if it is exact."""
        variables = find_variables(self.net.model, names)
        return self.net.engine.accuracy(variables, self.resolve(), Backend.posterior)

    def resolve(self) -> Evidence:
        return resolve(self.net.model, **self.known)


def with_options(
    make: Callable[..., Any], hidden: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that gives a command the parameters of `make`, as well as its own.

    `make` is called with their values, and its result is the command's first argument. Typer reads
    a command's options from its signature, so the signature is rewritten. A parameter that both
    have is declared as the command has it, and its value goes to both. Options that are `hidden`
    are left out of the help.
    """
    shared = list(inspect.signature(make, eval_str=True).parameters.values())
    for place, parameter in enumerate(shared if hidden else ()):
        kind, option = copy.deepcopy(get_args(parameter.annotation))
        option.hidden = True
        shared[place] = parameter.replace(annotation=Annotated[kind, option])

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        first, *own = inspect.signature(command, eval_str=True).parameters.values()
        names = [p.name for p in own]

        @wraps(command)
        def run(**given: Any) -> Any:
            made = make(**{p.name: given[p.name] for p in shared})
            return command(**{first.name: made}, **{name: given[name] for name in names})

        leading = [p for p in shared if p.default is p.empty]
        parameters = [*leading, *own, *(p for p in shared[len(leading) :] if p.name not in names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _with_limits(opener: Callable[[str, Pairs], Network]) -> Callable[..., Network]:
    """Return a function that opens a model, and takes the options for its limits and method."""

    def open_limited(
        model: ModelArgument,
        settings: Settings = None,
        memory: Memory = None,
        work: Work = None,
        accuracy: Accuracy = None,
        method: Method = None,
        seed: Seed = 0,
    ) -> Network:
        net = opener(model, settings)
        budget = net.engine.budget.with_method(method or net.model.method, seed or 0)
        return Network(net.model, budget.replace(memory, work, accuracy))

    return open_limited


open_network = _with_limits(open_model)
with_network = with_options(open_network)


def file_options(
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    header: Annotated[
        str, typer.Option(metavar="ROW", help="The row that names the columns, or none.")
    ] = "auto",
    skip: Annotated[
        list[str] | None, typer.Option(metavar="ROWS", help="Rows that are not cases: 2,40-42.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="ROWS", help="Rows that are, however they look.")
    ] = None,
    encoding: Encoding = None,
    separator: Annotated[
        str | None, typer.Option(metavar="MARK", help="Between cells: a character, tab or space.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: a point or a comma.")
    ] = None,
    missing: Annotated[
        Pairs, typer.Option(metavar="[COLUMN=]WORD", help="It stands for a blank: NULL, or -999.")
    ] = None,
    not_missing: Annotated[
        Pairs, typer.Option(metavar="[COLUMN=]WORD", help="It is a value: Region=NA.")
    ] = None,
) -> tuple[Any, ...]:
    """Return the arguments of `Dialect.of`, whose import would slow a command with no file."""
    skipped, kept = (",".join(rows) if rows else () for rows in (skip, keep))
    return sheet, header, skipped, kept, encoding, separator, decimal, missing, not_missing


@with_options(file_options, hidden=True)
def _setup(
    dialect: tuple[Any, ...],
    net: Network,
    evidence: Observations = None,
    rows: Rows = None,
    likelihood: Likelihood = None,
    do: Do = None,
    ignore: Annotated[list[str] | None, typer.Option(hidden=True)] = None,
) -> Setup:
    columns: dict[str, Any] = {}
    if rows:
        from bnet.cases.io.readers import naming_file  # these import pandas
        from bnet.cases.request import Dialect
        from bnet.cli.data_files import read_steps

        if len(rows) > 1:
            raise QueryError("--data takes one file: put all the rows in it")
        frame = read_steps(net.model, rows[0], Dialect.of(*dialect), ignore)
        with naming_file(rows[0]):
            net, columns = with_rows(net, frame)
            if columns is frame:
                raise DataError("no column names a repeated node. To score rows, use predict.")
            if len(columns) < frame.shape[1] and columns.keys() <= set(net.model.given):
                raise DataError("only 'given' nodes have a column: rename or --ignore the rest")
    seen = observations(net.model, evidence, "-e")
    if twice := columns.keys() & seen.keys():
        raise QueryError(f"{listing(twice)} is given by -e, and is also a column: keep one")
    weights = likelihoods(net.model, likelihood)
    net, hard = with_soft_do(net, observations(net.model, do, "--do"))
    return Setup(net, columns | seen, weights, hard)


def with_setup_from(
    opener: Callable[[str, Pairs], Network],
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return the decorator that gives a command a `Setup`, whose model is opened in this way."""
    return with_options(with_options(_with_limits(opener))(_setup))


with_setup = with_setup_from(open_model)
with_graph_setup = with_setup_from(open_graph)
