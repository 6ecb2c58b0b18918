"""Learning the links of a network from data."""
