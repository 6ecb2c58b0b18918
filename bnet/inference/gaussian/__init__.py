"""The method "gaussian": exact inference where the quantities are linear Gaussian.

Once the discrete nodes are given, the quantities are jointly normal. They fall into blocks, which
are linked only through discrete nodes and observed numbers. For each case of a block's discrete
parents, the core finds the density of the block's findings, and a normal posterior for each of its
quantities. Those become tables, and the rest is ordinary variable elimination.

1. `laws.py` finds the numbers of each law, and of each formula that compares one with thresholds.
2. `blocks.py` finds the blocks of a question, or that it is not one for this method.
3. `equations.py` writes blocks as a `System`, which `system.py` has the core solve.
4. `weighted.py` allows for active readers, with the integrals of `quadrature.py` (or `grid.py`).
5. `conditioned.py` turns the answers into tables, with the arithmetic of `normals.py`.
6. `questions.py` says which questions are taken, and `backend.py` offers the tasks to the engine.
   The longer ones are in `covariance.py`, `draws.py`, `expectation.py` and `observing.py`.

These words are used throughout, beside those in the glossary.

row
    One of several cases of evidence that are answered together. An ordinary question has one row.
free
    Said of a discrete parent whose state is not known in every row.
case
    One combination of the states of a block's free parents.
reader
    A variable whose states divide a block's numbers: a quantity whose bin matters, or a formula.
    A table over the block's cases can stand for one, but cannot tie it to the rest of the block.
listed
    Said of a reader whose state bears on other tables. It counts as a free parent of its own block.
active
    Said of a reader that is listed or has a finding. The probability of its state is then a part of
    its block's likelihood, and a weight on the block's numbers.
"""
