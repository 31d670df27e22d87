"""A Gibbs sampler for the hierarchical Pitman-Yor process, over the Chinese restaurant franchise.

Symbols:
    G_0 ~ PY(α, γ)            the process that arms share; β_k is its mass on type k, β_0 on all unseen types
    G_j ~ PY(σ_j, θ_j, G_0)   arm j's process
    n_jk, m_jk                cells and tables of type k in arm j; n_j and m_j are their sums
    S_σ(n, m)                 generalised Stirling numbers: the weight of seating n cells at m tables

Given β and w_j ~ Gamma(θ_j / σ_j + m_j), the m_jk are independent, with P(m) ∝ S_σ(n_jk, m) (σ_j w_j β_k)^m.
So a sweep draws all of them at once and never visits a cell. The hyperparameters are drawn on a grid.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Counts

SWEEPS = 8
DISCOUNTS = np.linspace(0.05, 0.95, 10)
MASSES = np.geomspace(0.25, 2048, 14)
LOG_PRIOR = np.log(MASSES) - 2 * np.log1p(MASSES / 2)  # log-logistic with median 2; discounts are uniform
MOST_CELLS = 512  # beyond this, S_σ(n, m) / Γ(n) is taken to fall as n^-σ
MOST_TABLES = 24  # for one type in one arm


class Franchise(NamedTuple):
    """One draw from the posterior. The arrays are by arm."""

    cells: Floats
    tables: Floats
    sigma: Floats
    theta: Floats
    types: int
    alpha: float
    gamma: float


def sample_franchise(counts: Counts, rng: np.random.Generator, *, sweeps: int = SWEEPS) -> Franchise:
    """The state after `sweeps` sweeps from one table for each type in each arm."""
    arms, (row, kind, held) = len(counts.arms), counts.entries
    cells, known = sum_by(row, held, arms), counts.totals > 0
    types, singles = int(known.sum()), np.bincount(row[held == 1], minlength=arms)
    # A lone cell sits at one table, so only the other entries are ever resampled.
    base = np.maximum(np.bincount(kind, minlength=len(known)), known)
    row, kind, held = counts.entries.where(held > 1)
    capped, stirling = np.minimum(held, MOST_CELLS), _log_stirling()
    beyond_cap = -sum_by(row, np.log(held / capped), arms)[:, None] * DISCOUNTS
    by_arm_and_discount = (row[:, None] * len(DISCOUNTS) + np.arange(len(DISCOUNTS))).ravel()
    arm_normaliser = _log_rising(cells)

    # Every (entry, m) that may be drawn, in one flat list.
    options = np.minimum(held, MOST_TABLES)
    entry, first = np.repeat(np.arange(len(held)), options), options.cumsum() - options
    option = np.arange(len(entry)) - first[entry] + 1
    seating_of_option = (capped[entry] * (MOST_TABLES + 1) + option) * len(DISCOUNTS)

    m = np.ones(len(held), np.int64)
    for sweep in range(sweeps + 1):
        tables, dishes = singles + sum_by(row, m, arms), base + sum_by(kind, m - 1, len(known))
        seating = sum_by(by_arm_and_discount, stirling[capped, m].ravel(), beyond_cap.size).reshape(arms, -1)
        level, theta = _draw_parameters(seating + beyond_cap, tables, arm_normaliser, rng)
        sizes, times = np.unique(dishes[known], return_counts=True)
        sharing = times @ (gammaln(sizes[:, None] - DISCOUNTS) - gammaln(1 - DISCOUNTS))
        top, mass = _draw_parameters(sharing[None], np.array([types]), _log_rising(dishes.sum(keepdims=True)), rng)
        sigma, alpha, gamma = DISCOUNTS[level], float(DISCOUNTS[top[0]]), float(mass[0])
        if sweep == sweeps or not len(held):
            break
        beta = rng.gamma(np.maximum(dishes - alpha, 0))
        beta /= beta.sum() + rng.gamma(gamma + alpha * types)
        log_rate = np.log(np.maximum((sigma * rng.gamma(theta / sigma + tables))[row] * beta[kind], 1e-300))
        log_weight = stirling.ravel()[seating_of_option + level[row][entry]] + option * log_rate[entry]
        m = _draw_ragged(log_weight, entry, first, options, rng) + 1
    return Franchise(cells, tables, sigma, theta, types, alpha, gamma)


def _draw_parameters(
    seating: Floats, tables: Floats, normaliser: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """For each process, the index of a discount and a mass, given its log weight of seating under each discount."""
    distinct, slot = np.unique(np.maximum(tables, 1), return_inverse=True)
    later, ratio = distinct[:, None, None] - 1, MASSES / DISCOUNTS[:, None] + 1
    opening = later * np.log(DISCOUNTS)[:, None] + gammaln(ratio + later) - gammaln(ratio)
    log_weight = (opening[slot] + seating[:, :, None] + (LOG_PRIOR - normaliser)[:, None]).reshape(len(tables), -1)
    edges = np.exp(log_weight - log_weight.max(1, keepdims=True)).cumsum(1)
    level, mass = np.divmod((edges < rng.random((len(edges), 1)) * edges[:, -1:]).sum(1), len(MASSES))
    return level, MASSES[mass]


def _draw_ragged(log_weight: Floats, group: Ints, first: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    """One position in each group of a flat list."""
    weight = np.exp(log_weight - np.maximum.reduceat(log_weight, first)[group])
    edges = (weight / np.add.reduceat(weight, first)[group]).cumsum()
    drawn: Ints = np.clip(edges.searchsorted(np.arange(len(first)) + rng.random(len(first))) - first, 0, sizes - 1)
    return drawn


def _log_rising(cells: Floats) -> Floats:
    """log (θ + 1) (θ + 2) ... (θ + n - 1) up to a constant, for each n and each θ of the grid."""
    n = np.maximum(cells, 1)[:, None]
    rising: Floats = -np.log(MASSES) - betaln(n, MASSES)
    return rising


@cache
def _log_stirling() -> Floats:
    """log S_σ(n, m) by n, m and σ, from S(n + 1, m) = S(n, m - 1) + (n - mσ) S(n, m)."""
    table = np.full((MOST_CELLS + 1, MOST_TABLES + 1, len(DISCOUNTS)), -np.inf)
    table[1, 1] = 0
    m = np.arange(1, MOST_TABLES + 1)[:, None]
    for n in range(1, MOST_CELLS):
        table[n + 1, 1:] = np.logaddexp(table[n, :-1], np.log(np.maximum(n - m * DISCOUNTS, 1e-300)) + table[n, 1:])
    return table
