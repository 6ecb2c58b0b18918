"""Checking a model: against what its saved queries expect, and against pgmpy."""
