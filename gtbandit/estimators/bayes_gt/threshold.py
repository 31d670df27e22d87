"""`min_cells` from the data: the size below which annotation stops reporting types."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gtbandit.arrays import Floats, Ints
from gtbandit.estimators.bayes_gt.network import load, threshold_scores

STEPS = 4  # bins per doubling of a type's cells
MOST = 500  # no clustering needs more cells than this to see a type; larger types mean coarse labels
CANDIDATES = 12 * STEPS
# Where the windows around a candidate end, in bins from it.
_WINDOWS = np.array([-48, -16, -10, -6, -4, -2, -1, 0, 1, 2, 4, 6, 10, 16, 24, 48])


def size_bin(totals: Ints) -> Ints:
    """The bin of each type's size."""
    bins: Ints = np.minimum(np.log2(totals) * STEPS + 1e-9, 2 * CANDIDATES - 1).astype(np.int64)
    return bins


def describe_candidates(totals: Ints, arms: int, unassigned: int) -> tuple[Floats, Ints]:
    """Features of every bin as the threshold, and the number of types in each. `totals` are above zero."""
    types = np.bincount(size_bin(totals), minlength=2 * CANDIDATES)
    # One singleton is overlooked, so that a single stray label cannot move the answer.
    stray = min(types[0], 1)
    types[0] -= stray
    cells = totals.sum() - stray + 1
    below = np.concatenate([np.zeros(CANDIDATES + 1), types.cumsum()])
    around = np.diff(sliding_window_view(below, 2 * CANDIDATES + 1)[:CANDIDATES, _WINDOWS + CANDIDATES])
    size = np.arange(CANDIDATES) * np.log(2) / STEPS
    constants = np.log(
        [types.sum() + 1, types[0] + 1, types[STEPS] + 1, np.clip(arms, 1, 64), 1e3 * unassigned / cells + 1]
    )
    columns = [size, np.minimum(np.log(cells) - size, 14), 3 * (size == 0), 3 * (around[:, :7].sum(1) == 0)]
    features = np.column_stack([np.log1p(around), np.broadcast_to(constants, (CANDIDATES, len(constants)))])
    return np.column_stack([np.minimum(features, 8), *columns]) / 3, types[:CANDIDATES]


def infer_min_cells(totals: Ints, *, arms: int, unassigned: int) -> int:
    """The posterior median of the threshold: 1, `MOST`, or the size of one of the types.

    Types below it are strays, such as a few cells of a type that lives in a tissue left out of the file.
    """
    totals = totals[totals > 0]
    features, types = describe_candidates(totals, arms, unassigned)
    if not types.any():
        return MOST if (totals > 1).any() else 1
    types[0] = 1
    scores = np.where(types > 0, threshold_scores(load("threshold"), features), -np.inf)
    posterior = np.exp(scores - scores.max()).cumsum()
    chosen = np.searchsorted(posterior, posterior[-1] / 2)
    return 1 if chosen == 0 else min(int(totals[size_bin(totals) == chosen].min()), MOST)
