"""Stage 3: looking for what coarse cells would miss.

Answers on coarse cells can agree from level to level, and all be wrong in the same way. Each module
here looks for one such way. It then adds edges, or has the question refused.

- `narrow_features`: a peak or step that falls between the points at which a law is evaluated.
- `extremes`: a rare, large value or a pole, on which a mean or sd depends.
- `gaps` and `lattices`: the numbers that a value of whole numbers skips.
- `feasibility`: evidence that is possible only in a corner of the cells.
- `undefined`: evidence that leads a law to inputs for which it has no value.
"""
