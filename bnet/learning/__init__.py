"""From data to a network: its tables, its links, how sure they are, and how well it predicts.

Imports run one way: `evaluation` uses `structure`, which uses `parameters`. The modules beside
them read a frame's columns and weights, and the structure to fit, for all three.
"""

from bnet.learning.evaluation.evaluate import evaluate
from bnet.learning.evaluation.scores import Evaluation
from bnet.learning.parameters.fitting import fit
from bnet.learning.parameters.updating import update
from bnet.learning.structure.learner import learn
from bnet.learning.structure.strength import link_strength

__all__ = ["Evaluation", "evaluate", "fit", "learn", "link_strength", "update"]
