"""A graph that may have no tables, as a picture or as another tool's text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bnet.causal.adjustment import Paths
from bnet.causal.graph import CausalGraph, GraphLike
from bnet.errors import QueryError
from bnet.inference import make_engine
from bnet.learning.structure_argument import read_structure
from bnet.model.evidence.findings import Evidence
from bnet.network import Network, VariableNames
from bnet.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bnet.drawing.captions import Mark


def draw(
    graph: GraphLike,
    cause: str | None = None,
    outcome: str | None = None,
    path: PathLike | None = None,
    *,
    hidden: VariableNames = (),
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Draw a causal graph, with its latent nodes dashed and the smallest adjustment set marked.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The causal graph, which needs no tables.
    cause, outcome : str, optional
        The two nodes, for which the adjustment set is found.
    path : str or path-like, optional
        A file to save the picture in, as PNG, SVG or PDF by its suffix.
    hidden : str or iterable of str, optional
        More nodes to take as latent.
    ax : matplotlib.axes.Axes, optional
        Axes to draw into. By default a new figure is made.
    title : str, optional
        A title in place of the graph's name.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the picture.

    Raises
    ------
    QueryError
        If a name is unknown, or only one of the cause and the outcome is given.
    BnetError
        If the graph is not valid or is too large, or the picture cannot be saved.

    Examples
    --------
    >>> import bnet
    >>> import os
    >>> figure = bnet.causal.draw(bnet.example("simpson"), "Drug", "Recovered", "simpson.png")
    >>> os.listdir()
    ['simpson.png']
    """
    from bnet.drawing import picture
    from bnet.drawing.scene import Options

    causal = CausalGraph(graph, hidden)
    marks: dict[int, Mark] = dict.fromkeys(causal.latent, "latent")
    if cause is not None and outcome is not None:
        paths = Paths(causal, cause, outcome)
        marks |= dict.fromkeys(paths.best_set() or (), "adjusted")
        marks |= {paths.cause: "cause", paths.outcome: "outcome"}
    elif cause is not None or outcome is not None:
        raise QueryError("name both the cause and the outcome, or neither. A file is path=.")
    model = causal.structure.linked
    by_node = {model.node_of[variable].name: mark for variable, mark in marks.items()}
    engine, options = make_engine(model, causal.structure.budget), Options(names_only=True)
    return picture.draw(engine, Evidence(model), options, title, path, ax, marks=by_node)


def save(graph: GraphLike, path: PathLike) -> None:
    """Write a graph that may have no tables. If that fails, any old file is left as it was.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The graph.
    path : str or path-like
        The file, whose suffix names the format: dagitty, yaml, json, dot or mermaid.

    Raises
    ------
    ModelError
        If the graph is not valid, or the format cannot hold it.
    BnetError
        If the file cannot be written.

    Examples
    --------
    >>> import bnet
    >>> bnet.causal.save([("Age", "Drug"), ("Age", "Cure"), ("Drug", "Cure")], "trial.dagitty")
    >>> bnet.causal.adjustment_sets("trial.dagitty", "Drug", "Cure")
    [{'Age'}]
    """
    structure = read_structure(graph)
    Network(structure.linked, structure.budget).save(path)
