"""An `Answer` for programs: delimited tables, and the JSON that `schema.json` describes."""

import csv
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gtbandit import __version__
from gtbandit.cli.answer import Answer
from gtbandit.cli.arguments import READ, Arguments
from gtbandit.cli.flags import INPUT
from gtbandit.cli.wording import as_typed
from gtbandit.counts import Counts
from gtbandit.io.formulas import guard
from gtbandit.phrases import visible

SCHEMA_VERSION = 1
DIGITS = 12  # significant; the last few bits of a sum depend on the processor
ROWS_AT_ONCE = 100_000


def write_table(file: TextIO, table: pd.DataFrame, form: str) -> None:
    """As TSV or CSV, with text that no spreadsheet takes for a formula."""
    columns = {}
    for name, column in table.items():
        if column.dtype.kind == "f":
            column = column.where(np.isfinite(column)) + 0.0  # No "inf", and no "-0"
        elif column.dtype.kind not in "iub":
            text = column.map(", ".join) if name == "markers" else column
            column = guard(text.map(visible, na_action="ignore") if file.isatty() else text)
        columns[name] = column
    # The csv module quotes a bare carriage return only from Python 3.13.
    stray = any(column.str.contains("\r", regex=False).any() for column in columns.values() if column.dtype.kind == "O")
    pd.DataFrame(columns).to_csv(
        file,
        sep="\t" if form == "tsv" else ",",
        index=False,
        float_format=f"%.{DIGITS}g",
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if stray else csv.QUOTE_MINIMAL,
    )


def write_json(file: TextIO, args: Arguments, answer: Answer) -> None:
    """The whole answer, with a line for each row of a table."""
    notices = [{"code": said.code, "message": as_typed(said.message, args.command)} for said in answer.notices]
    document = {
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "command": args.command,
        "summary": answer.summary,
        "seed": args.get("rng"),
        "settings": answer.settings,
        "input": {"files": args.files} | args.pick(*INPUT, *READ),
        "counts": None if answer.counts is None else _describe(answer.counts),
        "notices": pd.DataFrame(notices),
        "result": answer.figures,
        "table": answer.table,
    }
    file.writelines(_encode(document, "\n"))
    file.write("\n")


def _describe(counts: Counts) -> dict[str, Any]:
    counted, unassigned = counts.cells.sum(), counts.unassigned.sum()
    left_out = sum(out.cells for out in counts.left_out)
    cells = {"read": counted + left_out, "counted": counted, "unassigned": unassigned, "left_out": left_out}
    return {
        "digest": counts.digest(),
        "arms": len(counts.arms),
        "samples": None if counts.samples is None else len(counts.samples.arm),
        "types": np.count_nonzero(counts.totals),
        "cells": cells,
        "left_out": pd.DataFrame(counts.left_out),
    }


def _encode(value: Any, line: str) -> Iterator[str]:
    """`line` is a line break with the present indentation."""
    if isinstance(value, pd.DataFrame):
        yield "["
        for at, row in enumerate(_rows(value)):
            yield f"{',' * (at > 0)}{line}  {json.dumps(row)}"
        yield line * (len(value) > 0) + "]"
    elif isinstance(value, Mapping) and value:
        for at, (key, item) in enumerate(value.items()):
            yield f"{',' if at else '{'}{line}  {json.dumps(key)}: "
            yield from _encode(item, line + "  ")
        yield line + "}"
    else:
        yield json.dumps(_plain(value))


def _rows(table: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    names = list(table.columns)
    for start in range(0, len(table), ROWS_AT_ONCE):
        columns = [map(_plain, column.tolist()) for _, column in table.iloc[start : start + ROWS_AT_ONCE].items()]
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _plain(value: Any) -> Any:
    """A value that JSON can hold. Missing and infinite ones are null."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:z.{DIGITS}g}") if math.isfinite(value) else None
    return None if value is pd.NA else value
