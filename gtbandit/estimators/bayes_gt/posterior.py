"""From the evidence to each arm's curve of expected discoveries."""

import numpy as np

from gtbandit.arrays import Floats
from gtbandit.estimators.bayes_gt.evidence import Evidence
from gtbandit.estimators.bayes_gt.network import RATES, hidden_types, load
from gtbandit.estimators.gain import Gain

# Past these, a negative binomial puts nearly all its weight on zero, and its interval would shrink.
MOST_SPREAD, MOST_DRIFT = 1.5, 0.1
PULL_OF_UNASSIGNED, PULL_OF_DIVERSITY, PULL_OF_RARE_TYPES = 0.6, 0.2, 0.5
ENOUGH_RARE_TYPES = 30  # in a typical arm, for half of their pull
MOST_PULL = 0.4  # in log units
_FOUND_SOON = -np.expm1(-0.3 * RATES)  # in 30% more cells
_FOUND_LATER = -np.expm1(-10 * RATES)  # in ten times as many


def posterior_gain(evidence: Evidence) -> Gain:
    """The posterior mean of ∫ e^(-λ) (1 - e^(-tλ)) dG(λ), with G on the grid `RATES`, for more of the same cells."""
    answer = np.exp(hidden_types(load("gain"), evidence.features, evidence.trust[None], evidence.neighbours))
    weights = answer[:, :-2] * evidence.rare_types[:, None] / RATES
    weights *= _steadying(weights @ _FOUND_SOON, evidence)[:, None] * _restraint(weights, evidence)
    spread, drift = np.minimum(answer[:, -2:], [MOST_SPREAD, MOST_DRIFT]).T
    overlap = evidence.overlap**2  # hidden types are more private than visible ones
    return Gain(
        weights, RATES / evidence.depth[:, None], overlap, spread, drift, evidence.depth, np.zeros(len(weights))
    )


def _restraint(weights: Floats, evidence: Evidence) -> float:
    """One factor for all arms, which keeps a handful of labels from promising hundreds of types.

    To the network, a few large types can look like the tip of a rich atlas. Far more often the labels are coarse.
    """
    if evidence.min_cells == 1:
        return 1.0
    most = evidence.types * (1 + evidence.types / 15) + evidence.unassigned.sum() / evidence.min_cells * 10 + 1
    found = (weights @ _FOUND_LATER)[evidence.sampled].max(initial=1)
    return float(min(1, most / found))


def _steadying(level: Floats, evidence: Evidence) -> Floats:
    """Factors that pull the arms' levels towards plain statistics, and leave the atlas's level as it is.

    The network is good at large differences between arms and noisy on small ones, where a statistic is steady.
    The pull is bounded, so that where the two really disagree, as on a dirty tissue, the network decides.
    """
    if evidence.min_cells == 1:
        # A few rare types are a noisy statistic, and following it would chase luck between arms that are alike.
        plenty = (evidence.trust @ evidence.rare_types / ENOUGH_RARE_TYPES) ** 3
        gap = PULL_OF_RARE_TYPES * plenty / (plenty + 1) * np.log((evidence.rare_types + 0.1) / level)
    else:
        # A handful of flagged cells is no census of the hidden ones.
        flagged = evidence.unassigned.sum() / evidence.min_cells / evidence.rare_types.sum()
        census = flagged / (flagged + 0.05)
        gap = PULL_OF_UNASSIGNED * census * np.log((evidence.unassigned + 0.1) * evidence.depth**0.1 / level)
        gap += PULL_OF_DIVERSITY * (1 - census) * np.log(evidence.diversity / level)
    weight = evidence.trust * level / evidence.depth
    factors: Floats = np.exp(evidence.sampled * MOST_PULL * np.tanh((gap - weight @ gap / weight.sum()) / MOST_PULL))
    return factors
