"""The explorer: one page, whose source is in `web/`, and two ways to answer its questions.

`server` passes them to `answers`. `offline` gives the page the engine's program, to run itself.
`web/types.d.ts` lists all the data that passes between Python and the page.
"""
