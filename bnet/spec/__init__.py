"""A model as it was written (a `Spec`), and the ways from a spec to a model and back.

Each part imports only those that are listed after it:

- `editing`, `structure` and `variants` patch a spec, and build it again.
- `build` makes a model of a spec. `describe` and `schema` give what is written out.
- `reuse` finds the nodes that must be read again after a patch.
- `sections/` reads each section of a spec: the nodes, decisions, queries and so on.
- `spec` is the `Spec` itself, and `versions` migrates it from an older format.
- `kinds/` declares and reads each kind of node.
- `reading/` is what those readers share: params, rows, ranges and expressions.
- `document` is the tree of text, lists and mappings that a spec holds, and `patches` changes it.
"""
