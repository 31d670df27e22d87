"""What `tally` tells the user: what it did to the labels, and what looks like a mistake in them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gtbandit.arrays import sum_by
from gtbandit.counts import Counts, Entries, LeftOut
from gtbandit.errors import Notice
from gtbandit.io.labels import MOST_TYPED
from gtbandit.io.table import texts
from gtbandit.phrases import amount, quoted

NOTICES = (
    "columns",
    "one-arm",
    "file-names",
    "sample-unused",
    "missing-samples",
    "left-out",
    "empty-arms",
    "merged-labels",
    "similar-labels",
    "labels-unused",
    "unique-labels",
    "identical-counts",
    "cluster-numbers",
    "few-shared-labels",
)
"""The codes of the notices that `tally` gives."""

_CLUSTER = r"(?i)^(?:cluster|clust|cl|c|leiden|louvain|clonotype)?[ _.-]?(?P<number>[0-9]{1,9})$"


class Rows(NamedTuple):
    """The counts by arm, or by file."""

    what: str
    names: Sequence[str]
    entries: Entries

    def called(self, rows: Sequence[int]) -> str:
        """Some of them, for a sentence."""
        return f"{self.what}{'s' * (len(rows) > 1)} {quoted(self.names[row] for row in rows)}"


def _some(items: Sequence[str], most: int = 8) -> str:
    return "; ".join(items[:most]) + (f"; and {len(items) - most:,} more" if len(items) > most else "")


def _reasons(cells: Sequence[LeftOut]) -> str:
    words = {"placeholder": "with the type", "no arm": "with the arm", "total": "in rows called"}
    return _some([f'{out.cells:,} {words[out.reason]} "{out.label}"' for out in cells], most=20)


def nothing_counted(cells: Sequence[LeftOut]) -> str:
    """Why no cell was counted."""
    if not cells:
        return "every count is zero."
    return (
        f"every label is missing or a placeholder ({_reasons(cells)}). Check the columns, or name real labels in keep."
    )


def left_out(cells: Sequence[LeftOut]) -> Iterator[Notice]:
    """Which cells are in no arm's counts."""
    if cells:
        total = sum(out.cells for out in cells)
        fix = " To count a real label, name it in keep." if any(out.label for out in cells) else ""
        yield Notice("left-out", f"Left out {amount(total, 'cell')}: {_reasons(cells)}.{fix}")


def merged(what: str, spellings: Mapping[str, Sequence[str]]) -> Iterator[Notice]:
    """Which spellings were taken for one label."""
    if merges := [f'{quoted(variants)} as "{name}"' for name, variants in spellings.items() if name]:
        yield Notice("merged-labels", f"Merged {what} labels that differ only in case or spacing: {_some(merges)}.")


def missing_samples(cells: int, name: str) -> Iterator[Notice]:
    """How many counted cells have no sample."""
    if cells:
        yield Notice("missing-samples", f'Cells without a sample ({cells:,}) are counted in a sample called "{name}".')


def empty_arms(names: Sequence[str]) -> Iterator[Notice]:
    """Which arms were named, but have no cell to count."""
    if names:
        message = (
            f"No cell was counted for {quoted(sorted(names))}. To plan for such an arm, list it in the arms table."
        )
        yield Notice("empty-arms", message)


def file_names(roles: Mapping[str, Sequence[str]]) -> Iterator[Notice]:
    """Which files' names became arms or samples."""
    for role, names in roles.items():
        yield Notice("file-names", f"Using the name of each file as its {role}: {quoted(names)}.")


def renamed(labels: int) -> Iterator[Notice]:
    """That the table of common names did nothing."""
    if not labels:
        yield Notice("labels-unused", "No type in the data is among those that labels renames. Check its columns.")


