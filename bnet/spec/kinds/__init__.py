"""The kinds of node, as they are written. `base` says how to add one."""
