"""Good-Toulmin for many populations: types that are new to all of them (Raghunathan, Valiant and Zou 2017).

Symbols:
    n_j   cells sequenced in arm j
    t_j   further cells from arm j over n_j; T is the largest
    i_j   a type's cells in arm j
    U     -Σ over seen types of W Π_j (-t_j)^(i_j), with the smoothing weight W = P(L ≥ Σ i_j over t_j > 1)
    U_j   U when only arm j is extended: Good-Toulmin on the types that no other arm has
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Counts, Entries
from gtbandit.errors import InputError
from gtbandit.estimators.fingerprints import arm_frequencies
from gtbandit.estimators.toulmin import LOG_HUGE, Smoothing, alternate, coefficients, log_poisson_tail
from gtbandit.options import MAX_CELLS, parse_choice


def private_good_toulmin(
    entries: Entries,
    totals: Ints,
    cells: Ints,
    more: ArrayLike,
    *,
    smoothing: Smoothing = "poisson",
    terms: int | None = None,
) -> Floats:
    """U_j for every arm, raw, if it alone got `more` cells. The series stops after `terms` terms, if given.

    `entries`, `totals` and `cells` are those of a `Counts`. An arm with no cells gets 0.

    >>> counts = Counts([[1, 1, 2, 0], [0, 4, 0, 1]])
    >>> private_good_toulmin(counts.entries, counts.totals, counts.cells, [2, 5])
    array([0.25, 1.  ])
    """
    private = entries.cells == totals[entries.type]
    if terms is not None:
        private &= entries.cells <= terms
    seen = arm_frequencies(entries.where(private.nonzero()[0]), len(cells))
    t = np.asarray(more) / np.maximum(cells, 1)
    return seen.sum(coefficients(seen.times, t[seen.arm], cells[seen.arm], smoothing))


def joint_good_toulmin(counts: Any, more: ArrayLike, *, smoothing: Literal["none", "poisson"] = "poisson") -> float:
    """Expected types new to every arm, raw, when each arm gets its `more` cells.

    `counts` is a matrix of arms by types, dense or sparse, or a `Counts`.

    >>> joint_good_toulmin([[1, 1, 2, 0], [0, 4, 0, 1]], [2, 5])
    1.75
    """
    return float(_joint_terms(counts, more, smoothing).sum())


def joint_good_toulmin_se(counts: Any, more: ArrayLike, *, smoothing: Literal["none", "poisson"] = "poisson") -> float:
    """The standard error of `joint_good_toulmin`."""
    return float(np.linalg.norm(_joint_terms(counts, more, smoothing)))


def _joint_terms(matrix: Any, more: ArrayLike, smoothing: str) -> Floats:
    """The term of each type that only extended arms have shown. The other types' terms are zero."""
    counts = matrix if isinstance(matrix, Counts) else Counts(matrix)
    smoothing = parse_choice("smoothing", smoothing, ("none", "poisson"))
    t = _parse_growth(counts, more)
    row, kind, cells = counts.entries.where(t[counts.entries.row] > 0)
    types = len(counts.types)
    inside = (sum_by(kind, cells, types) == counts.totals) & (counts.totals > 0)
    log_size = sum_by(kind, cells * np.log(t[row]), types)[inside]
    if smoothing == "poisson" and (top := t.max()) > 1:
        mean = np.log((top + 1) / (top - 1) * (counts.cells * (t + 1))[t > 0].sum()) / (2 * top)
        far, slot = np.unique(sum_by(kind, cells * (t[row] > 1), types)[inside], return_inverse=True)
        log_size += log_poisson_tail(far, mean)[slot]
    return alternate(counts.totals[inside], np.minimum(log_size, LOG_HUGE))


def _parse_growth(counts: Counts, more: ArrayLike) -> Floats:
    more = np.asarray(more)
    if (
        more.dtype.kind not in "iuf"
        or more.shape != counts.cells.shape
        or not np.all((more >= 0) & (more <= MAX_CELLS))
    ):
        raise InputError(f"more needs a number of cells, at least 0, for each of the {len(counts.arms):,} arms.")
    if (blind := (more > 0) & (counts.cells == 0)).any():
        raise InputError(f'Good-Toulmin cannot extend "{counts.arms[blind][0]}", which has no cells. Use bayes-gt.')
    t: Floats = more / np.maximum(counts.cells, 1)
    return t
