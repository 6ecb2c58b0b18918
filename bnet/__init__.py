"""Bayesian networks: define them in YAML, query posteriors, and draw them."""

import importlib
from typing import TYPE_CHECKING, Any

from bnet.errors import BnetError, BnetWarning, ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.formats.examples import examples
from bnet.loading import example, from_dict, from_pgmpy, load, loads, read_cases
from bnet.network import Network

if TYPE_CHECKING:
    from bnet import analysis, causal, charts, editing
    from bnet.editing import diff
    from bnet.learning.evaluation.evaluate import evaluate
    from bnet.learning.imputation import impute
    from bnet.learning.parameters.fitting import fit
    from bnet.learning.parameters.updating import update
    from bnet.learning.structure.learner import learn
    from bnet.learning.structure.strength import link_strength

__version__ = "0.1.0"

__all__ = [
    "BnetError",
    "BnetWarning",
    "ImpossibleEvidence",
    "ModelError",
    "Network",
    "QueryError",
    "TooLarge",
    "analysis",
    "causal",
    "charts",
    "diff",
    "editing",
    "evaluate",
    "example",
    "examples",
    "fit",
    "from_dict",
    "from_pgmpy",
    "impute",
    "learn",
    "link_strength",
    "load",
    "loads",
    "read_cases",
    "update",
]

# Importing all of these takes longer than learning a small network, so each is imported alone.
_LEARNING = {
    "evaluate": "evaluation.evaluate",
    "fit": "parameters.fitting",
    "impute": "imputation",
    "learn": "structure.learner",
    "link_strength": "structure.strength",
    "update": "parameters.updating",
}


def __getattr__(name: str) -> Any:
    """Import the parts that need pandas or matplotlib when they are first used."""
    if name in ("analysis", "causal", "charts", "editing", "sklearn"):
        return importlib.import_module(f"bnet.{name}")
    if name == "diff":
        return importlib.import_module("bnet.editing").diff
    if name in _LEARNING:
        return getattr(importlib.import_module(f"bnet.learning.{_LEARNING[name]}"), name)
    raise AttributeError(f"module 'bnet' has no attribute '{name}'")
