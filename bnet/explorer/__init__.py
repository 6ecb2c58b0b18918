"""The explorer: one interactive page, whose source is in `web/`, in two forms.

A served page sends its questions to `bnet.server`. An offline page, made by `offline`, carries the
network's tables and a plan, and answers its own questions in JavaScript.
`web/types.d.ts` declares all the data that passes between Python and the page.
"""
