"""From data to a network: its tables, its links, how sure they are, and how well it predicts."""

from bnet.learning.evaluation import evaluate
from bnet.learning.fitting import fit
from bnet.learning.learner import learn
from bnet.learning.scores import Evaluation
from bnet.learning.strength import link_strength
from bnet.learning.updating import update

__all__ = ["Evaluation", "evaluate", "fit", "learn", "link_strength", "update"]
