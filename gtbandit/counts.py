"""`Counts`: how many cells of each type each arm has shown."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gtbandit.arrays import Floats, Ints, group_rows, sum_by
from gtbandit.errors import InputError, Notice
from gtbandit.options import MAX_ARMS, MAX_CELLS, MAX_TYPES
from gtbandit.phrases import amount, quoted

UNASSIGNED = "unassigned"


class Entries(NamedTuple):
    """The non-zero cells of a table of rows (arms or samples) by types: each pair once, in any order."""

    row: Ints
    type: Ints
    cells: Ints

    def where(self, keep: NDArray[Any]) -> Entries:
        """The entries that a mask or an index picks."""
        return Entries(self.row[keep], self.type[keep], self.cells[keep])

    def summed(self) -> Entries:
        """Repeated pairs added up and zeros dropped, sorted by row and then by type."""
        group, member = group_rows(self.row, self.type)
        cells = sum_by(group, self.cells, len(member)).astype(np.int64)
        member = member[cells > 0]
        return Entries(self.row[member], self.type[member], cells[cells > 0])


class Samples(NamedTuple):
    """Counts by sample. A donor that gave two arms is two samples with one name."""

    names: pd.Index[str]
    arm: Ints
    entries: Entries
    unassigned: Ints

    @property
    def cells(self) -> Floats:
        """Cells sequenced in each sample, the unassigned ones included."""
        return sum_by(self.entries.row, self.entries.cells, len(self.arm)) + self.unassigned


class LeftOut(NamedTuple):
    """Cells that were read and are in no arm's counts: why, under which label, and how many."""

    reason: str
    label: str
    cells: int


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Counts:
    """Cells by arm and type. Immutable and sparse.

    `matrix` is arms by types, dense or sparse. A DataFrame lends its index and columns as the names.
    `unassigned` is the number of cells in each arm that belong to no discovered type: in the order
    of the arms, or by name in a dict or a Series.

    >>> Counts([[5, 1, 0], [2, 0, 3]], arms=["lung", "gut"]).cells
    array([6, 5])
    """

    entries: Entries
    arms: pd.Index[str]
    types: pd.Index[str]
    unassigned: Ints
    samples: Samples | None
    """The same cells by sample, where samples are known."""
    armless: Ints | None
    """Cells of each type that have no arm. They show that the type is known."""
    features: pd.DataFrame | None
    """The columns that make up a several-column arm, indexed by arm."""
    left_out: tuple[LeftOut, ...]
    notices: tuple[Notice, ...]

    def __init__(
        self,
        matrix: Any,
        *,
        arms: Sequence[object] | pd.Index[Any] | None = None,
        types: Sequence[object] | pd.Index[Any] | None = None,
        unassigned: ArrayLike | Mapping[str, int] | None = None,
    ) -> None:
        if isinstance(matrix, pd.DataFrame):
            arms = matrix.index if arms is None else arms
            types = matrix.columns if types is None else types
        entries, (rows, columns) = _parse_matrix(matrix)
        check_size(rows, columns, 0)
        names = _parse_names("arm", arms, rows), _parse_names("type", types, columns)
        spare = _parse_unassigned(unassigned, names[0])
        check_size(0, 0, entries.cells.sum(dtype=float) + spare.sum(dtype=float))
        vars(self).update(vars(self.from_entries(entries, arms=names[0], types=names[1], unassigned=spare)))

    @classmethod
    def from_entries(
        cls,
        entries: Entries,
        *,
        arms: pd.Index[Any],
        types: pd.Index[Any],
        unassigned: Ints,
        samples: Samples | None = None,
        armless: Ints | None = None,
        features: pd.DataFrame | None = None,
        left_out: tuple[LeftOut, ...] = (),
        notices: tuple[Notice, ...] = (),
    ) -> Counts:
        """Wrap arrays that are known to be valid, without checks or copies. They become read-only."""
        by_sample = () if samples is None else (samples.arm, *samples.entries, samples.unassigned)
        for array in (*entries, unassigned, *by_sample, *(() if armless is None else (armless,))):
            _read_only(array)
        counts = object.__new__(cls)
        vars(counts).update(entries=entries, arms=arms, types=types, unassigned=unassigned, samples=samples)
        vars(counts).update(armless=armless, features=features, left_out=left_out, notices=notices)
        return counts

    def replace(self, **changes: Any) -> Counts:
        """A copy with some arguments of `from_entries` changed."""
        return self.from_entries(**{name: getattr(self, name) for name in self.__dataclass_fields__} | changes)

    def with_arms(self, names: Sequence[str]) -> Counts:
        """A copy that also lists these arms, as never sampled, where it lacks them."""
        extra = [name for name in dict.fromkeys(names) if name not in self.arms]
        check_size(len(self.arms) + len(extra), 0, 0)
        arms = pd.Index([*self.arms, *extra], name="arm")
        features = None if self.features is None else self.features.reindex(arms)
        return self.replace(arms=arms, unassigned=np.pad(self.unassigned, (0, len(extra))), features=features)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of arms and of types."""
        return len(self.arms), len(self.types)

    @property
    def matrix(self) -> Any:
        """A `scipy.sparse.csr_array` of arms by types: a copy."""
        from scipy.sparse import csr_array

        return csr_array((self.entries.cells, (self.entries.row, self.entries.type)), shape=self.shape)

    @cached_property
    def cells(self) -> Ints:
        """Cells sequenced in each arm, the unassigned ones included."""
        labelled = sum_by(self.entries.row, self.entries.cells, len(self.arms)).astype(np.int64)
        return _read_only(labelled + self.unassigned)

    @cached_property
    def totals(self) -> Ints:
        """Cells of each type over all arms, those without an arm included."""
        totals = sum_by(self.entries.type, self.entries.cells, len(self.types)).astype(np.int64)
        return _read_only(totals if self.armless is None else totals + self.armless)

    @property
    def by_sample(self) -> Samples:
        """`samples`, or where none are known, each arm as one sample without a name."""
        arms = len(self.arms)
        return self.samples or Samples(pd.Index([None] * arms), np.arange(arms), self.entries, self.unassigned)

    def fingerprint(self, arm: str | None = None, *, private: bool = False) -> pd.Series[int]:
        """How many types were seen once, twice and so on, in one arm or in all. Zeros are not listed.

        `private` keeps the types that no other arm has.
        """
        cells = self.totals
        if arm is not None:
            if arm not in self.arms:
                raise InputError(f'No arm "{arm}". The arms are {quoted(self.arms)}.')
            own = self.entries.where(self.entries.row == self.arms.get_loc(arm))
            cells = own.cells[own.cells == self.totals[own.type]] if private else own.cells
        times, types = np.unique(cells[cells > 0], return_counts=True)
        return pd.Series(types, index=pd.Index(times, name="times_seen"), name="types")

    def to_frame(self) -> pd.DataFrame:
        """The columns `arm, sample, cell_type, count`, with a row for each count above zero.

        Unassigned cells have the type `unassigned`. Cells without an arm have a missing arm.
        """
        by = self.by_sample
        rows, armless = len(by.arm), np.zeros(0, np.int64) if self.armless is None else self.armless
        row, kind, cells = Entries(
            np.concatenate([by.entries.row, np.arange(rows), np.full(len(armless), rows)]),
            np.concatenate([by.entries.type, np.full(rows, len(self.types)), np.arange(len(armless))]),
            np.concatenate([by.entries.cells, by.unassigned, armless]),
        ).summed()
        return pd.DataFrame(
            {
                "arm": np.array([*self.arms[by.arm], None], object)[row],
                "sample": np.array([*by.names, None], object)[row],
                "cell_type": self.types.append(pd.Index([UNASSIGNED]))[kind],
                "count": cells,
            }
        )

    def overview(self) -> pd.DataFrame:
        """By arm: `cells`, `types`, the `own` types that no other arm has, and any `samples` and `unassigned` cells."""
        (row, kind, cells), arms = self.entries, len(self.arms)
        table = pd.DataFrame({"cells": self.cells, "types": np.bincount(row, minlength=arms)}, self.arms)
        table["own"] = np.bincount(row[cells == self.totals[kind]], minlength=arms)
        if self.samples is not None:
            table["samples"] = np.bincount(self.samples.arm, minlength=arms)
        return table.assign(unassigned=self.unassigned) if self.unassigned.any() else table

    @property
    def summary(self) -> str:
        """The size of the counts, in a phrase."""
        samples = "" if self.samples is None else f" and {amount(len(self.samples.arm), 'sample')}"
        types, arms = amount(int(np.count_nonzero(self.totals)), "type"), amount(len(self.arms), "arm")
        return f"{amount(self.cells.sum(), 'cell')} of {types} in {arms}{samples}"

    def digest(self) -> str:
        """A SHA-256 digest of the counts and their names, whatever their order."""
        rows = pd.util.hash_pandas_object(self.to_frame().fillna(""), index=False).to_numpy()
        return hashlib.sha256(np.sort(rows).astype("<u8").tobytes()).hexdigest()

    def __repr__(self) -> str:
        lines = [f"Counts: {self.summary}"]
        if self.unassigned.any():
            lines.append(f"  unassigned: {self.unassigned.sum():,} cells")
        lines += [f'  left out: {out.cells:,} cells, {out.reason} "{out.label}"' for out in self.left_out]
        return "\n".join(lines + [f"  notice: {notice}" for notice in self.notices])


def parse_counts(name: str, value: object) -> Counts:
    """`value`, if it is a `Counts` that holds cells."""
    if not isinstance(value, Counts):
        raise InputError(f"{name} must be Counts, not {type(value).__name__}. Make one with gtbandit.tally.")
    if not value.cells.any():
        raise InputError(f"{name} holds no cells. At least one arm must have been sampled.")
    return value


def in_arm_order(name: str, values: Any, arms: pd.Index[str], *, default: object) -> Any:
    """A dict or a Series by arm as a list, with `default` for the arms that it lacks. Anything else stays as it is.

    A Series that only numbers its rows goes by position, unless those numbers are the names of arms.
    """
    if not isinstance(values, Mapping | pd.Series):
        return values
    named = {str(arm): value for arm, value in values.items()}
    if len(named) < len(values):
        raise InputError(f"{name} names an arm twice. Give each arm one number.")
    if strangers := [arm for arm in named if arm not in arms]:
        if isinstance(values, pd.Series) and list(values.index) == [*range(len(values))]:
            return values.tolist()
        raise InputError(f"{name} names {quoted(strangers)}, but the arms are {quoted(arms)}.")
    return [named.get(arm, default) for arm in arms]


def check_size(arms: int, types: int, cells: float) -> None:
    """Refuse counts past the stated limits."""
    for what, size, limit in (("arms", arms, MAX_ARMS), ("types", types, MAX_TYPES), ("cells", cells, MAX_CELLS)):
        if size > limit:
            raise InputError(f"There are {size:,.0f} {what}, past the limit of {limit:,}. Check the columns chosen.")


def _read_only(array: Ints) -> Ints:
    array.flags.writeable = False
    return array


def _parse_cells(name: str, values: Any) -> Ints:
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers of cells.") from error
    wrong = ~((numbers >= 0) & (numbers <= MAX_CELLS) & (numbers == np.floor(numbers)))
    if wrong.any():
        raise InputError(f"{name} must hold whole numbers of cells from 0 to {MAX_CELLS:,}, not {numbers[wrong][0]:g}.")
    return numbers.astype(np.int64)


def _parse_unassigned(unassigned: Any, arms: pd.Index[str]) -> Ints:
    unassigned = in_arm_order("unassigned", unassigned, arms, default=0)
    spare = _parse_cells("unassigned", 0 if unassigned is None else unassigned)
    if spare.ndim == 0 and (spare == 0 or len(arms) == 1):
        return np.full(len(arms), spare)
    if spare.shape != (len(arms),):
        raise InputError(f"unassigned needs one count for each of the {len(arms):,} arms, not shape {spare.shape}.")
    return spare


def _parse_matrix(matrix: Any) -> tuple[Entries, tuple[int, int]]:
    sparse = hasattr(matrix, "tocoo")
    table: Any = matrix.tocoo() if sparse else _parse_cells("matrix", matrix)
    if table.ndim != 2 or table.shape[0] == 0:
        raise InputError(f"matrix must have a row for each arm and a column for each type, not shape {table.shape}.")
    if sparse:
        cells = _parse_cells("matrix", table.data)
        return Entries(table.row.astype(np.int64), table.col.astype(np.int64), cells).summed(), table.shape
    row, kind = np.nonzero(table)
    return Entries(row, kind, table[row, kind]), table.shape


def _parse_names(what: str, names: Any, size: int) -> pd.Index[str]:
    if names is None:
        names = f"{what}_" + pd.RangeIndex(size).astype(str)
    given = pd.Index([names] if isinstance(names, str) else names, tupleize_cols=False).to_flat_index()
    if given.hasnans:
        raise InputError(f"Each {what} needs a name, but number {given.isna().argmax() + 1:,} has none.")
    index: pd.Index[str] = given.astype(str).rename("arm" if what == "arm" else "cell_type")
    if len(index) != size:
        raise InputError(f"The matrix has {size:,} {what}s, but {len(index):,} names were given for them.")
    if not index.is_unique:
        raise InputError(f"Each {what} needs its own name. Repeated: {quoted(index[index.duplicated()].unique())}.")
    return index
