"""What the other arms, and the arms' features, say about an arm with few cells or none.

Symbols:
    K_f   the kernel of feature f: exp(-distance / length) between two arms, and 0 across categories
    S     how alike two sampled arms' rare types are, from 0 to 1
    K     c + Σ_f w_f K_f, with 1 on the diagonal: the S that the features predict
    v     an arm's variance under a Gaussian process with covariance K, given the other arms
    λ     how far an arm leans on the others: 1 with no cells, and 0 with many

A feature can speak of two things. *Novelty:* an arm unlike all the sampled ones has a large v, and more of its
types are new. *Richness:* an arm is as rich as the arms near it. For each, a feature's kernels are averaged by their
posterior probability, beside the chance that it means nothing. That evidence is counted in arms, not in types:
a thousand types only repeat an accidental likeness of two arms.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Entries
from gtbandit.estimators.gain import Gain

LEANING_SCALE = 25.0  # in `min_cells`: an arm with this many cells has λ of about 1/4
LEANING_END = 200.0  # and from this many, λ = 0
TYPICAL_ARMS = 4  # the weight of the network's typical arm beside what the sampled arms found, in arms
NOISE = 3.0  # in `min_cells`: the cells at which an arm's profile is half noise
PAIR_WORTH = 1.0  # of a pair of arms, and of an arm, in independent observations
ARM_WORTH = 0.7
NOVELTY_ODDS, RICHNESS_ODDS = 3.0, 0.3  # prior odds that a lone feature speaks of each
LENGTHS = (3.0, 0.75, 0.2)  # candidates for the length, in standard deviations
WEIGHTS = np.array([0.1, 0.2, 0.35, 0.5, 0.7, 0.9])  # candidates for w_f, as a share of the room above the mean S
SHRINKAGES = (1.0, 3.0)  # candidates for the weight of the atlas's mean richness, in nearest neighbours
MOST_ALIKE = 0.98  # in K: no two arms are quite the same
LEAST_ERRORS = 0.15, 0.2  # of S and of log richness, so that a perfect fit to a few arms proves little

Explanation: TypeAlias = tuple[float, Floats]  # a feature's log Bayes factor, and its fit if it matters


class Sampled(NamedTuple):
    """The counts so far, and what counts as discovered."""

    entries: Entries
    totals: Ints
    cells: Ints
    min_cells: int
    per_arm: bool

    def leaning(self) -> Floats:
        """λ of each arm."""
        lean, last = ((1 + size / LEANING_SCALE) ** -2 for size in (self.cells / self.min_cells, LEANING_END))
        return np.maximum((lean - last) / (1 - last), 0)

    def usual_depth(self) -> float:
        """The median cells of a sampled arm."""
        return float(np.median(self.cells[self.cells > 0]))

    def owed(self, most: float = np.inf) -> Floats:
        """The types that would be undiscovered without each arm; roughly, if it is cut to `most` cells."""
        arm, kind, cells = self.entries
        need = self.min_cells - (self.totals[kind] - cells) * (not self.per_arm)
        owed = np.flatnonzero((need > 0) & (cells >= need))
        cut = np.maximum(1 - most / np.maximum(self.cells, 1), 0)
        return sum_by(arm[owed], 1 - cut[arm[owed]] ** (cells[owed] / need[owed]), len(cut))


class Feature(NamedTuple):
    """Each arm's category (-1 if unknown), and its standardised numbers, which compare within a category."""

    category: Ints
    numbers: Floats

    def kernels(self) -> Iterator[Floats]:
        """The candidates for K_f, with zeros on the diagonal."""
        same = (self.category[:, None] == self.category) & (self.category >= 0)
        np.fill_diagonal(same, False)
        if not self.numbers.any():
            yield same.astype(float)
            return
        from scipy.spatial.distance import cdist

        distance = cdist(self.numbers, self.numbers) / np.sqrt(self.numbers.shape[1])
        for length in LENGTHS:
            yield same * np.exp(-distance / length)
        if (tied := same & (distance == 0)).any():
            yield tied.astype(float)


