"""Questions about each step of a chain: filtering and smoothing."""
