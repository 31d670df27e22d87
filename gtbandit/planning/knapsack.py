"""The best batch if the arms did not affect each other: a knapsack with setups, by dynamic programming."""

import numpy as np

from gtbandit.arrays import Floats, Ints

BINS = 2_000
SPARE = 10  # bins either side of the capacity whose answers are returned too, as charges are rounded


def knapsack(worth: Floats, charge: Floats, setup: Floats, group: Ints) -> Ints:
    """Some choices of one option per arm that have the most worth for a total charge of about 1.

    `worth` and `charge` are options by arms, and option 0 is worth nothing and free. The arms of a group pay their
    `setup` once if any of them takes another option.
    """
    size = BINS + SPARE + 1
    bins, setup_bins = (np.round(np.minimum(part, 2) * BINS).astype(np.int64) for part in (charge, setup))
    useful = (np.diff(np.maximum.accumulate(worth), axis=0, prepend=0) > 0) & (bins < size)
    best, taken, stages = np.zeros(size), np.zeros((len(group), size), np.int8), []
    for label in np.unique(group[useful.any(0)]):
        arms = np.flatnonzero((group == label) & useful.any(0))
        paid = min(setup_bins[arms[0]], size)
        opened = np.append(np.full(paid, -np.inf), best[: size - paid])
        for arm in arms:
            before = opened.copy()
            for option in np.flatnonzero(useful[:, arm]):
                start = bins[option, arm]
                value = before[: size - start] + worth[option, arm]
                np.copyto(taken[arm, start:], option, where=value > opened[start:], casting="unsafe")
                np.maximum(opened[start:], value, out=opened[start:])
        stages.append((arms, paid, opened > best))
        best = np.maximum(best, opened)

    left = np.arange(BINS - SPARE, size)
    options = np.zeros((len(left), len(group)), np.int64)
    for arms, paid, is_open in reversed(stages):
        used = is_open[left]
        for arm in reversed(arms):
            options[:, arm] = taken[arm, left] * used
            left = left - bins[options[:, arm], arm]
        left = left - paid * used
    return options
