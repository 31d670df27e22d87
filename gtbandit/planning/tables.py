"""The numbers in a plan's tables."""

import pandas as pd

from gtbandit import io
from gtbandit.arrays import Floats
from gtbandit.errors import InputError, quoted


def amounts(table: pd.DataFrame, column: str, *, whole: bool) -> Floats:
    """A column as numbers of at least 0, with NaN where it is empty."""
    numbers = io.parse_numbers(table[column], name=column, whole=whole)
    if (negative := numbers < 0).any():
        raise InputError(f"{column} is negative for {quoted(table.index[negative])}. Give a number of at least 0.")
    return numbers
