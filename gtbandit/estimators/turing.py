"""Coverage: the chance that the next cell is of a type already seen. Its complement is the missing mass."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats
from gtbandit.estimators.fingerprints import Fingerprint, parse_fingerprint
from gtbandit.estimators.rarefaction import missed, parse_sizes
from gtbandit.estimators.richness import unseen_types


def good_turing_coverage(fingerprint: Fingerprint) -> float:
    """One less the share of cells that are singletons (Good 1953).

    >>> good_turing_coverage([2, 3])
    0.75
    """
    seen = parse_fingerprint(fingerprint)
    return 1 - seen.seen(1) / seen.total


def good_turing_coverage_se(fingerprint: Fingerprint) -> float:
    """The standard error of Good-Turing coverage about the sample's true coverage (Esty 1983)."""
    seen = parse_fingerprint(fingerprint)
    return math.sqrt(seen.seen(1) * good_turing_coverage(fingerprint) + 2 * seen.seen(2)) / seen.total


def coverage(fingerprint: Fingerprint, sizes: ArrayLike | None = None, *, units: int | None = None) -> Floats:
    """Chao and Jost's (2012) coverage of the sample, or of samples of other total `sizes`, as in iNEXT."""
    seen = parse_fingerprint(fingerprint)
    n = seen.size(units)
    m = parse_sizes(n if sizes is None else sizes)
    # A cell is of an unseen type if none of its type's other cells is among m of the other n - 1.
    within = missed(seen.times - 1, n - 1, np.minimum(m, n - 1)[..., None])[0] @ (seen.times * seen.types)
    rate = unseen_types(seen.seen(1), seen.seen(2), n)[1]
    covered: Floats = 1 - within / seen.total * np.exp(-rate * np.maximum(m - n + 1, 0))
    return covered
