"""The readers of the sections of a spec: nodes, decisions, queries and what was learned."""