def follow_context(gain: Gain, sampled: Sampled, features: Sequence[Feature]) -> Gain:
    """`gain`, with the curves of thin arms rescaled, and with their overlap."""
    cells, lean, depth = sampled.cells, sampled.leaning(), sampled.usual_depth()
    trust, unsampled = 1 - lean, cells == 0
    # What each arm would find in `depth` cells, had it never been sampled.
    found = sampled.owed(depth) + gain.alone(np.maximum(depth - cells, 0))
    expected = gain.alone(depth)

    factor, correlation = np.ones(len(cells)), np.eye(len(cells))
    if not sampled.per_arm:
        similarity = np.sqrt(gain.overlap * gain.overlap.T)
        factor, correlation = _novelty(features, similarity, trust, cells / (NOISE * sampled.min_cells))
    factor = (factor * _richness(features, found, factor, trust)) ** lean
    # A single sampled arm owes all of its types to itself, which says nothing of the next.
    others = trust.sum() ** 2 / (trust @ trust) - 1
    weight = others / (others + TYPICAL_ARMS)
    factor[unsampled] *= ((trust @ found + 1) / (trust.sum() * expected[unsampled] + 1)) ** weight

    # Two arms share the same number of types, which is a larger part of the poorer one's.
    root, open_ = np.sqrt(expected * factor) + 1e-9, lean if features else unsampled
    overlap = np.maximum(open_[:, None], open_) * np.minimum(correlation**2 * root / root[:, None], 1)
    return replace(gain, weights=gain.weights * factor[:, None], overlap=np.maximum(gain.overlap, overlap))


