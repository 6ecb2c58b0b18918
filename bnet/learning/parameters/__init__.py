"""Fitting the tables of a network whose links are known."""
