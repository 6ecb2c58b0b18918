"""Stage 4: the loops that make the cells fine enough for an answer.

From the inside out: a `Discretiser` builds the tables on the current cells. An `Adaptation` splits
cells and has the tables built again, until the cells suit the posterior. `refine` answers on those
cells, halves them and repeats, until the answers agree. Start with that, in `convergence.py`.
"""
