"""Draws from the Pólya-Gamma distribution PG(h, z), at a cost that does not grow with h.

No one sampler of `polyagamma` 2.0 will do: "devroye" is exact but fails for large |z|, "saddle" fails there too,
and "alternate" runs high near z = 0 from h = 4. The first and last take time in proportion to h.
`benchmarks/bandits_sampler.py` measures each.
"""

import numpy as np
from polyagamma import random_polyagamma

from gtbandit.arrays import Floats

EXACT_H = 2
EXACT_Z = 20


def draw_polya_gamma(h: Floats, z: Floats, rng: np.random.Generator) -> Floats:
    """One draw for each whole h ≥ 1 and finite z."""
    z = abs(z)
    exact = (h <= EXACT_H) & (z <= EXACT_Z)
    draws, rest = np.empty(len(h)), ~exact
    if exact.any():
        draws[exact] = random_polyagamma(h[exact], z[exact], method="devroye", disable_checks=True, random_state=rng)
    if rest.any():
        draws[rest] = _two_terms(h[rest], z[rest], rng)
    return draws


def _two_terms(h: Floats, z: Floats, rng: np.random.Generator) -> Floats:
    """PG(h, z) is the sum over odd k of 2 Gamma(h) / (k²π² + z²).

    The first term, which is most of it for small z, is drawn as it is. The others become one inverse Gaussian with
    their mean and variance, which is their limit as z grows.
    """
    z = np.maximum(z, 1e-3)  # the moments are flat near 0, where their formulas cancel
    t = np.tanh(z / 2)
    # Means are times z and the variance is times z³, so that no huge z overflows.
    first = 2 * z / (np.pi**2 + z * z)
    mean = t / 2 - first
    variance = t / 2 - z * ((1 - t * t) / 4 + first * first)
    h_mean = h * mean
    draws: Floats = (first * rng.standard_gamma(h) + h_mean * rng.wald(1, h_mean * mean * z / variance)) / z
    return draws
