"""The pieces from which the JSON Schema of the format, and that of each kind, is put together."""

from __future__ import annotations

from typing import Any

Schema = dict[str, Any]

# An editor reads yes, 1 and null as a boolean, a number and nothing. To bnet they are all text.
TEXT = {"type": ["string", "number", "boolean", "null"]}
NUMBER = {"type": ["string", "number"]}
NAMES = {"type": [*TEXT["type"], "array"], "items": TEXT, "uniqueItems": True}
PROBABILITIES = {"$ref": "#/definitions/probabilities"}  # a row, or a nest of rows
EXPRESSIONS = {"$ref": "#/definitions/expressions"}  # an expression, or a nest of them


def about(description: str, schema: Schema) -> Schema:
    """Add a description. Draft 7 ignores whatever stands beside a `$ref`, so that is wrapped."""
    return {"description": description, **({"allOf": [schema]} if "$ref" in schema else schema)}


def record(**properties: Schema) -> Schema:
    """Return the schema of a mapping with fixed keys."""
    return {"type": "object", "properties": properties, "additionalProperties": False}


def each(schema: Schema) -> Schema:
    """Return the schema of a mapping whose keys are names, and whose values follow `schema`."""
    return {"type": ["object", "null"], "additionalProperties": schema}
