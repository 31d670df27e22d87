"""A target mix as the objective: given shares of types, or at least so many cells of each.

Symbols:
    x_t   expected cells of type t in the atlas after the batch
    w_t   the share, or the cells, wanted

The gap to shares is the total variation distance ½ Σ |x_t / Σx - w_t|. The gap to cells is Σ max(w_t - x_t, 0) / Σw.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints, sum_by, times_matrix
from gtbandit.counts import Counts
from gtbandit.errors import InputError, suggest
from gtbandit.forecasting.features import match_arms
from gtbandit.io.indexed import TableSource, amounts, read_indexed
from gtbandit.io.labels import find_labels
from gtbandit.options import parse_whole
from gtbandit.phrases import quoted
from gtbandit.planning.market import Market
from gtbandit.planning.result import TargetFit
from gtbandit.planning.sorting import Sources

Target: TypeAlias = "Literal['equal'] | int | Mapping[str, float] | pd.Series[float] | TableSource"

OTHERS = "(other types)"
MAX_ENTRIES = 10_000_000  # arms times types in the target
NEAR = 0.1  # a share within a tenth of the wanted one is reached


@dataclass(frozen=True)
class Mix:
    """The objective of a plan with a target: how much of the gap a batch closes."""

    goal: str
    types: pd.Index
    wanted: Floats
    in_shares: bool
    now: Floats
    """Cells of each type, the pending ones included."""
    yields: Floats
    """Arms by types: the share of an arm's cells that are of a type."""

    @property
    def width(self) -> int:
        """About how many numbers go into the value of one batch."""
        return sum(self.yields.shape)

    def gap(self, cells: Floats) -> Floats:
        """The gap that is left after each batch."""
        return self._gap(self._held(cells))

    def value(self, cells: Floats) -> Floats:
        """The gap that each batch closes."""
        return np.round(self._gap(self.now) - self.gap(cells), 13)

    def more(self, cells: Floats, more: Floats) -> Floats:
        """The further gap that each arm's `more` cells would close."""
        held, (arm, kind, share) = self._held(cells), self._entries
        added = more[arm] * share
        # The gap is Σ max(w_t S - x_t, 0) / S, where S is 1, or for shares the atlas's cells after each arm's `more`.
        scale = held.sum() + sum_by(arm, added, len(more)) if self.in_shares else np.ones(len(more))
        asked = np.flatnonzero(self.wanted)
        asked = asked[np.argsort(held[asked] / self.wanted[asked])]
        short = np.searchsorted(held[asked] / self.wanted[asked], scale)
        lacking = np.append(0, self.wanted[asked].cumsum())[short] * scale - np.append(0, held[asked].cumsum())[short]
        own = self.wanted[kind] * scale[arm] - held[kind]
        lacking += sum_by(arm, np.maximum(own - added, 0) - np.maximum(own, 0), len(more))
        gap = np.divide(lacking, scale * self.wanted.sum(), out=np.ones(len(more)), where=scale > 0)
        closed: Floats = np.round(self._gap(held) - gap, 13)
        return closed

    @cached_property
    def _entries(self) -> tuple[Ints, Ints, Floats]:
        arm, kind = self.yields.nonzero()
        return arm, kind, self.yields[arm, kind]

    def _held(self, cells: Floats) -> Floats:
        return self.now + times_matrix(cells, self.yields)

    def _gap(self, held: Floats) -> Floats:
        if self.in_shares:
            held = held / np.maximum(held.sum(-1, keepdims=True), 1e-300)
        gap: Floats = np.maximum(self.wanted - held, 0).sum(-1) / self.wanted.sum()
        return gap

    def assess(self, cells: Ints, even_gap: float, market: Market, arms: pd.Index) -> TargetFit:
        """What the batch reaches, and for each type that it does not, why."""
        after = self.now + cells @ self.yields
        wanted = self.wanted * after.sum() if self.in_shares else self.wanted
        reached = np.abs(after - wanted) <= NEAR * wanted if self.in_shares else after >= wanted - 1e-6
        reach = (market.least + market.room(market.least)) * market.size
        offered = self.yields * (market.most > 0)[:, None]
        best, richest, reasons = (reach[:, None] * offered).argmax(0), offered.argmax(0), [""] * len(after)
        ceiling = self.now + (market.most * market.size) @ offered
        for kind in np.flatnonzero(~reached):
            share = offered[richest[kind], kind]
            source = f'{share:.2%} of its richest source, "{arms[richest[kind]]}"'
            if after[kind] > wanted[kind]:
                reasons[kind] = "Above its share: only more cells of other types can dilute it."
            elif share == 0:
                reasons[kind] = "Out of reach: no available arm has shown it."
            elif self.in_shares and share < self.wanted[kind] * (1 - NEAR):
                reasons[kind] = f"Out of reach without sorting: it is only {source}."
            elif ceiling[kind] < wanted[kind] * (1 - NEAR * self.in_shares):
                reasons[kind] = f"Out of reach: max_channels allows {ceiling[kind]:,.0f} cells of it at most."
            elif self.in_shares or reach[best[kind]] * offered[best[kind], kind] >= wanted[kind] - self.now[kind]:
                reasons[kind] = f"Short: the batch does more for other types. It is {source}."
            else:
                more = (wanted[kind] - after[kind]) / share
                reasons[kind] = f"Short: it is {source}, so it needs {more:,.0f} more cells from there."
        columns = {"now": self.now, "expected": after, "wanted": wanted, "reached": reached, "reason": reasons}
        gaps = (float(self._gap(held)) for held in (self.now, after))
        return TargetFit(self.goal, next(gaps), next(gaps), even_gap, pd.DataFrame(columns, index=self.types))


