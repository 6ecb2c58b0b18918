"""Parts, their instances, and nodes that are written short.

A model is written with these, and built without them. `finding` reads the parts that a model uses,
and `expansion` writes their instances out. Edits and fits then work on plain nodes. Before a model
is saved, `folding` puts those nodes back into parts, and `gathering` makes one document of them.
"""
