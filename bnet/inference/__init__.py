"""Inference. `Engine` is the only door: the rest of bnet imports nothing else from here but data.

A network is a product of factors, one per table. Summing a variable out of that product needs
only the factors that mention it (Zhang and Poole, 1994), so a query is a list of small steps. The
compiled `core` plans and runs them, and `quantities` turns quantities into tables for it.
"""

from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK, Cases
from bnet.inference.engine import Engine, Expectation
from bnet.inference.mpe import Explanation
from bnet.inference.report import Plan

__all__ = ["BLANK", "Budget", "Cases", "Engine", "Expectation", "Explanation", "Plan"]
