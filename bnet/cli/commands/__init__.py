"""The commands. Each is a function whose docstring is its help, and `main.GROUPS` lists them."""
