"""The checks on what a bandit is given. None of them changes any state."""

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats
from gtbandit.errors import InputError

MAX_ARMS = 1_000_000
MAX_FEATURES = 2_000
MAX_CONTEXT = 1e100  # so that sums of squares stay finite
MAX_PRIOR = 1e12


def parse_array(name: str, values: ArrayLike, least: float, most: float) -> Floats:
    """A copy of `values` as floats, if all are numbers from `least` to `most`."""
    try:
        array = np.asarray(values)
        # A table with both boolean and numeric columns arrives as objects.
        if array.dtype.kind == "O":
            array = np.array(array.tolist())
        array = array.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only, in rows of equal length.") from error
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Fill them in or leave them out.")
    inside = (array >= least) & (array <= most)
    if not inside.all():
        place = np.argwhere(~inside)[0]
        where = f" at {place.tolist()}" if array.ndim else ""
        raise InputError(f"{name} must be from {least:g} to {most:g}, not {array[tuple(place)]:g}{where}.")
    return array


def parse_each(name: str, values: ArrayLike, least: float, most: float, *, size: int, per: str) -> Floats:
    """`size` numbers, from one for all or one each."""
    array = parse_array(name, values, least, most)
    if array.shape not in ((), (size,)):
        raise InputError(f"{name} has shape {array.shape}. Give one number, or one per {per} ({size:,}).")
    return np.full(size, array)


def parse_rewards(reward: ArrayLike, shape: tuple[int, ...], *, per: str) -> Floats:
    """A flat array of rewards, if `reward` has this shape."""
    rewards = parse_array("reward", reward, 0, 1)
    if rewards.shape != shape:
        raise InputError(f"reward has shape {rewards.shape}, not {shape}. Give one reward per {per}.")
    return rewards.reshape(-1)


def parse_plays(arm: ArrayLike, reward: ArrayLike, n_arms: int) -> list[tuple[int, float]]:
    """Pairs of arm and reward, from one of each or a sequence of each."""
    # One good pair skips NumPy, which would take longer than the rest of a step.
    if type(arm) is int and isinstance(reward, int | float) and 0 <= arm < n_arms and 0 <= reward <= 1:
        return [(arm, reward)]
    arms = parse_array("arm", arm, 0, n_arms - 1)
    if arms.ndim > 1 or (arms % 1).any() or np.asarray(arm).dtype == bool:
        raise InputError("arm must be a whole number, as select() returns, or a flat sequence of them.")
    rewards = parse_rewards(reward, arms.shape, per="arm")
    return list(zip(arms.reshape(-1).astype(int).tolist(), rewards.tolist(), strict=True))


def parse_covariance(prior_cov: ArrayLike, n_features: int) -> Floats:
    """A covariance matrix, from one variance, one per feature, or the matrix itself."""
    matrix = parse_array("prior_cov", prior_cov, -MAX_PRIOR, MAX_PRIOR)
    if matrix.ndim < 2:
        return np.diag(parse_each("prior_cov", matrix, 1 / MAX_PRIOR, MAX_PRIOR, size=n_features, per="feature"))
    if matrix.shape != (n_features, n_features):
        raise InputError(f"prior_cov has shape {matrix.shape}. A matrix needs shape {(n_features, n_features)}.")
    spectrum = np.linalg.eigvalsh(matrix)
    symmetric = np.allclose(matrix, matrix.T, atol=1e-8 * abs(spectrum[-1]))
    if not symmetric or spectrum[0] < max(spectrum[-1], 1) / MAX_PRIOR:
        raise InputError("prior_cov must be symmetric and positive definite.")
    return matrix
