"""`even`: sample the arms with the fewest cells so far, as most atlas projects do."""

import numpy as np

from gtbandit.arrays import Ints
from gtbandit.counts import Counts
from gtbandit.options import Mode
from gtbandit.policies.allocator import split


def even(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """The batch that leaves the arms as level as it can, to the cell."""
    held = counts.cells
    if mode == "incidence":
        return split(lambda placed, more: -held.astype(np.float64), arms=len(held), cells=cells, mode=mode, rng=rng)
    # Filling the k emptiest arms reaches the level (cells + their sum) / k, and the true level is the least of these.
    level = ((cells + np.sort(held).cumsum()) // np.arange(1, len(held) + 1)).min()
    batch: Ints = np.maximum(level - held, 0)
    batch[rng.permutation(np.flatnonzero(held <= level))[: cells - batch.sum()]] += 1
    return batch
