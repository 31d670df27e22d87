"""The small tables that users write: a row for each arm, or for each type."""

import os
import re
from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from gtbandit.arrays import Floats
from gtbandit.errors import InputError
from gtbandit.io.labels import find_labels
from gtbandit.io.numbers import parse_numbers
from gtbandit.io.sources import read_table
from gtbandit.phrases import quoted

TableSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]


def read_indexed(source: TableSource, key: str, what: str, *, known: Sequence[str] = ()) -> pd.DataFrame:
    """A table as text without padding, with tidy column names, indexed by its column or index `key`.

    A row that names one of `known` in another spelling, as `tally` merges them, gets the known one.
    """
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise InputError(f"The {what} must be a DataFrame or a path, not {type(source).__name__}.")
    table = read_table(source)
    table.columns = pd.Index([re.sub(r"[\s.-]+", "_", column.casefold()) for column in table.columns])
    if table.empty:
        raise InputError(f"The {what} has no rows.")
    if not table.columns.is_unique:
        raise InputError(f"The {what} repeats the column {quoted(table.columns[table.columns.duplicated()])}.")
    if key not in table:
        from_index = isinstance(source, pd.DataFrame) and table.shape[1] == source.shape[1] + 1
        if table.columns[0] and not from_index:
            raise InputError(f'The {what} needs a column "{key}". It has {quoted(table.columns, most=12)}.')
        table = table.rename(columns={table.columns[0]: key})
    table = table.astype(object).map(str.strip)
    if (blank := table[key] == "").any():
        raise InputError(f'Row {blank.argmax() + 1} of the {what} has no "{key}". Name it or remove it.')
    if (other := ~table[key].isin(known)).any() and len(known):
        names = table[key][other]
        places = find_labels(names.tolist(), known)
        table.loc[other, key] = [name if at < 0 else known[at] for name, at in zip(names, places, strict=True)]
    if (repeated := table[key].duplicated()).any():
        raise InputError(f"The {what} has more than one row for {quoted(table[key][repeated].unique())}. Keep one.")
    indexed: pd.DataFrame = table.set_index(key)
    return indexed


def amounts(table: pd.DataFrame, column: str, *, whole: bool) -> Floats:
    """A column of such a table as numbers of at least 0, with NaN where it is empty."""
    numbers = parse_numbers(table[column], name=column, whole=whole)
    if (negative := numbers < 0).any():
        raise InputError(f"{column} is negative for {quoted(table.index[negative])}. Give a number of at least 0.")
    return numbers
