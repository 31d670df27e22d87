"""Labels for a batch from a reference, on matrices: group the cells, judge the groups, and join the novel ones."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gtbandit.arrays import Floats, Ints
from gtbandit.pp.clusters import NEIGHBOURS, embed
from gtbandit.pp.expression import Matrix
from gtbandit.pp.groups import find_groups
from gtbandit.pp.known import USUAL_GAP, KnownTypes, classify
from gtbandit.pp.novelty import ANCHOR_CELLS, measure_departures
from gtbandit.pp.profiles import Profiles, changes, difference, membership

ALIKE = 0.3  # times the root of the gap between types: a difference too small to keep clusters apart
JOINED = 0.05  # the share of a group's neighbours that ties it to another
KIN = 0.1  # of the gap between types: a difference too small to keep novel groups apart
PRIOR_CELLS = 40  # a small group may be the tail of a known type, so it counts as if mixed with this many known cells
STRANGE = 5.0  # bars; beyond this a group is of no known type, however small
MARKERS = 10


class Transfer(NamedTuple):
    """Each cell's label (known types, then novel ones; -1 is unassigned), and what marks each novel type."""

    label: Ints
    confidence: Floats
    nearest: list[int]
    markers: list[Ints]
    anchors: int
    """The number of known types that were there to show the batch effect."""


def transfer(counts: Matrix, reference: Matrix, codes: Ints, *, min_cells: int, rng: np.random.Generator) -> Transfer:
    """Label the rows of `counts` from those of `reference`, whose types are `codes`. The reference may be empty."""
    known = KnownTypes.of(reference, codes, rng) if len(codes) else None
    gap = USUAL_GAP if known is None else known.gap
    odds = np.zeros((counts.shape[0], 0)) if known is None else classify(counts, reference, codes, known.types)
    points = embed(counts, rng)
    group, groups, stray = find_groups(counts, points, odds, ALIKE * gap**0.5, rng)
    if known is None:
        size = np.full(len(groups), np.inf)
        label, confidence = np.full(len(group), -1), np.zeros(len(group))
        marks = np.log(groups.share / np.median(groups.share, axis=0))
    else:
        size, marks = measure_departures(groups, membership(group) @ odds / groups.cells[:, None], known)
        label, confidence = odds.argmax(axis=1), odds.max(axis=1)
    anchors = int((np.bincount(label[size[group] <= 1]) >= ANCHOR_CELLS).sum())
    label[stray | (size > STRANGE)[group]] = -1

    rows = np.flatnonzero(size[group] > 1)
    neighbours = np.zeros((len(group), min(NEIGHBOURS, len(group) - 1)), np.int64)
    if len(rows) and len(group) > 1:
        search = NearestNeighbors(n_neighbors=neighbours.shape[1] + 1, algorithm="brute").fit(points)
        neighbours[rows] = group[search.kneighbors(points[rows], return_distance=False)[:, 1:]]
    nearest: list[int] = []
    markers: list[Ints] = []
    for family in _join(groups, np.flatnonzero(size > 1), group[rows], neighbours[rows], KIN * gap):
        cells, members = groups.cells[family], np.isin(group, family) & ~stray
        if members.sum() >= min_cells and cells @ size[family] > cells.sum() + PRIOR_CELLS:
            label[members] = odds.shape[1] + len(markers)
            confidence[members] = (np.isin(neighbours[members], family).sum(axis=1) + 1) / (neighbours.shape[1] + 2)
            nearest.append(-1 if known is None else int(odds[members].sum(axis=0).argmax()))
            markers.append(_markers(groups, family, cells @ marks[family] / cells.sum()))
    return Transfer(label, np.where(label < 0, 0, confidence), nearest, markers, anchors)


def _join(groups: Profiles, chosen: Ints, group: Ints, neighbours: Ints, limit: float) -> list[Ints]:
    """The chosen groups in families that hold together: they differ by less than `limit`, or are neighbours."""
    links = np.zeros((len(groups), len(groups)))
    free = np.arange(neighbours.shape[1]) < groups.cells[group, None] - 1  # past its own cells, a group has no choice
    np.add.at(links, (group[:, None], neighbours), free * 0.5 / NEIGHBOURS)
    links, cells, picked = (links + links.T)[np.ix_(chosen, chosen)], groups.cells[chosen], groups[chosen]
    alike = np.array([difference(changes(picked[i], picked)) < limit for i in range(len(chosen))])
    families = {i: [i] for i in range(len(chosen))}
    while len(families) > 1:
        pull = links / np.minimum.outer(cells, cells) + JOINED * alike
        np.fill_diagonal(pull, 0)
        a, b = divmod(int(pull.argmax()), len(chosen))
        if pull[a, b] < JOINED:
            break
        families[a] += families.pop(b)
        # The larger side speaks for the family, so that a few cells between two types do not bridge them.
        larger = a if cells[a] >= cells[b] else b
        alike[a], links[a], cells[a] = alike[larger], links[a] + links[b], cells[a] + cells[b]
        alike[:, a], links[:, a] = alike[a], links[a]
        alike[b] = alike[:, b] = links[b] = links[:, b] = 0
    return sorted((chosen[family] for family in families.values()), key=lambda family: -groups.cells[family].sum())


def _markers(groups: Profiles, family: Ints, marks: Floats) -> Ints:
    """The genes that are highest against both the reference and the rest of the batch."""
    inside = np.isin(np.arange(len(groups)), family)
    sides = groups.mixed(np.array([inside, ~inside], np.float32))
    (low, high), level = sides.bounds, np.log(sides.share)
    lead = low[0] - high[1] if sides.cells[1] else level[0] - level[0].min()
    score = np.minimum(marks, lead) + 0.1 * lead
    order = np.argsort(-score, kind="stable")
    return np.asarray(order[lead[order] > 0][:MARKERS])
