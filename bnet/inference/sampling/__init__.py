"""Estimates from weighted random cases, for networks that are too large to eliminate."""
