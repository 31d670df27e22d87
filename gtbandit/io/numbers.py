"""Numbers as people and spreadsheets type them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats
from gtbandit.errors import InputError
from gtbandit.io.table import Column
from gtbandit.options import MAX_CELLS

MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?")
_SPACE_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}([\s'’_]\d{3})+([.,]\d*)?")
_DOT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")


def parse_numbers(column: "pd.Series[Any]", *, name: str, whole: bool) -> Floats:
    """A column as floats, with NaN where it is empty or NA. Whole numbers may not be negative.

    `name` names the column in errors.

    >>> parse_numbers(pd.Series(["12", "12.0", "1,204", ""]), name="count", whole=True)
    array([  12.,   12., 1204.,   nan])
    """
    return column_numbers(Column.of(column), whole=whole, place=lambda row: f'Column "{name}", row {row + 1:,},')


def column_numbers(column: Column, *, whole: bool, place: Callable[[int], str]) -> Floats:
    """`parse_numbers` for a `Column`. `place` says where a row is, for errors."""
    codes, used = pd.factorize(column.codes)  # In order of appearance, so that the first fault is the first row's
    labels = column.labels.take(used)
    typed = [_ungrouped(label.strip().replace("−", "-"), whole) for label in labels.to_pylist()]
    given = [text for text in typed if text.casefold() not in MISSING]
    decimal_comma = any(map(_has_decimal_comma, given))
    # 1.000 is a thousand in much of Europe. Another value may settle it, and a measurement seldom ends in 0.
    dotted = [text for text in given if "." in text]
    doubt = not decimal_comma and all(_DOT_GROUPS.fullmatch(text) and (whole or text[-1] == "0") for text in dotted)
    numbers = np.full(len(typed), np.nan)
    for at, text in enumerate(typed):
        if text.casefold() in MISSING:
            continue
        numbers[at] = number = _number(text, decimal_comma)
        if doubt and "." in text:
            fault = (
                "could have a decimal point or a thousands separator. Write it with no separator and no padding zeros"
            )
        elif not np.isfinite(number):
            fault = "is not a number"
        elif whole and number < 0:
            fault = "is negative. Give whole numbers of at least 0"
        elif whole and (number % 1 or (number and text.endswith("%"))):
            fault = "is not a whole number. Give counts, not proportions or averages"
        elif whole and number > MAX_CELLS:
            fault = f"is past the limit of {MAX_CELLS:,}"
        else:
            continue
        raise InputError(f'{place(int(np.argmax(codes == at)))} holds "{labels[at].as_py()}", which {fault}.')
    return numbers.take(codes)


def _ungrouped(text: str, whole: bool) -> str:
    text = text if whole else text.strip("$€£¥ \xa0") or text
    return re.sub(r"[\s'’_]", "", text) if _SPACE_GROUPS.fullmatch(text) else text


def _has_decimal_comma(text: str) -> bool:
    """Whether `text` is a number only where the comma is the decimal mark."""
    text = text.rstrip("% ")
    continental = _DECIMAL_COMMA.fullmatch(text) or _DOT_GROUPS.fullmatch(text)
    return bool(continental) and not (_PLAIN.fullmatch(text) or _COMMA_GROUPS.fullmatch(text))


def _number(text: str, decimal_comma: bool) -> float:
    if text.endswith("%"):
        return _number(text[:-1].rstrip(), decimal_comma) / 100
    if decimal_comma:
        text = (text.replace(".", "") if _DOT_GROUPS.fullmatch(text) else text).replace(",", ".")
    elif _COMMA_GROUPS.fullmatch(text):
        text = text.replace(",", "")
    return float(text) if _PLAIN.fullmatch(text) else np.nan
