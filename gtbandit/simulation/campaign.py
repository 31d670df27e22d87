"""One campaign in progress: the cells bought so far, and what a lab would see of them."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gtbandit.arrays import Ints, sum_by
from gtbandit.counts import Counts, Entries
from gtbandit.simulation.annotation import absorb
from gtbandit.simulation.truth import Streams, Truth

RareCells: TypeAlias = Literal["none", "pooled", "debris", "absorbed"]
RARE_CELLS: tuple[RareCells, ...] = ("none", "pooled", "debris", "absorbed")


class Campaign:
    """A round costs time in proportion to what has been seen, however large the truth is."""

    def __init__(
        self, truth: Truth, streams: Streams, *, min_cells: int, rare_cells: RareCells, rng: np.random.Generator
    ) -> None:
        self._truth, self._streams, self._rng = truth, streams, rng
        self._min_cells, self._rare_cells = min_cells, rare_cells
        self._visible_from = 1 if rare_cells == "none" else min_cells
        self.taken = np.zeros(len(truth.arms), np.int64)
        self.totals = np.zeros(len(truth.names), np.int64)
        self._junk = np.zeros(len(truth.arms), np.int64)
        self._cells = np.zeros(len(truth.arm), np.int64)
        self._seen = np.zeros(0, np.int64)  # entries of the truth that have cells
        self._visible = np.zeros(0, np.int64)  # types of the truth that a lab can see, in the order they appeared
        self._column = np.full(len(truth.names), -1)  # each type's place among those
        self._names = np.zeros(0, object)  # their names, and room for more
        self._index = _as_index(self._names)

    @property
    def discovered(self) -> int:
        """The number of types with `min_cells` cells or more."""
        if self._visible_from == self._min_cells:
            return len(self._visible)
        return int(np.count_nonzero(self.totals[self._visible] >= self._min_cells))

    def buy(self, batch: Ints) -> None:
        """Sequence the next `batch` cells of each arm."""
        entries, cells = self._streams.draw(self.taken, batch)
        kinds = self._truth.type[entries]
        if self._rare_cells == "debris":
            self._junk += self._streams.debris(self.taken, batch)
        self.taken += batch
        self._seen = np.concatenate([self._seen, _distinct(entries[self._cells[entries] == 0])])
        np.add.at(self._cells, entries, cells)
        np.add.at(self.totals, kinds, cells)
        fresh = _distinct(kinds[(self.totals[kinds] >= self._visible_from) & (self._column[kinds] < 0)])
        before, self._visible = len(self._visible), np.concatenate([self._visible, fresh])
        self._column[fresh] = places = np.arange(before, len(self._visible))
        if len(self._visible) > len(self._names):
            self._names = np.concatenate([self._names, np.empty(len(self._visible), object)])
            self._index = _as_index(self._names)
        self._names[places] = self._truth.names[fresh]

    def counts(self) -> Counts:
        """What a policy may know. It shares no array with the truth, and has columns only for visible types."""
        truth, seen = self._truth, self._seen
        entries = Entries(truth.arm[seen], self._column[truth.type[seen]], self._cells[seen])
        unassigned = np.zeros(len(self.taken), np.int64)
        if self._visible_from > 1:
            entries = entries.where(entries.type >= 0)
            unassigned = self.taken - sum_by(entries.row, entries.cells, len(truth.arms)).astype(np.int64)
            if self._rare_cells == "absorbed":
                entries, unassigned = absorb(entries, unassigned, self._rng)
        types = self._index[: len(self._visible)]
        return Counts.from_entries(
            entries, arms=truth.arms, types=types, unassigned=unassigned + self._junk, features=truth.features
        )


def _as_index(names: NDArray[Any]) -> "pd.Index[Any]":
    """A view of `names`. Slicing it is several times faster than making an index in every round."""
    index: pd.Index[Any] = pd.Index(names, dtype=names.dtype, name="cell_type", copy=False)
    return index


def _distinct(values: Ints) -> Ints:
    """Each value once, in order of first appearance. On a batch's few values this is far faster than `np.unique`."""
    return np.fromiter(dict.fromkeys(values.tolist()), np.int64)
