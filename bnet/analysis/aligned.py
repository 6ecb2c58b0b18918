"""Giving a node the same bins under several sets of params, so that its posteriors line up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bnet.inference import Engine, make_engine
from bnet.model.domains.bins import common_bins
from bnet.network import Network


def with_common_bins(nets: Sequence[Network], name: str) -> list[Engine]:
    """Return an engine for each network, in which the node `name` has the same bins in all.

    Bins that bnet chose follow the prior, and so move with the params. They are replaced by bins
    that suit every network. Bins that the user gave are left as they are.
    """
    nodes = [net.model.nodes[name] for net in nets]
    chosen = [node.bins for node in nodes if node.bins and node.bins.chosen]
    if not chosen or len({node.states for node in nodes}) == 1:
        return [net.engine for net in nets]
    bins, engines = common_bins(chosen), []
    for net, node in zip(nets, nodes, strict=True):
        own = replace(node, bins=bins, states=tuple(bins.names))
        model = replace(net.model, nodes={**net.model.nodes, name: own})
        engines.append(make_engine(model, net.engine.budget))
    return engines
