"""Drawing cases straight from the laws, with no cells.

`forward` draws them. The other two modules watch the draws of likelihood weighting for what those
would miss, as `safeguards` does for cells: `rare_conditions` and `narrow_likelihoods`.
"""
