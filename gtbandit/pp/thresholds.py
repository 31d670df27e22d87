"""Search for the gate with the best F1, the harmonic mean of purity and yield. Arrays only.

A gate is a list of cuts. Cuts of one step are alternatives, as antibodies that share a colour are; a cell must pass
every step.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.pp.expression import Matrix
from gtbandit.pp.profiles import membership

CANDIDATES = 50  # or four for each type; among more, some marker fits the training cells by chance
QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
LEAST_GAIN = 0.002  # in F1, for a marker to be worth its antibody


class Cut(NamedTuple):
    """Keep the cells whose level of a marker is above the threshold, or else those at or below it."""

    step: int
    marker: int
    above: bool
    threshold: float

    def keeps(self, levels: Floats) -> Mask:
        """Which rows of cells by markers pass."""
        return np.asarray((levels[:, self.marker] > self.threshold) == self.above)


def apply_cuts(cuts: Sequence[Cut], levels: Floats) -> Mask:
    """Which cells pass every step."""
    passes = np.ones(len(levels), bool)
    for step in {cut.step for cut in cuts}:
        passes &= np.any([cut.keeps(levels) for cut in cuts if cut.step == step], axis=0)
    return passes


def shortlist(levels: Matrix, codes: Ints, wanted: Mask) -> Ints:
    """The markers that best tell some type from the other side of the gate, as many for each type."""
    most = max(CANDIDATES, 4 * len(np.unique(codes)))
    if levels.shape[1] <= most:
        return np.arange(levels.shape[1])

    def moments(group: Ints) -> tuple[Floats, Floats]:
        members, cells = membership(group), np.bincount(group)[:, None]
        mean = (members @ levels).toarray() / cells
        return mean, np.maximum((members @ levels.power(2)).toarray() / cells - mean**2, 0)

    _, first, kind = np.unique(codes, return_index=True, return_inverse=True)
    (mean, variance), (side_mean, side_variance) = moments(kind), moments(wanted.astype(np.int64))
    other = 1 - wanted[first]
    contrast = (mean - side_mean[other]) / np.sqrt(variance + side_variance[other] + 0.1)
    overall = (side_mean[1] - side_mean[0]) / np.sqrt(side_variance.sum(axis=0) + 0.1)
    ranked = np.argsort(-np.vstack([overall, -overall, contrast, -contrast]), axis=1)[:, :most].T.ravel()
    return np.asarray(ranked[np.sort(np.unique(ranked, return_index=True)[1])[:most]])


class Search:
    """The levels of cells by markers, binned once, so that every threshold of every marker is tried in one pass."""

    def __init__(self, levels: Floats, wanted: Mask, weight: Floats) -> None:
        self.levels, self.wanted, self.weight = levels, wanted, weight
        self.edges = np.array([_edges(column, wanted) for column in levels.T])
        markers, bins = len(self.edges), self.edges.shape[1] + 1
        binned = np.transpose([np.searchsorted(*pair) for pair in zip(self.edges, levels.T, strict=True)])
        self.slots = (binned + bins * np.arange(markers) + bins * markers * wanted[:, None]).astype(np.int32)

    def best(self, most: int) -> list[Cut]:
        """Grow a gate cut by cut, once from the best positive marker and once from the best negative one.

        Keep the gate whose cuts best pay their way, and choose each of them again given the others.
        """
        tried = []
        for sides in ([False], [True]):
            tried.append(self._extend([], sides))
            while len(tried[-1][1]) < min(most, len(self.edges)):
                tried.append(self._extend(tried[-1][1]))
        _, cuts = max(tried, key=lambda option: option[0] - LEAST_GAIN * len(option[1]))
        for _ in range(len(cuts)):
            _, cuts = self._extend(cuts[1:])
        steps = list(dict.fromkeys(cut.step for cut in cuts))
        return sorted(cut._replace(step=steps.index(cut.step)) for cut in cuts)

    def _extend(self, cuts: list[Cut], sides: Sequence[bool] = (False, True)) -> tuple[float, list[Cut]]:
        """The best gate with one more cut, in a step of its own or in one that is there, and its F1."""
        steps, passes, options = sorted({cut.step for cut in cuts}), apply_cuts(cuts, self.levels), []
        for step in (max(steps, default=-1) + 1, *steps):
            sure = passes & (step in steps)
            undecided = apply_cuts([cut for cut in cuts if cut.step != step], self.levels) & ~sure
            markers, bins = self.edges.shape
            weights = np.repeat(self.weight[undecided], markers)
            cells = np.bincount(self.slots[undecided].ravel(), weights, 2 * markers * (bins + 1))
            cells = cells.reshape(2, markers, -1).cumsum(axis=2)
            base = np.bincount(self.wanted[sure], self.weight[sure], 2)[:, None, None, None]
            others, hits = base + np.stack([cells[..., :-1], cells[..., -1:] - cells[..., :-1]], axis=1)
            f1 = 2 * hits / (hits + others + self.weight[self.wanted].sum())
            # A threshold whose neighbours also do well has room for the next batch to differ.
            padded = np.pad(f1, ((0, 0), (0, 0), (1, 1)), mode="edge")
            robust = f1 + 0.5 * (padded[..., :-2] + padded[..., 2:])
            robust[:, [cut.marker for cut in cuts]] = -1
            robust[~np.isin([False, True], sides)] = -1
            above, marker, edge = np.unravel_index(robust.argmax(), f1.shape)
            cut = Cut(step, int(marker), bool(above), float(self.edges[marker, edge]))
            options.append((float(f1[above, marker, edge]), [*cuts, cut]))
        return max(options, key=lambda option: option[0])


def _edges(levels: Floats, wanted: Mask) -> Floats:
    """Thresholds to try: detected at all, midway between the quantiles of either side of the gate, and even steps."""
    least = levels.min()
    sides = [levels[side & (levels > least)] for side in (wanted, ~wanted)]
    marks = np.sort([np.quantile(side if len(side) else least, QUANTILES) for side in sides], axis=None)
    marks = np.r_[least, marks]
    edges = np.sort(np.r_[least, (marks[1:] + marks[:-1]) / 2, np.linspace(marks[1], marks[-1], 12)[1:-1]])
    return np.asarray(edges.round(2).clip(least), np.float32)
