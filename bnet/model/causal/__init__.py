"""What a graph alone says about interventions. `bnet.causal` and the engine both rest on it."""
