"""What clustering does to the cells of types that are too rare to name."""

import numpy as np

from gtbandit.arrays import Ints
from gtbandit.counts import Entries


def absorb(entries: Entries, hidden: Ints, rng: np.random.Generator) -> tuple[Entries, Ints]:
    """Spread each row's `hidden` cells at random over its entries, in proportion to their cells.

    Also returns the cells that stay unassigned, because their row has no entry to take them.
    """
    row, kind, cells = entries.where(entries.row.argsort(kind="stable"))
    starts = row.searchsorted(np.arange(len(hidden) + 1))
    has_types = starts[1:] > starts[:-1]
    for i in np.flatnonzero(has_types & (hidden > 0)).tolist():
        own = cells[starts[i] : starts[i + 1]]
        own += rng.multinomial(hidden[i], own / own.sum())
    return Entries(row, kind, cells), np.where(has_types, 0, hidden)
