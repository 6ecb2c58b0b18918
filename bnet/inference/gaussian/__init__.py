"""The method "gaussian": exact inference where the quantities are linear Gaussian."""
