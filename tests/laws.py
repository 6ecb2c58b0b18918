"""A short way to write networks of quantities in tests."""

import bnet
from bnet import analysis


def network(decisions=None, params=None, **nodes):
    """A node is a distribution, "=value", "?the chance of yes", or its whole definition."""

    def definition(node):
        if not isinstance(node, str):
            return node
        if node[0] == "?":
            return {"states": ["yes", "no"], "formula": {"yes": node[1:]}}
        return {"value": node[1:]} if node[0] == "=" else {"distribution": node}

    definitions = {name: definition(node) for name, node in nodes.items()}
    return bnet.from_dict({"params": params, "nodes": definitions, "decisions": decisions})


def chance(p, first="yes", second="no"):
    return {"states": [first, second], "table": {first: p}}


def assert_summary(net, name, truth, evidence=None, **known):
    """Against a frozen scipy distribution, to the accuracy that is promised."""
    found = analysis.summary(net, name, evidence, **known).tolist()
    expected = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975])]
    assert max(abs(a - b) for a, b in zip(found, expected, strict=True)) <= 0.02 * truth.std()


def chain(name, steps, first, later, previous=None, **keys):
    """A quantity that follows its own step before. `later` is a distribution, or "=value"."""
    is_value = isinstance(later, str) and later[0] == "="
    law = {"value": later[1:]} if is_value else {"distribution": later}
    return {"repeat": steps, "previous": previous or [name], "first": first, **law, **keys}
