"""`gt-ts`: Good-Toulmin Thompson sampling (Dumitrascu, Feng and Engelhardt 2018)."""

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.estimators.populations import private_good_toulmin
from gtbandit.options import Mode
from gtbandit.policies.random import by_chance

FLOOR = 0.1  # keeps every arm in play (Camerlenghi et al. 2020)
TERMS = 12


def gt_ts(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """Draw arms in proportion to their smoothed Good-Toulmin forecasts."""
    return by_chance(gt_ts_weights(counts, cells), cells=cells, mode=mode, rng=rng)


def gt_ts_weights(counts: Counts, cells: int) -> Floats:
    """max(U_j, 0) + 0.1, where U_j forecasts the types new to the atlas in `cells` more cells of arm j.

    An arm with no cells has no forecast, and is taken to be as good as the best.
    """
    forecast = private_good_toulmin(counts.entries, counts.totals, counts.cells, cells, terms=TERMS)
    weights = np.minimum(np.maximum(forecast, 0), cells) + FLOOR
    weights[counts.cells == 0] = weights.max()
    return weights
