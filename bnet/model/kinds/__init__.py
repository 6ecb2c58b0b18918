"""The kinds of node: the ways to define a node's distribution given its parents.

Each is a subclass of `base.Kind`, whose docstring says how to write one.
"""
