"""Pictures of networks, in which each node is a card.

A picture is made in three stages. The explorer shares the first two.

1. `scene` sizes the cards (`cards`) and places them (`layout`, `layered`). It never sees the
   evidence, so cards stay where they are whatever is observed.
2. `beliefs`, `curves` and `decisions` compute the numbers behind each card, and know no sizes.
3. `captions` turns those numbers into text, and `paint` and `strips` draw it with matplotlib.

`picture` runs the stages.
"""
