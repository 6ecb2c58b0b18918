"""Adding new cases to old counts, of which some were only EM's guesses.

If old guesses counted as cases, they would fill in the new blanks, which would then bear them out,
and the first error would never fade. So new blanks are filled in from `recent` rows, which keep
little weight and soon follow the data. The table is an average of all the cases so filled in.
That is stepwise EM with Polyak's averaging (Cappé and Moulines, 2009), which is about as precise
as one fit without knowing which combinations of the tables the old rows told about.
"""

from __future__ import annotations

import numpy as np

from bnet.model.training.counts import Counts
from bnet.support.arrays import Array

# These were chosen by comparing many small updates with one fit, over several patterns of blanks.
_RECENT = 0.05  # the weight of the recent rows, as a share of all the cases so far
_GUESS = 0.5  # the weight in the average of a case that was guessed, as later guesses are better
_POOR_GUESS = 0.1  # the same, where the old cases were mostly guessed and the new ones are seen
_FEW = 5  # cases, which a small batch may have complete by chance
_MOSTLY_GUESSED = 0.25  # a row whose worth is under this share of its cases
_CONTRADICTED = 4  # standard errors. Rows from one source stay well under it.
_ALL_BUT_GUESSED = 0.03  # under this share, the recent rows follow the data too slowly
_GROWTH = 4  # times the largest batch, up to which that costs under two standard errors
_DRIFT = 0.05  # how far a typed probability may move, if the data cannot settle it


def starting_counts(old: Counts) -> Array:
    """What stands for the old cases, as EM's prior, while it fills in the new blanks."""
    if old.effective_sample_size is None:
        return old.posterior
    total, states = old.posterior.sum(axis=1), old.cases.shape[1]
    weight = np.maximum(_RECENT * total, np.minimum(total, states))
    rows = _proportions(old.posterior) if old.recent is None else old.recent
    return np.asarray(rows * weight[:, None])


def merged(old: Counts, cases: Array, share: Array | None) -> Counts:
    """`share` is how much of each row's starting counts and new cases is as good as counted."""
    new = old._replace(cases=old.cases + cases)
    if old.effective_sample_size is None and (share is None or (share == 1).all()):
        return new
    start, total = starting_counts(old), new.posterior.sum(axis=1)
    recent, before = start + cases, start.sum(axis=1)
    told = (recent.sum(axis=1) * (1 if share is None else share) - before).clip(0)
    # An estimate with less behind it than a uniform prior would have all its draws in one corner.
    least = np.minimum(total, cases.shape[1])
    if old.effective_sample_size is None:
        return new._replace(effective_sample_size=np.maximum(before + told, least))
    known = _share_known(old)
    now_seen = (known < _MOSTLY_GUESSED) & (told.sum() > cases.sum() / 2 + _FEW)
    weight = known + (1 - known) * np.where(now_seen, _POOR_GUESS, _GUESS)
    # The guesses of a batch as large as all before it are no better than the old ones.
    lead = (1 - cases.sum() / max(old.cases.sum(), 1e-300)).clip(0) if not now_seen.any() else 1
    earlier = old.posterior * (1 - lead * (1 - weight))[:, None]
    average = _proportions(earlier + cases) * total[:, None]
    revised = (known < 1) & cases.any(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The old error stays in the average, in proportion to the old cases' weight.
        most = old.effective_sample_size * (1 + cases.sum(axis=1) / earlier.sum(axis=1)) ** 2
    return new._replace(
        cases=np.where(revised[:, None], (average - old.prior).clip(0), new.cases),
        effective_sample_size=np.maximum(np.fmin(old.effective_sample_size + told, most), least),
        recent=_proportions(recent),
        largest=float(max(old.largest or old.cases.sum(), cases.sum())),
    )


def unreliable(old: Counts, new: Counts, counted: Array) -> tuple[int, str] | None:
    """A row that may now be far from what one fit would give, and why.

    One fit would guess the old blanks anew, which takes the old rows themselves. `counted` is
    the new cases in which nothing was guessed.
    """
    if new.effective_sample_size is None or new.recent is None or new.largest is None:
        return None
    # The square root of a share of n cases has a standard error of at most 1 / (2 sqrt(n)).
    gaps = np.abs(np.sqrt(_proportions(old.posterior)) - np.sqrt(new.recent)).max(axis=1)
    errors = gaps * 2 * np.sqrt(starting_counts(old).sum(axis=1))
    contradicted = (errors > _CONTRADICTED) & (_share_known(old) < _MOSTLY_GUESSED)
    outweighed = new.cases.sum() > _GROWTH * old.cases.sum()
    if contradicted.any() and not outweighed:
        return int(contradicted.argmax()), "was mostly guessed, and the later rows contradict it"
    known = _share_known(new)
    if new.cases.sum() <= _GROWTH * new.largest or not (slow := known < _ALL_BUT_GUESSED).any():
        return None
    if (shown := slow & counted.any(axis=1)).any():
        return int(shown.argmax()), "is almost all guessed, so it cannot follow many small updates"
    # Around a hidden node, a row may be all guessed because there is nothing to learn of it. That
    # does no harm while it stays as typed. Once a small batch moves it, nothing brings it back.
    moved = np.abs(_proportions(new.posterior) - _proportions(new.prior)).max(axis=1)
    is_typed = new.pseudocount is not None
    if is_typed and (drifted := (moved > _DRIFT) & (known < _MOSTLY_GUESSED)).any():
        return int(drifted.argmax()), "has drifted over many small updates that tell little of it"
    return None


def _share_known(counts: Counts) -> Array:
    """Rounded, so that a row with no guess has exactly 1 though a file keeps few digits."""
    total = counts.posterior.sum(axis=1)
    assert counts.effective_sample_size is not None
    shares = np.divide(
        counts.effective_sample_size, total, out=np.ones(len(total)), where=total > 0
    )
    return np.asarray(shares.round(2).clip(0, 1))


def _proportions(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True).clip(1e-300))
