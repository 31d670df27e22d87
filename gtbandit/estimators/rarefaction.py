"""Rarefaction: the types that fewer of the same cells would have shown (Hurlbert 1971).

Symbols:
    n, m   the size of the sample and of a subsample drawn from it without replacement
    i      a type's cells in the sample
    X      its cells in the subsample, which is hypergeometric
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtr

from gtbandit.arrays import Floats
from gtbandit.errors import InputError
from gtbandit.estimators.fingerprints import Fingerprint, parse_fingerprint
from gtbandit.estimators.richness import chao_series
from gtbandit.options import MAX_CELLS, parse_whole

NORMAL_FROM = 100.0  # the standard deviation of X from which its tail is taken as normal, not summed


def rarefy(fingerprint: Fingerprint, sizes: ArrayLike, *, min_cells: int = 1, units: int | None = None) -> Floats:
    """Expected types with at least `min_cells` cells in a subsample of each size.

    With `units`, the fingerprint is of incidences and a size is a number of sampling units.

    >>> rarefy([2, 1], [1, 2, 4]).round(3)
    array([1.   , 1.833, 3.   ])
    """
    seen = parse_fingerprint(fingerprint)
    n = seen.size(units)
    m = parse_sizes(sizes, most=n)[..., None]
    found: Floats = (1 - missed(seen.times, n, m, parse_whole("min_cells", min_cells))[0]) @ seen.types
    return found


def rarefy_se(fingerprint: Fingerprint, sizes: ArrayLike) -> Floats:
    """The standard deviation of the types in a subsample of each size (Heck, van Belle and Simberloff 1975)."""
    seen = parse_fingerprint(fingerprint)
    sizes = parse_sizes(sizes, most=seen.total)
    variance = np.zeros(sizes.shape)
    for at, m in np.ndenumerate(sizes):
        alone = missed(seen.times, seen.total, m)[0]
        times, types, alone = (values[alone > 1e-16] for values in (seen.times, seen.types, alone))
        together = missed(np.minimum(times[:, None] + times, seen.total), seen.total, m)[0]
        variance[at] = types @ (together - np.outer(alone, alone)) @ types + types @ (alone - together.diagonal())
    return np.sqrt(np.maximum(variance, 0))


def accumulation(fingerprint: Fingerprint, sizes: ArrayLike, *, units: int | None = None) -> Floats:
    """iNEXT's curve of types against total size: `rarefy` up to the sample, and `chao` beyond it."""
    seen, sizes = parse_fingerprint(fingerprint), parse_sizes(sizes)
    n = seen.size(units)
    beyond = chao_series(seen.seen(1), seen.seen(2), n, np.maximum(sizes - n, 0) / n)[0]
    return rarefy(fingerprint, np.minimum(sizes, n), units=units) + beyond


def missed(times: ArrayLike, n: ArrayLike, m: ArrayLike, need: ArrayLike = 1) -> tuple[Floats, Floats]:
    """P(X < `need`) and P(X = `need`) for types with `times` cells, broadcast over all four arrays.

    scipy.stats.hypergeom takes time in proportion to n, which can be 10^15 here.
    """
    i, n, m, need = np.broadcast_arrays(*(np.asarray(values, float) for values in (times, n, m, need)))
    mean = i * m / np.maximum(n, 1)
    sd = np.sqrt(mean * (n - i) * (n - m) / np.maximum(n * (n - 1), 1))
    z = (need - 0.5 - mean) / np.maximum(sd, 1e-9)
    unsure = (i + m - n < need) & (need <= np.minimum(i, m))
    below = np.where(unsure, ndtr(z), need > mean)
    at = np.where(sd > NORMAL_FROM, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / np.maximum(sd, 1), 0)
    near = unsure & (sd <= NORMAL_FROM) & (np.abs(need - mean) < 9 * sd + 9)
    below[near], at[near] = _summed(np.minimum(i, m)[near], np.maximum(i, m)[near], n[near], need[near])
    return below, at


def parse_sizes(sizes: ArrayLike, *, most: float = MAX_CELLS) -> Floats:
    """`sizes` as floats, if they are whole numbers from 0 to `most`."""
    sizes = np.asarray(sizes)
    if sizes.dtype.kind not in "iuf" or not np.all((sizes >= 0) & (sizes <= most) & (sizes == np.floor(sizes))):
        raise InputError(f"sizes must be whole numbers from 0 to {most:,.0f}.")
    return sizes.astype(float)


def _summed(few: Floats, many: Floats, n: Floats, k: Floats) -> tuple[Floats, Floats]:
    """P(X < k) and P(X = k), from k downwards. X is symmetric in i and m, and fewer draws keep more digits."""
    log_ways = _log_falling(few, k) - gammaln(k + 1) + _log_falling(many, k)
    at = np.exp(np.minimum(log_ways + _log_falling(n - many, few - k) - _log_falling(n, few), 0))
    below, term, slot = np.zeros_like(at), at, np.arange(len(at))
    while len(slot):
        term = term * k * (n - many - few + k) / ((few - k + 1) * (many - k + 1))
        below[slot] += term
        going = (term > 1e-17 * below[slot]) & (k > 1)
        few, many, n, k, term, slot = (values[going] for values in (few, many, n, k - 1, term, slot))
    return np.minimum(below, 1), at


def _log_falling(top: Floats, terms: Floats) -> Floats:
    """ln(top! / (top - terms)!), by Stirling's series where a difference of two `gammaln` would lose its digits."""
    high, low = top + 1, top - terms + 1
    stirling = (low - 0.5) * np.log1p(terms / low) + terms * (np.log(high) - 1) - terms / (12 * high * low)
    stirling += (low**-3 - high**-3) / 360
    ratio: Floats = np.where(low > 300, stirling, gammaln(high) - gammaln(low))
    return ratio
