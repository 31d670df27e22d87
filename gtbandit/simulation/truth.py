"""The truth of a replay: each arm's type frequencies, and the streams of cells drawn from them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts

BLOCK = 2**20  # cells drawn at a time, which bounds memory
MOST_DEBRIS = 0.02
# Streams are stretches of one generator, spaced as `PCG64DXSM.jumped` spaces them.
JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835


@dataclass(frozen=True)
class Truth:
    """One entry for each type of each arm, sorted by arm. Arm j's entries are `starts[j]` to `starts[j + 1]`."""

    arms: "pd.Index[str]"
    features: pd.DataFrame | None
    names: NDArray[Any]
    arm: Ints
    type: Ints
    frequency: Floats
    starts: list[int]
    edges: list[Floats]
    """Each arm's cumulative frequencies, ending at exactly 1."""

    @classmethod
    def of(cls, atlas: Counts, rng: np.random.Generator) -> Self:
        """The labelled cells of `atlas`, shuffled so that the order in which types appear says nothing of the rest."""
        entries = atlas.entries.where(rng.permutation(len(atlas.entries.row)))
        row, kind, cells = entries.where(entries.row.astype(np.int16).argsort(kind="stable"))  # a radix sort
        sampled, arm = np.unique(row, return_inverse=True)
        starts = arm.searchsorted(np.arange(len(sampled) + 1))
        return cls(
            arms=atlas.arms[sampled],
            features=None if atlas.features is None else atlas.features.iloc[sampled],
            names=atlas.types.to_numpy(object),
            arm=arm,
            type=kind,
            frequency=cells / np.add.reduceat(cells, starts[:-1])[arm],
            starts=starts.tolist(),
            edges=[own.cumsum() / own.sum() for own in np.split(cells, starts[1:-1])],
        )


class Streams:
    """The cells of one run. An arm's i-th cell is the same whoever asks, and in whatever portions."""

    def __init__(self, truth: Truth, seed: np.random.SeedSequence) -> None:
        self._truth = truth
        self._bits = np.random.PCG64DXSM(seed)
        self._rng = np.random.Generator(self._bits)
        self._position = 0
        self._debris_rates = MOST_DEBRIS * self._uniforms(-1, 0, len(truth.arms))

    def draw(self, taken: Ints, batch: Ints) -> tuple[Ints, Ints]:
        """The `batch` cells of each arm after the first `taken`: entries of the truth (with repeats), and cells."""
        entries, cells = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for arm, start, size in _blocks(taken, batch):
            uniforms, edges = self._uniforms(2 * arm, start, size), self._truth.edges[arm]
            if size <= len(edges):
                drawn, times = edges.searchsorted(uniforms, "right"), np.ones(size, np.int64)
            else:  # Sorting is several times faster than looking up every cell.
                uniforms.sort()
                times = uniforms.searchsorted(edges)
                times[1:] -= times[:-1].copy()
                drawn = times.nonzero()[0]
                times = times[drawn]
            entries.append(drawn + self._truth.starts[arm])
            cells.append(times)
        return np.concatenate(entries), np.concatenate(cells)

    def debris(self, taken: Ints, batch: Ints) -> Ints:
        """The junk cells that come with those cells, for each arm."""
        junk = np.zeros(len(batch), np.int64)
        for arm, start, size in _blocks(taken, batch):
            junk[arm] += np.count_nonzero(self._uniforms(2 * arm + 1, start, size) < self._debris_rates[arm])
        return junk

    def _uniforms(self, stream: int, start: int, size: int) -> Floats:
        position = stream * JUMP + start
        self._bits.advance((position - self._position) % 2**128)
        self._position = position + size
        return self._rng.random(size)


def _blocks(taken: Ints, batch: Ints) -> list[tuple[int, int, int]]:
    bought = batch.nonzero()[0]
    return [
        (arm, start + done, min(BLOCK, size - done))
        for arm, start, size in zip(bought.tolist(), taken[bought].tolist(), batch[bought].tolist(), strict=True)
        for done in range(0, size, BLOCK)
    ]
