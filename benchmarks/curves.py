"""The time of a discovery curve with intervals against copia's, and how `estimate` and `curve` scale.

pip install copia==0.1.4
python benchmarks/curves.py
"""

import sys
import warnings
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from atlases import shared_file
from scipy.sparse import coo_array
from timing import peak_bytes, timed

import gtbandit as gtb

BOOTSTRAPS = 50


def copia_at(sizes, abundances):
    """copia's curve at `sizes` alone. Its function takes every size in a `range`, so that one call is replaced."""
    from copia import stats

    with patch.object(stats, "range", lambda *_: sizes, create=True):
        return stats.rarefaction_extrapolation(abundances, max_steps=0)


def against_copia() -> None:
    try:
        from copia.stats import bootstrap
    except ImportError:
        sys.exit("This benchmark needs its peer: pip install copia==0.1.4")
    fingerprint = pd.read_csv(shared_file("reference/inputs/zipf_100k.csv"))
    abundances = np.repeat(*fingerprint.to_numpy().T)

    def ours(method):
        return gtb.curve(gtb.Counts([abundances]), points=40, method=method, min_cells=1)

    chao = ours("chao")
    work = partial(copia_at, chao["cells"].tolist())
    cpu, wall, theirs = timed(lambda: bootstrap(abundances, work, n_iter=BOOTSTRAPS, disable_pb=True, seed=0))
    print(f"zipf_100k: {abundances.sum():,} cells, {len(abundances):,} types, {len(chao)} sizes")
    print(f"  copia, {BOOTSTRAPS} bootstraps  {cpu:8.4f} s CPU {wall:8.4f} s wall")
    for method in ("chao", "bayes-gt"):
        our_cpu, our_wall, _ = timed(partial(ours, method), repeats=5)
        print(
            f"  gtb.curve, {method:<9} {our_cpu:8.4f} s CPU {our_wall:8.4f} s wall  {cpu / our_cpu:,.0f} times faster"
        )
    print(
        f"  largest difference between chao's curve and copia's: {np.abs(chao['types'] - theirs['richness']).max():.1g}"
    )


def clonotypes(arms: int, types: int) -> gtb.Counts:
    """Long-tailed counts in which a tenth of the types are in two arms."""
    rng = np.random.default_rng(0)
    kind = np.concatenate([np.arange(types), np.arange(types // 10)])
    cells = rng.zipf(2.2, len(kind))
    return gtb.Counts(coo_array((cells, (rng.integers(arms, size=len(kind)), kind)), shape=(arms, types)))


def scaling() -> None:
    print(f"\n{'arms':>6} {'types':>11}  CPU seconds and peak MB")
    for arms, types in ((100, 100_000), (100, 1_000_000), (1_000, 1_000_000), (1_000, 10_000_000)):
        counts, line = clonotypes(arms, types), f"{arms:>6,} {types:>11,}"
        for name, work in {
            "estimate": partial(gtb.estimate, counts, cells=10_000),
            "smoothed-gt": partial(gtb.estimate, counts, cells=10_000, method="smoothed-gt"),
            "curve": partial(gtb.curve, counts),
        }.items():
            line += f"  {name} {timed(work, 3)[0]:6.3f} s {peak_bytes(work) / 1e6:5.0f} MB"
        print(line)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gtb.Notice)
    against_copia()
    scaling()
