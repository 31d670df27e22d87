"""How far each group of a batch departs from the reference, once the batch effect is taken out.

Each group is compared with its closest mix of reference states. Groups that fit are *anchors*: whatever changed in
the anchors too is the batch's doing, and is discounted. What is left is measured against a bar that the reference's
own labels set. A group's *rivals* are the anchors of the type that it is closest to.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gtbandit.arrays import Floats
from gtbandit.pp.known import KnownTypes
from gtbandit.pp.profiles import TOLERANCE, Profiles, agreed, changes, difference

BAR = 0.075  # of the geometric mean of the differences between types and within the closest type
LEAST_SPREAD = 3.0
LOST = 0.4  # a group that lacks this share of its type's markers is in doubt
ANCHOR_CELLS = 10  # fewer show too little of the batch effect
RELIABLE_CELLS = 60  # a smaller group fits more easily, so its fit counts for less


class Departures(NamedTuple):
    """For each group: its departure in units of the bar, and the change of each gene that the batch cannot explain."""

    size: Floats
    changes: Floats


def measure_departures(groups: Profiles, votes: Floats, known: KnownTypes) -> Departures:
    """Judge each group. `votes` is groups by types: the classifier's mean probabilities."""
    code, cells = votes.argmax(axis=1), groups.cells
    matches = Profiles.stack([known.match(groups[i], votes[i]) for i in range(len(groups))])
    raw = changes(groups, matches)
    misfit = difference(raw)
    bar = BAR * np.sqrt(known.gap * (known.spread + LEAST_SPREAD))[code]
    in_doubt = np.array([known.lost(groups[i], code[i]) > LOST for i in range(len(groups))])
    size, left = np.zeros(len(groups)), raw.copy()

    def judge(i: int, anchors: list[int]) -> float:
        anchors = [j for j in anchors if j != i]
        if not anchors:
            # With nothing to show the batch effect, only the loss of a type's markers tells a new type from it.
            size[i] = in_doubt[i] * misfit[i] / bar[i]
            return float(size[i])
        genes = np.flatnonzero(raw[i])
        seen, weights = np.ix_(np.array(anchors), genes), cells[anchors] / cells[anchors].sum()
        own, theirs = raw[i, genes], raw[seen]
        shared = np.log((weights @ groups.share[seen]) / (weights @ matches.share[seen]))
        # Related types respond alike, so the one anchor that explains most is discounted beside the average of all.
        rest = agreed(agreed(own, own - shared), own - theirs - TOLERANCE * np.sign(theirs))
        effect, unexplained = weights @ misfit[anchors], difference(rest).min()
        # Few rivals show a batch effect only faintly, so a change must also set the group apart from them directly,
        # unless it is too large for this batch's effect.
        if rivals := [j for j in anchors if code[j] == code[i]]:
            rest = agreed(rest, changes(groups[i], groups[rivals].mixed(np.ones(len(rivals), np.float32)))[genes])
        left[i, genes] = rest[difference(rest).argmin()]
        # Rivals cancel nearly all of a batch effect. Without them, half of it may be this type's own response.
        allowed = bar[i] + effect / 100 if rivals or in_doubt[i] else 2 * bar[i] + effect / 2
        size[i] = max(difference(left[i]), unexplained - effect / 2) / allowed
        return float(size[i])

    def ranked() -> tuple[list[int], list[int]]:
        """The groups from the best fit to the worst, and the best fit to each type."""
        order = np.argsort((difference(left) + 1) / np.minimum(cells, RELIABLE_CELLS)).tolist()
        return order, list({code[i]: i for i in reversed(order) if large[i] and not in_doubt[i]}.values())

    # Large groups show a batch effect more surely, so fits are ranked again once the other types have discounted it.
    large = cells >= min(ANCHOR_CELLS, cells.max())
    _, anchors = ranked()
    for i in range(len(groups)):
        judge(i, [j for j in anchors if code[j] != code[i]])
    order, anchors = ranked()
    while len(anchors) > 1 and size[worst := max(anchors, key=lambda i: judge(i, anchors))] > 1:
        anchors.remove(worst)
    for i in order:
        if i not in anchors and judge(i, anchors) <= 1 and large[i]:
            anchors.append(i)
    size[anchors] = 0
    for i in np.flatnonzero(size > 1).tolist():
        judge(i, anchors)
    return Departures(size, left)
