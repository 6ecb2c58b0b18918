"""The JSON Schema of the YAML format, with which editors complete keys and flag mistakes."""

from __future__ import annotations

from typing import Any

from bnet.model.kinds.families import FAMILIES
from bnet.model.kinds.ranked import COMBINATIONS
from bnet.spec.learned import RECIPE_KEYS
from bnet.spec.ranges import OUTSIDE
from bnet.spec.versions import VERSION

Schema = dict[str, Any]

# An editor reads yes, 1 and null as a boolean, a number and nothing. To bnet they are all text.
_TEXT = {"type": ["string", "number", "boolean", "null"]}
_NUMBER = {"type": ["string", "number"]}
_PROBABILITY = {**_NUMBER, "minimum": 0, "maximum": 1.001}
_NAMES = {"type": [*_TEXT["type"], "array"], "items": _TEXT, "uniqueItems": True}
_PROBABILITIES = {"$ref": "#/definitions/probabilities"}
_EXPRESSIONS = {"$ref": "#/definitions/expressions"}
_WHOLE = {"description": "Whether it takes whole numbers only.", "type": ["boolean", "string"]}


def _about(description: str, schema: Schema) -> Schema:
    return (
        {"description": description, "allOf": [schema]}
        if "$ref" in schema
        else {"description": description, **schema}
    )


def _record(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _each(schema: Schema) -> Schema:
    return {"type": ["object", "null"], "additionalProperties": schema}


def schema() -> Schema:
    noisy_max = _record(
        order=_about("How the states run.", {"enum": ["weakest first", "strongest first"]}),
        leak=_about("The effect with no cause.", _PROBABILITIES),
        causes=_about(
            "For each parent, a row for each state that has an effect.",
            _each(_each(_PROBABILITIES)),
        ),
    )
    ranked = _record(
        weights=_about("By parent. A negative one turns its scale round.", _each(_NUMBER)),
        sd=_about("On the scale of 0 to 1.", _NUMBER),
        combine=_about("How the parents combine.", {"enum": list(COMBINATIONS)}),
    ) | {"required": ["weights", "sd"]}
    families = (f"{name}({', '.join(family.parameters)})" for name, family in FAMILIES.items())
    numbers = {"type": "array", "items": _NUMBER}
    rows = {"type": "array", "items": numbers}
    counts = _record(
        cases=_about("For each row of the table, the cases in each state.", rows),
        prior=_about("What was added to them.", {"anyOf": [_NUMBER, rows]}),
        pseudocount=_about("What replaces a typed row's prior, once a case shows it.", _NUMBER),
        worth=_about("After EM: the complete cases that would tell as much of each row.", numbers),
        recent=_about("After an update: the rows from which the next blanks are filled in.", rows),
        largest=_about("After an update: the most cases that were fitted at once.", _NUMBER),
    ) | {"required": ["cases"]}
    learned = _record(**{key: {} for key in RECIPE_KEYS})
    node = _record(
        label=_about("A longer name, for pictures.", _TEXT),
        description=_about("Free text.", _TEXT),
        states=_about("The node's states, in order.", _NAMES),
        range=_about(
            "A number, and the bins that it is reported in. Any states name those bins.",
            _record(
                **{"from": _NUMBER},
                to=_NUMBER,
                bins=_NUMBER,
                edges={"type": "array", "items": _NUMBER},
                outside=_about("What a number past the ends means.", {"enum": list(OUTSIDE)}),
                whole=_WHOLE,
            ),
        ),
        whole=_WHOLE,
        distribution=_about(
            f"One of {', '.join(families)}. It may be nested by parent.", _EXPRESSIONS
        ),
        value=_about("A function of other nodes. It may be nested by parent.", _EXPRESSIONS),
        density=_about("A numeric node's density, as an expression in its own name.", _EXPRESSIONS),
        formula=_about("In place of table: a row of expressions in other nodes.", _PROBABILITIES),
        ranked=_about("In place of table: normal around a weighted mean of its parents.", ranked),
        state_labels=_about(
            "Longer names for some states, or a list with one for each.",
            {"type": ["object", "array", "null"], "additionalProperties": _TEXT, "items": _TEXT},
        ),
        parents=_about("The nodes that this one depends on.", _NAMES),
        repeat=_about("Makes this many numbered copies.", {**_NUMBER, "minimum": 1}),
        previous=_about(
            "Parents in the copy before, which makes the copies steps in time.", _NAMES
        ),
        first=_about("With previous: the first step's table, by parents alone.", _PROBABILITIES),
        table=_about(
            "A row, or one mapping for each parent with rows at the bottom.", _PROBABILITIES
        ),
        overall=_about(
            "The node's marginal, which decides the row that says solve.", _PROBABILITIES
        ),
        noisy_max=_about("In place of parents and table: causes that act on their own.", noisy_max),
        counts=_about("What a fitted table came from.", counts),
    )
    utility = _record(
        label=_about("A longer name, for pictures.", _TEXT),
        description=_about("Free text.", _TEXT),
        parents=_about("The nodes and decisions that the payoffs depend on.", _NAMES),
        utility=_about("The payoffs, nested by parent.", _EXPRESSIONS),
    )
    decision = _record(
        **utility["properties"]
        | {"utility": _about("Each option's payoffs, nested by parent.", _each(_EXPRESSIONS))},
        options=_about("What can be chosen, if it has no utility of its own.", _NAMES),
        knows=_about("What is seen before it is made. It remembers earlier decisions'.", _NAMES),
    )
    query = _record(
        decision=_about("In place of target: a decision, for its expected utilities.", _TEXT),
        target=_about("A variable, or a list for their joint distribution.", _NAMES),
        evidence=_about("Each observed variable, and its state.", _each({})),
        likelihood=_about(
            "Soft evidence: a weight for each state.", _each({"type": ["object", "array"]})
        ),
        do=_about("Variables that are set, ignoring their causes.", _each({})),
        params=_about("Values for this query alone.", _each(_NUMBER)),
        expect=_about(
            "What the query should give, by state.", _each({"type": ["string", "number", "object"]})
        ),
        tolerance=_about(
            "The largest difference from expect. Default: 1e-6, or the accuracy.",
            {**_NUMBER, "minimum": 0},
        ),
    )
    versions = range(1, VERSION + 1)
    model = _record(
        bnet=_about("The format version.", {"enum": [*versions, *map(str, versions)]}),
        name=_about("The network's title.", _TEXT),
        description=_about("Free text.", _TEXT),
        weighted_by=_about("The column of weights in the rows that it was fitted to.", _TEXT),
        learned=_about("The options of learn, for learning it again.", learned),
        params=_about("Named numbers, which expressions may use.", _each(_NUMBER)),
        nodes=_about(
            "The variables, in any order.", {**_each(node), "type": "object", "minProperties": 1}
        ),
        decisions=_about("By name, in the order in which they are made.", _each(decision)),
        utilities=_about("Payoffs that belong to no one decision.", _each(utility)),
        queries=_about("The model's own questions, by name.", _each(query)),
    )
    probabilities = {
        **_PROBABILITY,
        "type": ["string", "number", "array", "object"],
        "items": _PROBABILITY,
        "additionalProperties": _PROBABILITIES,
    }
    expressions = {"type": ["string", "number", "object"], "additionalProperties": _EXPRESSIONS}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"bnet network, format {VERSION}",
        **model,
        "anyOf": [{"required": ["nodes"]}, {"required": ["decisions"]}],
        "definitions": {"probabilities": probabilities, "expressions": expressions},
    }
