"""Cause and effect: what to adjust for, how large an effect is, and what would have happened.

Most functions take a *graph*, which needs no tables. It is anything that `bnet.fit` takes as a
structure: a `Network`, a file (a ``.dagitty`` file too), a dict, a list of (cause, effect) pairs,
or a networkx graph. Its arrows are taken to be causal, and it must have every common cause.
"""

from bnet.causal.adjustment import adjustment_sets, explain
from bnet.causal.counterfactuals import counterfactual
from bnet.causal.effects import Effect, effect
from bnet.causal.files import draw, save
from bnet.causal.graph_checks import check_graph

__all__ = [
    "Effect",
    "adjustment_sets",
    "check_graph",
    "counterfactual",
    "draw",
    "effect",
    "explain",
    "save",
]
