"""The speed of `simulate` against plain NumPy loops, how it scales, and the time of one decision.

python benchmarks/replay_speed.py
"""

import warnings
from functools import partial

import numpy as np
from scipy.special import pdtrc
from timing import peak_bytes, timed

import gtbandit as gtb

INITIAL, CELLS, ROUNDS, RUNS = 20, 50, 100, 100
TERMS = np.arange(1, 13)


def plain_loop(atlas: gtb.Counts, *, sparse: bool) -> float:
    """GT-TS as a loop over runs, rounds and arms. With `sparse`, an arm's row holds only its own types."""
    rng, matrix, found = np.random.default_rng(0), atlas.matrix.toarray(), []
    own = [np.flatnonzero(row) if sparse else slice(None) for row in matrix]
    frequencies = [row[types] / row.sum() for row, types in zip(matrix, own, strict=True)]
    for _ in range(RUNS):
        counts = [rng.multinomial(INITIAL, p) for p in frequencies]
        totals, cells = np.zeros(matrix.shape[1], int), [INITIAL] * len(matrix)
        for types, row in zip(own, counts, strict=True):
            totals[types] += row
        start = np.count_nonzero(totals)
        for _ in range(ROUNDS):
            weights = np.zeros(len(matrix))
            for arm, row in enumerate(counts):
                private = row[(row > 0) & (row == totals[own[arm]])]
                fingerprint, t = np.bincount(private, minlength=13)[1:13], CELLS / cells[arm]
                smoothing = pdtrc(TERMS - 1, np.log(cells[arm] * (t + 1) ** 2 / (t - 1)) / (2 * t)) if t > 1 else 1
                weights[arm] = max(-((-t) ** TERMS * smoothing) @ fingerprint, 0) + 0.1
            arm = rng.choice(len(matrix), p=weights / weights.sum())
            batch = rng.multinomial(CELLS, frequencies[arm])
            counts[arm] += batch
            totals[own[arm]] += batch
            cells[arm] += CELLS
        found.append(np.count_nonzero(totals) - start)
    return float(np.mean(found))


def against_plain_loops() -> None:
    atlas = gtb.simulation.zipf_atlas(rich=4, poor=96, pool=20_000)
    options = {"initial": INITIAL, "cells": CELLS, "rounds": ROUNDS, "runs": RUNS, "mode": "incidence", "min_cells": 1}
    ours, wall, replay = timed(lambda: gtb.simulate(atlas, policies="gt-ts", rng=0, n_jobs=1, **options), 3)
    print(f"GT-TS on zipf-4-96-20000, {ROUNDS} rounds, {RUNS} runs (target: 10 times faster)")
    print(f"  {'simulate':28} {ours:6.2f} s CPU {wall:6.2f} s wall, {replay.summary()['new'].iloc[0]:.0f} new types")
    for name, sparse in (("plain loop, arms by types", False), ("plain loop, own types only", True)):
        cpu, wall, found = timed(partial(plain_loop, atlas, sparse=sparse))
        print(f"  {name:28} {cpu:6.2f} s CPU {wall:6.2f} s wall, {found:.0f} new types: {cpu / ours:.1f} times as long")


def random_atlas(arms: int, types: int) -> gtb.Counts:
    """Long-tailed arms that each hold about a quarter of the types."""
    rng = np.random.default_rng(0)
    return gtb.Counts((rng.lognormal(6, 2, (arms, types)) * (rng.random((arms, types)) < 0.25)).round())


def cost(*, arms=20, types=1_000, cells=2_000, runs=4, **options) -> np.ndarray:
    """The CPU seconds and peak bytes of a replay with the default policies."""
    atlas = random_atlas(arms, types)
    work = partial(gtb.simulate, atlas, initial=cells // 10, cells=cells, rounds=5, runs=runs, rng=0, **options)
    return np.array([timed(work, 3)[0], peak_bytes(work)])


def scaling() -> None:
    print("Ten times the input, with the default policies (target: at most 12 times the time and memory)")
    for options in ({"min_cells": 1, "rare_cells": "none"}, {"min_cells": 10, "rare_cells": "absorbed"}):
        small = cost(**options)
        print(
            f"  rare_cells={options['rare_cells']}: the small input takes {small[0]:.2f} s and {small[1] / 1e6:.1f} MB"
        )
        for name, size in {"cells": 20_000, "types": 10_000, "arms": 200, "runs": 40}.items():
            seconds, memory = cost(**options, **{name: size}) / small
            print(f"    {size:>6,} {name:5}: {seconds:4.1f} times the time, {memory:4.1f} times the memory")


def decisions() -> None:
    rng, truth = np.random.default_rng(0), random_atlas(100, 2_000).matrix.toarray()
    counts = gtb.Counts(rng.multinomial(1_000, truth / truth.sum(1, keepdims=True)))
    print("One decision for 100 arms and 2,000 types (target: bayes-gt at most 10 times gt-ts)")
    for mode in ("incidence", "abundance"):

        def decide(policy, mode=mode):
            return policy(counts.replace(), cells=2_000, mode=mode, min_cells=1, rng=rng)  # a copy has no cached sums

        seconds = {name: timed(partial(decide, policy), 20)[0] for name, policy in gtb.policies.POLICIES.items()}
        print(f"  {mode}:", ", ".join(f"{name} {1e3 * cpu:.2f} ms" for name, cpu in seconds.items()))
        print(f"    bayes-gt takes {seconds['bayes-gt'] / seconds['gt-ts']:.1f} times as long as gt-ts")
        plan = partial(gtb.plan, counts, cells=2_000, mode=mode)
        whole = [timed(partial(plan, policy=name), 5)[0] for name in ("bayes-gt", "gt-ts")]
        print(f"    through gtb.plan, which forecasts either batch: {whole[0] / whole[1]:.1f} times")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gtb.Notice)
    decisions()
    scaling()
    against_plain_loops()
