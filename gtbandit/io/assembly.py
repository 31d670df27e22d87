"""From groups of raw labels to `Counts`. Every cell ends up counted, unassigned or left out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gtbandit.arrays import Floats, Ints, Mask, group_rows, sum_by
from gtbandit.counts import Counts, Entries, LeftOut, Samples, check_size
from gtbandit.errors import InputError, Notice
from gtbandit.io import notices as say
from gtbandit.io.groups import Groups
from gtbandit.io.labels import PLACEHOLDERS, Labels, rename, unify
from gtbandit.io.names import TOTALS
from gtbandit.io.table import Column, texts
from gtbandit.phrases import quoted

JOIN = " / "
NO_SAMPLE = "unknown"
MARGINS = ("All", "Sum")  # What pandas and R call a total


class Meanings(NamedTuple):
    """What is known about labels, by their keys."""

    unassigned: frozenset[str]
    keep: frozenset[str]
    renames: Mapping[str, str]
    file_names: frozenset[str] = frozenset()
    """Names that stand in for an arm or a sample. The file "none.csv" is no placeholder."""


class Fates(NamedTuple):
    """What becomes of each row."""

    counted: Mask
    """In an arm, with a type or unassigned."""
    typed: Mask
    """Of a real type, in an arm or not."""
    placed: Mask
    """Under a real arm, whatever its type and cells."""
    left_out: tuple[LeftOut, ...]


def assemble(groups: Groups, meanings: Meanings, *, features: Sequence[str], grouped: bool, wide: bool) -> Counts:
    """`groups` has the columns: source, type, sample, and a part of the arm for each name in `features`.

    `grouped` is whether the cells came from columns of counts, where a row may be a total.
    """
    (source, raw_types, raw_samples, *raw_parts), cells = groups
    check_size(0, 0, cells.sum())
    notices: list[Notice] = []
    if meanings.renames:
        raw_types, renamed = rename(raw_types, meanings.renames)
        notices += say.renamed(renamed)
    types, samples, *parts = (unify(column, cells) for column in (raw_types, raw_samples, *raw_parts))
    arm = _arm_column(parts)
    counted, typed, placed, left_out = _fates(types, samples, parts, arm, cells, meanings, grouped=grouped)

    arm_code, arms = _used(arm, counted | (placed & wide), "arm")
    type_code, type_names = _used(types.column, typed, "cell_type")
    check_size(len(arms), len(type_names), 0)
    if not arms.is_unique:
        raise InputError(f'Several arms are called {quoted(arms[arms.duplicated()])}. Remove "{JOIN}" from the labels.')

    def total(code: Ints, rows: Mask, size: int) -> Ints:
        return sum_by(code[rows], cells[rows], size).astype(np.int64)

    def entries(row: Ints) -> Entries:
        return Entries(row, type_code, cells.astype(np.int64)).where(counted & typed).summed()

    by_sample, nameless = None, samples.among(PLACEHOLDERS - meanings.keep - meanings.file_names)
    if (counted & ~nameless).any():
        names, sample_arm, row = _samples(samples, nameless, arm_code, counted)
        by_sample = Samples(names, sample_arm, entries(row), total(row, counted & ~typed, len(names)))
        notices += say.missing_samples(int(cells[counted & nameless].sum()), NO_SAMPLE)
    counts = Counts.from_entries(
        entries(arm_code),
        arms=arms,
        types=type_names,
        unassigned=total(arm_code, counted & ~typed, len(arms)),
        samples=by_sample,
        armless=total(type_code, typed & ~counted, len(type_names)) if (typed & ~counted).any() else None,
        features=_features(dict(zip(features, parts, strict=True)), arm_code, arms) if len(parts) > 1 else None,
        left_out=left_out,
    )

    notices += say.left_out(left_out)
    for what, labels in (("type", types), ("sample", samples), *(("arm", part) for part in parts)):
        notices += say.merged(what, labels.merged)
    notices += say.empty_arms(arm.take(placed & (arm_code < 0)).distinct().labels.to_pylist())
    files = say.Rows("file", source.labels.to_pylist(), entries(source.codes)) if len(source.labels) > 1 else None
    return counts.replace(notices=(*notices, *say.suspicions(counts, files)))


def split_arms(arms: "pd.Index[str]") -> pd.DataFrame | None:
    """The parts of arms that were all joined from the same number of columns, whose names are lost."""
    parts = [arm.split(JOIN) for arm in arms]
    width = len(parts[0])
    if width == 1 or any(len(one) != width for one in parts):
        return None
    return pd.DataFrame(parts, index=arms, columns=[f"part {at + 1}" for at in range(width)])


def _fates(
    types: Labels, samples: Labels, parts: list[Labels], arm: Column, cells: Floats, said: Meanings, *, grouped: bool
) -> Fates:
    unassigned = types.among(said.unassigned)
    no_arm = np.logical_or.reduce([part.among(PLACEHOLDERS - said.keep - said.file_names) for part in parts])
    totals = [
        (each, _totals(each, cells, said.keep, always=each is types)) for each in (types, samples, *parts) if grouped
    ]
    reasons = [("total", labels.column, rows) for labels, rows in totals]
    reasons.append(("placeholder", types.column, types.among(PLACEHOLDERS - said.keep) & ~unassigned))
    left_out: list[LeftOut] = []
    rest = cells > 0
    for reason, column, rows in reasons:
        left_out += _left_out(reason, column, cells, rest & rows)
        rest &= ~rows
    left_out += _left_out("no arm", arm, cells, rest & no_arm)
    if not (rest & ~no_arm).any():
        raise InputError(f"There are no cells to count: {say.nothing_counted(left_out)}")
    placed = ~np.logical_or.reduce([no_arm, *(rows for _, rows in totals[2:])])
    return Fates(rest & ~no_arm, rest & ~unassigned, placed, tuple(left_out))


def _arm_column(parts: list[Labels]) -> Column:
    """The parts' names joined, with codes in the order of the first part, then the second."""
    group, member = group_rows(*(part.codes for part in parts))
    names = [part.names.take(part.codes[member]) for part in parts]
    return Column(group, pc.binary_join_element_wise(*names, texts([JOIN])[0]))


