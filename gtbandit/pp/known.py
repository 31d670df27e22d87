"""What a reference says about its types: their states, how far apart they lie, and how to tell their cells apart."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils.class_weight import compute_sample_weight

from gtbandit.arrays import Floats, Ints
from gtbandit.pp.clusters import cut_clusters, embed
from gtbandit.pp.expression import Matrix, log_normalise
from gtbandit.pp.profiles import TOLERANCE, Profiles, changes, difference, membership, most_alike

STATE_CELLS, STATES = 10, 8  # a type has a state for every 10 cells, and at most 8
CLASSIFIER_GENES = 1500
MIXED_IN = 0.1  # the share of a group's votes from which a type may help to explain it
USUAL_GAP = 30.0  # between neighbouring types, for when there are no two types to measure it on
GAP_RANGE = (8.0, 100.0)  # a reference of a few tiny or unrelated types says little about resolution


@dataclass(frozen=True)
class KnownTypes:
    """The reference, summed up. A state is a cluster within a type: a donor, a stage, a phase of the cell cycle."""

    types: Profiles
    states: Profiles
    owner: Ints
    """The type of each state."""
    gap: float
    """The usual difference between a type and the next one: the resolution of the labels."""
    spread: Floats
    """For each type, the usual difference between it and its states."""

    @classmethod
    def of(cls, counts: Matrix, codes: Ints, rng: np.random.Generator) -> KnownTypes:
        """Sum up cells whose types are `codes`."""
        parts = []
        for code in range(codes.max() + 1):
            own = counts[codes == code]
            parts.append(Profiles.of(own, cut_clusters(embed(own, rng), min(own.shape[0] // STATE_CELLS, STATES))))
        states, owner = Profiles.stack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        types = states.mixed(membership(owner))
        spread = [np.average(difference(changes(part, types[i])), weights=part.cells) for i, part in enumerate(parts)]
        gaps = [difference(changes(types[i], types[j])).min() for i, j in enumerate(most_alike(types)[0]) if len(j)]
        return cls(types, states, owner, float(np.clip(np.median(gaps or USUAL_GAP), *GAP_RANGE)), np.array(spread))

    def match(self, group: Profiles, votes: Floats) -> Profiles:
        """The mix of states, of the types voted for, that comes closest to a group."""
        states = self.states[(votes >= min(MIXED_IN, votes.max()))[self.owner]]
        apart = (np.sqrt(states.share) - np.sqrt(group.share)).astype(np.float64)
        root = np.linalg.cholesky(apart @ apart.T + 1e-9 * np.eye(len(states))).T
        weights = nnls(np.vstack([root, np.ones(len(states))]), np.r_[np.zeros(len(states)), 1])[0]
        depth = states.depth[:, 0]
        weights /= depth
        # Scaled so that the mix has as many counts as a plain sample of the same precision.
        return states.mixed((weights * (weights @ depth) / (weights**2 @ depth)).astype(np.float32)[None])

    def lost(self, group: Profiles, code: int) -> float:
        """The share of what marks a type off from the others that a group lacks."""
        if len(self.types) == 1:
            return 0.0
        others = np.arange(len(self.types)) != code
        lead = np.log(self.types.share[code]) - np.log(self.types.share[others]).mean(axis=0)
        shift = np.log(group.share / self.match(group, 1.0 - others).share[0])
        low, high = self.types.bounds
        weight = np.maximum(lead - TOLERANCE, 0) * (low[code] - high[others].min(axis=0) > TOLERANCE)
        return float(-(weight @ shift) / (weight @ lead + 1e-9))


def classify(counts: Matrix, reference: Matrix, codes: Ints, types: Profiles) -> Floats:
    """Cells by types: the probability of each type, for a cell that is of one of them.

    A logistic regression on each type's markers, with all types equally likely beforehand, since a batch need not
    have the reference's composition. Both sides are scaled to the shallower one's depth.
    """
    if len(types) == 1:
        return np.ones((counts.shape[0], 1))
    (low, high), usual = types.bounds, np.median(np.log(types.share), axis=0)
    marks = np.maximum(low - usual, 0) + np.maximum(usual - high, 0)
    genes = np.unique(np.argsort(-marks, axis=1)[:, : max(10, CLASSIFIER_GENES // len(types))])
    ours, theirs = counts.sum(axis=1), reference.sum(axis=1)
    depth = min(np.median(ours), np.median(theirs))
    known = log_normalise(reference[:, genes], theirs, depth).toarray()
    centre, variance = known.mean(axis=0), known.var(axis=0)
    scale = np.sqrt(variance + np.median(variance) + 1e-6)

    def standard(values: Floats) -> Floats:
        values -= centre
        values /= scale
        return np.asarray(normalize(values, copy=False))

    # Weights of 10 on average make the default penalty ten times weaker.
    weights = 10 * compute_sample_weight("balanced", codes)
    model = LogisticRegression(max_iter=1000).fit(standard(known), codes, sample_weight=weights)
    logs = log_normalise(counts[:, genes], ours, depth)
    parts = range(0, len(ours), 5000)
    return np.vstack([model.predict_proba(standard(logs[start : start + 5000].toarray())) for start in parts])
