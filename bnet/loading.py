"""The public ways to get a Network, and to read a file of cases for one."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bnet import formats
from bnet.errors import QueryError, mistake
from bnet.formats.examples import example_path
from bnet.model.model import Model
from bnet.model.problems import in_file
from bnet.network import Network
from bnet.spec.build import Overrides, build
from bnet.spec.python_data import from_data
from bnet.support.files import PathLike, as_path
from bnet.support.text import listing, quote

if TYPE_CHECKING:
    import pandas as pd


def load(
    path: PathLike,
    params: Overrides = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read a network from a file.

    Parameters
    ----------
    path : str or path-like
        The file, which may be gzipped. Its suffix names the format: ``.yaml``, ``.yml`` or
        ``.json`` for bnet's own, or another tool's, such as ``.bif``, ``.xmlbif``, ``.xdsl``,
        ``.net``, ``.oobn``, ``.dne``, ``.dsc``, ``.uai``, ``.rda`` or ``.rds``.
    params : mapping, optional
        Other values for some of the model's params, as numbers or as text such as ``"60%"``.
    format : str, optional
        The format, such as "bif", in place of the one that the suffix names.
    encoding : str, optional
        The file's encoding. By default UTF-8, UTF-16 and cp1252 are recognised.

    Returns
    -------
    Network
        The network that the file defines.

    Raises
    ------
    ModelError
        If the file cannot be read, or has mistakes. It lists them all, with their lines.

    Examples
    --------
    >>> import bnet
    >>> bnet.example("cab").save("cab.yaml")
    >>> bnet.load("cab.yaml", {"witnesses": 2}).variables
    ['Culprit', 'Witness_1', 'Witness_2']
    """
    return _opened(formats.read_file(as_path(path), params, format, encoding))


def _opened(model: Model) -> Network:
    """Return a model's network, with a warning if some of its numbers are not real ones."""
    if model.placeholders:
        logging.getLogger("bnet").warning(
            "not filled in yet: %s. An answer that rests on those placeholders means nothing.",
            listing(model.placeholders),
        )
    return Network(model)


def loads(text: str | bytes, params: Overrides = None, *, format: str = "yaml") -> Network:
    """Read a network from the text of a model.

    Parameters
    ----------
    text : str or bytes
        What a model's file would hold.
    params : mapping, optional
        Other values for some of the model's params, as numbers or as text such as ``"60%"``.
    format : str, default "yaml"
        The format of the text, named by any suffix that `load` reads.

    Returns
    -------
    Network
        The network that the text defines.

    Raises
    ------
    ModelError
        If the model has mistakes. It lists them all.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.loads("nodes: {Rain: {table: {yes: 20%, no: 80%}}}")
    >>> net.query("Rain").to_dict()
    {'yes': 0.2, 'no': 0.8}
    """
    with in_file(None):
        if not isinstance(text, str | bytes):
            raise mistake(
                f"text must be a model's text, and is {quote(text)}: for a file, use load"
            )
        return _opened(formats.read(text, format, params))


def from_dict(data: Mapping[str, Any], params: Overrides = None) -> Network:
    """Build a network from Python data in the shape of the YAML format.

    Parameters
    ----------
    data : mapping
        The model, as `Network.to_dict` gives it. A table may also be a labelled DataFrame or an
        array.
    params : mapping, optional
        Other values for some of the model's params, as numbers or as text such as ``"60%"``.

    Returns
    -------
    Network
        The network that the data defines.

    Raises
    ------
    ModelError
        If the model has mistakes. It lists them all.

    Examples
    --------
    >>> import bnet
    >>> rain = {"table": {"yes": 0.2, "no": 0.8}}
    >>> wet = {"states": ["yes", "no"], "parents": ["Rain"], "table": [[0.9, 0.1], [0.1, 0.9]]}
    >>> net = bnet.from_dict({"nodes": {"Rain": rain, "Wet": wet}})
    >>> net.query("Rain", {"Wet": "yes"}).round(3).to_dict()
    {'yes': 0.692, 'no': 0.308}
    """
    with in_file(None):
        return _opened(build(from_data(data), params))


