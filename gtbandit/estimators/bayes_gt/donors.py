"""What another donor adds to going deeper, and how much donors differ.

Symbols, beside those of `evidence`:
    x_s   cells of a type in sample s, which has n_s cells
    π     n_s / n, a sample's share of its arm
    φ     the share of an arm's own types that only one donor has

A type is *owed* to a sample if it would be undiscovered without it. If cells were independent, a type with
several cells would seldom be owed to one sample. Those that are, beyond chance, belong to the donor, and
the next donor brings as many of its own.
"""

from dataclasses import replace

import numpy as np
from scipy.special import betainc

from gtbandit.arrays import Floats, Ints, Mask, group_rows, sum_by
from gtbandit.counts import Entries, Samples
from gtbandit.estimators.gain import Gain

TYPICAL_SPECIFIC = 0.05  # φ before any evidence
TYPICAL_EXCESS = 0.1  # what a new donor adds to the gain of more of the same cells, before any evidence
TYPICAL_SPREAD = 0.2  # squared coefficient of variation of the gain between samples
PRIOR_TYPES = 4
PRIOR_SAMPLES = 6
_OCTAVES = 3  # donors' own types are grouped by frequency in steps of 2³


def allow_for_donors(gain: Gain, samples: Samples | None, totals: Ints | None, *, min_cells: int, new: Mask) -> Gain:
    """`gain` with the spread between samples, and with a fresh donor's own types in the arms marked `new`.

    `totals` are each type's cells in the atlas, or None where a type must be discovered in each arm.
    """
    if samples is None:
        weights = gain.weights * (1 + TYPICAL_EXCESS * new)[:, None]
        return replace(gain, weights=weights, spread=gain.spread + TYPICAL_SPREAD)

    arms, (sample, kind, cells) = len(new), samples.entries
    size = samples.cells
    depth = np.maximum(sum_by(samples.arm, size, arms), 1)
    part = size / depth[samples.arm]
    in_arm = _cells_in_arm(samples)
    total = in_arm if totals is None else totals[kind]
    owed = (total >= min_cells) & (total - cells < min_cells)
    spread = gain.spread + _spread_between(sum_by(sample, owed, len(size)), size, samples.arm, arms)
    if not new.any():
        return replace(gain, spread=spread)

    several = max(min_cells, 2)
    witness = (in_arm >= several) & (total - in_arm < min_cells) & (part[sample] < 1)
    candidate = owed & (cells >= several)
    own = Entries(sample, kind, cells).where(candidate)
    by_chance = betainc(own.cells - 1, in_arm[candidate] - own.cells + 1, part[own.row])
    specific = _donor_specific(by_chance, witness[candidate], witnesses=float((cells / in_arm) @ witness))

    # Each sample speaks for the next donor in proportion to its cells.
    arm, rate = samples.arm[own.row], own.cells / size[own.row] / min_cells
    group = (-np.log2(rate) / _OCTAVES).astype(np.int64)
    groups = int(group.max(initial=0)) + 1
    weight = specific * part[own.row] * new[arm]
    weights = sum_by(arm * groups + group, weight, arms * groups).reshape(arms, groups)
    slopes = sum_by(arm * groups + group, weight * rate, arms * groups).reshape(arms, groups)
    rates = (slopes + 1e-300) / (weights + 1e-300)

    # The fewer samples an arm has, the more of a new donor's difference it has not shown.
    unshown = np.minimum(sum_by(samples.arm, part**2, arms) + (depth == 1), 1)
    same = gain.weights * (1 + TYPICAL_EXCESS * unshown * new)[:, None]
    return replace(gain, weights=np.hstack([same, weights]), rates=np.hstack([gain.rates, rates]), spread=spread)


def _cells_in_arm(samples: Samples) -> Floats:
    """For each entry, the cells of its type in its sample's whole arm."""
    sample, kind, cells = samples.entries
    group, member = group_rows(samples.arm[sample], kind)
    return sum_by(group, cells, len(member))[group]


def _donor_specific(by_chance: Floats, witness: Mask, *, witnesses: float) -> Floats:
    """The probability that each owed type belongs to its donor, with φ fitted by expectation-maximisation."""
    share = TYPICAL_SPECIFIC
    for _ in range(12):
        specific = share / (share + (1 - share) * by_chance)
        share = (float(specific @ witness) + PRIOR_TYPES * TYPICAL_SPECIFIC) / (witnesses + PRIOR_TYPES)
    return specific


def _spread_between(owed: Floats, size: Floats, arm: Ints, arms: int) -> float:
    """The variance beyond Poisson of the types owed to the samples of one arm, shrunk to the typical one."""
    reach = size**0.8
    part = reach / np.maximum(sum_by(arm, reach, arms), 1e-9)[arm]
    expected = part * sum_by(arm, owed, arms)[arm]
    excess = (owed - expected) ** 2 - expected * (1 - part)
    weight = 1 / (1 / TYPICAL_SPREAD + expected) ** 2
    spread = (weight @ excess + PRIOR_SAMPLES * TYPICAL_SPREAD) / (weight @ (expected**2 * (1 - part)) + PRIOR_SAMPLES)
    return float(np.clip(spread, TYPICAL_SPREAD / 4, 2))
