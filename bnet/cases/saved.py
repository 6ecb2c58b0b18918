"""The file of rows that a saved query names as its `data`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bnet.errors import QueryError
from bnet.model.model import Model, SavedQuery
from bnet.support.files import is_within
from bnet.support.text import quote


def saved_evidence(model: Model, query: SavedQuery) -> Any:
    """Return a saved query's evidence, paired with the frame of its rows if it has any."""
    if not query.data:
        return query.evidence
    from bnet.cases.request import Dialect, Known  # these import pandas
    from bnet.cases.time_series import read_steps

    if model.source.file is None:
        raise QueryError("'data' is a file beside the model's, and this model has no file")
    folder = Path(model.source.file).absolute().parent
    if not is_within(path := folder / query.data, folder):
        raise QueryError(f"the data {quote(query.data)} must lie in or below the model's folder")
    return read_steps(path, Known(model.one_step), Dialect()), query.evidence
