"""`SortedArm`: an arm whose cells pass a FACS gate before they are sequenced."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import UNASSIGNED, Counts
from gtbandit.errors import InputError, Notice, suggest
from gtbandit.phrases import quoted

CLASSES = 6


@dataclass(frozen=True)
class SortedArm:
    """A gate on an arm, which `plan` can choose under `name`. Its row in the arms table gives its cost."""

    name: str
    arm: str
    """The arm of the counts whose cells are sorted."""
    passing: Mapping[str, float]
    """The share of each type's cells that passes the gate, from 0 to 1. `unassigned` may be among the types."""


@dataclass(frozen=True)
class Sources:
    """Where the cells of each arm of a plan come from."""

    parent: Ints
    """The arm of the counts that it draws on."""
    passing: dict[int, Floats]
    """For each sorted arm, the share that passes of each type, and last of the unassigned cells."""
    kept: Floats
    """The share of the parent's cells that passes."""
    enrichment: Floats
    """Classes of hidden types by arms: how many of the parent's cells one cell is worth."""
    notices: tuple[Notice, ...]


def parse_gates(gates: Iterable[SortedArm], counts: Counts) -> tuple[SortedArm, ...]:
    """The gates, if each has its own name and sorts a sampled arm."""
    gates = tuple(gates) if isinstance(gates, Iterable) else (gates,)
    taken, sampled = set(counts.arms), counts.arms[counts.cells > 0]
    for gate in gates:
        if not isinstance(gate, SortedArm):
            raise InputError(f"Each gate must be a gtbandit.planning.SortedArm, not {type(gate).__name__}.")
        if gate.name in taken:
            raise InputError(f'The gate "{gate.name}" has the name of another arm. Give it its own.')
        if gate.arm not in sampled:
            raise InputError(f'The gate "{gate.name}" sorts "{gate.arm}", no sampled arm. {suggest(gate.arm, sampled)}')
        if not all(isinstance(share, Real) and 0 <= float(share) <= 1 for share in dict(gate.passing).values()):
            raise InputError(f'The shares that pass the gate "{gate.name}" must be numbers from 0 to 1.')
        taken.add(gate.name)
    return gates


def trace_sources(counts: Counts, names: list[str], gates: Sequence[SortedArm]) -> Sources:
    """The sources of the arms `names`, each of which is an arm of `counts` or a gate."""
    sorts = {gate.name: gate.arm for gate in gates}
    parent = counts.arms.get_indexer(pd.Index([sorts.get(name, name) for name in names])).astype(np.int64)
    kept, enrichment = np.ones(len(names)), np.ones((CLASSES if gates else 1, len(names)))
    labels, rows = [*counts.types, UNASSIGNED] if gates else [], [names.index(gate.name) for gate in gates]
    passing = {
        row: np.array([gate.passing.get(label, np.nan) for label in labels], float)
        for row, gate in zip(rows, gates, strict=True)
    }
    notices = []
    for row, gate in zip(rows, gates, strict=True):
        share = passing[row]
        _, kind, cells = counts.entries.where(counts.entries.row == parent[row])
        if (missing := np.isnan(share[kind])).all():
            raise InputError(f'The gate "{gate.name}" names none of the types of "{gate.arm}". Use the same labels.')
        if missing.any():
            unnamed = quoted(counts.types[kind[missing]])
            notices.append(Notice("gate-incomplete", f'The gate "{gate.name}" omits {unnamed}: its mean is used.'))
        share[np.isnan(share)] = np.nanmean(share[kind])
        kept[row] = (share[kind] @ cells + share[-1] * counts.unassigned[parent[row]]) / counts.cells[parent[row]]
        if kept[row] == 0:
            raise InputError(f'No cell of "{gate.arm}" passes the gate "{gate.name}". Remove the gate.')
        # One order for all the gates on an arm, so that a class is the same types under each.
        order = np.lexsort(
            [np.nan_to_num(passing[other][kind]).round(1) for other in rows if parent[other] == parent[row]]
        )
        hidden = share[-1] if UNASSIGNED in gate.passing else _by_class(share[kind][order], cells[order])
        enrichment[:, row] = hidden / kept[row]
    return Sources(parent, passing, kept, enrichment, tuple(notices))


def _by_class(passing: Floats, cells: Ints) -> Floats:
    """The mean share that passes in each class. A hidden type sorts like a visible one, more likely a rare one."""
    votes = np.append(0, cells**-0.5)
    edges = np.linspace(0, votes.sum(), CLASSES + 1)
    passed = np.interp(edges, votes.cumsum(), (votes * np.append(0, passing)).cumsum())
    means: Floats = np.diff(passed) / np.diff(edges)
    return means
