"""Questions about sequences of steps, which the core follows one step at a time.

`sequences` holds the rows, `findings` joins them with other evidence, `slices` makes the two steps
that the core plans, and `stepwise` asks it. `kalman` adds hidden quantities that are linear
Gaussian, and `filtering` is for a network that those cannot take.
"""
