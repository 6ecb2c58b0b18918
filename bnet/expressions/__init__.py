"""The language of expressions: parsing, and evaluating in fractions, on arrays and on intervals."""
