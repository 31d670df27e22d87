"""Parsing delimited text in pieces, side by side. Arrow's own reader of streams keeps to one core.

A piece ends with a line, which may be inside a quoted field. So each is parsed with a mark after it, that closes any
open quote and has too many fields. Arrow hands that row back, and whatever stands before the mark is an unfinished
row. The next piece is then parsed again, with that row in front.
"""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gtbandit.errors import InputError
from gtbandit.io.dialect import ESCAPES, Dialect
from gtbandit.io.encoding import as_utf8
from gtbandit.io.formulas import unguard
from gtbandit.io.table import Column
from gtbandit.parallel import in_threads

MOST_THREADS = 4
LONGEST_ROW = 2**20
SPARE_BYTES = 2**16


class Parsed(NamedTuple):
    """A piece's columns. Its `fault` counts only if the piece before it left no row unfinished."""

    piece: bytes | bytearray
    columns: list[Column]
    unfinished: str
    fault: str | None


def read_pieces(
    stream: Any, name: str, dialect: Dialect, positions: Sequence[int], size: int
) -> Iterator[list[Column]]:
    """The columns at `positions`, without the empty rows, about `size` bytes at a time."""
    mark, body = 'x"' + dialect.delimiter * len(dialect.columns), dialect._replace(skip=0)

    def parse(task: tuple[int, bytes | bytearray]) -> Parsed:
        number, piece = task
        return _parse(as_utf8(piece), mark, name, body if number else dialect, positions)

    pieces, unfinished = enumerate(_cut(stream, size, f"\n{mark}".encode())), ""
    for parsed in in_threads(parse, pieces, threads=min(pa.cpu_count(), MOST_THREADS)):
        if unfinished:
            parsed = _parse(unfinished.encode() + parsed.piece, mark, name, body, positions)
        if parsed.fault:
            raise InputError(parsed.fault)
        if len(unfinished := parsed.unfinished) > LONGEST_ROW:
            break
        if len(parsed.columns[0].codes):
            yield parsed.columns
    if unfinished:
        raise InputError(
            f"A quote in {name} is never closed, in the row {unfinished[:80]!r}. "
            "Check that the file is whole, and close the quote or remove it."
        )


def _cut(stream: Any, size: int, ending: bytes) -> Iterator[bytearray]:
    file = io.BufferedReader(stream)
    while file.peek(1):
        piece = bytearray(size + SPARE_BYTES)  # with room for the rest of the line, which saves a copy
        del piece[file.readinto(memoryview(piece)[:size]) :]
        piece += file.readline() + ending
        yield piece


def _parse(piece: bytes | bytearray, mark: str, name: str, dialect: Dialect, positions: Sequence[int]) -> Parsed:
    columns, (*ragged, marked) = _fields(piece, dialect, positions)
    unfinished, last, rows = marked.text.removesuffix(mark)[:-1], len(dialect.columns) - 1, len(columns[0].codes)
    fault = next(filter(None, (_ragged(row, name, dialect) for row in ragged)), None)
    # Only where some quoted field may hold a line break are the other columns worth a look.
    if not fault and piece.find(b'"', 0, -len(mark)) >= 0 and _lines(piece, mark) > dialect.skip + rows:
        every = enumerate(_fields(piece, dialect, range(last + 1))[0])
        fault = next(filter(None, (_swallowed(*column, name, dialect) for column in every)), None)
    empty = np.logical_and.reduce([column.is_empty() for column in columns])
    if last and empty.any():  # The outer columns tell an empty row from an unlabelled cell.
        for outer in _fields(piece, dialect, [0, last])[0]:
            empty &= outer.is_empty()
        columns = [column.take(~empty) for column in columns]
    return Parsed(piece, columns, unfinished, fault)


def _fields(piece: bytes | bytearray, dialect: Dialect, positions: Sequence[int]) -> tuple[list[Column], list[Any]]:
    """The columns at `positions`, and the rows that have too many fields or too few."""
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        ragged.append(row)
        return "skip"

    names = [str(at) for at in range(len(dialect.columns))]
    kinds = {names[at]: pa.dictionary(pa.int32(), pa.large_string()) for at in positions}
    table = pyarrow.csv.read_csv(
        pa.py_buffer(piece),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(piece) + 1, skip_rows=dialect.skip, column_names=names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            escape_char=ESCAPES.get(dialect.delimiter, False),
            newlines_in_values=True,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), check_utf8=False),
    )
    arrays = (table[names[at]].combine_chunks() for at in positions)
    return [Column(array.indices.to_numpy(), unguard(array.dictionary)) for array in arrays], ragged


def _lines(piece: bytes | bytearray, mark: str) -> int:
    """The lines before the mark. The last may have had no line break of its own."""
    breaks = np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))
    return int(breaks) - piece.endswith(f"\n\n{mark}".encode())


def _ragged(row: Any, name: str, dialect: Dialect) -> str | None:
    """What is wrong with a row of another length, unless it is blank, or R's short header again."""
    fields = row.text.replace('"', "").strip(dialect.delimiter + " \t\x1a\ufeff")
    if fields in ("", dialect.delimiter.join(dialect.columns[1:])):
        return None
    return (
        f"A row of {name} has {row.actual_columns} fields where the header has {row.expected_columns}: "
        f"{row.text[:80]!r}. Check that the file is whole, and that labels with separators are in quotes."
    )


def _swallowed(position: int, column: Column, name: str, dialect: Dialect) -> str | None:
    """Two stray quotes make one field of the rows between them: the end of a row, whole rows, and a start."""
    separators = len(dialect.columns) - 1
    for field in column.labels.filter(pc.match_substring(column.labels, "\n")).to_pylist():
        first, *whole, last = field.split("\n")
        whole = [line for line in whole if line.strip()]
        fewest = [(first, separators - position), (last, position), *((line, separators) for line in whole)]
        if (separators or whole) and all(line.count(dialect.delimiter) >= least for line, least in fewest):
            return f"A quote in {name} is stray or never closed, at {field[:40]!r}. Close it or remove it."
    return None
