"""The pooled expression of groups of cells, and the one measure of how much two groups differ.

A gene's *change* is its log fold change, less what sampling could explain and less `TOLERANCE`. The *difference*
is the sum of the squared changes, each capped at 1: roughly, the number of genes that are switched on or off.
A small shift in every gene weighs nothing, however many cells make it significant, and one gene is never enough.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from gtbandit.arrays import Floats, Ints
from gtbandit.pp.expression import Matrix

FLOOR = 1e-4  # added to a gene's share of the counts, as in log(1 + counts per 10,000)
TOLERANCE = 0.4  # a log fold change: 1.5 times
ERRORS = 1.5  # standard errors allowed to each side of a comparison


def membership(group: Ints) -> Matrix:
    """Groups by members: multiply by it to sum over each group."""
    places = group.astype(np.int32), np.arange(len(group), dtype=np.int32)
    return sparse.csr_array((np.ones(len(group), np.float32), places))


@dataclass(frozen=True)
class Profiles:
    """Groups by genes: the summed counts and their variance. `cells` has one number per group."""

    sums: Floats
    variance: Floats
    cells: Floats

    @classmethod
    def of(cls, counts: Matrix, group: Ints) -> Profiles:
        """Pool the rows of `counts` by group."""
        members = membership(group)
        cells = members.sum(axis=1)
        squares = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), shape=counts.shape)
        sums = (members @ counts).toarray()
        return cls(sums, np.maximum((members @ squares).toarray() - sums**2 / cells[:, None], sums), cells)

    @classmethod
    def stack(cls, parts: Sequence[Profiles]) -> Profiles:
        """The groups of all the parts, in order."""
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, groups: Any) -> Profiles:
        return Profiles(self.sums[groups], self.variance[groups], self.cells[groups])

    def mixed(self, weights: Any) -> Profiles:
        """A weighted sum of the groups for each row of `weights`."""
        return Profiles(weights @ self.sums, weights**2 @ self.variance, weights @ self.cells)

    @cached_property
    def depth(self) -> Floats:
        """Total counts, with each gene's part capped so that one dominant gene does not shift all the others."""
        cap = self.sums.sum(axis=-1, keepdims=True) * max(0.005, 5 / self.sums.shape[-1])
        return np.asarray(np.maximum(np.minimum(self.sums, cap).sum(axis=-1, keepdims=True), 1e-9))

    @cached_property
    def share(self) -> Floats:
        """Each gene's share of the counts, plus `FLOOR`."""
        return self.sums / self.depth + FLOOR

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Confidence limits of the log of `share`, found on the square-root scale, where they hold for few counts."""
        margin = ERRORS / 2 * np.sqrt((self.variance + 1) / (self.sums + 1))
        low, high = np.maximum(np.sqrt(self.sums) - margin, 0) ** 2, (np.sqrt(self.sums + 0.5) + margin) ** 2
        return np.log(low / self.depth + FLOOR), np.log(high / self.depth + FLOOR)


def changes(a: Profiles, b: Profiles) -> Floats:
    """Each gene's log fold change from `b` to `a`, as far as it is sure and beyond the tolerance."""
    (a_low, a_high), (b_low, b_high) = a.bounds, b.bounds
    return np.maximum(a_low - b_high - TOLERANCE, 0) + np.minimum(a_high - b_low + TOLERANCE, 0)


def difference(change: Floats) -> Any:
    """What these changes add up to.

    >>> float(difference(np.array([3.0, -0.5, 0.0])))
    1.25
    """
    return np.minimum(change**2, 1).sum(axis=-1)


def agreed(a: Floats, b: Floats) -> Floats:
    """The smaller of two changes where they point the same way, and none elsewhere."""
    return np.clip(a, np.minimum(b, 0), np.maximum(b, 0))


def most_alike(profiles: Profiles) -> tuple[Ints, Floats]:
    """For each group, the three others that correlate best with it, best first, and the correlations."""
    roots = np.sqrt(profiles.sums / profiles.depth)
    shapes = normalize(roots - roots.mean(axis=0))
    likeness = shapes @ shapes.T
    np.fill_diagonal(likeness, -np.inf)
    nearest = np.argsort(-likeness, axis=1)[:, : min(3, len(profiles) - 1)]
    return nearest, np.take_along_axis(likeness, nearest, axis=1)


def merge_alike(profiles: Profiles, limit: float) -> tuple[Ints, Profiles]:
    """Pool groups, the most alike first, while they differ by less than `limit`. Gives each one's pool, and those."""
    pool = np.arange(len(profiles))
    apart: set[frozenset[int]] = set()
    groups = dict(enumerate(profiles[i] for i in pool))
    while len(groups) > 1:
        names, free = np.array(list(groups)), set(groups)
        nearest, likeness = most_alike(profiles)
        for rank in range(nearest.shape[1]):
            order = np.argsort(-likeness[:, rank])
            for a, b in zip(names[order], names[nearest[order, rank]], strict=True):
                if not {a, b} <= free or frozenset((a, b)) in apart:
                    continue
                if difference(changes(groups[a], groups[b])) >= limit:
                    apart.add(frozenset((a, b)))
                    continue
                one, other, name = groups.pop(a), groups.pop(b), pool.max() + 1
                groups[name] = Profiles(one.sums + other.sums, one.variance + other.variance, one.cells + other.cells)
                pool[(pool == a) | (pool == b)], free = name, free - {a, b}
            if len(free) < len(names):
                break
        else:
            break
        profiles = Profiles.stack([group[None] for group in groups.values()])
    return np.unique(pool, return_inverse=True)[1], profiles
