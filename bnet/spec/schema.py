"""The JSON Schema of the YAML format, with which editors complete keys and flag mistakes."""

from __future__ import annotations

from bnet.model.model import METHODS
from bnet.model.training.recipe import RECIPE_KEYS
from bnet.spec.kinds.registry import KINDS
from bnet.spec.kinds.schema_parts import (
    EXPRESSIONS,
    NAMES,
    NUMBER,
    PROBABILITIES,
    TEXT,
    Schema,
    about,
    each,
    record,
)
from bnet.spec.reading.ranges import OUTSIDE
from bnet.spec.spec import VERSION

_PROBABILITY = {**NUMBER, "minimum": 0, "maximum": 1.001}
_TRUTH = {"type": ["boolean", "string"]}
_WHOLE = about("Whether it takes whole numbers only.", _TRUTH)
_NODES = {"$ref": "#/definitions/nodes"}
_NOTES = {
    "label": about("A longer name, for pictures.", TEXT),
    "description": about("Free text.", TEXT),
}


def _node() -> Schema:
    before: dict[str, Schema] = {}  # the kinds' keys that are listed before `parents`
    after: dict[str, Schema] = {}
    for kind in sorted(KINDS.values(), key=lambda kind: kind.schema_rank):
        (before if kind.schema_rank < 0 else after).update(kind.schema())
    numbers = {"type": "array", "items": NUMBER}
    rows = {"type": "array", "items": numbers}
    counts = record(
        cases=about("For each row of the table, the cases in each state.", rows),
        prior=about("What was added to them.", {"anyOf": [NUMBER, rows]}),
        pseudocount=about("What replaces a typed row's prior, once a case shows it.", NUMBER),
        worth=about("After EM: the complete cases that would tell as much of each row.", numbers),
        recent=about("After an update: the rows from which the next blanks are filled in.", rows),
        largest=about("After an update: the most cases that were fitted at once.", NUMBER),
        means=about("For a regression: the means of the numeric parents and the node.", rows),
        scatter=about("For a normal: the triangular root of each case's scatter matrix.", rows),
        sds=about("For a logistic: the sds by which the parents were standardised.", rows),
        coefficients=about("For a logistic: those of the standardised parents.", rows),
        curvature=about("For a logistic: the upper triangle of its information matrix.", rows),
    ) | {"required": ["cases"]}
    return record(
        **_NOTES,
        latent=about("Whether it cannot be measured.", _TRUTH),
        states=about("The node's states, in order.", NAMES),
        range=about(
            "A number, and the bins that it is reported in. Any states name those bins.",
            record(
                **{"from": NUMBER},
                to=NUMBER,
                bins=NUMBER,
                edges=numbers,
                outside=about("What a number past the ends means.", {"enum": list(OUTSIDE)}),
                whole=_WHOLE,
                pieces=about("Where a table's numbers lie in its bins: from, to and cases.", rows),
            ),
        ),
        whole=_WHOLE,
        **before,
        state_labels=about(
            "Longer names for some states, or a list with one for each.",
            {"type": ["object", "array", "null"], "additionalProperties": TEXT, "items": TEXT},
        ),
        parents=about("The nodes that this one depends on.", NAMES),
        repeat=about("Makes this many numbered copies.", {**NUMBER, "minimum": 1}),
        previous=about("Parents in the copy before, which makes the copies steps in time.", NAMES),
        first=about(
            "With previous: the first step's table or law, by parents alone.",
            {"anyOf": [PROBABILITIES, EXPRESSIONS]},
        ),
        **after,
        counts=about("What a fitted table came from.", counts),
        from_data=about("True if an edit worked its table out from fitted ones.", _TRUTH),
        placeholder=about("True if its numbers have not been filled in yet.", _TRUTH),
    )


def _nodes() -> Schema:
    """Return the schema of a `nodes` section, whose entries may also be instances, or be short."""
    instance = record(
        use=about("A name under parts, or a file in or below the model's folder.", TEXT),
        bind=about(
            "For some roots of the part, our node that takes the place of each.", each(TEXT)
        ),
        params=about("Values for the part's params, as expressions in ours.", each(NUMBER)),
        **_NOTES,
    )
    node = _node() | {"type": ["object", "string", "number"], "minimum": 0, "maximum": 1}
    entry = {"if": {"type": "object", "required": ["use"]}, "then": instance, "else": node}
    return {**each(entry), "type": "object", "minProperties": 1}


def schema() -> Schema:
    """Return the schema of a whole file."""
    learned = record(**{key: {} for key in RECIPE_KEYS})
    utility = record(
        **_NOTES,
        parents=about("The nodes and decisions that the payoffs depend on.", NAMES),
        utility=about("The payoffs, nested by parent.", EXPRESSIONS),
    )
    decision = record(
        **utility["properties"]
        | {"utility": about("Each option's payoffs, nested by parent.", each(EXPRESSIONS))},
        options=about("What can be chosen, if it has no utility of its own.", NAMES),
        knows=about("What is seen before it is made. It remembers earlier decisions'.", NAMES),
    )
    query = record(
        decision=about("In place of target: a decision, for its expected utilities.", TEXT),
        target=about("A variable, or a list for their joint distribution.", NAMES),
        evidence=about("Each observed variable, and its state.", each({})),
        data=about("A file beside the model's, with a row of evidence for each copy.", TEXT),
        likelihood=about(
            "Soft evidence: a weight for each state.", each({"type": ["object", "array"]})
        ),
        do=about("Variables that are set, ignoring their causes.", each({})),
        params=about("Values for this query alone.", each(NUMBER)),
        expect=about(
            "What the query should give, by state.", each({"type": ["string", "number", "object"]})
        ),
        tolerance=about(
            "The largest difference from expect. Default: 1e-6, or the accuracy.",
            {**NUMBER, "minimum": 0},
        ),
    )
    part: Schema = record(
        name=about("The part's title.", TEXT),
        description=about("Free text.", TEXT),
        version_of=about("Another part. fit pools the nodes that the two define alike.", TEXT),
        params=about("Named numbers, which expressions may use.", each(NUMBER)),
        nodes=about("The variables and instances, in any order.", _NODES),
    ) | {"required": ["nodes"]}
    versions = range(1, VERSION + 1)
    model = record(
        bnet=about("The format version.", {"enum": [*versions, *map(str, versions)]}),
        name=about("The network's title.", TEXT),
        description=about("Free text.", TEXT),
        method=about("How its questions are answered. Default: auto.", {"enum": list(METHODS)}),
        weighted_by=about("The column of weights in the rows that it was fitted to.", TEXT),
        learned=about("The options of learn, for learning it again.", learned),
        params=part["properties"]["params"],
        parts=about("By name: params and nodes, for instances to use.", each(part)),
        nodes=part["properties"]["nodes"],
        decisions=about("By name, in the order in which they are made.", each(decision)),
        utilities=about("Payoffs that belong to no one decision.", each(utility)),
        queries=about("The model's own questions, by name.", each(query)),
    )
    probabilities = {
        **_PROBABILITY,
        "type": ["string", "number", "array", "object"],
        "items": _PROBABILITY,
        "additionalProperties": PROBABILITIES,
    }
    expressions = {"type": ["string", "number", "object"], "additionalProperties": EXPRESSIONS}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"bnet network, format {VERSION}",
        **model,
        "anyOf": [{"required": ["nodes"]}, {"required": ["decisions"]}],
        "definitions": {
            "probabilities": probabilities,
            "expressions": expressions,
            "nodes": _nodes(),
        },
    }
