"""The fitted networks of R's bnlearn, which are objects of the class `bn.fit` in R's own files."""

from __future__ import annotations

import bz2
import gzip
import io
import itertools
import lzma
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from rdata import conversion, parser

from bnet.errors import BnetWarning, ModelError, mistake
from bnet.formats.foreign.shared.gaussian import Regressions
from bnet.formats.foreign.shared.reading import ContinuousDraft, finish, unsupported
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.support import files, limits
from bnet.support.arrays import Array
from bnet.support.text import listing

_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_STARTS = (b"RD", b"X\n", b"A\n", b"A\r", b"B\n")  # of a workspace, or else of one object
_SEQUENCES = (b"compact_intseq", b"compact_realseq")  # R saves one such as 1:n by its length


class _Fit(dict[str, Any]):
    """A `bn.fit`, which has the parts of each node by their names."""


def read(data: bytes) -> Model:
    try:
        name, fit = _only_fit(_objects(data))
        drafts = [_draft(str(node), parts) for node, parts in fit.items()]
    except ModelError:
        raise
    except Exception as error:  # rdata has no error of its own, and may raise any
        raise mistake(f"this is not a sound R data file ({error!r}): is it complete?") from None
    model = finish(drafts, (), name)
    if unseen := [node for node, parts in fit.items() if np.isnan(parts.get("prob", 0)).any()]:
        message = f"the file has rows of NaN, which the data never reached, for {listing(unseen)}"
        message += ": those are uniform, as they are for exact inference in bnlearn"
        warnings.warn(message, BnetWarning, stacklevel=5)
    return model


def _objects(data: bytes) -> Any:
    """Return a file's objects by name, or its one object. What expands is held to the limit."""
    for start, expand in _COMPRESSIONS.items():
        if data.startswith(start):
            data = expand(io.BytesIO(data)).read(limits.FILE_BYTES + 1)
            break
    files.check_length(length := len(data))
    if not data.startswith(_STARTS):
        raise mistake("this is not an R data file: is its suffix right?")

    def sequence(kind: bytes, state: parser.RObject) -> Any:
        nonlocal length
        files.check_length(length := length + state.value[0] * state.value.itemsize)
        return parser.DEFAULT_ALTREP_MAP[kind](state)

    compact = dict(parser.DEFAULT_ALTREP_MAP)
    compact.update({kind: partial(sequence, kind) for kind in _SEQUENCES})
    with warnings.catch_warnings(action="ignore"):  # of each class that has no constructor
        parsed = parser.parse_data(data, altrep_constructor_dict=compact)
        encoding = parsed.extra.encoding or "utf_8"
        return conversion.convert(
            parsed, {"bn.fit": lambda nodes, _: _Fit(nodes)}, default_encoding=encoding
        )


def _only_fit(objects: Any) -> tuple[str, _Fit]:
    """Return the one network among a file's objects, with its name."""
    named = objects if type(objects) is dict else {"": objects}
    fits = [(str(name), each) for name, each in named.items() if isinstance(each, _Fit)]
    if len(fits) == 1:
        return fits[0]
    if fits:
        cause = f"the file has several networks ({listing([name for name, _ in fits])})"
    else:
        cause = "the file has no network with parameters, such as bnlearn's bn.fit() makes"
    raise mistake(f'{cause}: in R, save one alone by saveRDS(fitted, "network.rds")')


def _names(vector: Any) -> list[str]:
    return list(np.asarray(vector).astype(str).tolist())


def _draft(name: str, parts: Mapping[str, Any]) -> Draft:
    parents = _names(parts["parents"])
    if "sd" in parts:
        node = ContinuousDraft(name, parents=parents)
        # There is a column for each case of the discrete parents, the first fastest.
        sds = np.asarray(parts["sd"], float).ravel()
        intercepts, *slopes = np.asarray(parts["coefficients"], float).reshape(-1, len(sds))
        node.table = Regressions(node, partial(_in_order, np.array([intercepts, sds, *slopes])))
        return node
    if "prob" not in parts:
        raise unsupported("a node that is neither discrete nor Gaussian", None, name)
    table = parts["prob"]  # whose first axis is the node's own
    own, *labels = (_names(table[axis]) for axis in table.dims)
    if list(table.dims[1:]) != parents:
        cause = f"its table's parents ({listing(table.dims[1:])}) are not its parents in the graph"
        raise mistake(cause, node=name)
    rows = np.moveaxis(np.array(table, float), 0, -1).reshape(-1, len(own))
    rows[np.isnan(rows).all(axis=1)] = 1 / len(own)
    draft = Draft(name, states=own, parents=parents)
    draft.table = TableDraft(draft, None, labels=list(itertools.product(*labels)), rows=rows)
    return draft


def _in_order(columns: Array, discrete: Sequence[Draft], _: Sequence[Draft]) -> Array:
    """Return a row for each column, with the last of the discrete parents fastest."""
    sizes = [len(parent.states) for parent in reversed(discrete)]
    if columns.shape[1] != np.prod(sizes):
        raise mistake("it needs an sd for each case of its discrete parents")
    return columns.reshape(-1, *sizes).T.reshape(-1, len(columns))
