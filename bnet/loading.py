"""The public ways to get a Network, and to read a file of cases for one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bnet import formats
from bnet.errors import QueryError, mistake
from bnet.formats.examples import example_path
from bnet.model.problems import in_file
from bnet.network import Network
from bnet.spec.build import Overrides, build
from bnet.spec.labelled import from_data
from bnet.support import files
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote

if TYPE_CHECKING:
    import pandas as pd


def load(
    path: PathLike,
    params: Overrides = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read a file in the format that its suffix names, gzipped or not.

    `params` replaces some of the file's own. Raises a ModelError that lists every mistake.
    """
    return Network(formats.read_file(as_path(path), params, format, encoding))


def loads(text: str | bytes, params: Overrides = None, *, format: str = "yaml") -> Network:
    """Read the text of a model."""
    with in_file(None):
        source = files.decode(text, "the model") if isinstance(text, bytes) else text
        if not isinstance(source, str):
            raise mistake(
                f"text must be a model's text, and is {quote(text)}: for a file, use load"
            )
        return Network(formats.read(source, format, params))


def from_dict(data: Mapping[str, Any], params: Overrides = None) -> Network:
    """Build a network from Python data in the shape of the YAML format."""
    with in_file(None):
        return Network(build(from_data(data), params))


def from_pgmpy(model: Any) -> Network:
    """Build a network from a pgmpy DiscreteBayesianNetwork."""
    from bnet.formats.foreign import objects

    return Network(objects.from_pgmpy(model))


def read_cases(
    path: PathLike,
    net: Network | None = None,
    *,
    sheet: str | None = None,
    header: int | str | None = "auto",
    skip: int | str | Iterable[int] = (),
    keep: int | str | Iterable[int] = (),
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: str | Iterable[str] = (),
    not_missing: str | Iterable[str] = (),
) -> pd.DataFrame:
    """A file of cases as the commands read it, indexed by row number.

    With a network, its variables' columns are read as their states, and the rest stay as they are.
    Rows count from 1, as in a spreadsheet. `header` is the row that names the columns, or None if
    none does. `skip` is rows that are not cases, and `keep` rows that are, however they look.
    `missing` is words that stand for a blank, and `not_missing` words that do not, in every column
    or in one: "NULL", or "Region=NA".
    """
    from bnet.cases.loading import read_frame
    from bnet.cases.request import Dialect, Known

    if not isinstance(net, Network | None):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    dialect = Dialect.of(
        sheet, header, skip, keep, encoding, separator, decimal, missing, not_missing
    )
    return read_frame(as_path(path), Known(net.model if net else None), dialect)


def example(name: str, params: Overrides = None) -> Network:
    """One of the scenarios that come with bnet. `examples()` lists them."""
    return load(example_path(name), params)
