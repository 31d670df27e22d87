"""Which column plays which role: as the user said, or as the table makes clear."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from gtbandit.errors import InputError, Notice
from gtbandit.io.names import CONVENTIONAL, conventional, match_column, plain
from gtbandit.io.table import Table
from gtbandit.phrases import quoted


class Request(NamedTuple):
    """The columns that the user named. None leaves the choice to us, and False (or no arm columns) means none."""

    arm: Sequence[str] | None
    cell_type: str | None
    sample: str | Literal[False] | None
    count: str | Literal[False] | None  # type: ignore[assignment]
    arm_columns: Sequence[str]

    def names(self) -> list[str]:
        """Every name given."""
        single = (self.cell_type, self.sample, self.count)
        return [*(self.arm or ()), *self.arm_columns, *(name for name in single if name)]


class Layout(NamedTuple):
    """The positions of a table's columns. `counts` has one, or one for each arm of a wide table, or none."""

    arm: list[int]
    sample: list[int]
    cell_type: int
    counts: list[int]
    wide: bool
    notices: list[Notice]


def choose_layout(table: Table, request: Request, *, alone: bool) -> Layout:
    """Give each role its column. `alone` is whether this is the only source, whose name then tells nothing."""

    def named(*names: str | Literal[False] | None) -> list[int]:
        given = (name for name in names if isinstance(name, str))
        return [table.columns.index(match_column(name, table.columns, table.name)) for name in given]

    wide = bool(request.arm_columns)
    roles = {
        "cell_type": named(request.cell_type),
        "arm": named(*request.arm or ()),
        "sample": named(request.sample),
        "count": named(request.count, *request.arm_columns),
    }
    if len(set(roles["count"])) < len(roles["count"]) or len(set(roles["arm"])) < len(roles["arm"]):
        raise InputError(f"A column is named twice among {quoted(request.arm or request.arm_columns)}. Name it once.")
    guessed: list[str] = []
    notices = []

    def spare() -> list[int]:
        taken = {at for positions in roles.values() for at in positions}
        return [at for at in range(len(table.columns)) if at not in taken]

    def usual(role: str) -> list[int]:
        free = set(spare())
        return conventional(role, [name if at in free else "" for at, name in enumerate(table.columns)])

    def guess(role: str, found: list[int]) -> None:
        if len(found) > 1:
            raise InputError(f"Several columns of {table.name} could be {role}. Name one:{_listed(table, found)}")
        roles[role] = found
        guessed.extend(f'{role}="{table.columns[at]}"' for at in found)

    if request.cell_type is None:
        guess("cell_type", usual("cell_type") or (spare() if wide and len(spare()) == 1 else []))
        if not roles["cell_type"]:
            listed = _listed(table, _likely(table, spare()) or spare()) or " There is no column left for it."
            raise InputError(f"Name the column of {table.name} that holds the types, as cell_type.{listed}")
    if request.arm is None and not wide:
        guess("arm", usual("arm"))
    if request.sample is None and (found := usual("sample")):
        if len(found) == 1 and (request.cell_type is None or (request.arm is None and not wide)):
            guess("sample", found)
        elif any(any(table.head(at)) for at in found):
            names = quoted(table.columns[at] for at in found)
            message = f"Donors are not told apart, which makes intervals too narrow. To use {names}, name it as sample."
            notices.append(Notice("sample-unused", message))
    if request.count is None and not wide and not table.per_cell:
        guess("count", _count_column(table, roles, usual("count"), spare()))
    if request.arm is None and not wide and not roles["arm"] and alone:
        listed = _listed(table, _likely(table, spare()))
        if listed and request.cell_type is None:
            raise InputError(f"Name the column of {table.name} that holds the arms, as arm (False for none):{listed}")
        more = f" To split them, name one of these as arm:{listed}" if listed else ""
        notices.append(Notice("one-arm", f"No column gives the arm, so all cells are one arm.{more}"))
    if guessed:
        notices.insert(0, Notice("columns", f"Using the columns {', '.join(guessed)}."))
    return Layout(roles["arm"], roles["sample"], roles["cell_type"][0], roles["count"], wide, notices)


def _count_column(table: Table, roles: Mapping[str, list[int]], usual: list[int], spare: list[int]) -> list[int]:
    """The column of counts, where none was named. Refuses if a row could be either a cell or a group."""
    keys = [*roles["arm"], *roles["sample"], *roles["cell_type"]]
    keys += [at for at in conventional("sample", table.columns) if at in spare]
    spare = [at for at in spare if at not in keys]
    numbers = [at for at in spare if _numeric(table, at) and table.columns[at].strip()]
    if len(usual) > 1 or not (usual or numbers):
        return usual
    words = [at for at in spare if not _numeric(table, at) and any(table.head(at))]
    head = pd.DataFrame({at: table.head(at) for at in keys + words})
    head = head[head[roles["cell_type"][0]] != ""]
    barcodes = [at for at in words if head[at].is_unique]
    fix = "If each row is one cell, pass count=False."
    if usual:
        name = table.columns[usual[0]]
        surely_cells = plain(name) in CONVENTIONAL["count"][0].split() or numbers == usual
        if head[keys].duplicated().any() and (barcodes or not surely_cells):
            raise InputError(f'Does "{name}" in {table.name} hold numbers of cells? If so, name it as count. {fix}')
        return usual
    # Labels that are all different may be barcodes chosen by mistake, unless the table could be a wide one.
    if head[roles["cell_type"][0]].is_unique:
        grouped = not roles["arm"] and not words and len(head) >= 3
    else:
        grouped = not barcodes and not head.duplicated().any() and len(head) >= (10 if words else 3)
    if grouped:
        raise InputError(
            f"No two rows of {table.name} have the same labels, so it looks like a table of counts. Name its column "
            f"of counts as count, or its column for each arm as arm_columns. {fix}{_listed(table, numbers)}"
        )
    return []


def _numeric(table: Table, position: int) -> bool:
    values = pd.Series(table.head(position), dtype=object)
    return bool(values.str.fullmatch(r"[-+\d\s.,'eE%]*|NA").all() and any(values))


def _likely(table: Table, positions: list[int]) -> list[int]:
    """The columns that look like labels: their values repeat, and are not measurements."""

    def labels(at: int) -> bool:
        values = table.head(at)
        kinds = len(set(values) - {""})
        if _numeric(table, at):
            return 0 < kinds <= len(values) / 5
        return 0 < kinds < len(values) and (kinds > 1 or len(values) >= 1_000)

    return [at for at in positions if labels(at)]


def _listed(table: Table, positions: list[int], most: int = 20) -> str:
    """A line for each column, with its first few values."""
    lines = [
        f"\n  {table.columns[at] or '(no name)'}: {quoted([text[:40] for text in pd.unique(table.head(at))[:3]])}"
        for at in positions[:most]
    ]
    return "".join(lines) + (f"\n  and {len(positions) - most:,} more" if len(positions) > most else "")
