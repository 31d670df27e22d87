"""The oracle: a greedy policy that knows the true frequencies, as the yardstick for regret.

Symbols:
    p_jk    frequency of type k in arm j
    m_j     cells of arm j already placed in this batch
    need_k  cells that type k still lacks to be discovered
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammainc

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.options import Mode
from gtbandit.policies.allocator import split
from gtbandit.simulation.truth import Truth

STEPS_AHEAD = np.array([1, 2, 4])


class Oracle:
    """Buys the cells with the most expected discoveries."""

    def __init__(self, truth: Truth, *, min_cells: int) -> None:
        self._truth, self._min_cells = truth, min_cells
        self._hits: dict[float, Any] = {}

    def __call__(self, totals: Ints, *, cells: int, mode: Mode, rng: np.random.Generator) -> Ints:
        """The next batch, given the cells that each type has so far."""
        worth = self._first_cells(totals) if self._min_cells == 1 else self._crossings(totals)
        return split(worth, arms=len(self._truth.arms), cells=cells, mode=mode, rng=rng)

    @cached_property
    def _log_miss(self) -> Floats:
        return np.log1p(-np.minimum(self._truth.frequency, 1 - 1e-16))

    def _first_cells(self, totals: Ints) -> Callable[[Floats, float], Floats]:
        """Arm j is worth Σ over unseen k of Π_i (1 - p_ik)^m_i · (1 - (1 - p_jk)^more)."""
        from scipy.sparse import csr_array

        truth = self._truth
        missed, before = (totals == 0).astype(float), np.zeros(len(truth.arms))

        def worth(placed: Floats, more: float) -> Floats:
            for arm in np.flatnonzero(placed != before):
                own = slice(truth.starts[arm], truth.starts[arm + 1])
                missed[truth.type[own]] *= np.exp((placed[arm] - before[arm]) * self._log_miss[own])
            before[:] = placed
            if more not in self._hits:
                hits = -np.expm1(more * self._log_miss)
                self._hits[more] = csr_array((hits, truth.type, truth.starts), shape=(len(before), len(missed)))
            found: Floats = self._hits[more] @ missed
            return found

        return worth

    def _crossings(self, totals: Ints) -> Callable[[Floats, float], Floats]:
        """Arm j is worth the best rate, over 1, 2 or 4 steps, at which Poisson counts reach need_k.

        One step alone would miss types that lie just beyond it.
        """
        truth = self._truth
        hidden = totals[truth.type] < self._min_cells
        arm, frequency = truth.arm[hidden], truth.frequency[hidden]
        kinds, kind = np.unique(truth.type[hidden], return_inverse=True)
        need = (self._min_cells - totals[kinds]).astype(float)
        gains, before = np.zeros((len(STEPS_AHEAD), len(arm))), np.full(len(need), -1.0)

        def worth(placed: Floats, more: float) -> Floats:
            expected = sum_by(kind, placed[arm] * frequency, len(need))
            stale = np.flatnonzero((expected != before)[kind])
            k, before[:] = kind[stale], expected
            ahead = expected[k] + STEPS_AHEAD[:, None] * more * frequency[stale]
            gains[:, stale] = gammainc(need[k], ahead) - gammainc(need, expected)[k]
            rates = np.array([sum_by(arm, gain, len(placed)) for gain in gains]) / STEPS_AHEAD[:, None]
            best: Floats = rates.max(0)
            return best

        return worth
