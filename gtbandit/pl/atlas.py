"""A picture of `Counts`: which types occur in which arms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Counts, parse_counts
from gtbandit.pl.style import axes, count_ticks, name_ticks, title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLUMNS = 400  # about one to a pixel
NAMED = 36


def occurrence(counts: Counts, *, ax: Axes | None = None) -> Axes:
    """Each type's share of each arm's cells. Types stand under the arm where they are commonest, private ones last.

    Past 400 types, neighbours are pooled into 400 columns.
    """
    from matplotlib.colors import LogNorm

    counts = parse_counts("counts", counts)
    (row, kind, cells), arms = counts.entries, len(counts.arms)
    share, holders = cells / counts.cells[row], np.bincount(kind, minlength=len(counts.types))
    order = _order(counts, share, holders)
    types, width = len(order), min(max(len(order), 1), COLUMNS)
    column = np.zeros(len(counts.types), np.int64)
    column[order] = np.arange(types) * width // max(types, 1)
    grid = np.ma.masked_equal(sum_by(row * width + column[kind], share, arms * width).reshape(arms, width), 0)

    ax = axes(ax, rows=min(arms, NAMED) + 9 * (types <= NAMED))
    norm = LogNorm(grid.filled(1).min(initial=0.1), 1)
    extent = (-0.5, max(types, 1) - 0.5, arms - 0.5, -0.5)
    image = ax.imshow(grid, cmap="viridis_r", norm=norm, aspect="auto", extent=extent, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Share of the arm's cells (white: none)").minorticks_off()
    step = -(-arms // NAMED)
    name_ticks(ax.yaxis, counts.arms, step=step)
    if types <= NAMED:
        name_ticks(ax.xaxis, counts.types[order], rotation=90)
    else:
        count_ticks(ax.xaxis)
        ax.set_xlabel("Types" + f" (up to {-(-types // width):,} to a column)" * (width < types))
    ax.set_ylabel(f"{arms:,} arms (one in {step} is named)" * (step > 1))
    title(ax, f"{types:,} types, {np.count_nonzero(holders == 1):,} of them in one arm only")
    return ax


def _order(counts: Counts, share: Floats, holders: Ints) -> Ints:
    """The types that some arm holds: by their main arm, then from the most widely shared to the least."""
    row, kind, _ = counts.entries
    highest, home = np.zeros(len(holders)), np.zeros(len(holders), np.int64)
    np.maximum.at(highest, kind, share)
    main = share == highest[kind]
    home[kind[main]] = row[main]
    held = np.flatnonzero(holders)
    # One key for one sort: a share is at most 1, so half of it only breaks ties.
    return held[np.argsort((home * (len(counts.arms) + 1) - holders - highest / 2)[held], kind="stable")]
