"""From quantities to a discrete model that is fine enough for one question.

The method is dynamic discretisation (Neil, Tailor and Marquez, 2007). `layout` picks the variables
that the question needs, `marks` the points at which a cell must end, and `mesh` the other edges.
`refine` answers on finer and finer cells until the answers agree. The engine sees only tables.
"""
