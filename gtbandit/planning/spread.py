"""How much the frequencies of types vary between the samples of an arm."""

import numpy as np

from gtbandit.arrays import Floats, Mask, group_rows, sum_by
from gtbandit.counts import Counts

PRIOR_SAMPLES = 3  # the weight of the typical spread in each type's own


def sample_sizes(counts: Counts) -> Floats:
    """The cells in each sample of counts that have samples."""
    assert counts.samples is not None
    by = counts.samples
    return sum_by(by.entries.row, by.entries.cells, len(by.arm)) + by.unassigned


def donor_spreads(counts: Counts, chosen: Mask) -> tuple[Floats, float]:
    """Each type's spread between the samples of an arm, over the chosen arms, and the typical one. NaN if unknown.

    By moments: Q = Σ (x - np)² / n over S samples has the mean (S - 1) p (1 - p) + var(p) (N - Σn² / N - S + 1).
    """
    by, arms, types = counts.samples, *counts.shape
    unknown = np.full(types, np.nan), np.nan
    if by is None:
        return unknown
    sizes = sample_sizes(counts)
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
    if not weight.any():
        return unknown
    ratio = weight * excess / np.maximum(scale, 1e-300)

    def pooled(values: Floats) -> Floats:
        usual = values.sum() / weight.sum()
        own = (sum_by(kind, values, types) + PRIOR_SAMPLES * usual) / (sum_by(kind, weight, types) + PRIOR_SAMPLES)
        return np.append(own, usual)

    # The square of the pooled frequency is itself inflated by the spread.
    seen = np.maximum(pooled(ratio), 0)
    spreads = np.sqrt(seen / np.maximum(1 - seen * pooled(weight * squares / total**2), 0.25))
    return spreads[:-1], float(spreads[-1])
