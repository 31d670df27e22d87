"""What a published atlas says about an arm with few cells or none.

Symbols:
    p      a type's frequency in one arm of the reference
    μ      the cells of that type that the reference expects in the user's arms, at their depths
    F(μ)   the chance that such a type is still undiscovered, when its true frequency is gamma around p
    q      the chance that a discovered type has the reference's label

A type whose label has not been discovered turns up in m more cells with probability

    (F(μ) - F(μ + m p)) / (F(μ) + (1 - F(μ)) (1 - q)).

With q = 1 the labels say what is left to find. With q = 0, another vocabulary, only the depths do.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Entries
from gtbandit.estimators.bayes_gt.context import Sampled
from gtbandit.estimators.gain import Gain

SHAPE = 3.0  # of the gamma
TRUSTS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.95])  # candidates for the reference's weight in a forecast
TRUST_PRIOR = np.array([1, 1, 1, 2, 3, 4])
MOST_MATCHING = 0.97  # q
AGREEMENT = 0.35  # how far from chance to identity the frequencies under equal labels must be
PRIOR_TYPES = 2.0  # the weight of the network's level in the reference's scale
SIZES = 5 * 2.0 ** np.arange(19)  # batches at which a curve is fitted, in `min_cells`


class Reference(NamedTuple):
    """A published atlas whose rows are the user's arms."""

    entries: Entries
    cells: Ints
    """0 for an arm that it lacks."""
    twin: Ints
    """For each of its types, the user's type with that label, or -1."""


def follow_reference(gain: Gain, sampled: Sampled, reference: Reference) -> Gain:
    """`gain`, with the curves of thin arms moved towards those that `reference` gives."""
    cells, arms, depth = sampled.cells, len(sampled.cells), sampled.usual_depth()
    (arm, kind, _), twin, lean = reference.entries, reference.twin, sampled.leaning() * (reference.cells > 0)
    if sampled.per_arm:  # Each arm's copy of a type is a type of its own.
        kind, twin = np.arange(len(arm)), np.full(len(arm), -1)
    elif not _labels_agree(sampled, reference):
        twin = np.full(len(twin), -1)
    frequency, hidden = reference.entries.cells / reference.cells[arm], _hidden(sampled.min_cells)
    so_far = sum_by(kind, cells[arm] * frequency, len(twin))
    unseen, totals = hidden(so_far), np.append(sampled.totals, 0)[twin]
    known = totals >= sampled.min_cells
    shared = totals.sum() / max(sampled.totals.sum(), 1)
    matching = min(((1 - unseen) @ known + shared) / ((1 - unseen).sum() + 1), MOST_MATCHING)

    live = np.flatnonzero((lean[arm] > 0) & ~known[kind])
    live = live[np.argsort(so_far[kind[live]] + frequency[live] * depth)]  # `np.interp` is faster in order.
    row, start, rate, before = arm[live], so_far[kind[live]], frequency[live], unseen[kind[live]]

    def chances(more: float) -> Floats:
        return (before - hidden(start + more * rate)) / (1 - matching * (1 - before))

    sizes = SIZES * sampled.min_cells
    curves, rates = np.array([sum_by(row, chances(more), arms) for more in sizes]).T, 1 / sizes[::2]
    weights = np.zeros((arms, len(rates)))
    weights[lean > 0] = _as_exponentials(curves[lean > 0], -np.expm1(-np.outer(sizes, rates)))

    # The sampled arms show how fine the reference's labels are, and whether it tells rich arms from poor ones.
    tested = (cells > 0) & (reference.cells > 0)
    owed = sampled.owed()[tested]
    due = sum_by(arm, hidden(so_far[kind] - cells[arm] * frequency) - unseen[kind], arms)[tested]
    level = (gain.alone(depth)[lean > 0].sum() + 0.5) / (chances(depth).sum() + 0.5)
    scale = ((owed.sum() + PRIOR_TYPES * level) / (due.sum() + PRIOR_TYPES)) ** (1 - matching)
    trust = lean * _trust(owed, due, cells[tested])

    # The reference cannot speak of types too rare for its own cells to have shown.
    replaced = trust[:, None] * -np.expm1(-gain.rates * sampled.min_cells * reference.cells[:, None])
    return replace(
        gain,
        weights=np.hstack([gain.weights * (1 - replaced), weights * (trust * scale)[:, None]]),
        rates=np.hstack([gain.rates, np.broadcast_to(rates, weights.shape)]),
    )


def _hidden(min_cells: int) -> Callable[[Floats], Floats]:
    """F, from a table."""
    means = np.append(0, min_cells * np.geomspace(1e-4, 1e5, 300))
    table = betainc(SHAPE, min_cells, SHAPE / (SHAPE + means))
    return lambda mean: np.interp(mean, means, table)


def _labels_agree(sampled: Sampled, reference: Reference) -> bool:
    """Whether equal labels mean equal types. Two studies' "cluster 3" do not, and have unlike frequencies."""
    own, cells, (lent, lent_cells, twin) = sampled.entries, sampled.cells, reference
    shared = twin[twin >= 0]
    ours = own.where((lent_cells[own.row] > 0) & np.isin(own.type, shared))
    theirs = lent._replace(type=twin[lent.type]).where((cells[lent.row] > 0) & (twin[lent.type] >= 0)).summed()
    if not len(ours.row) or not len(theirs.row):
        return True
    roots = [np.sqrt(side.cells / sum_by(side.row, side.cells, len(cells))[side.row]) for side in (ours, theirs)]
    keys = [side.type * len(cells) + side.row for side in (ours, theirs)]
    _, here, there = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    sums = sum_by(ours.row, roots[0], len(cells)), sum_by(theirs.row, roots[1], len(cells))
    by_chance, most = sums[0] @ sums[1] / len(shared), np.count_nonzero(sums[0] * sums[1])
    return bool(roots[0][here] @ roots[1][there] - by_chance >= AGREEMENT * (most - by_chance) - 1e-9)


def _as_exponentials(curves: Floats, basis: Floats) -> Floats:
    """For each curve, the non-negative weights on the columns of `basis` with the least relative error."""
    from scipy.optimize import nnls

    fits = [nnls(basis / (curve[:, None] + 1), curve / (curve + 1), maxiter=1_000)[0] for curve in curves]
    return np.reshape(fits, (len(curves), basis.shape[1]))


def _trust(owed: Floats, due: Floats, cells: Ints) -> float:
    """The posterior mean of the reference's weight, from how the types `owed` follow those that it says are `due`."""
    blind, informed = np.sqrt(cells), due + 1e-9
    shares = np.outer(TRUSTS, informed / informed.sum()) + np.outer(1 - TRUSTS, blind / blind.sum())
    mean, size = shares * owed.sum() + 1e-9, 3
    likelihood = (owed * np.log(mean) - (owed + size) * np.log(mean + size)).sum(1)
    posterior = TRUST_PRIOR * np.exp(likelihood - likelihood.max())
    return float(TRUSTS @ posterior / posterior.sum())
