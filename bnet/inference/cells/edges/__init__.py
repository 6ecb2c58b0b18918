"""Stage 2: where one quantity's cells end.

`breakpoints` finds the points at which a cell must end, with the help of `roots`. A `Partition`
(in `partition`) holds all the edges of a quantity, and can split and extend its cells. `criteria`
says which cells need that, given their probabilities.
"""
