"""Split an atlas into what a lab would have seen, and cells that it had yet to sequence."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Counts, Entries, Samples
from gtbandit.simulation.annotation import absorb
from gtbandit.simulation.campaign import RareCells

MOST_DISCOVERED = 0.8  # thinning leaves at least a fifth of the types to find
FEWEST = 0.1  # of the types are still discovered
MOST_ENTRIES = 20_000  # which keeps a backtest quick


class Fold(NamedTuple):
    """The counts that a forecast may use, and what the held-out cells then showed."""

    seen: Counts
    cells: int
    found: int


def spare_samples(atlas: Counts) -> Ints:
    """The samples that can be held out, because their arm has another."""
    samples = atlas.by_sample
    sampled = np.unique(samples.entries.row)
    return sampled[np.bincount(samples.arm[sampled])[samples.arm[sampled]] > 1]


def choose_share(atlas: Counts, min_cells: int, *, most: float) -> float:
    """The first of `most`, half of it, a quarter and so on that leaves types to find, in a table of modest size."""
    totals, cells = atlas.totals[atlas.totals >= min_cells], atlas.entries.cells

    def discovered(share: float) -> float:
        return float(gammainc(min_cells, share * totals).sum()) / max(len(totals), 1)

    # In an atlas of a few common types, or of many arms, going on would leave too few cells to discover any.
    share = most
    while discovered(share) > MOST_DISCOVERED and discovered(share / 2) >= MOST_DISCOVERED / 2:
        share /= 2
    while -np.expm1(-share * cells).sum() > MOST_ENTRIES and (min_cells == 1 or discovered(share / 2) >= FEWEST):
        share /= 2
    return share


def hold_out_sample(
    atlas: Counts, sample: int, *, share: float, min_cells: int, rare_cells: RareCells, rng: np.random.Generator
) -> Fold:
    """Keep each cell with probability `share`, and hold out those of one sample."""
    samples = atlas.by_sample
    kept = _thin(samples, np.full(len(samples.arm), share), rng)
    held = _thin(kept, 1.0 * (np.arange(len(samples.arm)) == sample), rng)
    return _fold(atlas, _without(kept, held), held, min_cells, rare_cells, rng)


def hold_out_cells(
    atlas: Counts, arm: int, *, share: float, min_cells: int, rare_cells: RareCells, rng: np.random.Generator
) -> Fold:
    """Keep each cell with probability `share`, and hold out about as many again of one arm's other cells."""
    samples = atlas.by_sample
    seen = _thin(samples, np.full(len(samples.arm), share), rng)
    held = _thin(_without(samples, seen), (samples.arm == arm) * min(share / (1 - share), 1), rng)
    return _fold(atlas, seen, held, min_cells, rare_cells, rng)


def _thin(samples: Samples, shares: Floats, rng: np.random.Generator) -> Samples:
    """The same entries, zeros included, so that thinned copies can be subtracted."""
    entries = samples.entries._replace(cells=rng.binomial(samples.entries.cells, shares[samples.entries.row]))
    return samples._replace(entries=entries, unassigned=rng.binomial(samples.unassigned, shares))


def _without(whole: Samples, part: Samples) -> Samples:
    entries = whole.entries._replace(cells=whole.entries.cells - part.entries.cells)
    return whole._replace(entries=entries, unassigned=whole.unassigned - part.unassigned)


def _fold(
    atlas: Counts, seen: Samples, held: Samples, min_cells: int, rare_cells: RareCells, rng: np.random.Generator
) -> Fold:
    """Annotate the seen cells afresh, so that a type below `min_cells` leaves no trace but its cells."""
    types, rows = len(atlas.types), len(seen.arm)
    before = sum_by(seen.entries.type, seen.entries.cells, types) + (0 if atlas.armless is None else atlas.armless)
    after = before + sum_by(held.entries.type, held.entries.cells, types)
    found = np.count_nonzero((before < min_cells) & (after >= min_cells))

    named = before >= (1 if rare_cells == "none" else min_cells)
    row, kind, cells = seen.entries
    hidden = sum_by(row, cells * ~named[kind], rows).astype(np.int64)
    entries, unassigned = (
        Entries(row, named.cumsum()[kind] - 1, cells).where(named[kind] & (cells > 0)),
        seen.unassigned,
    )
    if rare_cells == "absorbed":
        entries, _ = absorb(entries, hidden, rng)
    else:
        unassigned = unassigned + hidden
    live = sum_by(entries.row, entries.cells, rows) + unassigned > 0
    renumbered = entries._replace(row=live.cumsum()[entries.row] - 1)
    counts = Counts.from_entries(
        entries._replace(row=seen.arm[entries.row]).summed(),
        arms=atlas.arms,
        types=atlas.types[named],
        unassigned=sum_by(seen.arm, unassigned, len(atlas.arms)).astype(np.int64),
        samples=atlas.samples and Samples(seen.names[live], seen.arm[live], renumbered, unassigned[live]),
        armless=None if atlas.armless is None else atlas.armless[named],
        features=atlas.features,
    )
    return Fold(counts, int(held.entries.cells.sum() + held.unassigned.sum()), int(found))