def from_pgmpy(model: Any) -> Network:
    """Build a network from a pgmpy model.

    Parameters
    ----------
    model : pgmpy.models.DiscreteBayesianNetwork or pgmpy.models.LinearGaussianBayesianNetwork
        The model, with a TabularCPD or a LinearGaussianCPD for each node.

    Returns
    -------
    Network
        The same variables, with their states and tables or their normal distributions.

    Raises
    ------
    ModelError
        If it is another kind of model, or a table is missing or not valid.

    Examples
    --------
    >>> import bnet
    >>> theirs = bnet.example("weather").to_pgmpy()
    >>> bnet.from_pgmpy(theirs).variables
    ['Weather', 'Running']
    """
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
    """Read a file of cases, as the commands do.

    The file's layout is found from the file itself. One that could be read in two ways is refused,
    with the name of the option that settles it. Rows count from 1, as in a spreadsheet.

    Parameters
    ----------
    path : str or path-like
        Delimited text such as CSV, a workbook (xlsx, xls or ods), a Parquet file or folder, a
        Netica case file or a Weka ARFF file. ``"-"`` reads CSV from standard input.
    net : Network, optional
        A network whose variables' columns are read as their states. The other columns then stay as
        they are.
    sheet : str, optional
        The sheet of a workbook. By default, the one that names the variables, or the only table.
    header : int, "auto" or None, default "auto"
        The row that names the columns, or None if no row does.
    skip : int, str or list of int, optional
        Rows that are not cases, as numbers or as text such as ``"2,40-42"``.
    keep : int, str or list of int, optional
        Rows that are cases, even though they look like units, totals or notes.
    encoding : str, optional
        The encoding of a text file. By default UTF-8, UTF-16 and cp1252 are recognised.
    separator : str, optional
        The character between cells, or "tab" or "space". By default, the one that gives the most
        regular table.
    decimal : {".", ","}, optional
        The decimal mark. By default, the numbers themselves must show it.
    missing : str or list of str, optional
        More words that stand for a blank: in every column, as ``"NULL"``, or in one, as
        ``"Age=-999"``.
    not_missing : str or list of str, optional
        Words that do not stand for a blank, given in the same way, as ``"Region=NA"``.

    Returns
    -------
    pandas.DataFrame
        The cases, indexed by their row numbers in the file.

    Raises
    ------
    QueryError
        If an option is not valid, or the file cannot be read or could be read in two ways.

    Examples
    --------
    >>> import bnet
    >>> from pathlib import Path
    >>> _ = Path("cases.csv").write_text("smoke;xray\\nyes;no\\nno;yes\\n")
    >>> bnet.read_cases("cases.csv", bnet.example("asia"))
      smoke xray
    2   yes   no
    3    no  yes
    """
    from bnet.cases.request import Dialect, Known
    from bnet.cases.whole_file import read_frame

    if not isinstance(net, Network | None):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    dialect = Dialect.of(
        sheet, header, skip, keep, encoding, separator, decimal, missing, not_missing
    )
    return read_frame(as_path(path), Known(net.model if net else None), dialect)


def example(name: str, params: Overrides = None) -> Network:
    """Return one of the example networks that come with bnet.

    Parameters
    ----------
    name : str
        One of the names that `examples` gives.
    params : mapping, optional
        Other values for some of the model's params, as numbers or as text such as ``"60%"``.

    Returns
    -------
    Network
        The example.

    Raises
    ------
    ModelError
        If there is no such example or param, or the model is not valid with these params.

    Examples
    --------
    >>> import bnet
    >>> bnet.example("cab", {"witnesses": 3})
    <Network 'Hit and run': 4 variables>
    """
    return load(example_path(name), params)
