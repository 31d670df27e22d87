"""What the counts say about each arm's hidden types, as a row of numbers per arm.

Symbols:
    x    cells of a type in one arm
    T    cells of that type in all arms
    q    x / T, the arm's share of the type
    r    `min_cells`
    n    cells sequenced in an arm

Every number is a ratio or is capped, so counts larger than any in training give no surprise.
"""

from typing import NamedTuple

import numpy as np

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.counts import Entries
from gtbandit.estimators.bayes_gt.sums import POWERS, SIZE_EDGES, Sums, products, sum_arms

_SIZES = np.concatenate([[0.05], SIZE_EDGES])
# How much a type of each size says about those that are about to cross the threshold.
NEARNESS = np.where(_SIZES < 1, _SIZES, 1 / _SIZES)


class Evidence(NamedTuple):
    """The network's input, and the units of its output."""

    features: Floats
    """Arms by features."""
    trust: Floats
    """Each arm's weight in the atlas-wide average. Sums to 1."""
    neighbours: Floats
    """Arms by arms: which arms share an arm's rare types. Rows sum to 1."""
    overlap: Floats
    """C of `Gain`."""
    rare_types: Floats
    """The unit of gain: an arm's types near the threshold, weighted by q."""
    depth: Floats
    """The unit of further cells: n, kept above zero."""
    diversity: Floats
    """The effective number of types: 1 over Simpson's index."""
    sampled: Mask
    """Which arms have cells."""
    types: int
    unassigned: Ints
    min_cells: int


def gather(entries: Entries, totals: Ints, unassigned: Ints, *, min_cells: int, per_arm: bool) -> Evidence:
    """Summarise counts. With `per_arm`, a type must reach `min_cells` in each arm by itself."""
    arms, per_arm = len(unassigned), per_arm and bool((entries.cells < totals[entries.type]).any())
    sums = sum_arms(entries, totals, arms, min_cells=min_cells, per_arm=per_arm)
    sizes, private, own, labelled = sums[:4]

    depth = labelled + unassigned + 3 * min_cells
    rare = sizes @ NEARNESS + 0.2
    trust = (labelled + unassigned + 1e-9) / (depth + 7 * min_cells)
    trust *= np.minimum(30 * depth / depth.mean(), 1) ** 2  # a tiny arm must not sway the large ones
    trust /= trust.sum()
    overlap, neighbours = _sharing(products(entries, totals, arms, min_cells), sums.alone, depth)

    types, known = own.sum(1), np.count_nonzero(totals)
    # Pearson's chi-square of an arm against the pooled atlas: about `known` where arms are the same.
    unlike = np.maximum(sums.held * totals.sum() / np.maximum(labelled, 1) - labelled, 0)
    typical = trust @ rare
    simpson, unevenness = _evenness(sums)
    scalars = [
        _scaled(rare, 0.2, 3000),
        _scaled(rare / typical, 0.01, 30) * 2,
        _scaled(depth / min_cells, 3, 30_000) - 1,
        _scaled(depth / (trust @ depth), 0.001, 30) * 2,
        _scaled(depth / min_cells / rare, 1, 30_000) - 1,
        _scaled(types + 1, 1, 3000) - 1,
        _scaled((known - types) / (types + 1) + 0.03, 0, 100),
        _scaled(overlap @ depth / depth, 1, 300) * 2,
        _scaled((unlike + 1) / (known + 1), 0.1, 100) * 2,
        _scaled(unlike / depth + 0.01, 0, 100),
        _scaled(unassigned / min_cells / rare + 0.003, 0, 1000),
        _scaled(unassigned / min_cells + 0.01, 0, 1000),
        _scaled(unassigned / depth + 1e-4, 0, 1) + 2,
        np.sqrt(unassigned / depth) * 3,
        labelled == 0,
    ]
    constants = [
        1 / min_cells,
        np.minimum(np.log(min_cells), 5) / 3,
        np.minimum(-np.log(trust @ trust), 4) / 2,
        _scaled(typical, 0.2, 3000),
        trust @ (unassigned > 0),
        _scaled(unassigned.sum() / min_cells / rare.sum() + 0.003, 0, 100),
        per_arm,
    ]
    atlas = np.concatenate([_profile(trust @ sizes / typical), _profile(trust @ private / typical), constants])
    features = np.concatenate(
        [
            _profile(sizes / rare[:, None]),
            _profile(private / rare[:, None]),
            _profile(own / (types[:, None] + 1) * 3),
            np.stack(scalars, axis=1),
            np.broadcast_to(atlas, (arms, len(atlas))),
            _scaled(simpson, 1e-4, 1)[:, None] * 2 + 1,
            np.full((arms, 1), _scaled(unevenness, 0.5, 300) * 3),
            np.zeros_like(sums.nearness) if min_cells == 1 else _headroom(sums.nearness),
        ],
        axis=1,
    )
    overlap, sampled = np.eye(arms) if per_arm else overlap, labelled + unassigned > 0
    return Evidence(
        features, trust, neighbours, overlap, rare, depth, 1 / simpson, sampled, int(known), unassigned, min_cells
    )


def _scaled(values: Floats, least: float, most: float) -> Floats:
    scaled: Floats = np.log(np.minimum(np.maximum(values, least), most)) / 3
    return scaled


def _profile(ratios: Floats) -> Floats:
    profile: Floats = np.log1p(np.minimum(ratios, 30) * 8)
    return profile


def _evenness(sums: Sums) -> tuple[Floats, Floats]:
    """Simpson's index, which does not depend on depth, and the chi-square per arm of its differences between arms."""
    n = np.maximum(sums.labelled, 3)
    simpson = sums.pairs / (n * (n - 1))
    weight = np.minimum(sums.labelled, 200) + 1e-9
    weight /= weight.sum()
    second = weight @ simpson + 1e-9
    third = weight @ (sums.triples / (n * (n - 1) * (n - 2)))
    variance = 4 * max(third - second**2, 0) / n + 2 * second * (1 - second + 1e-6) / (n * (n - 1))
    unlike = weight @ ((simpson - second) ** 2 / variance) / max(1 - weight @ weight, 0.1)
    return simpson + 1 / n**2, unlike


def _headroom(nearness: Floats) -> Floats:
    """By what factor an arm's smallest types clear the threshold.

    Where hidden cells were absorbed into the named types, all of the arm's counts are inflated, and a gap
    opens above the threshold. The larger the gap, the more is hidden.
    """
    gaps = (nearness + 30.0**-POWERS) ** (-1 / POWERS)
    headroom: Floats = np.sqrt(np.log(np.maximum(gaps * [1.1, 1.5, 5], 1))) * 2 - 1
    return headroom


def _sharing(joint: Floats, alone: Floats, depth: Floats) -> tuple[Floats, Floats]:
    """Overlap and neighbours, taking hidden types to be spread over arms as the rarer visible ones are."""
    np.fill_diagonal(joint, alone + 0.02)
    overlap = joint * (depth / joint.diagonal())[:, None]
    overlap /= depth
    joint /= joint.sum(1, keepdims=True)
    return np.minimum(overlap, 1, out=overlap), joint
