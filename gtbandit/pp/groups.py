"""Sort a batch's cells into groups that really differ: cut them finely, then pool the clusters that are alike."""

from __future__ import annotations

import numpy as np

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.pp.clusters import BLOCK, cut_blocks, cut_clusters, embed
from gtbandit.pp.expression import Matrix
from gtbandit.pp.profiles import Profiles, merge_alike

CLUSTER_CELLS = 12
LARGE = 300  # cells; a group this large can hide a rare type
SECOND_LOOK = 0.15  # the share of a large group that is clustered again


def find_groups(
    counts: Matrix, points: Floats, odds: Floats, limit: float, rng: np.random.Generator
) -> tuple[Ints, Profiles, Mask]:
    """Each cell's group, the groups' profiles, and which cells are strays. Groups differ by at least `limit`.

    `points` is the cells' embedding, and `odds` their probabilities of each known type.
    """

    def cut(rows: Ints, local: Floats) -> tuple[Ints, Profiles]:
        # The classifier sees marker genes too faint for the components, so its opinion joins them.
        cluster = cut_clusters(np.c_[local, 0.75 * np.sqrt(odds[rows])], len(rows) // CLUSTER_CELLS)
        pool, pools = merge_alike(Profiles.of(counts[rows], cluster), limit)
        return pool[cluster], pools

    group, parts = np.zeros(len(points), np.int64), list[Profiles]()
    for rows, local in cut_blocks(counts, np.arange(len(points)), points, rng):
        pool, pools = cut(rows, local)
        group[rows] = pool + sum(map(len, parts))
        parts.append(pools)
    pool, groups = merge_alike(Profiles.stack(parts), limit)

    # A rare type too faint for the components is scattered over its neighbour's blocks. It fits that group badly,
    # so it is common enough to cluster among the group's worst-fitting cells.
    coarse, stray, parts = pool[group], np.zeros(len(points), bool), []
    for code in range(len(groups)):
        rows = np.flatnonzero(coarse == code)
        own, pool = counts[rows], np.zeros(len(rows), np.int64)
        surprise, stray[rows] = _misfits(own)
        if len(rows) >= LARGE:
            worst = np.argsort(-surprise)[: min(int(SECOND_LOOK * len(rows)), BLOCK)]
            pool[worst] = 1 + cut(rows[worst], embed(own[worst], rng))[0]
        group[rows] = pool + sum(map(len, parts))
        parts.append(Profiles.of(own, pool))
    pool, groups = merge_alike(Profiles.stack(parts), limit)
    bulk = pool[np.cumsum([0, *map(len, parts)])[coarse]]
    return pool[group], groups, stray & (pool[group] == bulk)  # strays that found each other are a group


def _misfits(counts: Matrix) -> tuple[Floats, Mask]:
    """How much each cell's counts exceed those of the rest of its group, and which cells are strays.

    A stray has many genes at over ten times the group's level: it is of a type too rare to cluster. The level is
    taken again without the worst fifth of the cells, so that a few strays of one type do not vouch for each other.
    """
    totals, repeated = counts.sum(axis=1), np.flatnonzero(counts.data > 1)
    cell, count = np.searchsorted(counts.indptr, repeated, "right") - 1, counts.data[repeated]
    usual = np.ones(len(totals), np.float32)
    for _ in range(2):
        others = (usual @ counts)[counts.indices[repeated]] - count * usual[cell]
        expected = (others + 1) * (totals / np.maximum(usual @ totals - usual * totals, 1))[cell]
        excess = np.maximum(np.log(count / (3 * expected + 1)), 0)
        surprise = np.bincount(cell, excess**2, len(totals)) / np.sqrt(totals)
        usual = (surprise <= np.quantile(surprise, 0.8)).astype(np.float32)
    odd = np.bincount(cell[count > 2 + 10 * expected], minlength=len(totals))
    return surprise, np.asarray(odd >= 5 + 4 * np.quantile(odd, 0.75))
