"""The sums over each arm's types from which `evidence` is made. The symbols are those of `evidence`."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gtbandit.arrays import Floats, Ints, group_rows, sum_by
from gtbandit.counts import Entries

SIZE_EDGES = np.array([0.15, 0.45, 0.75, 1, 1.12, 1.3, 1.55, 2, 3, 4, 6, 10, 20, 64, 256])  # of T / r
OWN_EDGES = np.array([2, 3, 4, 6, 10, 20, 50, 150, 600])  # of x
POWERS = np.array([40, 10, 3])  # of soft minima, from the smallest type alone to the smallest few
BLOCK = 2**17  # entries at a time, which keeps the work in the processor's cache


class Sums(NamedTuple):
    """Each has a row for each arm."""

    sizes: Floats
    """Σ q in each bin of T / r."""
    private: Floats
    """Σ q³ in the same bins."""
    own: Floats
    """Types in each bin of x."""
    labelled: Floats
    """Σ x."""
    held: Floats
    """Σ x q."""
    pairs: Floats
    """Σ x (x - 1)."""
    triples: Floats
    """Σ x (x - 1) (x - 2)."""
    nearness: Floats
    """Σ (cells needed from the arm / x) to each of `POWERS`, over the discovered types that depend on the arm."""
    alone: Floats
    """The arm's product with itself, as in `products`."""


def sum_arms(entries: Entries, totals: Ints, arms: int, *, min_cells: int, per_arm: bool) -> Sums:
    """With `per_arm`, a type must reach `min_cells` in each arm by itself."""
    singletons = np.count_nonzero(totals == 1) if min_cells > 2 else 0

    def of_block(start: int) -> Sums:
        arm, kind, cells = (part[start : start + BLOCK] for part in entries)
        total = totals[kind]
        share, size = cells / total, cells if per_arm else total
        credit = np.ones(len(arm)) if per_arm else share
        if singletons:  # A few are slips, not evidence.
            credit = np.where(total == 1, (singletons / (singletons + 3)) ** 2, credit)
        sizes, private = _by_bin(arm, arms, SIZE_EDGES * min_cells, size, credit, credit * share * share)
        (own,) = _by_bin(arm, arms, OWN_EDGES, cells, np.ones(len(arm)))
        twice = cells * (cells - 1.0)
        plain = (cells, cells * share, twice, twice * (cells - 2))
        labelled, held, pairs, triples = (sum_by(arm, values, arms) for values in plain)
        # x (x - 1) in place of x², so that counting noise does not pass for privacy.
        alone = sum_by(arm, _weight(cells, total, min_cells) ** 2 * (1 - 1 / cells), arms)
        nearness = _nearness(arm, arms, cells, size, min_cells)
        return Sums(sizes, private, own, labelled, held, pairs, triples, nearness, alone)

    blocks = map(of_block, range(0, len(entries.row) or 1, BLOCK))
    return reduce(lambda one, other: Sums(*map(np.add, one, other)), blocks)


def products(entries: Entries, totals: Ints, arms: int, min_cells: int) -> Floats:
    """Arms by arms: Σ q q' over the types, the rarer ones weighted more. The diagonal is for the caller to fill."""
    if arms * len(totals) <= 40 * len(entries.row) + 100_000:
        table = np.zeros((arms, len(totals)))
        table[entries.row, entries.type] = _weight(entries.cells, totals[entries.type], min_cells)
        return table @ table.T
    arm, kind, cells = entries.where(np.flatnonzero(entries.cells < totals[entries.type]))
    column, used = group_rows(kind)
    sparse = csr_array((_weight(cells, totals[kind], min_cells), (arm, column)), shape=(arms, len(used)))
    joint: Floats = (sparse @ sparse.T).toarray()
    return joint


def _weight(cells: Ints, total: Ints, min_cells: int) -> Floats:
    weight: Floats = cells / total / np.sqrt(np.sqrt(np.maximum(total / min_cells, 1)))
    return weight


def _by_bin(arm: Ints, arms: int, edges: Floats, cells: Ints, *values: Floats) -> list[Floats]:
    """Arms by bins: the sums of each of `values`, by how many of `edges` the `cells` reach."""
    if edges[-1] > len(cells):
        reached = np.searchsorted(edges, cells, "right")
    else:  # A table is then faster.
        reached = np.searchsorted(edges, np.arange(edges[-1] + 1), "right").take(cells, mode="clip")
    bins = len(edges) + 1
    slot = arm * bins + reached
    return [sum_by(slot, each, arms * bins).reshape(arms, bins) for each in values]


def _nearness(arm: Ints, arms: int, cells: Ints, total: Ints, min_cells: int) -> Floats:
    if min_cells == 1:
        return np.zeros((arms, len(POWERS)))
    lacking = min_cells - (total - cells)
    depends = (lacking > min_cells / 3) & (total >= min_cells)
    arm, nearness = arm[depends], lacking[depends] / cells[depends]
    return np.column_stack([sum_by(arm, nearness**power, arms) for power in POWERS])
