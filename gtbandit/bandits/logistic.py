"""Logistic contextual bandits: what they share, and the two that work from a point estimate.

x   a context: the features of one arm in one round
θ   the weights, with P(reward) = σ(x·θ) and the prior θ ~ N(b, B)
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs
from scipy.special import expit

from gtbandit.arrays import Floats
from gtbandit.bandits.choice import highest, is_success
from gtbandit.bandits.history import History
from gtbandit.bandits.inputs import (
    MAX_CONTEXT,
    MAX_FEATURES,
    MAX_PRIOR,
    parse_array,
    parse_covariance,
    parse_each,
    parse_rewards,
)
from gtbandit.errors import InputError
from gtbandit.options import Seed, parse_amount, parse_rng, parse_whole


class LogisticBandit(ABC):
    """The prior, and the checks on `select` and `update`. A method supplies `_scores` and `_learn`."""

    def __init__(self, n_features: int, prior_mean: ArrayLike, prior_cov: ArrayLike, rng: Seed) -> None:
        self.n_features = size = parse_whole("n_features", n_features, most=MAX_FEATURES)
        self._prior_mean = parse_each("prior_mean", prior_mean, -MAX_PRIOR, MAX_PRIOR, size=size, per="feature")
        self._prior_precision = np.linalg.inv(parse_covariance(prior_cov, size))
        self._theta = self._prior_mean.copy()
        self._rng = parse_rng(rng)

    def select(self, contexts: ArrayLike) -> int:
        """The index of the row to play. `contexts` has one row per arm, and may change every round."""
        rows = parse_array("contexts", contexts, -MAX_CONTEXT, MAX_CONTEXT)
        if rows.shape[1:] != (self.n_features,) or not len(rows):
            raise InputError(f"contexts has shape {rows.shape}. Give one row of {self.n_features} features per arm.")
        return highest(self._scores(rows), self._rng)

    def update(self, context: ArrayLike, reward: ArrayLike) -> None:
        """Learn from one row and reward, or a sequence of each. A fraction is the chance of counting as a success."""
        rows = parse_array("context", context, -MAX_CONTEXT, MAX_CONTEXT)
        if rows.ndim > 2 or rows.shape[-1:] != (self.n_features,):
            raise InputError(f"context has shape {rows.shape}. Give the {self.n_features} features of the arm played.")
        rewards = parse_rewards(reward, rows.shape[:-1], per="context")
        for row, value in zip(np.atleast_2d(rows), rewards.tolist(), strict=True):
            self._learn(row, is_success(value, self._rng))

    @abstractmethod
    def _scores(self, contexts: Floats) -> Floats: ...

    @abstractmethod
    def _learn(self, context: Floats, success: bool) -> None: ...

    def _factor(self, contexts: Floats, weights: Floats) -> Floats:
        """The lower Cholesky factor of B⁻¹ + Σ weight · x xᵀ."""
        precision = (contexts.T * weights) @ contexts + self._prior_precision
        # Beside huge collinear contexts the prior is lost to rounding. This keeps the matrix positive definite.
        precision.flat[:: self.n_features + 1] *= 1 + 1e-11
        factor: Floats = dpotrf(precision, lower=True)[0]
        return factor


class LaplaceTS(LogisticBandit):
    """Thompson sampling from a diagonal Gaussian around the online MAP estimate (Chapelle and Li 2011).

    `exploration` multiplies the standard deviations. Of a full `prior_cov`, only the diagonal of its inverse is kept.
    """

    def __init__(
        self,
        n_features: int,
        *,
        prior_mean: ArrayLike = 0,
        prior_cov: ArrayLike = 1,
        exploration: float = 1,
        rng: Seed = None,
    ) -> None:
        super().__init__(n_features, prior_mean, prior_cov, rng)
        self._exploration = parse_amount("exploration", exploration)
        self._precision = self._prior_precision.diagonal().copy()

    def sample(self) -> Floats:
        """A draw of the weights θ."""
        noise = self._rng.standard_normal(self.n_features)
        theta: Floats = self._theta + self._exploration * noise / np.sqrt(self._precision)
        return theta

    def _scores(self, contexts: Floats) -> Floats:
        return contexts @ self.sample()

    def _learn(self, context: Floats, success: bool) -> None:
        signed = context if success else -context
        direction = signed / self._precision
        miss = _miss_at_mode(float(signed @ self._theta), float(signed @ direction))
        self._theta += miss * direction
        self._precision += miss * (1 - miss) * context**2


def _miss_at_mode(margin: float, variance: float) -> float:
    """The root of p = σ(-margin - variance · p): the chance that the new mode gives to the outcome not seen.

    Bisection on ln p, since Newton's method cycles when the variance is large.
    """
    low, high = -745.0, 0.0
    for _ in range(50):
        middle = (low + high) / 2
        moved = margin + variance * math.exp(middle)
        if middle + max(moved, 0) + math.log1p(math.exp(-abs(moved))) > 0:
            high = middle
        else:
            low = middle
    return math.exp(low)


class GlmUCB(LogisticBandit):
    """Play the highest σ(x·θ̂) + ρ(t) √(xᵀ M⁻¹ x) (Filippi et al. 2010).

    θ̂ is the MAP estimate, M = B⁻¹ + Σ x xᵀ, and ρ(t) = `exploration` · √(2 ln(t + 2)) after t rewards.
    """

    def __init__(
        self,
        n_features: int,
        *,
        prior_mean: ArrayLike = 0,
        prior_cov: ArrayLike = 1,
        exploration: float = 0.1,
        rng: Seed = None,
    ) -> None:
        super().__init__(n_features, prior_mean, prior_cov, rng)
        self._exploration = parse_amount("exploration", exploration)
        self._history = History(self.n_features)

    def _learn(self, context: Floats, success: bool) -> None:
        self._history.add(context, success)

    def _scores(self, contexts: Floats) -> Floats:
        seen, plays, _ = self._history.arrays()
        widths = np.linalg.norm(dtrtrs(self._factor(seen, plays), contexts.T, lower=True)[0], axis=0)
        rho = self._exploration * math.sqrt(2 * math.log(self._history.total + 2))
        scores: Floats = expit(contexts @ self.mode()) + rho * widths
        return scores

    def mode(self) -> Floats:
        """The MAP estimate of the weights θ, by Newton's method with step halving from the last estimate."""
        seen, plays, successes = self._history.arrays()
        theta, loss = self._theta, self._loss(self._theta)
        # One surprise on a huge context can leave the last estimate far worse than none.
        if (loss_at_zero := self._loss(np.zeros_like(theta))) < loss:
            theta, loss = np.zeros_like(theta), loss_at_zero
        for _ in range(50):
            chance = expit(seen @ theta)
            slope = (successes - plays * chance) @ seen - self._prior_precision @ (theta - self._prior_mean)
            step = dpotrs(self._factor(seen, plays * chance * (1 - chance)), slope, lower=True)[0]
            if slope @ step < 1e-6:  # within a thousandth of a standard deviation
                break
            for _ in range(30):
                if (new_loss := self._loss(theta + step)) < loss:
                    break
                step /= 2
            else:
                break
            theta, loss = theta + step, new_loss
        self._theta = theta
        return theta.copy()

    def _loss(self, theta: Floats) -> float:
        """The negative log posterior, less a constant."""
        seen, plays, successes = self._history.arrays()
        z, offset = seen @ theta, theta - self._prior_mean
        misfit = plays @ np.log1p(np.exp(-abs(z))) + z @ (plays * (z > 0) - successes)
        return float(misfit + offset @ self._prior_precision @ offset / 2)
