"""`random`: every arm is equally likely."""

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.options import Mode


def random(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """A batch that ignores the counts."""
    return by_chance(np.ones(len(counts.arms)), cells=cells, mode=mode, rng=rng)


def by_chance(weights: Floats, *, cells: int, mode: Mode, rng: np.random.Generator) -> Ints:
    """Draw an arm in proportion to `weights`: for each cell, or in `incidence` mode once for the whole batch."""
    if mode == "abundance":
        return rng.multinomial(cells, weights / weights.sum())
    edges, batch = weights.cumsum(), np.zeros(len(weights), np.int64)
    batch[edges.searchsorted(rng.random() * edges[-1])] = cells
    return batch
