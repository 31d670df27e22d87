"""Delimited text: CSV, TSV and R's tables, plain or compressed, in a file or on standard input."""

import lzma
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from gtbandit.errors import InputError
from gtbandit.io.dialect import find_dialect
from gtbandit.io.encoding import as_utf8
from gtbandit.io.names import Expected
from gtbandit.io.pieces import read_pieces
from gtbandit.io.table import Column, Table

HEAD_BYTES = 2**19
ROW_BYTES = 16  # of a short row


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
    text = head.decode("utf-16", "ignore") if wide else as_utf8(head).decode("utf-8-sig")
    if "\0" in text:
        raise InputError(f"{name} is damaged, packed, or not a table of text. Unpack it, or save it again as CSV.")
    dialect = find_dialect(text, expected)
    if dialect is None:
        raise InputError(f"{name} is empty: it has no rows.")

    def read(positions: Sequence[int], rows: int) -> Iterator[list[Column]]:
        size = HEAD_BYTES if len(head) < HEAD_BYTES else max(rows * ROW_BYTES, 2 * HEAD_BYTES)
        with stream() as file:
            narrow = pa.transcoding_input_stream(pa.input_stream(file), "utf-16", "utf8") if wide else file
            yield from read_pieces(narrow, name, dialect, positions, size)

    return Table(name, dialect.columns, read, by_row=True)
