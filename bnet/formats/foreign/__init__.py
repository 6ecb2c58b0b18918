"""Other tools' files and objects.

Each format is a module with `read`, from text to a model, and perhaps `write`. A reader makes a
draft of each node and passes them to `shared.reading.finish`. A writer starts from
`shared.flat_model.flatten`.
"""
