"""What the readers of nodes and payoffs share: params, rows, ranges and expressions."""
