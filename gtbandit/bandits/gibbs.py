"""PG-TS: Thompson sampling for logistic bandits by Pólya-Gamma Gibbs steps (Dumitrascu, Feng and Engelhardt 2018).

X      the distinct contexts played, one a row
h, s   their plays and successes
ω      one draw from PG(h, x·θ) for each: the sum of h draws from PG(1, x·θ), which is all that a step needs
θ | ω  ~ N(V (Xᵀ(s - h/2) + B⁻¹b), V), with V = (Xᵀ diag(ω) X + B⁻¹)⁻¹ and the prior θ ~ N(b, B)
"""

from typing import Self

from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpotrs

from gtbandit.arrays import Floats
from gtbandit.bandits.history import History
from gtbandit.bandits.logistic import LogisticBandit
from gtbandit.bandits.polya_gamma import draw_polya_gamma
from gtbandit.options import Seed, parse_whole

MAX_STEPS = 1_000_000
MAX_SHARPNESS = 100


class PolyaGammaTS(LogisticBandit):
    """Thompson sampling from the full posterior of a logistic model.

    Each choice takes `steps` Gibbs steps on from the last. `burn_in` more come first whenever the rewards have
    more than doubled since the last choice, as they have after the first reward or a load of earlier data.
    `sharpness` raises the posterior to that power, to explore less: 4 about halves its standard deviations.

    >>> bandit = PolyaGammaTS(2, rng=0)
    >>> bandit.update([[1, 0], [0, 1]] * 20, [0, 1] * 20)
    >>> bandit.select([[1, 0], [0, 1]])
    1
    """

    def __init__(
        self,
        n_features: int,
        *,
        prior_mean: ArrayLike = 0,
        prior_cov: ArrayLike = 1,
        steps: int = 10,
        burn_in: int = 1_000,
        sharpness: int = 1,
        rng: Seed = None,
    ) -> None:
        super().__init__(n_features, prior_mean, prior_cov, rng)
        self._steps = parse_whole("steps", steps, most=MAX_STEPS)
        self._burn_in = parse_whole("burn_in", burn_in, least=0, most=MAX_STEPS)
        self._sharpness = parse_whole("sharpness", sharpness, most=MAX_SHARPNESS)
        self._prior_precision *= self._sharpness
        self._history = History(self.n_features)
        self._total_at_last_draw = 0

    @classmethod
    def stream(cls, n_features: int, *, prior_mean: ArrayLike = 0, prior_cov: ArrayLike = 1, rng: Seed = None) -> Self:
        """PG-TS-stream: no burn-in, and one step per round."""
        return cls(n_features, prior_mean=prior_mean, prior_cov=prior_cov, steps=1, burn_in=0, rng=rng)

    def sample(self) -> Floats:
        """A draw of the weights θ from their posterior, raised to the power `sharpness`."""
        steps = self._steps + (self._burn_in if self._history.total > 2 * self._total_at_last_draw else 0)
        self._total_at_last_draw = self._history.total
        contexts, plays, successes = self._history.arrays()
        plays, successes = self._sharpness * plays, self._sharpness * successes
        shift = (successes - plays / 2) @ contexts + self._prior_precision @ self._prior_mean
        for _ in range(steps):
            factor = self._factor(contexts, draw_polya_gamma(plays, contexts @ self._theta, self._rng))
            # With V⁻¹ = L Lᵀ, the noise V L ε has covariance V.
            self._theta = dpotrs(factor, shift + factor @ self._rng.standard_normal(self.n_features), lower=True)[0]
        return self._theta.copy()

    def _scores(self, contexts: Floats) -> Floats:
        return contexts @ self.sample()

    def _learn(self, context: Floats, success: bool) -> None:
        self._history.add(context, success)
