"""Changing a network's shape without typing its tables again, and comparing two networks.

Each function returns a new `Network`. One that came from YAML still saves as that text, changed
only where the network has changed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from bnet.checks.diff.models import differences
from bnet.errors import QueryError
from bnet.model.model import Model
from bnet.network import Network
from bnet.spec.reshaping import absorbing, links, merging, renaming, restating
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "absorb",
    "link",
    "merge_states",
    "read_tables",
    "rename",
    "set_states",
    "unlink",
    "write_tables",
]


def _model(net: Network) -> Model:
    if not isinstance(net, Network):
        raise QueryError(f"this takes a Network, and was given {quote(net)}: load a file first")
    return net.model


def rename(
    net: Network,
    names: Mapping[str, str] | None = None,
    *,
    states: Mapping[str, Mapping[str, str]] | None = None,
) -> Network:
    """Give other names to nodes and states, in tables, expressions and saved queries alike.

    No answer moves, and counts stay. A saved query is left out only if it has a `data` file, whose
    columns may have the old names.

    Parameters
    ----------
    net : Network
        The network.
    names : mapping, optional
        The new name of each of some nodes, decisions, payoffs, instances of parts, or params.
    states : mapping, optional
        For each of some nodes or decisions, by its old name: the new name of each of some states.

    Returns
    -------
    Network
        The same network under the new names.

    Raises
    ------
    QueryError
        If there is no such node or state.
    ModelError
        If a new name is taken, or a definition goes by the old names, as one does that compares two
        nodes or reads states as numbers.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> asia = bnet.example("asia")
    >>> net = editing.rename(asia, {"lung": "Cancer"}, states={"lung": {"yes": "present"}})
    >>> net.query("Cancer").round(3).to_dict()
    {'present': 0.055, 'no': 0.945}
    """
    return Network(renaming.rename(_model(net), names, states), net.engine.budget)


def link(net: Network, parent: str, child: str) -> Network:
    """Add a link. The child's rows are repeated for each of the parent's states, to be filled in.

    No answer moves, unless the child is a decision, which then knows the parent. A noisy-MAX gets a
    cause with no effect, a ranked node becomes a table, and any other definition only lists the new
    parent. The child loses its counts, which do not say how its cases divide.

    Parameters
    ----------
    net : Network
        The network.
    parent : str
        A node or a decision.
    child : str
        A node, a decision or a payoff.

    Returns
    -------
    Network
        The network with the link.

    Raises
    ------
    QueryError
        If there is no such node.
    ModelError
        If the link is there already, or would make a cycle.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> net = editing.link(bnet.example("asia"), "asia", "bronc")
    >>> net.parents("bronc")
    ['smoke', 'asia']
    >>> net.table("bronc")["yes"].tolist()
    [0.6, 0.6, 0.3, 0.3]
    """
    return Network(links.link(_model(net), parent, child), net.engine.budget)


def unlink(net: Network, parent: str, child: str) -> Network:
    """Remove a link. The child's rows are averaged, by how likely each state of the parent is.

    The child's distribution given its other parents stays, and so does its marginal. So does any
    answer that involves neither the child nor a descendant. Answers that relate the child to the
    old parent move, and so may the marginals of descendants that depend on both.

    An averaged row is in plain numbers, and no longer follows any params. If the weights involve a
    quantity, they are accurate to 1e-5. The child keeps its counts if they still give its table.

    Parameters
    ----------
    net : Network
        The network.
    parent : str
        A node or a decision.
    child : str
        A node. If it is a decision, it no longer knows the parent.

    Returns
    -------
    Network
        The network without the link.

    Raises
    ------
    QueryError
        If there is no such node.
    ModelError
        If there is no such link, or no one average: the child is a quantity or a payoff that reads
        the parent, or the parent's probabilities depend on a decision or on the step in time.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> net = editing.unlink(bnet.example("asia"), "smoke", "bronc")
    >>> net.to_dict()["nodes"]["bronc"]["table"]
    {'yes': '45%', 'no': '55%'}
    """
    return Network(links.unlink(_model(net), net.engine.budget, parent, child), net.engine.budget)


def absorb(net: Network, node: str) -> Network:
    """Sum a node out. Its children take over its parents, and are linked to each other.

    The joint distribution of the other nodes stays, so no answer to a question about evidence
    moves. If the node had several children, the links between them are not causal: the answer to a
    `do` on one of those children, or on a node that is now a new parent of one, may move.

    The children's tables are in plain numbers, and lose their counts.

    Parameters
    ----------
    net : Network
        The network.
    node : str
        The node to remove.

    Returns
    -------
    Network
        The network without the node.

    Raises
    ------
    QueryError
        If there is no such node.
    ModelError
        If no tables can take its place: it or a child is defined by a quantity, it has repeated
        children that it ties together, or a decision or a payoff depends on it. Or it is a common
        cause that was latent or cut into bins in fitting, since `do` is refused because of it.
    TooLarge
        If a child's table would be too large to save.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> net = editing.absorb(bnet.example("asia"), "either")
    >>> net.parents("xray")
    ['lung', 'tub']
    >>> net.query("lung", {"xray": "yes", "dysp": "yes"}).round(4).tolist()
    [0.6213, 0.3787]
    """
    return Network(absorbing.absorb(_model(net), node), net.engine.budget)


def merge_states(net: Network, node: str, states: Mapping[str, Iterable[str]]) -> Network:
    """Join some of a node's states. Its own entries are added up, and its children's rows averaged.

    The node's distribution stays, with its ancestors', and so does each child's given its parents.
    What moves is whatever went through the difference between the old states: how the children
    bear on each other and on the node's ancestors, and so what lies below several of them.

    The node keeps its counts, and a child does if they still give its table. A saved query that
    names a state which has gone is left out.

    Parameters
    ----------
    net : Network
        The network.
    node : str
        A node with named states.
    states : mapping
        For each new state, the old ones that it joins. It takes the place of the first of them.

    Returns
    -------
    Network
        The network with fewer states.

    Raises
    ------
    QueryError
        If there is no such node or state, or a state is in two of the new ones.
    ModelError
        If the node is numeric, or a child has no one average, as for `unlink`.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> weather = bnet.example("weather")
    >>> net = editing.merge_states(weather, "Weather", {"dull": ["cloudy", "rainy"]})
    >>> net.states("Weather")
    ['sunny', 'dull']
    """
    merged = merging.merge_states(_model(net), net.engine.budget, node, states)
    return Network(merged, net.engine.budget)


def set_states(net: Network, node: str, states: Iterable[str]) -> Network:
    """Add states to a node, or remove some. A state that keeps its name keeps its numbers.

    A new state has probability 0, and its children's rows for it are uniform. So is any row that
    gave some probability to a state that has gone. A child's law is copied from another state. Each
    node whose numbers are then not all real is marked as a `placeholder`, until it is given some.

    Parameters
    ----------
    net : Network
        The network.
    node : str
        A node with named states.
    states : iterable of str
        All its new states, in order.

    Returns
    -------
    Network
        The network with those states.

    Raises
    ------
    QueryError
        If there is no such node.
    ModelError
        If the node is numeric or a decision, or an expression or a payoff needs the old states.

    Examples
    --------
    >>> import bnet
    >>> from bnet import editing
    >>> net = editing.set_states(bnet.example("cab"), "Culprit", ["red", "blue", "green"])
    >>> witness = net.to_dict()["nodes"]["Witness"]
    >>> witness["table"]["green"], witness["placeholder"]
    ('uniform', 'true')
    """
    return Network(restating.set_states(_model(net), node, states), net.engine.budget)


def write_tables(net: Network, path: PathLike) -> None:
    """Write the tables and params as a workbook, for someone to fill in.

    Parameters
    ----------
    net : Network
        The network.
    path : str or path-like
        A file that ends in ``.xlsx``. It gets a sheet for each node, and one for the params.

    Raises
    ------
    TooLarge
        If the tables have over a million entries.

    See Also
    --------
    read_tables : Take the workbook back.

    Examples
    --------
    >>> import bnet
    >>> import openpyxl
    >>> from bnet import editing
    >>> editing.write_tables(bnet.example("cab"), "tables.xlsx")
    >>> openpyxl.load_workbook("tables.xlsx").sheetnames
    ['Params', 'Culprit', 'Witness']
    """
    from bnet.spreadsheet import writing

    writing.write_tables(_model(net), as_path(path))


def read_tables(net: Network, path: PathLike) -> Network:
    """Return the network with the numbers from a workbook that `write_tables` made.

    A cell that has not changed keeps its expression, and a node with no sheet stays as it is.

    Parameters
    ----------
    net : Network
        The network that the workbook was made from.
    path : str or path-like
        The workbook, as xlsx, xls or ods.

    Returns
    -------
    Network
        The network with the new numbers.

    Raises
    ------
    ModelError
        If the workbook has mistakes. It lists them all, each with its sheet and cell.

    Examples
    --------
    >>> import bnet
    >>> import openpyxl
    >>> from bnet import editing
    >>> cab = bnet.example("cab")
    >>> editing.write_tables(cab, "tables.xlsx")
    >>> book = openpyxl.load_workbook("tables.xlsx")
    >>> book["Culprit"]["A6"], book["Culprit"]["B6"] = 0.85, 0.15
    >>> book.save("tables.xlsx")
    >>> editing.read_tables(cab, "tables.xlsx").to_dict()["nodes"]["Culprit"]["table"]
    {'red': '85%', 'blue': '15%'}
    """
    from bnet.spreadsheet import reading

    return Network(reading.read_tables(_model(net), as_path(path)), net.engine.budget)


def diff(old: Network, new: Network) -> pd.DataFrame:
    """List how two networks differ in what they mean, with the largest change first.

    It does not matter how they are written, in what order, or in what format. Labels, descriptions,
    counts and saved queries are not compared. Nor is a param that only one of them has.

    Parameters
    ----------
    old, new : Network
        The two networks.

    Returns
    -------
    pandas.DataFrame
        A row for each node, link, state, entry and param that differs, with the columns ``node``,
        ``what``, ``old`` and ``new``. What a network lacks is None. It is empty if they mean the
        same. Changes of shape come first, and then the numbers.

    Examples
    --------
    >>> import bnet
    >>> asia = bnet.example("asia")
    >>> bnet.diff(asia, asia.edit({"smoke": {"table": [0.3, 0.7]}}))
        node    what  old  new
    0  smoke  P(yes)  0.5  0.3
    1  smoke   P(no)  0.5  0.7
    >>> bnet.diff(asia, bnet.loads(asia.dumps("bif"), format="bif")).empty
    True
    """
    import pandas as pd

    rows = differences(_model(old), _model(new))
    return pd.DataFrame(rows, columns=["node", "what", "old", "new"], dtype=object)
