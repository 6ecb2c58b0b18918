"""Commands about model files."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from bnet import formats, loading
from bnet.cli import options, output
from bnet.errors import BnetError
from bnet.formats import examples as bundled
from bnet.support import files
from bnet.support.text import listing, quote


def examples(
    name: Annotated[str | None, typer.Argument(help="The example to print.")] = None,
    data: Annotated[bool, typer.Option("--data", help="Print its file of cases.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the example networks, or print one to start from.

    \b
    Examples:
      bnet examples
      bnet examples cab > mine.yaml
      bnet examples spam --data > mail.csv
    """
    if data and name is None:
        raise BnetError("--data needs the name of an example, as in: bnet examples spam --data")
    if name is not None:
        path = bundled.example_path(name)
        if data and not (path := path.with_name(f"{name}_synthetic.csv")).exists():
            raise BnetError(f"the example {quote(name)} has no data: draw some with bnet sample")
        source = path.read_text(encoding="utf-8")
        if as_json:
            output.print_json({name: source})
        else:
            output.data_stream().write(source)
        return
    nets = {name: loading.example(name) for name in bundled.examples()}
    if as_json:
        about = {key: {"name": n.name, "description": n.description} for key, n in nets.items()}
        output.print_json(about)
    else:
        output.print_rows([[key, n.name, n.description] for key, n in nets.items()], indent="")


def convert(
    model: options.ModelArgument,
    path: Annotated[str, typer.Argument(metavar="OUT", help="A file, or - for stdout.")],
    format: Annotated[
        str | None, typer.Option("--to", metavar="FORMAT", help="Default: by the suffix of OUT.")
    ] = None,
    rename: Annotated[
        bool, typer.Option("--rename", help="Replace names that the format cannot hold.")
    ] = False,
    settings: options.Settings = None,
    accuracy: options.Accuracy = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a network as YAML, JSON, BIF, XDSL, NET, XMLBIF, UAI, DOT, Mermaid or dagitty.

    \b
    Examples:
      bnet convert asia asia.xdsl
      bnet convert asia.xdsl asia.yaml
      bnet convert thief thief.bif --rename
      bnet convert cab - --to mermaid
    """
    net = options.open_graph(model, settings, encoding).with_limits(accuracy=accuracy)
    if path == "-":
        output.data_stream().write(net.dumps(format or "yaml", rename=rename))
    else:
        net.save(path, format=format, rename=rename)
        output.wrote(path)
    format = format or files.suffix_of(Path(path))
    if not formats.holds_only_tables(format):
        return
    if net.model.training.counts:
        output.note("this format leaves out the counts, which update and uncertainty need")
    if net.model.has_causal_doubts:
        output.note("it also leaves out why --do may be wrong on these tables, and is refused here")
    payoffs = [each.name for each in net.model.utilities if each.decision is None]
    for what, left in (("decisions", net.model.decisions), ("payoffs", payoffs)):
        if left and formats.leaves_out_decisions(format):
            output.note(f"this format leaves out the {what} {listing(left)}")
    if net.model.quantities and not formats.keeps_quantities(net.model, format):
        names = listing([name for name in net.model.nodes if name in net.model.quantities])
        typer.echo(f"To fit this format, {names} became tables over bins.", err=True)


def schema() -> None:
    """Print the JSON Schema of the YAML format, for an editor to complete and check keys.

    \b
    Examples:
      bnet schema > bnet.schema.json
    """
    from bnet.spec import schema

    output.print_json(schema.schema())
