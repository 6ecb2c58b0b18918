"""A kind that fits itself: `fit` uses its statistics and its estimate, and not a table's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.model.kinds.base import Factor, Kind
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table, derived_table


def flipping(rate):
    return derived_table(np.array([[1 - rate, rate], [rate, 1 - rate]]))


@dataclass(frozen=True, eq=False)
class Fixed(Kind):
    """The least that a kind must define."""

    rows: Table

    key = "fixed"

    @property
    def factors(self):
        return [Factor(self.rows)]


class Channel(Fixed):
    """Copies a binary parent, with one rate of error for both of its states."""

    key = "channel"

    @property
    def parts(self):
        return [self.rows]

    def with_parts(self, parts):
        return type(self)(*parts)

    def row_labels(self, parents):
        return [["0 was sent", "1 was sent"]]

    def estimate_from(self, statistics, prior, exact=False):
        counts = statistics + prior
        return self.with_parts([flipping((counts[0, 1] + counts[1, 0]) / counts.sum())])


class CountedChannel(Channel):
    counted = True


def network(kind):
    sent = Node("Sent", ("0", "1"), (), Tabular(derived_table(np.array([[0.5, 0.5]]))))
    received = Node("Received", ("0", "1"), ("Sent",), kind(flipping(0.4)))
    return bnet.Network(Model({"Sent": sent, "Received": received}))


def rates_of_error(net):
    return [net.query("Received", {"Sent": a})[b] for a, b in (("0", "1"), ("1", "0"))]


# Of 40 zeros 2 are flipped, and of 10 ones 4 are. A table would give each its own rate.
PAIRS = ["00"] * 38 + ["01"] * 2 + ["10"] * 4 + ["11"] * 6
CASES = pd.DataFrame(map(list, PAIRS), columns=["Sent", "Received"])


@pytest.mark.parametrize("kind", [CountedChannel, Channel])
@pytest.mark.parametrize("pseudocount", [0, 1, 2.5])
def test_a_tied_parameter_gets_its_closed_form(kind, pseudocount):
    if pseudocount and not kind.counted:
        # No case is counted outright, so the pseudocounts keep the typed proportions.
        expected = (6 + 0.4 * 4 * pseudocount) / (50 + 4 * pseudocount)
    else:
        expected = (6 + 2 * pseudocount) / (50 + 4 * pseudocount)
    net = bnet.fit(network(kind), CASES, pseudocount)
    assert rates_of_error(net) == pytest.approx([expected, expected])
    assert (net.report.iterations == 0) == kind.counted


def test_em_keeps_the_tie_where_the_parent_is_hidden():
    # With 90% of zeros sent, a one is received with probability 0.1 + 0.8 * rate.
    net = network(CountedChannel)
    sent = Node("Sent", ("0", "1"), (), Tabular(derived_table(np.array([[0.9, 0.1]]))))
    net = bnet.Network(Model({**net.model.nodes, "Sent": sent}))
    cases = pd.DataFrame({"Received": ["1"] * 26 + ["0"] * 74})
    fitted = bnet.fit(net, cases, 0, fixed="Sent", tolerance=1e-14)
    assert rates_of_error(fitted) == pytest.approx([0.2, 0.2], abs=1e-6)


def test_its_estimate_is_known_to_follow_from_its_counts():
    net = bnet.fit(network(CountedChannel), CASES)
    counts = net.model.training.counts["Received"]
    kind = net.model.nodes["Received"].kind
    assert kind.follows_from(counts)
    assert not Tabular(kind.rows).follows_from(counts)
    assert not CountedChannel(flipping(0.4)).follows_from(counts)


def test_a_kind_with_no_parts_is_kept():
    net = bnet.fit(network(Fixed), CASES)
    assert net.report.fixed == ["Received"]
    assert rates_of_error(net) == pytest.approx([0.4, 0.4])


def test_an_update_is_one_fit_to_all_the_rows():
    net = bnet.update(bnet.fit(network(CountedChannel), CASES[::2]), CASES[1::2])
    assert rates_of_error(net) == pytest.approx([8 / 54, 8 / 54])
