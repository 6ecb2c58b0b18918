"""Fitting the parameters of a network whose links are known.

`fitting` matches a frame's columns to nodes and encodes its rows as `batches`. `statistics` sums
each node's sufficient statistics over them. `estimation` turns those into fitted nodes, through
`em` if anything is unobserved. What a node's statistics are, and what estimate follows from them,
is for its `Kind` to say.

`open_nodes` lets the data say what a node is. `regressions` and `starts` prepare the normal and
logistic nodes, and `newton` fits the latter.
"""