def parse_target(target: Target, counts: Counts, sources: Sources, pending: Floats, reference: Counts | None) -> Mix:
    """The objective for `target`. An arm never sampled yields what it does in `reference`, or else nothing."""
    goal, wanted, in_shares = _read(target, counts)
    elsewhere = counts.types if reference is None else reference.types
    for name in wanted.index[~(wanted.index.isin(counts.types) | wanted.index.isin(elsewhere))]:
        raise InputError(f'The target names "{name}", which is no type of the counts. {suggest(name, counts.types)}')
    if len(wanted) * len(pending) > MAX_ENTRIES:
        raise InputError(
            f"A target of {len(wanted):,} types over {len(pending):,} arms is past the limit of {MAX_ENTRIES:,} "
            "for their product. Name fewer types, or use coarser labels."
        )
    # The last column takes the types that the target does not name.
    types, yields = wanted.index, np.zeros((len(pending), len(wanted) + 1))
    column = types.get_indexer(counts.types)
    own = _by_arm(counts, column, len(types) + 1)
    for row, arm in enumerate(sources.parent):
        if row in sources.passing:
            _, kind, cells = counts.entries.where(counts.entries.row == arm)
            np.add.at(yields[row], column[kind], cells * sources.passing[row][kind] / sources.kept[row])
            yields[row] /= counts.cells[arm]
        else:
            yields[row] = own[arm]
    if reference is not None:
        twin = match_arms(reference.arms, counts.arms, "reference")[sources.parent]
        lent = (counts.cells[sources.parent] == 0) & (twin >= 0)
        yields[lent] = _by_arm(reference, find_labels(reference.types, types), len(types) + 1)[twin[lent]]
    now = pending @ yields
    np.add.at(now, column, counts.totals)
    if in_shares and (now[-1] > 0 or yields[:, -1].any()):
        shares: Floats = np.array([*wanted, max(1 - wanted.sum(), 0)])
        return Mix(goal, pd.Index([*types, OTHERS], name="cell_type"), shares, True, now, yields)
    if in_shares and wanted.sum() < 0.999:
        raise InputError(f"The target names every type, but its shares add up to {wanted.sum():g}. Make them add to 1.")
    return Mix(goal, types.rename("cell_type"), np.array(wanted, np.float64), in_shares, now[:-1], yields[:, :-1])


def _by_arm(counts: Counts, column: Ints, columns: int) -> Floats:
    """The share of each arm's cells, unassigned ones included, that falls in each column."""
    shares, (row, kind, cells) = np.zeros((len(counts.arms), columns)), counts.entries
    np.add.at(shares, (row, column[kind]), cells / counts.cells[row])
    return shares


def _read(target: Target, counts: Counts) -> "tuple[str, pd.Series[float], bool]":
    """The goal in words, what is wanted by type, and whether that is shares."""
    seen = counts.types[counts.totals > 0]
    if seen.empty:
        raise InputError("A target needs types, and every cell of the counts is unassigned.")
    if isinstance(target, str) and target == "equal":
        return "equal numbers of every type", pd.Series(1 / len(seen), seen), True
    if isinstance(target, str) and target != "-" and not Path(target).exists():
        raise InputError(f'The target "{target}" is no file. Give "equal", a number of cells, shares or a table.')
    if isinstance(target, Real | int):
        cells = parse_whole("A target of cells for each type", target)
        return f"at least {cells:,} cells of every type", pd.Series(float(cells), seen), False
    if isinstance(target, Mapping | pd.Series):
        target = pd.Series(target).rename("share").rename_axis("cell_type").reset_index()
    table = read_indexed(target, "cell_type", "target table", known=counts.types.tolist())
    if len(columns := [column for column in ("share", "cells") if column in table]) != 1:
        raise InputError(f'The target table needs one column, "share" or "cells". It has {quoted(table.columns)}.')
    in_shares = columns == ["share"]
    wanted = pd.Series(amounts(table, columns[0], whole=not in_shares), table.index).dropna()
    if not in_shares:
        if not wanted.any():
            raise InputError("The target asks for no cells. Ask for some of at least one type.")
        return f"the cells asked for of {len(wanted):,} types", wanted, False
    if wanted.empty or wanted.sum() > 1.001:
        raise InputError(
            f"The shares of the target add up to {wanted.sum():g}, and must be fractions that add up to 1 at most. "
            'For numbers of cells, give a table with the columns "cell_type" and "cells".'
        )
    return f"the shares asked for of {len(wanted):,} types", wanted / max(wanted.sum(), 1), True
