"""Fisher's log-series (Fisher, Corbet and Williams 1943).

Symbols:
    S, n   types and cells seen
    α      solves S = α ln(1 + n / α)
    y      n / α, which stays finite where α does not: when every type is a singleton
    U      α ln(1 + m / (α + n)), the new types in m = t n further cells

Standard errors are by the delta method, from the variance of S in Ewens's sampling formula, S - n α / (α + n).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats
from gtbandit.estimators.fingerprints import Fingerprint, parse_fingerprint
from gtbandit.options import parse_amount


def fisher_alpha(fingerprint: Fingerprint) -> float:
    """Fisher's α. It is infinite where every type is a singleton.

    >>> round(fisher_alpha([118, 74, 44]), 1)
    243.9
    """
    seen = parse_fingerprint(fingerprint)
    return math.inf if seen.observed == seen.total else float(seen.total / _solve(seen.observed, seen.total))


def fisher_alpha_se(fingerprint: Fingerprint) -> float:
    """The standard error of Fisher's α."""
    seen, alpha = parse_fingerprint(fingerprint), fisher_alpha(fingerprint)
    return alpha if math.isinf(alpha) else alpha / math.sqrt(seen.observed - seen.total / (1 + seen.total / alpha))


def fisher(fingerprint: Fingerprint, t: float) -> float:
    """Expected new types under the log-series when the sample grows by `t` times its size."""
    seen = parse_fingerprint(fingerprint)
    return float(log_series(seen.observed, seen.total, parse_amount("t", t))[0])


def fisher_se(fingerprint: Fingerprint, t: float) -> float:
    """The standard error of `fisher`."""
    seen = parse_fingerprint(fingerprint)
    return float(log_series(seen.observed, seen.total, parse_amount("t", t))[1])


def log_series(types: ArrayLike, cells: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats]:
    """U and its standard error for many samples at once. Both are 0 for a sample with no cells."""
    types, cells, t = np.asarray(types, float), np.asarray(cells, float), np.asarray(t, float)
    y = _solve(types, cells)
    new = cells / y * np.log1p(t * y / (1 + y))
    slope = new - t * cells / (1 + y) / (1 + y + t * y)  # dU / d ln α
    return new, np.abs(slope) / np.sqrt(np.maximum(types - cells / (1 + y), 1e-9))


def _solve(types: ArrayLike, cells: ArrayLike) -> Floats:
    """y, by bisection of its logarithm: ln(1 + y) / y falls from 1 to 0, and must equal S / n."""
    share = np.asarray(types) / np.maximum(cells, 1)
    log_y = np.zeros_like(share)
    for step in 40 * 0.5 ** np.arange(56):
        log_y += np.where(np.log1p(np.exp(log_y)) > share * np.exp(log_y) * (1 + 2e-16), step, -step)
    y: Floats = np.exp(log_y)
    return y
