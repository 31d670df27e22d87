"""Reducing a table to its distinct rows of labels and their cells, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gtbandit.arrays import Floats, Ints, Mask, group_rows, sum_by
from gtbandit.errors import InputError
from gtbandit.io.layout import Layout
from gtbandit.io.numbers import column_numbers
from gtbandit.io.table import BLOCK_ROWS, Column, Table, texts
from gtbandit.options import MAX_ARMS, MAX_TYPES
from gtbandit.phrases import quoted


class Groups(NamedTuple):
    """Rows of labels, and the cells that each row stands for."""

    columns: list[Column]
    cells: Floats

    @classmethod
    def concatenate(cls, parts: Sequence[Groups]) -> Groups:
        """The rows of each part in turn, with one code for each label."""
        columns = [Column.concatenate(same).distinct() for same in zip(*(part.columns for part in parts), strict=True)]
        return cls(columns, np.concatenate([part.cells for part in parts]))

    def summed(self) -> Groups:
        """Rows with the same codes added up."""
        group, member = group_rows(*(column.codes for column in self.columns))
        return Groups([column.take(member).used() for column in self.columns], sum_by(group, self.cells, len(member)))


def read_groups(table: Table, layout: Layout) -> Groups:
    """The table's groups, with the columns: type, sample (if any), and each part of the arm (if any)."""
    parts: list[Groups] = []
    merged = pending = 0
    for block in _blocks(table, layout):
        parts.append(block.summed())
        pending += len(parts[-1].cells)
        if pending > max(3 * merged, BLOCK_ROWS):  # Merging at geometric intervals keeps the work linear.
            parts = [_merged(parts, table, layout)]
            merged, pending = len(parts[0].cells), 0
    if not merged + pending:
        raise InputError(f"There are no rows to count in {table.name}.")
    return _merged(parts, table, layout)


def _merged(parts: list[Groups], table: Table, layout: Layout) -> Groups:
    groups = Groups.concatenate(parts).summed()
    # Refuse a wrong column now, and not a hundred million rows later. Spellings may yet merge, hence the margin.
    arms = zip(layout.arm, groups.columns[1 + len(layout.sample) :], strict=False)
    limits = [(layout.cell_type, groups.columns[0], "types", MAX_TYPES), *((*arm, "arms", MAX_ARMS) for arm in arms)]
    for at, column, what, limit in limits:
        if len(column.labels) > 2 * limit:
            raise InputError(
                f'Column "{table.columns[at]}" of {table.name} has at least {len(column.labels):,} values, '
                f"past the limit of {limit:,} {what}. Check the columns chosen."
            )
    return groups


def _blocks(table: Table, layout: Layout) -> Iterator[Groups]:
    keys = [layout.cell_type, *layout.sample, *layout.arm]
    positions = keys + layout.counts
    start = 0
    for columns in table.read(positions, BLOCK_ROWS):
        rows = np.arange(start, start + len(columns[0].codes))
        start += len(rows)
        if not table.per_cell and len(positions) > 1:
            data = _data_rows(columns, table, positions, counted=bool(layout.counts))
            if not data.all():
                rows, columns = rows[data], [column.take(data) for column in columns]
        labels = columns[: len(keys)]
        if not layout.counts:
            yield Groups(labels, np.ones(len(rows)))
        for at, column in zip(layout.counts, columns[len(keys) :], strict=True):
            cells = _cells(column, f'Column "{table.columns[at]}" of {table.name}', rows, labels[0], wide=layout.wide)
            if layout.wide:
                some = (cells > 0) | (np.arange(len(rows)) == 0)  # The first row lists an arm that has no cells.
                arm = Column.constant(table.columns[at], int(some.sum()))
                yield Groups([*(label.take(some) for label in labels), arm], cells[some])
            else:
                yield Groups(labels, cells)


def _data_rows(columns: list[Column], table: Table, positions: Sequence[int], *, counted: bool) -> Mask:
    """Which rows are neither the header again, as in files joined with `cat`, nor gaps in a table of counts."""
    # A byte-order mark in mid-file stays on the first name, and keeps its quotes on too.
    trimmed = [Column(codes, pc.utf8_trim(labels, '\ufeff"')) for codes, labels in columns]
    names = [table.columns[at] for at in positions]

    def among(column: Column, names: Sequence[str]) -> Mask:
        return column.holds(pc.is_in(column.labels, texts(names)))

    words = [name for name in names if any(map(str.isalpha, name))]
    header: Mask = np.logical_or.reduce([among(column, words) for column in trimmed])
    if header.any():
        header &= np.logical_and.reduce([among(column, table.columns) for column in trimmed])
    for row in np.flatnonzero(header).tolist():
        if (found := [labels[codes[row]].as_py() for codes, labels in trimmed]) != names:
            raise InputError(
                f"The header comes again in {table.name}, with its columns in another order: {quoted(found)}. "
                "Give the files that were joined one by one."
            )
    data = ~header
    if counted:
        data &= ~np.logical_and.reduce([column.is_empty() for column in columns])
    return data


def _cells(column: Column, name: str, rows: Ints, types: Column, *, wide: bool) -> Floats:
    def place(at: int) -> str:
        return f'{name}, row {rows[at] + 1:,} (type "{types.take([at]).values()[0]}"),'

    cells = column_numbers(column, whole=True, place=place)
    if wide:
        cells[column.is_empty()] = 0
    if (missing := np.isnan(cells)).any():
        raise InputError(f"{place(int(np.argmax(missing)))} has a missing count. Write 0 where there are no cells.")
    return cells
