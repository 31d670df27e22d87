"""The one allocator: hand out units one at a time, each to the arm where it is worth most."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.options import Mode

CHUNKS = 40


def greedy(worth: Callable[[Ints], Floats], units: Ints, rng: np.random.Generator) -> Iterator[int]:
    """Yield the best arm for each next unit, after adding that unit to `units` in place.

    `worth(units)` is the worth of one more unit of each arm, or -inf where none may be bought.
    Ties go to the arm with the fewest units, then at random. Ends when nothing may be bought.
    """
    luck = rng.random(len(units))
    while (best := (values := worth(units)).max()) > -np.inf:
        arm = int(np.where(values == best, units + luck, np.inf).argmin())
        units[arm] += 1
        yield arm


def split(
    worth: Callable[[Floats, float], Floats],
    *,
    arms: int,
    cells: int,
    mode: Mode,
    rng: np.random.Generator,
    chunks: int = CHUNKS,
) -> Ints:
    """Cells per arm, handed out in equal chunks, or in one piece in `incidence` mode.

    `worth(placed, more)` is the worth of `more` cells from each arm, given the cells already placed.
    """
    pieces = 1 if mode == "incidence" else min(chunks, cells)
    size = cells / pieces
    units = np.zeros(arms, np.int64)
    for _ in islice(greedy(lambda units: worth(size * units.astype(float), size), units, rng), pieces):
        pass
    edges = [bought * cells // pieces for bought in units.cumsum().tolist()]  # Python's ints cannot overflow
    batch: Ints = np.diff([0, *edges])
    return batch
