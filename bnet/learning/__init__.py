"""From data to a network: its tables, its links, how sure they are, and how well it predicts.

Imports run one way: `evaluation` uses `structure`, which uses `parameters`. The modules beside
them read a frame's columns and weights, and the structure to fit, for all three.
"""
