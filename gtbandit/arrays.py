"""The kinds of array that the package passes around, and the sums that it takes over them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def sum_by(group: Ints, values: NDArray[Any], groups: int) -> Floats:
    """The sum of `values` in each group from 0 to `groups - 1`."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def times_matrix(batches: Floats, matrix: Floats) -> Floats:
    """`batches @ matrix`. Where the batches use few of its rows, the others are passed over."""
    used = np.flatnonzero(batches.reshape(-1, len(matrix)).any(0))
    return batches[..., used] @ matrix[used] if 8 * len(used) < len(matrix) else batches @ matrix


def group_rows(first: NDArray[Any], *others: NDArray[Any]) -> tuple[Ints, Ints]:
    """Each row's group of equal codes, and one row of each group. Groups are in order of the codes.

    >>> group_rows(np.array([7, 2, 7, 7]), np.array([1, 1, 0, 1]))[0]
    array([2, 0, 1, 2])
    """
    key, size, rows = first.astype(np.int64), int(first.max(initial=0)) + 1, len(first)
    for codes in others:
        size = _append(key, size, codes)
    if size <= 4 * rows:  # Few enough possible keys to tick them off
        member = np.full(size, -1)
        member[key] = np.arange(rows)
        return (np.cumsum(member >= 0) - 1).take(key), member[member >= 0]
    # Each key carries its row, as sorting is several times faster than `argsort`.
    _append(key, size, np.arange(rows))
    key.sort()
    key, order = np.divmod(key, max(rows, 1))
    starts, group = np.ones(rows, bool), np.empty(rows, np.int64)
    starts[1:] = key[1:] != key[:-1]
    group[order] = np.cumsum(starts, out=key) - 1
    return group, order[starts]


def _append(key: Ints, size: int, codes: NDArray[Any]) -> int:
    """Add `codes` as the last digit of keys below `size`, in place. Gives the bound of the new keys."""
    width = int(codes.max(initial=0)) + 1
    if size * width >= 2**63:
        key[:], size = np.unique(key, return_inverse=True)[1], len(key)
    key *= width
    key += codes
    return size * width
