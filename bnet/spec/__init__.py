"""A model as it was written (a `Spec`), and the ways from a spec to a model and back.

Each part imports only those that are listed after it:

- `reshaping/` has the edits that work the tables out.
- `editing`, `structure` and `variants` patch a spec, and build it again.
- `build` makes a model of a spec. `describe` and `schema` give what is written out, and `instances`
  what pictures and fits need to know of parts.
- `reuse` finds the nodes that must be read again after a patch. `nests` changes some typed rows.
- `sections/` reads each section of a spec: the nodes, decisions, queries and so on.
- `spec` is the `Spec` itself, and `versions` migrates it from an older format.
- `parts/` writes instances out, and folds them back. `naming` renames what a definition names.
- `kinds/` declares and reads each kind of node.
- `reading/` is what those readers share: params, rows, ranges and expressions.
- `document` is the tree of text, lists and mappings that a spec holds, and `patches` changes it.
"""