def suspicions(counts: Counts, files: Rows | None) -> Iterator[Notice]:
    """Signs of a wrong column, of data given twice, or of labels that disagree. `files` is None for one source."""
    arms = Rows("arm", counts.arms.tolist(), counts.entries)
    views = [arms] if files is None or _repeats(files) == _repeats(arms) else [arms, files]
    for rows in views:
        yield from _identical(rows)
    if files is not None:
        yield from _restarting(files, counts.types)
    yield from _similar("arms", counts.arms, "Correct them in the file.")
    totals = counts.totals
    if len(totals) >= 3 and (totals == 1).mean() >= 0.98:
        yield Notice(
            "unique-labels",
            f"{(totals == 1).sum():,} of the {len(totals):,} labels, such as {quoted(counts.types[:2])}, occur once. "
            "Unless they are clonotypes, cell_type names a column of barcodes, or a column of counts was not named.",
        )
    elif 2 * (totals == 1).sum() <= len(totals):  # Clonotypes are rightly private, and rightly alike.
        yield from _similar("types", counts.types, "Merge them with labels.")
        for rows in views:
            yield from _few_shared(rows)


def _tables(rows: Rows) -> dict[bytes, list[int]]:
    """The rows that have each distinct set of counts. Entries are sorted by row, then type."""
    entries, found = rows.entries, dict[bytes, list[int]]()
    ends = np.searchsorted(entries.row, np.arange(len(rows.names) + 1))
    for row in np.flatnonzero(np.diff(ends)).tolist():
        own = slice(ends[row], ends[row + 1])
        found.setdefault(entries.type[own].tobytes() + entries.cells[own].tobytes(), []).append(row)
    return found


def _repeats(rows: Rows) -> dict[bytes, int]:
    return {table: len(same) for table, same in _tables(rows).items()}


def _identical(rows: Rows) -> Iterator[Notice]:
    types = np.bincount(rows.entries.row)
    cells = np.bincount(rows.entries.row, rows.entries.cells)
    # Two plates of one sorted type, or two arms of a cell or two, can agree by chance.
    twins = [same for same in _tables(rows).values() if len(same) > 1 and types[same[0]] > 1 and cells[same[0]] > 2]
    if twins:
        yield Notice(
            "identical-counts",
            f"Identical counts in the {_some([rows.called(same) for same in twins])}. If they are the same cells under "
            "two names, remove one: each hides the other's private types.",
        )


def _restarting(files: Rows, types: Collection[str]) -> Iterator[Notice]:
    digits = pc.struct_field(pc.extract_regex(texts(types), _CLUSTER), "number")
    number = digits.cast("int64").fill_null(-1).to_numpy()
    row, number = files.entries.row, number[files.entries.type]
    numbered = sum_by(row, number >= 0, len(files.names)) > sum_by(row, number < 0, len(files.names))
    restart = np.flatnonzero(numbered & (sum_by(row, np.isin(number, (0, 1)), len(files.names)) > 0)).tolist()
    if len(restart) > 1:
        yield Notice(
            "cluster-numbers",
            f"The types are cluster numbers that restart in each of the {files.called(restart)}. Unless these were "
            "clustered together, cluster 3 of one is not cluster 3 of another: annotate them with common names first.",
        )


def _few_shared(rows: Rows) -> Iterator[Notice]:
    row, kind, _ = rows.entries
    types = np.bincount(row, minlength=len(rows.names))
    shared = sum_by(row, np.bincount(kind)[kind] > 1, len(types))
    others = np.count_nonzero(np.bincount(kind)) - types + shared
    comparable = np.minimum(types, others)
    if few := np.flatnonzero((comparable >= 3) & (shared <= 0.1 * comparable)).tolist():
        shares = [f'"{rows.names[at]}" shares {shared[at]:,.0f} of {types[at]:,}' for at in few]
        yield Notice(
            "few-shared-labels",
            f"Few labels are shared between some {rows.what}s and the rest: {_some(shares)}. If they were annotated "
            "apart, other names for known types look like discoveries: map them to common names with labels.",
        )


def _similar(what: str, names: Collection[str], fix: str) -> Iterator[Notice]:
    """Labels such as "T cell", "T_cell" and "T cells", or "3" and "3.0". Punctuation can matter, so none is merged."""
    if len(names) > MOST_TYPED:
        return
    alike: dict[str, list[str]] = {}
    for name in names:
        stem = re.sub(r"(?<=[a-z])[ _.-]+(?=[a-z])|(?<=[a-z]{3})s\.?$|\.$|(?<=\d)\.0$", "", name.lower())
        alike.setdefault(re.sub(r"[ _]+", " ", stem), []).append(name)
    if pairs := [quoted(same) for same in alike.values() if len(same) > 1]:
        yield Notice("similar-labels", f"These count as different {what}, but look like one: {_some(pairs)}. {fix}")
