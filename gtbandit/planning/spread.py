"""How much the frequencies of types vary between the samples of an arm. A spread is NaN where it is unknown.

By moments: Q = Σ (x - np)² / n over S samples has the mean (S - 1) p (1 - p) + var(p) (N - Σn² / N - S + 1).
"""

from typing import NamedTuple

import numpy as np

from gtbandit.arrays import Floats, Ints, Mask, group_rows, sum_by
from gtbandit.counts import Counts

PRIOR_SAMPLES = 3  # the weight of the typical spread in each type's own


class _Moments(NamedTuple):
    """For each type in each arm that has several samples."""

    arm: Ints
    type: Ints
    weight: Floats
    variation: Floats
    """var(p) / p²."""
    lumpiness: Floats
    """Σn² / N²: the share of that variation which is left in the pooled p."""

    def pooled(self, group: Ints, groups: int, *, prior: float) -> Floats:
        """The spread in each group, drawn towards that of all with the weight `prior`."""

        def mean(values: Floats) -> Floats:
            usual = self.weight @ values / self.weight.sum()
            sums = sum_by(group, self.weight * values, groups) + prior * usual
            means: Floats = sums / (sum_by(group, self.weight, groups) + prior)
            return means

        with np.errstate(invalid="ignore"):
            seen = np.maximum(mean(self.variation), 0)
            # The square of the pooled frequency is itself inflated by the spread.
            spreads: Floats = np.sqrt(seen / np.maximum(1 - seen * mean(self.lumpiness), 0.25))
        return spreads

    @property
    def typical(self) -> float:
        """The spread of all together."""
        return float(self.pooled(0 * self.arm, 1, prior=0)[0])


def spread_by_type(counts: Counts, chosen: Mask) -> tuple[Floats, float]:
    """Each type's spread over the `chosen` arms, and the typical one."""
    moments = _moments(counts, chosen)
    return moments.pooled(moments.type, len(counts.types), prior=PRIOR_SAMPLES), moments.typical


def spread_by_arm(counts: Counts) -> tuple[Floats, float]:
    """Each arm's spread over its types, and the typical one."""
    moments = _moments(counts, counts.cells > 0)
    return moments.pooled(moments.arm, len(counts.arms), prior=0), moments.typical


def _moments(counts: Counts, chosen: Mask) -> _Moments:
    by, arms = counts.by_sample, len(counts.arms)
    sizes = by.cells
    free = sum_by(by.arm, sizes > 0, arms) - 1
    sample, kind, cells = by.entries.where((chosen & (free > 0))[by.arm[by.entries.row]])
    slot, pairs = group_rows(by.arm[sample], kind)
    arm, kind = by.arm[sample[pairs]], kind[pairs]
    total, squares = sum_by(by.arm, sizes, arms)[arm], sum_by(by.arm, sizes**2, arms)[arm]
    p = sum_by(slot, cells, len(pairs)) / total
    excess = sum_by(slot, cells / sizes[sample] * cells, len(pairs)) - total * p**2 - free[arm] * p * (1 - p)
    scale = p**2 * (total - squares / total - free[arm])
    # A type says little of donors until its samples hold several cells each.
    weight = free[arm] * (scale / (scale + free[arm] * p)) ** 2
    return _Moments(arm, kind, weight, excess / np.maximum(scale, 1e-100), squares / total**2)
