"""`bayes-gt`: buy the cells that the model expects to show the most new types."""

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.forecasting.model import Forecast, fit
from gtbandit.options import Mode
from gtbandit.policies.allocator import CHUNKS, split
from gtbandit.policies.even import even


def bayes_gt(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """The batch with the most expected discoveries under the default model."""
    return best_split(counts, fit(counts, min_cells=min_cells), cells=cells, mode=mode, rng=rng)


def best_split(counts: Counts, forecast: Forecast, *, cells: int, mode: Mode, rng: np.random.Generator) -> Ints:
    """The same, from a model that is already fitted."""
    gain, arms = forecast.gain, len(counts.arms)
    if mode == "incidence":
        return split(gain.of_more, arms=arms, cells=cells, mode=mode, rng=rng)

    # A chunk must be small beside an arm's depth, or a large batch would saturate a few arms and miss the rest.
    chunks = min(max(CHUNKS, min(int(4 * cells * (1 / gain.depth).mean()), 8 * arms)), cells)
    # `gain.of_more`, kept up to date one chunk at a time. Rates come first, so that the sum is over rows.
    rates = np.ascontiguousarray(gain.rates.T)
    left, counted = gain.weights.T * -np.expm1(-rates * (cells / chunks)), np.zeros(arms)

    def worth(placed: Floats, more: float) -> Floats:
        arm = (placed - counted).argmax()
        if placed[arm] > counted[arm]:
            counted[arm] = placed[arm]
            np.multiply(left, np.exp(rates * (-more * gain.overlap[:, arm])), out=left)
        found: Floats = left.sum(0)
        return found

    batch = split(worth, arms=arms, cells=cells, mode=mode, rng=rng, chunks=chunks)
    # Between arms that are nearly alike, the rounding to chunks can cost more than the choice gains.
    equal = even(counts, cells=cells, mode=mode, min_cells=None, rng=rng)
    return batch if gain.total(batch) >= gain.total(equal) else equal
