"""Measuring how well a network predicts."""
