"""From data to a network: its tables, its structure, and how well it predicts."""

from bnet.learning.evaluation import Evaluation, evaluate
from bnet.learning.fitting import fit
from bnet.learning.search import learn

__all__ = ["Evaluation", "evaluate", "fit", "learn"]
