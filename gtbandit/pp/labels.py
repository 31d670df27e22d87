"""The types that a column of `obs` holds, read as `tally` reads them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gtbandit.arrays import Ints
from gtbandit.errors import InputError
from gtbandit.io import match_column, read_table
from gtbandit.io.labels import PLACEHOLDERS, fold_all
from gtbandit.io.names import parse_names


def read_column(name: str, obs: pd.DataFrame, column: str) -> pd.Series[Any]:
    """A column of `obs` as text, empty where it is missing. `name` is what errors call the AnnData."""
    found = match_column(column, obs.columns, name)
    # The second column keeps the rows of cells that have no label.
    return read_table(obs[[found]].reset_index(drop=True).assign(_row=1))[found].set_axis(obs.index)


def read_types(labels: pd.Series[Any], *, keep: Collection[str] = ()) -> tuple[Ints, pd.Index[str]]:
    """Each cell's type as a code, -1 for `unassigned` and placeholders, and each type's commonest spelling."""
    spellings = labels.value_counts().index
    keys = pd.Series(fold_all(spellings.tolist()), index=spellings)
    keys = keys[~keys.isin(PLACEHOLDERS - set(fold_all(parse_names(keep))))]
    names = keys.drop_duplicates().sort_index()
    if names.empty:
        raise InputError(f'Column "{labels.name}" holds no cell type: every label is missing or a placeholder.')
    return pd.Index(names).get_indexer(pd.Index(labels.map(keys))), pd.Index(names.index.tolist())


def sample_by_type(codes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The rows of up to `most` cells of each type, in order."""
    order = rng.permutation(np.flatnonzero(codes >= 0))
    return np.sort(order[pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy() < most])
