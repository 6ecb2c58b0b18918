"""The method "gaussian": exact inference where the quantities are linear Gaussian.

Once the discrete nodes are given, the quantities are jointly normal. They fall into blocks, which
are linked only through discrete nodes and observed numbers. For each case of a block's discrete
parents, the core finds the density of the block's findings, and a normal posterior for each of its
quantities. Those become tables, and the rest is ordinary variable elimination.

1. `laws.py` finds the numbers of each law, and of each formula that compares one with thresholds.
2. `blocks.py` finds the blocks of a question, or that it is not one for this method.
3. `equations.py` writes blocks as a `System`, which `system.py` has the core solve.
4. `conditioned.py` turns the answers into tables, with the arithmetic of `normals.py`.
5. `tasks.py` has the tasks, and `backend.py` offers them to the engine.

These words are used throughout, beside those in the glossary.

row
    One of several cases of evidence that are answered together. An ordinary question has one row.
free
    Said of a discrete parent whose state is not known in every row.
case
    One combination of the states of a block's free parents.
reader
    A variable whose states divide a block's numbers: a quantity whose bin matters, or a formula.
    Two readers of one block are dependent in a way that no table of its cases can hold.
"""
