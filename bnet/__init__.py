"""Discrete Bayesian networks: define them in YAML, query exact posteriors, and draw them."""

from bnet.errors import BnetError, ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.loading import example, examples, from_dict, from_pgmpy, load, loads
from bnet.network import Network

__version__ = "0.1.0"

__all__ = [
    "BnetError",
    "ImpossibleEvidence",
    "ModelError",
    "Network",
    "QueryError",
    "TooLarge",
    "example",
    "examples",
    "from_dict",
    "from_pgmpy",
    "load",
    "loads",
]
