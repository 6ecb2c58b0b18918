"""Learning the links of a network from data.

`variables` makes a node of each usable column, with bins from `binning`, and encodes the rows as a
`dataset`. `search` finds links that meet the `constraints`, and `learner` then fits their tables.
"""
