"""Turn two sets of discovery curves into the cells that one saves over the other."""

import numpy as np
from scipy.special import ndtri, stdtrit

from gtbandit.arrays import Floats, Ints
from gtbandit.options import parse_probability

RESAMPLES = 1_000


def cells_saved(ours: Ints, theirs: Ints, cells: int, level: float) -> tuple[float, float, float]:
    """The saving, and its interval from a paired bootstrap over runs. Curves are runs by rounds of `cells` cells.

    The finishing line is the lower of the two final means, so neither curve is extrapolated.
    """
    tail, (runs, points) = (1 + parse_probability("level", level)) / 2, ours.shape
    budget, resampled = cells * (points - 1), np.random.default_rng(0).multinomial(runs, [1 / runs] * runs, RESAMPLES)
    weights = np.vstack([np.ones(runs, np.int64), resampled])
    first, second = weights @ ours, weights @ theirs
    goal = np.minimum(first[:, -1], second[:, -1])
    saved = cells * (_rounds_to(second, goal) - _rounds_to(first, goal))
    if runs == 1:
        return float(saved[0]), -budget, budget
    # Plain percentiles are too narrow for a few runs: stretch them as Student's t stretches the normal.
    stretch = stdtrit(runs - 1, tail) / ndtri(tail) * np.sqrt(runs / (runs - 1))
    bounds = saved[0] + stretch * (np.quantile(saved[1:], [1 - tail, tail]) - saved[0])
    lower, upper = np.clip(bounds, -budget, budget).tolist()
    return float(saved[0]), min(lower, float(saved[0])), max(upper, float(saved[0]))


def _rounds_to(curves: Ints, goal: Ints) -> Floats:
    """When each rising curve first reaches its goal, by linear interpolation."""
    steps = np.diff(curves)
    short = goal[:, None] - curves[:, :-1]
    rounds: Floats = np.clip(short / np.maximum(steps, 1), 0, 1).sum(1)
    return rounds
