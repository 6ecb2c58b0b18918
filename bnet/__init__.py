"""Discrete Bayesian networks: define them in YAML, query exact posteriors, and draw them."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from bnet.errors import BnetError, ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.loading import example, examples, from_dict, from_pgmpy, load, loads
from bnet.network import Network

if TYPE_CHECKING:
    from bnet import analysis, charts

__version__ = "0.1.0"

__all__ = [
    "BnetError",
    "ImpossibleEvidence",
    "ModelError",
    "Network",
    "QueryError",
    "TooLarge",
    "analysis",
    "charts",
    "example",
    "examples",
    "from_dict",
    "from_pgmpy",
    "load",
    "loads",
]


def __getattr__(name: str) -> ModuleType:
    """These need pandas or matplotlib, so they are imported when first used."""
    if name in ("analysis", "charts"):
        return importlib.import_module(f"bnet.{name}")
    raise AttributeError(f"module 'bnet' has no attribute '{name}'")
