"""The values that a variable can take, and the bins and cells into which numbers are divided."""
