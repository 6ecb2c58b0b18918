"""Learning the links of a network from data.

`variables` makes a node of each usable column, of which `gaussians` picks those that need no bins,
and encodes the rows as a `dataset`. `search` finds links that meet the `constraints`, and `learner`
then fits the nodes.
"""
