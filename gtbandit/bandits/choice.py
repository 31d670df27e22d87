"""The two random choices that all bandits share."""

import numpy as np

from gtbandit.arrays import Floats


def highest(scores: Floats, rng: np.random.Generator) -> int:
    """The index of the highest score. Ties are broken at random, so that the order of the arms decides nothing."""
    tied = (scores == scores.max()).nonzero()[0]
    return int(tied[0] if len(tied) == 1 else tied[rng.integers(len(tied))])


def is_success(reward: float, rng: np.random.Generator) -> bool:
    """A Bernoulli draw whose mean is `reward` (Agrawal and Goyal 2012)."""
    return reward == 1 or (reward > 0 and rng.random() < reward)
