"""Adding new cases to old counts, of which some were only EM's guesses.

If old guesses counted as cases, they would fill in the new blanks, which would then bear them out,
and the first error would never fade. So new blanks are filled in from `recent` rows, which keep
little weight and soon follow the data. The table is an average of all the cases so filled in.
That is stepwise EM with Polyak's averaging (Cappé and Moulines, 2009), which is about as precise
as one fit without knowing which combinations of the tables the old rows told about.

A table row's "known share" is its effective sample size over its total count. A regression's old
cases are simply weighed by that share.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from bnet.model.kinds.logistic import statistics_from
from bnet.model.training.counts import Counts
from bnet.model.training.scatter import Scatter
from bnet.support.arrays import Array

# These were chosen by comparing many small updates with one fit, over several patterns of blanks.
_RECENT_WEIGHT = 0.05  # of the recent rows, as a share of all the cases so far
_GUESS_WEIGHT = 0.5  # of an old guessed case in the average, as later guesses are better
_POOR_GUESS_WEIGHT = 0.1  # the same, where the old cases were mostly guessed and the new are seen
_COMPLETE_BY_CHANCE = 5  # cases, which a small batch may have complete by luck alone
_MOSTLY_GUESSED = 0.25  # describes a row whose known share is under this
_ALMOST_ALL_GUESSED = 0.03  # under this known share, the recent rows follow the data too slowly
_MAX_GROWTH = 4  # up to this many times the largest batch, that lag is under two standard errors
_MAX_STANDARD_ERRORS = 4  # between old and recent rows. Rows from one source stay well under it.
_MAX_DRIFT = 0.05  # how far a typed probability may move, if the data cannot settle it


def as_prior(old: Counts) -> Any:
    """Return the counts that stand for the old cases and prior while EM fills in the new blanks."""
    if "curvature" in old.regression:
        return statistics_from(old)
    if old.regression:
        scatter = Scatter.from_counts(old)
        return scatter if old.effective_sample_size is None else scatter.scaled(_known_share(old))
    if old.effective_sample_size is None:
        return old.posterior
    total, states = old.posterior.sum(axis=1), old.cases.shape[1]
    weight = np.maximum(_RECENT_WEIGHT * total, np.minimum(total, states))
    rows = _proportions(old.posterior) if old.recent is None else old.recent
    return np.asarray(rows * weight[:, None])


def merged(old: Counts, cases: Any, share: Array | None) -> Counts:
    """Return the counts with new cases added.

    `share` says, for each row, how much of `as_prior(old) + cases` is as good as observed. It is
    None if the new cases were complete.
    """
    if old.regression:
        scatter: Scatter = as_prior(old) + cases
        return scatter.to_counts(
            None if share is None or (share == 1).all() else (scatter.cases * share).round(2)
        )
    new = old._replace(cases=old.cases + cases)
    if old.effective_sample_size is None and (share is None or (share == 1).all()):
        return new
    prior, total = as_prior(old), new.posterior.sum(axis=1)
    recent, prior_size = prior + cases, prior.sum(axis=1)
    # The effective sample size of the new cases alone.
    gained = (recent.sum(axis=1) * (1 if share is None else share) - prior_size).clip(0)
    # An estimate with less behind it than a uniform prior would have all its draws in one corner.
    least = np.minimum(total, cases.shape[1])
    if old.effective_sample_size is None:
        return new._replace(effective_sample_size=np.maximum(prior_size + gained, least))

    # Average the old cases with the new, and discount the old ones that were guessed.
    known = _known_share(old)
    newly_seen = (known < _MOSTLY_GUESSED) & (gained.sum() > cases.sum() / 2 + _COMPLETE_BY_CHANCE)
    weight = known + (1 - known) * np.where(newly_seen, _POOR_GUESS_WEIGHT, _GUESS_WEIGHT)
    # How much of that discount applies. A batch as large as all before it guesses no better.
    applied = 1 if newly_seen.any() else (1 - cases.sum() / max(old.cases.sum(), 1e-300)).clip(0)
    discounted = old.posterior * (1 - applied * (1 - weight))[:, None]
    average = _proportions(discounted + cases) * total[:, None]
    revised = (known < 1) & cases.any(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The old error stays in the average, in proportion to the old cases' weight.
        most = old.effective_sample_size * (1 + cases.sum(axis=1) / discounted.sum(axis=1)) ** 2
    return new._replace(
        cases=np.where(revised[:, None], (average - old.prior).clip(0), new.cases),
        effective_sample_size=np.maximum(np.fmin(old.effective_sample_size + gained, most), least),
        recent=_proportions(recent),
        largest=float(max(old.largest or old.cases.sum(), cases.sum())),
    )


def find_unreliable_row(old: Counts, new: Counts, counted: Array) -> tuple[int, str] | None:
    """Return a row that may be far from what one fit to all the cases would give, and why.

    One fit would guess the old blanks anew, which takes the old rows themselves. `counted` has
    the new cases in which nothing was guessed.
    """
    if old.regression and old.effective_sample_size is not None:
        guessed = _known_share(old) < _ALMOST_ALL_GUESSED
        return (int(guessed.argmax()), "is almost all guessed") if guessed.any() else None
    if new.effective_sample_size is None or new.recent is None or new.largest is None:
        return None
    # The square root of a share of n cases has a standard error of at most 1 / (2 sqrt(n)).
    gaps = np.abs(np.sqrt(_proportions(old.posterior)) - np.sqrt(new.recent)).max(axis=1)
    errors = gaps * 2 * np.sqrt(as_prior(old).sum(axis=1))
    contradicted = (errors > _MAX_STANDARD_ERRORS) & (_known_share(old) < _MOSTLY_GUESSED)
    outweighed = new.cases.sum() > _MAX_GROWTH * old.cases.sum()
    if contradicted.any() and not outweighed:
        return int(contradicted.argmax()), "was mostly guessed, and the later rows contradict it"
    known = _known_share(new)
    lagging = known < _ALMOST_ALL_GUESSED
    if new.cases.sum() <= _MAX_GROWTH * new.largest or not lagging.any():
        return None
    if (shown := lagging & counted.any(axis=1)).any():
        return int(shown.argmax()), "is almost all guessed, so it cannot follow many small updates"
    # Around a hidden node, a row may be all guessed because there is nothing to learn of it. That
    # does no harm while it stays as typed. Once a small batch moves it, nothing brings it back.
    moved = np.abs(_proportions(new.posterior) - _proportions(new.prior)).max(axis=1)
    is_typed = new.pseudocount is not None
    if is_typed and (drifted := (moved > _MAX_DRIFT) & (known < _MOSTLY_GUESSED)).any():
        return int(drifted.argmax()), "has drifted over many small updates that tell little of it"
    return None


def _known_share(counts: Counts) -> Array:
    """Return each row's known share.

    It is rounded, so that a row with no guess has 1 even though a file keeps few digits.
    """
    total, size = counts.posterior.sum(axis=1), counts.effective_sample_size
    assert size is not None
    shares = np.divide(size, total, out=np.ones(len(total)), where=total > 0)
    return np.asarray(shares.round(2).clip(0, 1))


def _proportions(rows: Array) -> Array:
    """Scale each row to sum to 1, unless it is all zeros."""
    return np.asarray(rows / rows.sum(axis=1, keepdims=True).clip(1e-300))
