"""`good-ucb`: an upper confidence bound on each arm's missing mass (Bubeck, Ernst and Garivier 2013)."""

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.options import Mode
from gtbandit.policies.allocator import split

WIDTH = 0.02  # C. The theory's 1 + √2 explores so much that the policy becomes `even`.


def good_ucb(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """Buy from the arm with the largest (private singletons) / n_j + C √(ln(4N) / n_j).

    n_j counts the cells already placed in the batch too, so an arm's score falls as it is bought.
    """
    arms = len(counts.arms)
    singletons = np.bincount(counts.entries.row[counts.totals[counts.entries.type] == 1], minlength=arms)
    log_total = np.log(4 * max(int(counts.cells.sum()), 1))

    def bound(placed: Floats, more: float) -> Floats:
        held = np.maximum(counts.cells + placed, 1e-9)
        upper: Floats = singletons / held + WIDTH * np.sqrt(log_total / held)
        return upper

    return split(bound, arms=arms, cells=cells, mode=mode, rng=rng)
