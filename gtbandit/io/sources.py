"""Opening whatever the user brings as a `Table`."""

import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from gtbandit.errors import InputError, closest
from gtbandit.io.annotated import memory_table, stored_table
from gtbandit.io.binary import parquet_table, workbook_table
from gtbandit.io.names import TOTALS, Expected
from gtbandit.io.table import BLOCK_ROWS, Column, Table, frame_table
from gtbandit.io.text import open_bytes, text_table
from gtbandit.phrases import quoted

HDF5 = (".h5ad", ".h5mu", ".loom", ".h5", ".hdf5")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
R_OBJECTS = (".rds", ".rda", ".rdata", ".qs", ".h5seurat")
# What the format libraries raise on a file that is cut short or corrupt
DAMAGE = (OSError, EOFError, KeyError, IndexError, ValueError, RuntimeError)
BAD_PACKING = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException)


class Source(NamedTuple):
    """A path, the bytes of a pipe or an object in memory, with its name for messages."""

    data: Any
    name: str


def parse_source(source: Any) -> Source:
    """Check that `source` is something we can read. A pipe is read here, as it can be read only once."""
    if isinstance(source, pd.DataFrame):
        return Source(source, "the DataFrame")
    if isinstance(source, pd.Series):  # As from value_counts or groupby
        return Source(source.to_frame(source.name or "count"), "the Series")
    if hasattr(source, "obs"):
        return Source(source, f"the {type(source).__name__}")
    if isinstance(source, io.IOBase):
        with reading("the open file"):
            content = source.read()
        return Source(content.encode() if isinstance(content, str) else content, "the open file")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a DataFrame or an AnnData.")
    name, path = os.fspath(source), Path(source).expanduser()
    if name == "-":
        return Source(sys.stdin.buffer.read(), "standard input")
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        beside = [entry.name for entry in path.parent.glob("*")] if os.path.isdir(path.parent) else []  # noqa: PTH112
        like = closest(path.name, beside, cutoff=0.8)
        raise InputError(f'No file "{name}". ' + (f'Did you mean "{like}"?' if like else "Check the path."))
    return Source(path if path.is_file() or path.is_dir() else path.read_bytes(), name)


@contextmanager
def open_table(source: Source, expected: Expected) -> Iterator[Table]:
    """The source as a table. `expected` helps to find its header."""
    if not isinstance(source.data, Path | bytes):
        data, name = source
        yield frame_table(data, name) if isinstance(data, pd.DataFrame) else memory_table(data, name)
        return
    with reading(source.name), ExitStack() as stack:
        yield _open_file(source, expected, stack)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what the format libraries raise into a message that names the file."""
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {name}: permission denied.") from error
    except BlockingIOError as error:
        raise InputError(f"Cannot read {name}: another program has it open for writing. Close it.") from error
    except (*DAMAGE, *BAD_PACKING) as error:
        raise InputError(
            f"Cannot read {name}: it is truncated, damaged or not what its suffix says ({error}). "
            "Copy or save it again."
        ) from error


def _open_file(source: Source, expected: Expected, stack: ExitStack) -> Table:
    data, name = source
    if isinstance(data, bytes):
        packing = "gzip" if data.startswith(b"\x1f\x8b") else None
        return text_table(lambda: pa.input_stream(pa.py_buffer(data), compression=packing), name, expected)
    suffix = data.suffix.lower()
    if suffix in HDF5:
        import h5py

        return stored_table(stack.enter_context(h5py.File(data, "r")), name)
    if data.is_dir() or suffix == ".zip":
        root = _open_zarr(data, stack)
        if root is not None:
            return stored_table(root, name)
        if data.is_dir():
            raise InputError(f"{name} is a folder, and not a Zarr store. Name the files in it.")
    if suffix in WORKBOOKS:
        return workbook_table(data, name, expected)
    if suffix in (".parquet", ".pq"):
        return parquet_table(data, name)
    if suffix in R_OBJECTS:
        raise InputError(f'{name} is an R object. In R, save its labels with write.csv(object[[]], "cells.csv").')
    return text_table(lambda: open_bytes(data), name, expected)


def _open_zarr(path: Path, stack: ExitStack) -> Any:
    if path.is_dir():
        entries = [entry.name for entry in path.iterdir()]
    else:
        with zipfile.ZipFile(path) as archive:
            entries = archive.namelist()
    groups = [entry.rpartition("/")[0] for entry in entries if entry.rpartition("/")[2] in ("zarr.json", ".zgroup")]
    if not groups:
        return None
    import zarr

    store: Any = path if path.is_dir() else stack.enter_context(zarr.storage.ZipStore(path, mode="r"))
    # Consolidated metadata covers uns too, and may list types that zarr cannot parse.
    return zarr.open_group(store, mode="r", path=min(groups, key=len), use_consolidated=False)


def read_table(source: Any) -> pd.DataFrame:
    """A whole table as text, exactly as typed: from a path, "-" for standard input, or a DataFrame.

    A missing value is "". Empty rows, a last row of totals and empty columns without a name are dropped.
    A DataFrame's index is the first column, unless it only numbers the rows.
    """
    with open_table(parse_source(source), {"arm": 1, "celltype": 1}) as table:
        positions = range(len(table.columns))
        blocks = [[Column.constant("", 0)] * len(positions), *table.read(positions, BLOCK_ROWS)]
    columns = [Column.concatenate(parts) for parts in zip(*blocks, strict=True)]
    named = [
        (name.strip(), column)
        for name, column in zip(table.columns, columns, strict=True)
        if name.strip() or not column.is_empty().all()
    ]
    names = pd.Index([name for name, _ in named])
    if not names.is_unique:
        repeated = quoted(names[names.duplicated()].unique())
        raise InputError(f"{table.name} has several columns called {repeated}. Give each its own name.")
    empty = pd.DataFrame({name: column.is_empty() for name, column in named}).all(axis=1)
    frame = pd.DataFrame({name: column.values() for name, column in named}, dtype=str)
    frame = frame[~empty].reset_index(drop=True)
    return frame[:-1] if len(frame) > 2 and str(frame.iat[-1, 0]).strip().casefold() in TOTALS else frame
