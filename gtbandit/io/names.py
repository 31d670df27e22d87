"""Column names: matching the one that was asked for, and knowing the conventional ones."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import pandas as pd

from gtbandit.errors import InputError, suggest
from gtbandit.io.table import as_text
from gtbandit.phrases import quoted

Expected: TypeAlias = Mapping[str, int]  # Plain names that mark a header row, and how strongly

# In each tuple the first group that the table has is used, so a donor comes before a library.
CONVENTIONAL = {
    "arm": ("arm tissue tissues tissuename organ organtissue organname", "tissuegeneral region brainregion"),
    "cell_type": (
        "celltype celltypes celltypelabel celltypename celltypeannotation cellontologyclass cellannotation celllabel",
        "assignedtype",
        "annotation clonotype clonotypeid cloneid",
    ),
    "sample": (
        "donor donorid donorname patient patientid individual individualid subject subjectid mouse mouseid",
        "sample sampleid samplename",
        "library libraryid origident",
    ),
    "count": (
        "count ncells ncell numcells numberofcells cellcount cellcounts",
        "counts cells n freq frequency size abundance number",
    ),
}
TOTALS = frozenset({"total", "totals", "subtotal", "grand total"})


def parse_names(names: Any) -> list[str]:
    """One name, several, or none (None or False), as a list of text."""
    if names is None or names is False:
        return []
    return [as_text(name) for name in (names if pd.api.types.is_list_like(names) else [names])]


@lru_cache(1_000)  # The search for a header meets the same labels again and again.
def plain(name: str) -> str:
    """A column name without its modality, letter case or punctuation.

    >>> plain("rna:Cell.Type ")
    'celltype'
    """
    return re.sub(r"[\W_]", "", name.rpartition(":")[2].casefold())


def conventional(role: str, columns: Sequence[str]) -> list[int]:
    """The positions of the columns that have the most usual names for a role."""
    for group in CONVENTIONAL[role]:
        if found := [at for at, column in enumerate(columns) if plain(column) in group.split()]:
            return found
    return []


def expected_names(given: Iterable[str]) -> Expected:
    """The names of a header row: surely those given, and perhaps the conventional ones."""
    usual = (name for groups in CONVENTIONAL.values() for group in groups for name in group.split())
    return dict.fromkeys(usual, 1) | dict.fromkeys(filter(None, map(plain, given)), 10)


def resemblance(row: Iterable[str], expected: Expected) -> int:
    """How much a row looks like the expected header."""
    return sum(expected.get(name, 0) for name in set(map(plain, row)))


def match_column(name: str, columns: Iterable[str], source: object) -> str:
    """The one column called `name`, allowing for letter case, padding and the dots that R writes for spaces.

    `source` names the table in errors.

    >>> match_column("cell type", ["Tissue", "Cell.Type "], "atlas.csv")
    'Cell.Type '
    """
    name, columns = str(name), [str(column) for column in columns]

    def spaced(text: str) -> str:
        return re.sub(r"[\s._]+", " ", text).strip().casefold()

    for found in (
        [column for column in columns if column == name],
        [column for column in columns if column.strip().casefold() == name.strip().casefold()],
        [column for column in columns if spaced(column) == spaced(name)],
        [column for column in columns if spaced(column.partition(":")[2] or column) == spaced(name)],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            fix = "Give the exact name." if len(set(found)) == len(found) else "Rename all but one."
            raise InputError(f'"{name}" fits {len(found)} columns of {source}: {quoted(found)}. {fix}')
    named = [column for column in columns if column]
    if {spaced(part) for part in name.split(",")} <= set(map(spaced, named)):
        raise InputError(f'No column "{name}" in {source}. Name each column on its own, and not joined by commas.')
    raise InputError(f'No column "{name}" in {source}. {suggest(name, named) if named else "It has no columns."}')
