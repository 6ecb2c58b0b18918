"""The edits of `bnet.editing`, which work out the new tables from the old ones."""
