"""Exact inference by variable elimination: prune, order, plan, run.

A network is a product of factors, one per table. Summing a variable out of that product needs
only the factors that mention it (Zhang and Poole, 1994), so a query is a list of small
contractions. The list depends on which variables are asked and observed and not on their states,
so it is planned once and kept. Its derivative, which gives every marginal at once (Darwiche,
2003), is more contractions on the same list.
"""
