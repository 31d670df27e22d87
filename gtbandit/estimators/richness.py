"""How many types there are in all: Chao1, Chao2 and ACE, and the forecast that follows from Chao's.

Symbols:
    S, n       types seen, and the sample size: cells, or sampling units for incidence data
    f_1, f_2   types seen once and twice
    f_0        types not seen, so that the richness is S + f_0
"""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from gtbandit.arrays import Floats
from gtbandit.estimators.fingerprints import Fingerprint, Frequencies, parse_fingerprint
from gtbandit.options import parse_amount, parse_choice, parse_probability

Convention: TypeAlias = Literal["inext", "bias-corrected", "classic"]
CONVENTIONS: tuple[Convention, ...] = ("inext", "bias-corrected", "classic")

RARE = 10  # ACE calls a type rare up to this many cells


class Richness(NamedTuple):
    """An estimate of the number of types, its standard error, and a log-normal interval (Chao 1987)."""

    estimate: float
    se: float
    lower: float
    upper: float


def chao1(fingerprint: Fingerprint, *, convention: Convention = "inext") -> float:
    """A lower bound on the number of types, seen or not.

    f_0 is f_1² / (2 f_2) by the `classic` convention, (n - 1) / n of that by `inext`, and
    f_1 (f_1 - 1) / (2 (f_2 + 1)) by `bias-corrected`, which the others also use where f_2 is 0.

    >>> chao1([12, 4, 10], convention="classic")
    44.0
    """
    return chao_interval(fingerprint, convention=convention).estimate


def chao2(fingerprint: Fingerprint, units: int, *, convention: Convention = "inext") -> float:
    """Chao1 for incidence data: the fingerprint counts in how many of `units` samples each type occurs."""
    return chao_interval(fingerprint, units=units, convention=convention).estimate


def chao_interval(
    fingerprint: Fingerprint, *, units: int | None = None, convention: Convention = "inext", level: float = 0.95
) -> Richness:
    """Chao1, or Chao2 if `units` is given, with its uncertainty."""
    seen = parse_fingerprint(fingerprint)
    convention = parse_choice("convention", convention, CONVENTIONS)
    f1, f2, n = seen.seen(1), seen.seen(2), seen.size(units)
    k = (n - 1) / n if convention == "inext" else 1.0
    if f2 > 0 and convention != "bias-corrected":
        unseen = k * f1**2 / (2 * f2)
        variance = unseen + 4 * unseen**2 / max(f1, 1) + unseen**2 / f2
    else:
        unseen = k * f1 * (f1 - 1) / (2 * (f2 + 1))
        variance = unseen + f1 * (k * (2 * f1 - 1) / (2 * (f2 + 1))) ** 2 + f2 * (unseen / (f2 + 1)) ** 2
        variance -= (k * f1 * (f1 + f2) / (2 * (f2 + 1) ** 2)) ** 2 / (seen.observed + unseen)
    return _richness(seen, unseen, variance, level)


def chao(fingerprint: Fingerprint, t: float, *, units: int | None = None) -> float:
    """Expected new types when the sample grows by `t` times its size, as iNEXT extrapolates."""
    seen = parse_fingerprint(fingerprint)
    return float(chao_series(seen.seen(1), seen.seen(2), seen.size(units), parse_amount("t", t))[0])


def chao_se(fingerprint: Fingerprint, t: float, *, units: int | None = None) -> float:
    """The standard error of `chao`."""
    seen = parse_fingerprint(fingerprint)
    return float(chao_series(seen.seen(1), seen.seen(2), seen.size(units), parse_amount("t", t))[1])


def chao_series(f1: ArrayLike, f2: ArrayLike, n: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats]:
    """f_0 (1 - (1 - f_1 / (n f_0 + f_1))^(t n)) and its standard error, for many samples at once."""
    f1, f2, n, t = (np.asarray(value, float) for value in (f1, f2, n, t))
    unseen, rate = unseen_types(f1, f2, n)
    depth = rate * t * n
    new = -unseen * np.expm1(-depth)
    # f_0 goes as f_1² / f_2 and the depth as f_2 / f_1; f_1 and f_2 are about independent Poisson counts.
    by_depth = unseen * depth * np.exp(-depth)
    return new, np.sqrt((2 * new - by_depth) ** 2 / np.maximum(f1, 1) + (new - by_depth) ** 2 / np.maximum(f2, 1))


def unseen_types(f1: ArrayLike, f2: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """iNEXT's f_0, and the rate per unit of sample size at which each unseen type turns up."""
    f1, f2, n = np.asarray(f1, float), np.asarray(f2, float), np.maximum(n, 1.0)
    unseen = (n - 1) / n * f1 * np.where(f2 > 0, f1, np.maximum(f1 - 1, 0)) / (2 * np.maximum(f2, 1))
    return unseen, np.log1p(f1 / np.maximum(n * unseen, 1e-200))


def ace(fingerprint: Fingerprint) -> float:
    """The abundance-based coverage estimator (Chao and Lee 1992). Infinite where all rare types are singletons."""
    return ace_interval(fingerprint).estimate


def ace_interval(
    fingerprint: Fingerprint, *, variance: Literal["delta", "vegan"] = "delta", level: float = 0.95
) -> Richness:
    """ACE with its uncertainty, by the delta method.

    `variance="vegan"` reproduces vegan's standard error, which is too small: it takes the slopes of a formula whose
    coverage is above 1.
    """
    seen = parse_fingerprint(fingerprint)
    as_vegan = parse_choice("variance", variance, ("delta", "vegan")) == "vegan"
    times = np.arange(1, RARE + 1)
    rare = np.array([seen.seen(i) for i in range(1, RARE + 1)])
    if rare[0] == 0:
        return _richness(seen, 0.0, 0.0, level)
    if rare[0] == rare.sum():
        return Richness(math.inf, math.inf, seen.observed, math.inf)

    def rare_richness(f: NDArray[Any], as_vegan: bool) -> Any:
        cells = f @ times
        coverage = 1 - f[0] / (1 - cells if as_vegan else cells)
        unevenness = f.sum() / coverage * (f @ (times * (times - 1))) / (cells * (cells - 1)) - 1
        return (f.sum() + f[0] * unevenness * (as_vegan or unevenness.real > 0)) / coverage

    common = seen.observed - rare.sum()
    estimate = common + rare_richness(rare, False)
    # Complex steps give the slopes with no digits lost to cancellation.
    slope = np.array([rare_richness(rare + 1e-20j * axis, as_vegan).imag / 1e-20 for axis in np.eye(RARE)])
    common *= not as_vegan
    spread = slope**2 @ rare + common - (slope @ rare + common) ** 2 / estimate
    return _richness(seen, estimate - seen.observed, spread, level)


def _richness(seen: Frequencies, unseen: float, variance: float, level: float) -> Richness:
    z = float(ndtri((1 + parse_probability("level", level)) / 2))
    observed = seen.observed
    if unseen == 0:
        # No log-normal has a mean of 0. Use the chance e^-i that a type like one seen i times is missed.
        missed = np.exp(-seen.times)
        share, se = missed @ seen.types / observed, math.sqrt(missed * (1 - missed) @ seen.types)
        lower, upper = (observed - z * se) / (1 - share), (observed + z * se) / (1 - share)
        return Richness(observed, se, max(observed, float(lower)), float(upper))
    unseen, variance = float(unseen), max(float(variance), 0.0)
    factor = math.exp(z * math.sqrt(math.log1p(variance / unseen**2)))
    return Richness(observed + unseen, math.sqrt(variance), observed + unseen / factor, observed + unseen * factor)
