"""Fingerprints as the formulas read them: only the counts that occur, so that a huge count costs nothing."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.counts import Entries
from gtbandit.errors import InputError
from gtbandit.options import MAX_CELLS, parse_whole

Fingerprint: TypeAlias = "ArrayLike | pd.Series[int]"
"""An array whose item `i - 1` is the number of types seen `i` times, or a Series of them indexed by `i`."""


class Frequencies(NamedTuple):
    """One fingerprint: `types[k]` types were seen exactly `times[k]` times."""

    times: Floats
    types: Floats

    @property
    def total(self) -> float:
        """The number of cells, or of incidences."""
        return float(self.times @ self.types)

    @property
    def observed(self) -> float:
        """The number of types."""
        return float(self.types.sum())

    def seen(self, times: int) -> float:
        """The number of types seen exactly this often."""
        return float(self.types[self.times == times].sum())

    def size(self, units: int | None) -> float:
        """The sample size: the cells, or the sampling `units` of incidence data."""
        if units is None:
            return self.total
        return float(parse_whole("units", units, least=int(self.times.max())))


class ArmFrequencies(NamedTuple):
    """A fingerprint for each arm: arm `arm[k]` has `types[k]` types with exactly `times[k]` cells."""

    arm: Ints
    times: Ints
    types: Ints
    arms: int

    def sum(self, per_type: ArrayLike) -> Floats:
        """For each arm, the sum over its types of a value that depends on `times`."""
        return sum_by(self.arm, self.types * np.asarray(per_type), self.arms)


def parse_fingerprint(fingerprint: Fingerprint) -> Frequencies:
    """The non-zero part of a fingerprint, if it is one."""
    try:
        types = np.asarray(fingerprint, float)
        times = np.asarray(fingerprint.index, float) if isinstance(fingerprint, pd.Series) else None
    except (TypeError, ValueError) as error:
        raise InputError("A fingerprint must be an array or a Series of numbers of types.") from error
    if types.ndim != 1:
        raise InputError(f"A fingerprint must have one dimension, not shape {types.shape}.")
    times = np.arange(1.0, len(types) + 1) if times is None else times
    for what, values, least in (("numbers of types", types, 0), ("index, the times seen,", times, 1)):
        wrong = ~((values >= least) & (values <= MAX_CELLS) & (values == np.floor(values)))
        if wrong.any():
            raise InputError(f"A fingerprint's {what} must be whole and at least {least}, not {values[wrong][0]:g}.")
    if not types.any():
        raise InputError("The fingerprint holds no types. At least one must have been seen.")
    return Frequencies(times[types > 0], types[types > 0])


def arm_frequencies(entries: Entries, arms: int) -> ArmFrequencies:
    """The fingerprints of all arms at once."""
    width = int(entries.cells.max(initial=0)) + 1
    keys = entries.row * width + entries.cells
    if arms * width <= 16 * len(keys):  # Counting every possible pair is then faster than sorting.
        types = np.bincount(keys)
        pairs = types.nonzero()[0]
        types = types[pairs]
    else:
        pairs, types = np.unique(keys, return_counts=True)
    arm, times = np.divmod(pairs, width)
    return ArmFrequencies(arm, times, types, arms)
