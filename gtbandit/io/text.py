"""Delimited text: CSV, TSV and R's tables, plain or compressed, in a file or on standard input."""

import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gtbandit.errors import InputError
from gtbandit.io.dialect import ESCAPES, Dialect, find_dialect
from gtbandit.io.formulas import unguard
from gtbandit.io.names import Expected
from gtbandit.io.table import Column, Table
from gtbandit.parallel import in_threads

HEAD_BYTES = 2**19
ROW_BYTES = 24  # of a short row
MOST_THREADS = 4
MOST_LINES = 10_000  # of one row; a quote that is open for longer is a stray one
ENCODINGS = ["utf_8", "cp1252", "latin_1"]  # The first that fits is used. UTF-16 has a byte-order mark.


def open_bytes(path: Path) -> Any:
    """A stream of the file, unpacked as its suffix says."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(members) != 1:
                raise InputError(f"{path} holds {len(members)} files. Unzip it, and name those to read.")
            return archive.open(members[0])
    if suffix == ".xz":
        return lzma.open(path)
    return pa.input_stream(path, compression="gzip" if suffix in (".gz", ".bgz") else "detect")


def text_table(stream: Callable[[], Any], name: str, expected: Expected) -> Table:
    """The table in the bytes that each call of `stream` opens."""
    with stream() as file:
        head = file.read(HEAD_BYTES)
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = head.decode("utf-16", "ignore") if wide else _as_utf8(head).decode("utf-8-sig")
    if "\0" in text:
        raise InputError(f"{name} is damaged, or is not a table of text. Save it again as CSV in UTF-8.")
    dialect = find_dialect(text, expected)
    if dialect is None:
        raise InputError(f"{name} is empty: it has no rows.")

    def read(positions: Sequence[int], rows: int) -> Iterator[list[Column]]:
        def parse(task: tuple[int, bytearray]) -> list[Column]:
            number, piece = task
            return _columns(_as_utf8(piece), name, dialect._replace(skip=0) if number else dialect, positions)

        with stream() as file:
            unicode = pa.transcoding_input_stream(pa.input_stream(file), "utf-16", "utf8") if wide else file
            pieces = _pieces(unicode, max(rows * ROW_BYTES, 2 * HEAD_BYTES))
            yield from filter(None, in_threads(parse, enumerate(pieces), threads=min(pa.cpu_count(), MOST_THREADS)))

    return Table(name, dialect.columns, read, by_row=True)


def _as_utf8(raw: bytes | bytearray) -> bytes | bytearray:
    """Each accent is decoded on its own, since files joined with `cat` can differ in their encoding."""
    if raw.isascii() or len(raw.decode(errors="ignore").encode()) == len(raw):
        return raw
    return re.sub(rb"[\x80-\xff]+", lambda found: _recoded(found[0]), bytes(raw))


@lru_cache(1_000)
def _recoded(raw: bytes) -> bytes:
    from charset_normalizer import from_bytes

    fitting = from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    return str(min(fitting, key=lambda match: ENCODINGS.index(match.encoding))).encode()


def _pieces(stream: Any, size: int) -> Iterator[bytearray]:
    """About `size` bytes at a time, cut between rows. Arrow's own reader of streams would keep to one core."""
    file = io.BufferedReader(stream)
    while file.peek(1):
        piece = bytearray(size + HEAD_BYTES)  # with room for the rest of the row, which saves a copy
        del piece[file.readinto(memoryview(piece)[:size]) :]
        quotes = np.count_nonzero(np.frombuffer(piece, np.uint8) == ord('"')) if b'"' in piece else 0
        for line in islice(file, MOST_LINES):
            piece += line
            quotes += line.count(b'"')
            if quotes % 2 == 0:
                break
        yield piece


def _columns(piece: bytes | bytearray, name: str, dialect: Dialect, positions: Sequence[int]) -> list[Column]:
    """The columns at `positions`, without the empty rows. None at all if the piece has no rows."""
    last, quoted = len(dialect.columns) - 1, b'"' in piece
    fields = _parse(piece, name, dialect, [*positions, *[last] * quoted])
    if not fields:
        return []
    if quoted:
        if not piece[-3:].rstrip().endswith(b'"'):
            _refuse_open_quote(fields[last][-1].as_py(), name)
        for at in positions:
            _refuse_swallowed_rows(fields[at].dictionary, name, dialect)
    columns = [_column(fields[at]) for at in positions]
    empty = np.logical_and.reduce([column.is_empty() for column in columns])
    if last and empty.any():  # The outer columns tell an empty row from an unlabelled cell.
        for outer in _parse(piece, name, dialect, [0, last]).values():
            empty &= _column(outer).is_empty()
        columns = [column.take(~empty) for column in columns]
    return columns


def _parse(piece: bytes | bytearray, name: str, dialect: Dialect, positions: Sequence[int]) -> dict[int, Any]:
    """Dictionary arrays of labels, by position. Empty if the piece has no rows."""
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if row.text.strip(dialect.delimiter + ' \t"\x1a'):
            ragged.append(row)
        return "skip"

    fields = [str(at) for at in range(len(dialect.columns))]
    kinds = {fields[at]: pa.dictionary(pa.int32(), pa.large_string()) for at in positions}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(piece),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(piece) + 1, skip_rows=dialect.skip, column_names=fields
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                escape_char=ESCAPES.get(dialect.delimiter, False),
                newlines_in_values=True,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if "Empty CSV" in str(error) or "Could not skip" in str(error):
            return {}
        raise
    if ragged:
        row = ragged[0]
        raise InputError(
            f"A row of {name} has {row.actual_columns} fields where the header has {row.expected_columns}: "
            f"{row.text[:80]!r}. Check that the file is whole, and that labels with separators are in quotes."
        )
    return {at: table[fields[at]].combine_chunks() for at in positions if len(table)}


def _refuse_open_quote(field: str, name: str) -> None:
    """A quote left open in the last column makes one field of all the rows below it."""
    if field.endswith(("\n", "\r")) and len(field.strip().splitlines()) > 1:
        raise InputError(f"A quote in {name} is never closed, at {field[:40]!r}. Close it or remove it.")


def _refuse_swallowed_rows(labels: Any, name: str, dialect: Dialect) -> None:
    """Two stray quotes make one label of the rows between them: line breaks, with a row's separators for each."""
    for label in labels.filter(pc.match_substring(labels, "\n")).to_pylist():
        if label.count(dialect.delimiter) >= label.strip().count("\n") * (len(dialect.columns) - 1) > 0:
            raise InputError(f"A quote in {name} is stray or never closed, at {label[:40]!r}. Close it or remove it.")


def _column(array: Any) -> Column:
    return Column(array.indices.to_numpy(), unguard(array.dictionary))
