"""Bandits over a fixed set of arms, numbered from 0, with rewards from 0 to 1."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats
from gtbandit.bandits.choice import highest, is_success
from gtbandit.bandits.inputs import MAX_ARMS, MAX_PRIOR, parse_each, parse_plays
from gtbandit.options import Seed, parse_probability, parse_rng, parse_whole


class BetaThompson:
    """Thompson sampling: draw each arm's mean from Beta(1 + successes, 1 + failures), and play the largest.

    `successes` and `failures` are earlier data: one number for all arms, or one per arm. Scale them down to trust
    them less.

    >>> bandit = BetaThompson(2, successes=[1, 0], rng=0)
    >>> bandit.probability_best().round(3)
    array([0.667, 0.333])
    >>> bandit.update(bandit.select(), 1)
    """

    def __init__(self, n_arms: int, *, successes: ArrayLike = 0, failures: ArrayLike = 0, rng: Seed = None) -> None:
        self.n_arms = parse_whole("n_arms", n_arms, most=MAX_ARMS)
        self._alpha = 1 + parse_each("successes", successes, 0, MAX_PRIOR, size=self.n_arms, per="arm")
        self._beta = 1 + parse_each("failures", failures, 0, MAX_PRIOR, size=self.n_arms, per="arm")
        self._rng = parse_rng(rng)

    @property
    def successes(self) -> Floats:
        """Each arm's successes, earlier data included."""
        return self._alpha - 1

    @property
    def failures(self) -> Floats:
        """Each arm's failures, earlier data included."""
        return self._beta - 1

    def select(self) -> int:
        """The arm to play. Every call is a new draw, so a batch is as many calls."""
        return int(self._rng.beta(self._alpha, self._beta).argmax())

    def update(self, arm: ArrayLike, reward: ArrayLike) -> None:
        """Learn from one arm and reward, or a sequence of each. A fraction is the chance of counting as a success."""
        for played, value in parse_plays(arm, reward, self.n_arms):
            (self._alpha if is_success(value, self._rng) else self._beta)[played] += 1

    def probability_best(self) -> Floats:
        """Each arm's posterior probability of having the highest mean, by quadrature."""
        from scipy.special import betainc

        shapes, shape_of, arms = np.unique(
            np.column_stack([self._alpha, self._beta]), axis=0, return_inverse=True, return_counts=True
        )
        # Halve the cells of a grid until none holds much of the distribution of the highest mean, or of its left tail.
        grid = np.array([0.0, 1.0])
        cdf = np.outer(grid, np.ones(len(shapes)))
        highest_cdf = grid
        while (wide := np.flatnonzero(np.diff(highest_cdf) > (highest_cdf[1:] / 20).clip(1e-6, 2e-3))).size:
            middles = (grid[wide] + grid[wide + 1]) / 2
            rows = betainc(shapes[:, 0], shapes[:, 1], middles[:, None])
            if np.isin(middles, grid).any():  # floats can resolve no more
                break
            grid, cdf = np.insert(grid, wide + 1, middles), np.insert(cdf, wide + 1, rows, axis=0)
            highest_cdf = np.insert(highest_cdf, wide + 1, (rows**arms).prod(axis=1))
        # Given that the highest mean is in a cell, it is an arm's in proportion to that arm's density over its cdf.
        odds = np.diff(cdf, axis=0).clip(0) / (cdf[1:] + cdf[:-1]).clip(1e-300)
        shares = odds / (odds @ arms).clip(1e-300)[:, None]
        best: Floats = (np.diff(highest_cdf) @ shares)[shape_of.ravel()]
        return best


class _MeanRewards:
    """Each arm's number of rewards and their sum."""

    def __init__(self, n_arms: int, rng: Seed) -> None:
        self.n_arms = parse_whole("n_arms", n_arms, most=MAX_ARMS)
        self._plays, self._totals = np.zeros(self.n_arms), np.zeros(self.n_arms)
        self._offered = np.zeros(self.n_arms)
        self._rng = parse_rng(rng)

    def update(self, arm: ArrayLike, reward: ArrayLike) -> None:
        """Learn from one arm and reward, or a sequence of each."""
        for played, value in parse_plays(arm, reward, self.n_arms):
            self._plays[played] += 1
            self._totals[played] += value

    def _next_short_of(self, samples: int) -> int:
        """An arm with fewer rewards than `samples`. They take turns, even while their rewards are awaited."""
        used = np.maximum(self._offered, self._plays)
        arm = highest(np.where(self._plays < samples, -used, -np.inf), self._rng)
        self._offered[arm] = used[arm] + 1
        return arm


class UCB(_MeanRewards):
    """Play each arm once, and then the arm with the highest upper confidence bound.

    The bound is UCB1's, mean + √(2 ln n / plays), or with `level` the top of Wilson's interval at that fixed level.
    """

    def __init__(self, n_arms: int, *, level: float | None = None, rng: Seed = None) -> None:
        super().__init__(n_arms, rng)
        self._z = None if level is None else -NormalDist().inv_cdf((1 - parse_probability("level", level)) / 2)

    def select(self) -> int:
        """The arm to play."""
        plays, totals, z = self._plays, self._totals, self._z
        if not plays.all():
            return self._next_short_of(1)
        means = totals / plays
        if z is None:
            return highest(means + np.sqrt(2 * math.log(plays.sum()) / plays), self._rng)
        return highest(
            (totals + z * z / 2 + z * np.sqrt(totals * (1 - means) + z * z / 4)) / (plays + z * z), self._rng
        )


class ABTest(_MeanRewards):
    """The offline design: play the arms in turn until each has `samples` rewards, then commit to the best mean."""

    def __init__(self, n_arms: int, *, samples: int = 100, rng: Seed = None) -> None:
        super().__init__(n_arms, rng)
        self._samples = parse_whole("samples", samples)
        self.winner: int | None = None

    def select(self) -> int:
        """The arm to play."""
        if self.winner is None:
            if self._plays.min() < self._samples:
                return self._next_short_of(self._samples)
            self.winner = highest(self._totals / self._plays, self._rng)
        return self.winner
