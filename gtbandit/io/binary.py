"""Tables in binary files: workbooks and Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gtbandit.errors import InputError
from gtbandit.io.header import find_header
from gtbandit.io.names import Expected, resemblance
from gtbandit.io.table import Column, Table, as_text, frame_table
from gtbandit.phrases import quoted


def workbook_table(path: Path, name: str, expected: Expected) -> Table:
    """The one visible sheet whose header has the most `expected` names."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets: dict[str, pd.DataFrame] = {}
    merges = path.suffix.lower() != ".ods"  # calamine cannot read them there
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible != SheetVisibleEnum.Visible or sheet.typ != SheetTypeEnum.WorkSheet:
                    continue
                if rows := _rows(workbook.get_sheet_by_name(sheet.name, load_merged_cells=merges), merges=merges):
                    at = find_header(rows[:200], expected)
                    sheets[sheet.name] = pd.DataFrame(rows[at + 1 :], columns=rows[at], dtype=object)
    except CalamineError as error:
        raise ValueError(error) from error
    if not sheets:
        raise InputError(f"{name} is empty: it has no rows.")
    merit = {title: (resemblance(sheet.columns, expected), min(sheet.shape) > 1) for title, sheet in sheets.items()}
    best = [title for title in sheets if merit[title] == max(merit.values())]
    if len(best) > 1:
        raise InputError(f"{name} has a table on each of the sheets {quoted(best)}. Save each as a file of its own.")
    return frame_table(sheets[best[0]], name if len(sheets) == 1 else f'{name} (sheet "{best[0]}")')


def _rows(sheet: Any, *, merges: bool) -> list[list[str]]:
    """The rows that hold anything. A cell merged down several rows, as pandas writes an index, belongs to each."""
    from python_calamine import CellError

    def shown(cell: Any) -> str:
        if isinstance(cell, CellError):  # Read as an empty cell, a failed formula would count as zero.
            return cell.value
        return str(cell).upper() if isinstance(cell, bool) else as_text(cell)

    rows = [list(map(shown, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    filled = [row for row in rows if "".join(row).strip()]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    margin = sheet.start[1] if filled else 0
    return [row[margin:] for row in filled]


def parquet_table(path: Path, name: str) -> Table:
    """A Parquet file, of which only the columns asked for are read."""
    from pyarrow.parquet import ParquetFile, read_schema

    fields = [field.name for field in read_schema(path) if not pa.types.is_nested(field.type)]

    def read(positions: Sequence[int], rows: int) -> Iterator[list[Column]]:
        with ParquetFile(path, page_checksum_verification=True) as file:
            for batch in file.iter_batches(rows, columns=list({fields[at] for at in positions})):
                yield [_column(batch[fields[at]]) for at in positions]

    return Table(name, ["" if field == "__index_level_0__" else field for field in fields], read)


def _column(array: Any) -> Column:
    encoded = pc.dictionary_encode(array)
    labels = encoded.dictionary
    if not (pa.types.is_string(labels.type) or pa.types.is_large_string(labels.type)):
        return Column.of(array.to_pandas(integer_object_nulls=True))
    codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return Column.coded(codes, labels.cast(pa.large_string()).fill_null(""))
