"""The server behind `bnet explore`.

`app` has the routes, and `answers` has the page's questions. `watching` follows the model's file.
With --edit, `forms` lays a node out to be edited, `changes` makes the new network, and `writing`
saves it.
"""
