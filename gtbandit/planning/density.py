"""A density over an embedding as a target: neighbourhoods of unlabelled cells stand in for types."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Counts
from gtbandit.errors import InputError
from gtbandit.options import Seed, parse_rng, parse_whole

SAMPLED = 20_000  # cells among which the centres are chosen
FEWEST = 5  # cells; a centre with fewer is an outlier
CHUNK = 20_000


class Neighbourhoods(NamedTuple):
    """Unlabelled cells made ready for `plan(found.counts, target=found.target)`."""

    counts: Counts
    target: "pd.Series[float]"
    """The share wanted of each neighbourhood."""
    labels: "pd.Categorical[str]"
    """The neighbourhood of each cell."""


def neighbourhoods(
    embedding: ArrayLike,
    arm: ArrayLike,
    *,
    density: ArrayLike | None = None,
    like: ArrayLike | None = None,
    number: int = 50,
    rng: Seed = None,
) -> Neighbourhoods:
    """Cover `embedding` (cells by dimensions) with up to `number` neighbourhoods of about equal radius.

    `arm` names each cell's arm. The target is even over the space that the cells occupy, however crowded, unless
    `density` gives the density wanted at each cell, or `like` holds points of the same space whose spread to copy.
    """
    points, number = _parse_points("embedding", embedding), parse_whole("number", number, least=2, most=1_000)
    if np.shape(arm) != (len(points),):
        raise InputError(f"arm must name the arm of each of the {len(points):,} cells, not have shape {np.shape(arm)}.")
    row, arms = pd.factorize(pd.Series(np.asarray(arm, object)))
    if (row < 0).any():
        raise InputError(f"{np.count_nonzero(row < 0):,} cells have no arm. Remove them first.")
    if density is not None and like is not None:
        raise InputError("Give the target as a density or as points to be like, not as both.")
    centres = _centres(points, number, parse_rng(rng))
    used, label = np.unique(_nearest(points, centres), return_inverse=True)
    if like is not None:
        wanted = _parse_points("like", like)
        if wanted.shape[1] != points.shape[1]:
            raise InputError(f"like has {wanted.shape[1]} dimensions, and the embedding has {points.shape[1]}.")
        shares = np.bincount(_nearest(wanted, centres[used]), minlength=len(used)).astype(float)
    else:
        at_cell = (
            np.ones(len(points)) if density is None else _parse_points("density", np.reshape(density, (-1, 1)))[:, 0]
        )
        if len(at_cell) != len(points) or at_cell.min() < 0 or not at_cell.any():
            raise InputError(f"density needs a number of at least 0 for each of {len(points):,} cells, not all 0.")
        shares = sum_by(label, at_cell, len(used)) / np.bincount(label)
    names = [f"neighbourhood {index + 1}" for index in range(len(used))]
    matrix = np.bincount(row * len(used) + label, minlength=len(arms) * len(used)).reshape(len(arms), -1)
    labels = pd.Categorical.from_codes(label, pd.Index(names))
    return Neighbourhoods(Counts(matrix, arms=arms, types=names), pd.Series(shares / shares.sum(), names), labels)


def _parse_points(name: str, values: ArrayLike) -> Floats:
    try:
        points = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of numbers.") from error
    if points.ndim != 2 or not points.size or not np.isfinite(points).all():
        raise InputError(f"{name} must hold finite numbers, with a row for each cell. It has shape {points.shape}.")
    return points


def _centres(points: Floats, number: int, rng: np.random.Generator) -> Floats:
    """Farthest-point sampling (Gonzalez 1985), which passes over a point with few others near it."""
    sample = points[rng.permutation(len(points))[:SAMPLED]]
    centres, fewest = [sample[0]], min(FEWEST, len(sample) // (2 * number))
    middle = sample.mean(0)
    sample = sample - middle
    norms = (sample**2).sum(1)
    reach = norms + norms[0] - 2 * sample @ sample[0]
    open_to_choice = np.ones(len(sample), bool)
    for _ in range(50 * number):
        far = (reach * open_to_choice).argmax()
        if len(centres) == number or reach[far] * open_to_choice[far] <= 1e-12 * norms.max():
            break
        distance = norms + norms[far] - 2 * sample @ sample[far]
        open_to_choice[far] = False
        if np.count_nonzero(distance < reach) >= fewest:
            centres.append(sample[far] + middle)
            reach = np.minimum(reach, distance)
    return np.array(centres)


def _nearest(points: Floats, centres: Floats) -> Ints:
    middle = centres.mean(0)
    centres = centres - middle
    parts = np.array_split(points, 1 + len(points) // CHUNK)
    return np.concatenate([((centres**2).sum(1) - 2 * (part - middle) @ centres.T).argmin(1) for part in parts])
