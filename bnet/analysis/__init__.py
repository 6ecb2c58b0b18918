"""Show the working, and say what to do next. Each function takes a Network and gives pandas."""

from bnet.analysis.bayes_table import bayes_table
from bnet.analysis.compare import compare
from bnet.analysis.decide import decide
from bnet.analysis.impact import impact
from bnet.analysis.natural_frequencies import natural_frequencies
from bnet.analysis.next_test import next_test
from bnet.analysis.param_sensitivity import param_sensitivity
from bnet.analysis.sensitivity import sensitivity
from bnet.analysis.solve import Solution, solve
from bnet.analysis.summary import summary
from bnet.analysis.sweep import sweep
from bnet.analysis.swings import swings
from bnet.analysis.trace import trace
from bnet.analysis.track import track
from bnet.analysis.uncertainty import uncertainty
from bnet.analysis.value_of_information import value_of_information

__all__ = [
    "Solution",
    "bayes_table",
    "compare",
    "decide",
    "impact",
    "natural_frequencies",
    "next_test",
    "param_sensitivity",
    "sensitivity",
    "solve",
    "summary",
    "sweep",
    "swings",
    "trace",
    "track",
    "uncertainty",
    "value_of_information",
]
