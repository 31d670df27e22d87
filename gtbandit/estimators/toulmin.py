"""Good-Toulmin for one population, plain and smoothed.

Symbols:
    f_i   types seen exactly i times among n cells
    t     further cells over n
    L     the random term at which the smoothed series is cut
    c_i   -(-t)^i P(L ≥ i), so that the forecast is U = Σ c_i f_i, with a variance of about Σ c_i² f_i

t^i overflows long before P(L ≥ i) reaches zero, so both are kept as logarithms.
"""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, hyp1f1, hyp2f1

from gtbandit.arrays import Floats
from gtbandit.estimators.fingerprints import Fingerprint, parse_fingerprint
from gtbandit.options import parse_amount, parse_choice

Smoothing: TypeAlias = Literal["none", "poisson", "binomial-et", "binomial-osw"]
SMOOTHINGS: tuple[Smoothing, ...] = ("none", "poisson", "binomial-et", "binomial-osw")

LOG_HUGE = 300.0  # e^300 can be squared and summed without overflow


def good_toulmin(fingerprint: Fingerprint, t: float) -> float:
    """Expected new types when the sample grows by `t` times its size.

    `fingerprint[i - 1]` is the number of types seen exactly `i` times.
    Unbiased, but unstable for `t > 1`: see `smoothed_good_toulmin`.

    >>> good_toulmin(np.array([118, 74, 44]), t=1.0)
    88.0
    """
    return smoothed_good_toulmin(fingerprint, t, smoothing="none")


def smoothed_good_toulmin(fingerprint: Fingerprint, t: float, *, smoothing: Smoothing = "poisson") -> float:
    """Good-Toulmin with its series cut at a random term, which steadies it for `t > 1`.

    The term is `poisson`, `binomial-et` (q = 1 / (t + 1), Efron and Thisted 1976) or `binomial-osw`
    (q = 2 / (t + 2), Orlitsky, Suresh and Wu 2016). Up to `t = 1` nothing is smoothed.

    >>> round(smoothed_good_toulmin(np.array([118, 74, 44, 24, 29]), t=2.0), 1)
    146.9
    """
    return _estimate(fingerprint, t, smoothing)[0]


def good_toulmin_se(fingerprint: Fingerprint, t: float, *, smoothing: Smoothing = "none") -> float:
    """The standard error of Good-Toulmin under a smoothing.

    >>> good_toulmin_se(np.array([9, 5, 2]), t=1.0)
    4.0
    """
    return _estimate(fingerprint, t, smoothing)[1]


def coefficients(times: ArrayLike, t: ArrayLike, n: ArrayLike, smoothing: Smoothing) -> Floats:
    """c_i for i = `times`, broadcast over all three arrays. Its size is capped at e^300."""
    return alternate(times, np.minimum(_log_coefficients(times, t, n, smoothing), LOG_HUGE))


def alternate(times: ArrayLike, log_size: Floats) -> Floats:
    """The terms of the series from their logarithms: positive where `times` is odd."""
    terms: Floats = np.exp(log_size) * ((np.asarray(times, np.int64) & 1) * 2 - 1)
    return terms


def log_poisson_tail(least: Floats, mean: ArrayLike) -> Floats:
    """ln P(L ≥ `least`) for a Poisson L with a small mean, also where the tail itself underflows."""
    mean = np.asarray(mean)
    tail: Floats = least * np.log(mean) - mean - gammaln(least + 1) + np.log(hyp1f1(1, least + 1, mean))
    return tail


def _log_binomial_tail(least: Floats, trials: Floats, q: Floats) -> Floats:
    i = np.minimum(least, trials)
    log_mass = gammaln(trials + 1) - gammaln(i + 1) - gammaln(trials - i + 1)
    log_mass += i * np.log(q) + (trials - i) * np.log1p(-q)
    return np.where(least > trials, -np.inf, log_mass + np.log(hyp2f1(1, i - trials, i + 1, q / (q - 1))))


def _log_coefficients(times: ArrayLike, t: ArrayLike, n: ArrayLike, smoothing: Smoothing) -> Floats:
    times, t, n = np.broadcast_arrays(times, t, n)
    with np.errstate(divide="ignore"):
        log_size: Floats = times * np.log(t)
    far = t > 1
    if smoothing == "none" or not far.any():
        return log_size
    i, t, n = times[far].astype(float), t[far], n[far]
    if smoothing == "poisson":
        log_size[far] += log_poisson_tail(i, np.log(n * (t + 1) ** 2 / (t - 1)) / (2 * t))
    else:
        base, q = (2, 1 / (t + 1)) if smoothing == "binomial-et" else (3, 2 / (t + 2))
        # The nudge keeps an exact power of the base from rounding down to the trial below.
        trials = np.floor(np.log(n * t**2 / (t - 1)) / np.log(base) / 2 + 1e-12)
        log_size[far] += _log_binomial_tail(i, trials, q)
    return log_size


def _estimate(fingerprint: Fingerprint, t: float, smoothing: Smoothing) -> tuple[float, float]:
    """U and its standard error. They are infinite only where they are past the range of a float."""
    seen = parse_fingerprint(fingerprint)
    smoothing = parse_choice("smoothing", smoothing, SMOOTHINGS)
    log_size = _log_coefficients(seen.times, parse_amount("t", t), seen.total, smoothing)
    excess = log_size.max() if log_size.max() > LOG_HUGE else 0.0
    terms = alternate(seen.times, log_size - excess)
    with np.errstate(over="ignore"):
        scale = np.exp(excess)
        return float(scale * (terms @ seen.types)), float(scale * np.sqrt(terms**2 @ seen.types))
