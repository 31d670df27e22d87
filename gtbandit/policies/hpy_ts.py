"""`hpy-ts`: Thompson sampling under a hierarchical Pitman-Yor process.

After Battiston, Favaro and Teh (2018) and Camerlenghi, Dumitrascu, Ferrari, Engelhardt and Favaro (2020).
The symbols are those of `franchise`.
"""

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts
from gtbandit.options import Mode
from gtbandit.policies.allocator import split
from gtbandit.policies.franchise import Franchise, sample_franchise


def hpy_ts(counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator) -> Ints:
    """Give each chunk to the arm with the most new types under a fresh draw of the arms' missing masses."""
    franchise = sample_franchise(counts, rng)
    unseen, own_mass = _unseen_share(franchise, rng), franchise.theta + franchise.sigma * franchise.tables
    seated = franchise.cells - franchise.sigma * franchise.tables
    shared_mass = franchise.gamma + franchise.alpha * franchise.types

    def worth(placed: Floats, more: float) -> Floats:
        missing = rng.beta(own_mass * unseen, own_mass * (1 - unseen) + seated)
        tables = _distinct(missing * np.stack([placed, placed + more]), own_mass * unseen, franchise.sigma)
        before, after = _distinct(tables, shared_mass, franchise.alpha)
        found: Floats = after - before
        return found

    return split(worth, arms=len(counts.arms), cells=cells, mode=mode, rng=rng)


def _unseen_share(franchise: Franchise, rng: np.random.Generator) -> float:
    """A draw of β_0, kept inside (0, 1)."""
    seen = franchise.tables.sum() - franchise.alpha * franchise.types
    return float(np.clip(rng.beta(franchise.gamma + franchise.alpha * franchise.types, seen + 1e-9), 1e-9, 1 - 1e-9))


def _distinct(draws: Floats, mass: Floats | float, discount: Floats | float) -> Floats:
    """About how many distinct values a Pitman-Yor process shows in `draws` draws. Exact at 0 and at 1."""
    later = (mass / discount + 1) * np.expm1(
        discount * np.log1p(np.maximum(draws - 1, 0) / (mass + 0.5 + discount / 2))
    )
    distinct: Floats = np.minimum(draws, 1 + later)
    return distinct