def _totals(labels: Labels, cells: Floats, keep: frozenset[str], *, always: bool) -> Mask:
    """The rows that add up the others. No type is called "Total", but an unsorted arm can be, so its sum is checked."""
    rows = labels.among(TOTALS - keep)
    margins = labels.column.holds(pc.is_in(labels.names, texts([name for name in MARGINS if name.lower() not in keep])))
    for candidate in (rows, margins):
        if len(labels.names) > 2 and 2 * cells[candidate].sum() == cells.sum():
            return candidate
    return rows & always


def _left_out(reason: str, column: Column, cells: Floats, rows: Mask) -> list[LeftOut]:
    sums = sum_by(column.codes[rows], cells[rows], len(column.labels))
    return [LeftOut(reason, column.labels[at].as_py(), int(sums[at])) for at in np.flatnonzero(sums)]


def _used(column: Column, rows: Mask, name: str) -> "tuple[Ints, pd.Index[str]]":
    """Codes that number only the labels in `rows` (-1 for the others), and those labels."""
    used = np.bincount(column.codes[rows], minlength=len(column.labels)) > 0
    names = pd.Index(column.labels.filter(used).to_pandas(deduplicate_objects=False), name=name)
    return np.where(used, np.cumsum(used) - 1, -1)[column.codes], names


def _samples(samples: Labels, nameless: Mask, arm: Ints, inside: Mask) -> "tuple[pd.Index[str], Ints, Ints]":
    """The name and the arm of each sample, and the sample of each row."""
    names = np.array([*samples.names.to_pylist(), NO_SAMPLE], object)
    pairs = arm * len(names) + np.where(nameless, len(names) - 1, samples.codes)
    used = np.sort(pd.unique(pairs[inside]))
    return pd.Index(names[used % len(names)], name="sample"), used // len(names), np.searchsorted(used, pairs)


def _features(parts: Mapping[str, Labels], arm: Ints, arms: "pd.Index[str]") -> pd.DataFrame:
    member = np.empty(len(arms), np.int64)
    member[arm[arm >= 0]] = np.flatnonzero(arm >= 0)
    columns = {name: part.names.take(part.codes[member]).to_pylist() for name, part in parts.items()}
    return pd.DataFrame(columns, index=arms)
