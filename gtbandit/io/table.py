"""`Table`: what every format is read as. Named columns of text, a block of rows at a time."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gtbandit.arrays import Mask

Texts: TypeAlias = Any  # a pyarrow array of large strings

BLOCK_ROWS = 2**18
HEAD_ROWS = 1_000


def texts(values: Any) -> Texts:
    """Python strings as an Arrow array."""
    return pa.array(values, pa.large_string())


def as_text(value: object) -> str:
    """A value as it would be typed, so that a label is the same in every format.

    >>> [as_text(value) for value in (3.0, 1.5, b"T", None)]
    ['3', '1.5', 'T', '']
    """
    if isinstance(value, str):  # Bytes that Python could not decode are lone surrogates, which Arrow cannot hold.
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


class Column(NamedTuple):
    """Row `i` holds `labels[codes[i]]`. A missing value is the empty label. Labels may repeat or go unused."""

    codes: NDArray[Any]
    labels: Texts

    @classmethod
    def coded(cls, codes: NDArray[Any], labels: Texts) -> Column:
        """From categorical codes, where -1 is a missing value."""
        return cls(codes, labels).where(codes >= 0)

    @classmethod
    def of(cls, values: Any) -> Column:
        """From an array or a Series of anything."""
        try:
            codes, distinct = pd.factorize(values)
        except TypeError:  # Lists, which have no hash
            codes, distinct = pd.factorize(np.array([as_text(value) for value in values], object))
        single = distinct.dtype == np.float32  # As a Python float, its 1.1 would be 1.100000023841858.
        return cls.coded(codes, texts([as_text(value) for value in np.asarray(distinct, None if single else object)]))

    @classmethod
    def constant(cls, label: str, rows: int) -> Column:
        """One label in every row."""
        return cls(np.zeros(rows, np.int32), texts([label]))

    @classmethod
    def concatenate(cls, parts: Sequence[Column]) -> Column:
        """The rows of each part in turn."""
        starts = np.cumsum([0, *(len(part.labels) for part in parts)])
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        return cls(codes, pa.concat_arrays([part.labels for part in parts]))

    def where(self, present: Mask) -> Column:
        """The same rows, empty where not `present`."""
        if present.all():
            return self
        codes = np.where(present, self.codes, np.int64(len(self.labels)))
        return Column(codes, pa.concat_arrays([self.labels, texts([""])]))

    def take(self, rows: Any) -> Column:
        """The rows that a mask, a slice or an index picks."""
        return Column(self.codes[rows], self.labels)

    def used(self) -> Column:
        """The same rows, without the labels that none of them holds."""
        if len(self.labels) > 8 * len(self.codes):  # A block of a categorical with millions of categories
            used, codes = np.unique(self.codes, return_inverse=True)
            return Column(codes, self.labels.take(used))
        used = np.bincount(self.codes, minlength=len(self.labels)) > 0
        if used.all():
            return self
        return Column((np.cumsum(used, dtype=np.int32) - 1)[self.codes], self.labels.filter(used))

    def distinct(self) -> Column:
        """The same rows, with each label listed once and none unused."""
        codes, labels = self.used()
        encoded = labels.dictionary_encode()
        return Column(encoded.indices.to_numpy()[codes], encoded.dictionary)

    def holds(self, found: Any) -> Mask:
        """An Arrow mask over the labels, as a mask over the rows."""
        marked: Mask = found.to_numpy(zero_copy_only=False)
        return marked.take(self.codes) if marked.any() else np.zeros(len(self.codes), bool)

    def is_empty(self) -> Mask:
        """The rows that hold nothing but spaces."""
        return self.holds(pc.equal(pc.utf8_trim_whitespace(self.labels), ""))

    def values(self) -> NDArray[np.object_]:
        """The text of each row."""
        values: NDArray[np.object_] = self.labels.take(self.codes).to_numpy(zero_copy_only=False)
        return values


@dataclass(frozen=True)
class Table:
    """An open source. Nothing is loaded until `read` is called."""

    name: str
    columns: Sequence[str]
    read: Callable[[Sequence[int], int], Iterator[list[Column]]]
    """The columns at some positions, in blocks of about so many rows."""
    per_cell: bool = False
    """Whether the format itself says that a row is a cell."""
    by_row: bool = False
    """Whether reading one column costs as much as reading them all."""
    _heads: dict[int, NDArray[np.object_]] = field(default_factory=dict, init=False)

    def head(self, position: int) -> NDArray[np.object_]:
        """The first values of a column."""
        if position not in self._heads:
            positions = range(len(self.columns)) if self.by_row else [position]
            first = next(self.read(positions, HEAD_ROWS), [Column.constant("", 0)] * len(positions))
            self._heads.update(
                zip(positions, (column.take(slice(HEAD_ROWS)).values() for column in first), strict=True)
            )
        return self._heads[position]


def frame_table(frame: pd.DataFrame, name: str, *, per_cell: bool = False) -> Table:
    """A DataFrame as a table. Its index comes first, unless it only numbers the rows."""
    index = frame.index
    levels = [] if index.names == [None] and index.dtype.kind in "iu" else list(range(index.nlevels))
    levels = [level for level in levels if index.names[level] not in frame.columns]

    def read(positions: Sequence[int], rows: int) -> Iterator[list[Column]]:
        values = [
            pd.Series(index.get_level_values(levels[at])) if at < len(levels) else frame.iloc[:, at - len(levels)]
            for at in positions
        ]
        for start in range(0, len(frame), rows):
            yield [Column.of(column.iloc[start : start + rows]) for column in values]

    columns = [as_text(column) for column in (*(index.names[level] for level in levels), *frame.columns)]
    return Table(name, columns, read, per_cell)
