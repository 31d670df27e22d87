"""`Gain`: the expected number of new types as a function of the cells bought from each arm.

Symbols:
    m_j    further cells from arm j
    g_j    arm j's curve when it alone is extended: g_j(m) = Σ_l weights_jl (1 - exp(-rates_jl m))
    C_ji   how much one cell of arm i depletes arm j's hidden types, in cells of arm j; C_jj = 1

In a split batch, arm j finds types at the average rate of its own curve up to the depth
d_j = Σ_i C_ji m_i, which is m_j g_j(d_j) / d_j. That is exact for arms that share nothing (C = I)
and for arms that are the same (C = 1).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats, times_matrix


@dataclass(frozen=True)
class Gain:
    """Expected discoveries in any batch. `cells` has the arms on its last axis, after any others."""

    weights: Floats
    rates: Floats
    overlap: Floats
    spread: Floats
    """Each arm's squared coefficient of variation of the true gain around the expected one, for a small batch."""
    drift: Floats
    """How much that grows with the square of log(1 + m / depth), as the forecast reaches further."""
    depth: Floats
    """The cells that each arm has, kept above zero."""
    doubt: Floats
    """Where the counts are too thin to trust: Fisher's α of a log-series that they cannot rule out. Otherwise 0."""

    def capped(self) -> "Gain":
        """The same curves, lowered where they rise by more than one type per cell."""
        slope = (self.weights * self.rates).sum(1, keepdims=True)
        return replace(self, weights=self.weights / np.maximum(slope * (1 + 1e-12), 1))

    def alone(self, cells: ArrayLike) -> Floats:
        """Each arm's expected new types if it alone were extended by its `cells`."""
        found: Floats = -(self.weights * np.expm1(-self.rates * np.asarray(cells, float)[..., None])).sum(-1)
        return found

    def spread_at(self, cells: ArrayLike) -> Floats:
        """Each arm's `spread` for a batch of this size."""
        spread: Floats = self.spread + self.drift * np.log1p(np.asarray(cells, float) / self.depth) ** 2
        return spread

    def possible(self, cells: ArrayLike) -> Floats:
        """The new types that `doubt` allows in each arm: the least that an upper bound may be."""
        possible: Floats = np.floor(self.doubt * np.log1p(np.asarray(cells, float) / (self.doubt + self.depth)))
        return possible

    def reached(self, cells: ArrayLike) -> Floats:
        """d_j for each arm."""
        return times_matrix(np.asarray(cells, float), self.overlap.T)

    def by_arm(self, cells: ArrayLike) -> Floats:
        """Each arm's part of the expected new types when all are extended together."""
        cells = np.asarray(cells, float)
        depth = np.maximum(self.reached(cells), 1e-9)
        parts: Floats = self.alone(depth) * cells / depth
        return parts

    def total(self, cells: ArrayLike) -> Floats:
        """Expected new types in the whole batch."""
        total: Floats = self.by_arm(cells).sum(-1)
        return total

    def of_more(self, cells: ArrayLike, more: ArrayLike) -> Floats:
        """For each arm, about what its `more` cells would add to the batch `cells`.

        One pass over the arms, for a greedy search. `total` is the exact objective.
        """
        left = self.weights * np.exp(-self.rates * self.reached(cells)[..., None])
        found: Floats = -(left * np.expm1(-self.rates * np.asarray(more, float)[..., None])).sum(-1)
        return found
