"""Prediction intervals for a number of new types."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from gtbandit.arrays import Floats


def count_interval(mean: ArrayLike, spread: ArrayLike, *, most: ArrayLike, level: float) -> tuple[Floats, Floats]:
    """The central interval of a negative binomial count whose variance is `mean + spread * mean**2`.

    The bounds are cut at `most`, and moved outwards where that is needed to hold the mean.

    >>> [float(bound) for bound in count_interval(10.0, 1 / 3, most=1000, level=0.9)]
    [2.0, 23.0]
    """
    mean, size, most = np.broadcast_arrays(np.asarray(mean, float), 1 / np.maximum(spread, 1e-9), np.asarray(most))
    tails = np.reshape([(1 - level) / 2, (1 + level) / 2], (2,) + (1,) * mean.ndim)
    # Bisection, because scipy.stats takes longer to import than a whole plan takes to make.
    ceiling = np.ceil(mean + np.sqrt((mean + mean**2 / size) * tails / (1 - tails + 1e-18)))  # by Cantelli
    below, above = np.full((2, *mean.shape), -1.0), np.minimum(ceiling, most)
    while (above - below > 1).any():
        middle = np.ceil((below + above) / 2)
        reached = betainc(size, middle + 1, size / (size + mean)) >= tails
        below, above = np.where(reached | (middle == above), below, middle), np.where(reached, middle, above)
    return np.minimum(np.abs(above[0]), mean), np.maximum(np.abs(above[1]), mean)