def _novelty(
    features: Sequence[Feature], similarity: Floats, trust: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Each arm's new types as a multiple of a typical unsampled arm's, and the arms' posterior correlation."""
    pairs = np.outer(trust, trust)
    np.fill_diagonal(pairs, 0)
    common = _mean(similarity, pairs)
    if not features:
        return np.ones(len(trust)), _correlation(_plain_covariance(common, precision))
    explain = partial(_explain_sharing, pairs=pairs, room=1 - common, arms=int((trust > 0).sum()))
    fitted, known = _in_turn(explain, features, similarity, pairs, NOVELTY_ODDS)
    variance, correlation = _posterior(max(common - _mean(fitted, pairs), 0) + fitted, precision)
    ratio = variance / _plain_variance(common, precision)
    return (ratio / _mean(ratio, trust)) ** known, correlation


def _richness(features: Sequence[Feature], found: Floats, novelty: Floats, trust: Floats) -> Floats:
    """A further factor for each arm, from what the arms near it `found` beyond what their `novelty` explains."""
    excess = np.log((found + 0.5) / (novelty * _mean(found, trust) + 0.5))
    fitted, known = _in_turn(partial(_explain_richness, trust=trust), features, excess, trust, RICHNESS_ODDS)
    factor: Floats = (np.exp(fitted) / _mean(np.exp(fitted), trust * novelty)) ** known
    return factor


def _in_turn(
    explain: Callable[[Feature, Floats], Explanation],
    features: Sequence[Feature],
    target: Floats,
    weights: Floats,
    odds: float,
) -> tuple[Floats, Floats]:
    """The features' fit to `target`, the best one first, and the share of them that is known for each arm.

    The features split the prior `odds`, so a table of many needs more evidence for each.
    """
    fitted, unknown, total = np.zeros_like(target), np.zeros(len(target)), 1e-300
    residual = target - _mean(target, weights)
    if len(features) > 1:
        features = sorted(features, key=lambda feature: -round(explain(feature, residual)[0], 9))
    for feature in features:
        evidence, fit = explain(feature, residual)
        chance = np.exp(-np.logaddexp(0, np.log(len(features) / odds) - evidence))
        fitted += chance * fit
        residual -= chance * (fit - _mean(fit, weights))
        unknown, total = unknown + chance * (feature.category < 0), total + chance
    return fitted, 1 - unknown / total


def _explain_sharing(feature: Feature, residual: Floats, *, pairs: Floats, room: float, arms: int) -> Explanation:
    """Regress the pairs' similarity on each kernel."""
    weights, total = WEIGHTS * room, pairs.sum() + 1e-300
    error = np.vdot(pairs * residual, residual) / total + LEAST_ERRORS[0] ** 2
    kernels, errors = list(feature.kernels()), []
    for kernel in kernels:
        weighted = pairs * kernel
        spread = np.vdot(weighted, kernel) / total - (weighted.sum() / total) ** 2
        errors.append(error - 2 * weights * np.vdot(weighted, residual) / total + weights**2 * spread)
    evidence, posterior = _weigh(np.array(errors) / error, PAIR_WORTH * arms * max(arms - 2, 0) / 2)
    return evidence, np.tensordot(posterior @ weights, kernels, 1)


def _explain_richness(feature: Feature, residual: Floats, *, trust: Floats) -> Explanation:
    """Predict each arm from the mean of its neighbours under each kernel, shrunk to the mean of the rest."""
    rest = -trust * residual / np.maximum(trust.sum() - trust, 1e-3)
    fits = []
    for kernel in feature.kernels():
        near, mass, nearest = kernel @ (trust * residual), kernel @ trust, kernel[:, trust > 0].max(1)
        unit = _mean(nearest, np.sign(nearest)) + 1e-9
        fits += [(near - mass * rest) / (mass + shrinkage * unit) for shrinkage in SHRINKAGES]
    error, *errors = (_mean((residual - rest - fit) ** 2, trust) + LEAST_ERRORS[1] ** 2 for fit in (0, *fits))
    evidence, posterior = _weigh(np.array(errors) / error, ARM_WORTH * (np.count_nonzero(trust) - 1))
    return evidence, posterior @ fits


def _weigh(errors: Floats, observations: float) -> tuple[float, Floats]:
    """From candidates' squared errors as shares of the error with no feature: the log Bayes factor, and posterior."""
    scores = -observations / 2 * np.log(errors)
    odds = np.exp(scores - scores.max())
    return float(scores.max() + np.log(odds.mean())), odds / odds.sum()


def _posterior(kernel: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Each arm's v, and the arms' posterior correlation, when each is observed with this precision."""
    kernel = kernel * min(1, MOST_ALIKE / max(kernel.max(), 1e-9))
    np.fill_diagonal(kernel, 1)
    seen, unseen = np.flatnonzero(precision), np.flatnonzero(precision == 0)
    noise, across = 1 / precision[seen], kernel[np.ix_(seen, unseen)]
    inverse = np.linalg.inv(kernel[np.ix_(seen, seen)] + np.diag(noise))
    # K - K (K + N)⁻¹ K block by block, where the sampled arms' own block needs no product of matrices.
    weights, covariance = inverse @ across, kernel
    covariance[np.ix_(unseen, unseen)] -= across.T @ weights
    covariance[np.ix_(seen, seen)] = np.diag(noise) - noise[:, None] * inverse * noise
    covariance[np.ix_(seen, unseen)] = noise[:, None] * weights
    covariance[np.ix_(unseen, seen)] = weights.T * noise
    variance = covariance.diagonal().copy()
    variance[seen] = 1 / inverse.diagonal() - noise
    return variance, _correlation(covariance)


def _plain_variance(common: float, precision: Floats) -> Floats:
    """`_posterior`'s v where K is c for every pair. The arms then share one factor, and there is nothing to invert."""
    common = min(common, MOST_ALIKE)
    told = precision / (1 + (1 - common) * precision)  # the precision with which an arm shows the factor
    variance: Floats = 1 - common + common / (1 + common * (told.sum() - told))
    return variance


def _plain_covariance(common: float, precision: Floats) -> Floats:
    """The arms' posterior covariance under that same K."""
    common = min(common, MOST_ALIKE)
    open_ = 1 / (1 + (1 - common) * precision)  # the share of an arm's own variance that its cells leave
    covariance: Floats = np.outer(open_, open_) * (common / (1 + common * precision @ open_))
    return covariance + np.diag((1 - common) * open_)


def _correlation(covariance: Floats) -> Floats:
    scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-9))
    correlation: Floats = np.clip(covariance / np.outer(scale, scale), 0, 1)
    return correlation


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.vdot(values, weights) / (weights.sum() + 1e-300))
