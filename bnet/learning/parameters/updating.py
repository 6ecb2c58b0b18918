"""More rows for a network that was fitted."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from bnet.cases import frames
from bnet.errors import QueryError
from bnet.learning.data import recorded_weights
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.fitting import fit_frame
from bnet.learning.parameters.structure import read_structure
from bnet.model.evidence.lookup import counts_of
from bnet.network import Names, Network
from bnet.support import arguments
from bnet.support.text import quote


def update(
    net: Network,
    frame: Any,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    hidden: Names = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
    max_iterations: int = 500,
    tolerance: float = 1e-8,
) -> Network:
    """A new network, as if fitted to the old rows and these together. Its links and bins stay.

    That is exact if both are complete. With blanks it is an estimate of that, and is refused if
    a table was guessed too much for the estimate to hold.
    A node with no counts keeps its table. The options are those of `fit`.
    """
    if not isinstance(net, Network):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    counts = counts_of(net.model, net.model.nodes)
    settings, frame = EMSettings.of(seed, max_iterations, tolerance), frames.without(frame, ignore)
    return fit_frame(
        read_structure(net),
        frame,
        lambda _, name: counts[name],
        settings,
        weights=recorded_weights(net.model, frame.columns, weights),
        sequence=sequence,
        fixed=[name for name in net.model.nodes if name not in (counts.keys() | net.decisions)],
        hidden=hidden,
    )
