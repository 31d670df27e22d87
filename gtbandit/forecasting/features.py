"""What users know about their arms: from a table or the parts of the arms' names, to numbers and categories."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.errors import InputError
from gtbandit.estimators.bayes_gt.context import Feature
from gtbandit.io.assembly import JOIN
from gtbandit.io.indexed import TableSource, read_indexed
from gtbandit.io.labels import fold_all
from gtbandit.io.names import plain
from gtbandit.io.numbers import MISSING, parse_numbers
from gtbandit.io.table import as_text
from gtbandit.phrases import quoted

MAX_COLUMNS = 5_000
MAX_SEPARATE = 40  # columns that are weighed one by one
UNKNOWN = MISSING | {"unknown", "?", "-"}
_NUMBER = re.compile(r"(?:(?<![^\s(])-)?\d+(?:\.\d+)?")


def read_features(source: TableSource) -> pd.DataFrame:
    """A features table as text, indexed by arm."""
    table = read_indexed(source, "arm", "features table")
    if not 0 < table.shape[1] <= MAX_COLUMNS:
        raise InputError(f"The features table needs 1 to {MAX_COLUMNS:,} columns beside arm, not {table.shape[1]:,}.")
    return table


def match_arms(names: "pd.Index[str]", arms: "pd.Index[str]", what: str) -> Ints:
    """For each of `arms`, its place among `names`, or -1. Letter case, spacing and underscores do not count."""
    theirs, ours = (fold_all([name.replace("_", " ") for name in side.tolist()]) for side in (names, arms))
    by_key, exact = {key: at for at, key in enumerate(theirs)}, names.get_indexer(arms)
    places = np.where(exact >= 0, exact, [by_key.get(key, -1) for key in ours])
    if (places < 0).all():
        raise InputError(
            f"The {what} has none of the arms of the counts. It has {quoted(names)}, and the counts have "
            f"{quoted(arms)}. Give the same arms the same names."
        )
    return places


def gather_columns(counts: Counts, source: TableSource | None) -> dict[str, list[str]]:
    """The text of each feature for each arm. A table's values go before those of a several-column arm."""
    columns: dict[str, list[str]] = {}
    if counts.features is not None:
        width = counts.features.shape[1]
        rows = [[as_text(value) for value in row] for row in counts.features.to_numpy(object)]
        for row, arm in zip(rows, counts.arms, strict=True):
            if not any(row) and width > 1 and len(parts := arm.split(JOIN)) == width:
                row[:] = parts
        columns = {str(name): [row[at] for row in rows] for at, name in enumerate(counts.features.columns)}
    if source is not None:
        table = read_features(source)
        places, parts_by_key = match_arms(table.index, counts.arms, "features table"), {plain(n): n for n in columns}
        values = np.where(places[:, None] >= 0, table.to_numpy(object)[places], "")
        for name, given in zip(table.columns, values.T.tolist(), strict=True):
            before = columns.pop(parts_by_key.get(plain(name), name), given)
            columns[name] = [new or old for new, old in zip(given, before, strict=True)]
    return columns


def encode(columns: dict[str, list[str]]) -> list[Feature]:
    """The columns that tell arms apart, and all the numeric ones together as one more."""
    # Sorted, so that the order of a table's columns decides no tie.
    features = [feature for name in sorted(columns) if (feature := _encode(tuple(columns[name]))) is not None]
    numeric = [feature for feature in features if feature.category.max() == 0 and feature.numbers.any()]
    if len(features) > MAX_SEPARATE:
        features = [feature for feature in features if feature.category.max() > 0 or not feature.numbers.any()]
    if len(features) > MAX_SEPARATE:
        raise InputError(f"The features have {len(features):,} columns of categories. Keep at most {MAX_SEPARATE}.")
    if len(numeric) > 1:
        category = np.max([feature.category for feature in numeric], axis=0)
        features.append(Feature(category, np.hstack([feature.numbers for feature in numeric])))
    return features


@lru_cache(MAX_SEPARATE)  # A replay asks for the same columns at every decision.
def _encode(texts: tuple[str, ...]) -> Feature | None:
    values = fold_all(texts)
    known = np.array([value not in UNKNOWN for value in values])
    wordings, numbers = _split([value for value, there in zip(values, known, strict=True) if there])
    distinct = len(set(zip(wordings, numbers, strict=True)))
    if distinct < 2 or len(set(wordings)) == len(wordings):
        return None
    category, scaled = np.full(len(values), -1), np.zeros((len(values), 1))
    category[known] = codes = np.unique(wordings, return_inverse=True)[1]
    for code in np.unique(codes[numbers != 0]):
        own = numbers[codes == code] / np.abs(numbers[codes == code]).max()
        if np.ptp(own) > 0:
            scaled[category == code, 0] = (own - own.mean()) / own.std()
    return Feature(category, scaled)


def _split(values: list[str]) -> tuple[list[str], Floats]:
    """Each value's words, and its first number or 0.

    >>> _split(["e10.5", "18 hpf", "adult", "day -2"])
    (['e#', '#hpf', 'adult', 'day#'], array([10.5, 18. ,  0. , -2. ]))
    """
    try:
        return ["#"] * len(values), parse_numbers(pd.Series(values, dtype=object), name="feature", whole=False)
    except InputError:
        numbers = [float(found[0]) if (found := _NUMBER.search(value)) else 0.0 for value in values]
        return [_NUMBER.sub("#", value, count=1).replace(" ", "") for value in values], np.nan_to_num(numbers)
