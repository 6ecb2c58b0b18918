"""Questions about sequences in time. `timeline` picks how to answer, for the other modules."""
