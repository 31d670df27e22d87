"""What starts from counts, in Python and as a command: on a synthetic atlas, and ten times its cells, types or arms.

The target is at most 12 times the time and the memory. Ratios past it are starred.

    OMP_NUM_THREADS=1 python benchmarks/scaling.py [--arms 30] [--types 1000] [--cells 1000000] [--seed 0]
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
from timing import peak_bytes, process, timed

import gtbandit as gtb

DONORS = 3
OWN_TYPES = 0.2  # the share of all the types that one arm holds
TARGET = 12
FEATURES = {  # The command line's options, and the same in Python
    "estimate --cells 10000": lambda counts: gtb.estimate(counts, cells=10_000),
    "estimate --cells 10000 --features features.csv": lambda counts: gtb.estimate(
        counts, cells=10_000, features="features.csv"
    ),
    "estimate --cells 10000 --curve curve.tsv": lambda counts: gtb.curve(counts, cells=10_000, scope="atlas"),
    "plan --cells 100000": lambda counts: gtb.plan(counts, cells=100_000),
    "plan --budget 100000 --arms arms.csv": lambda counts: gtb.plan(counts, budget=100_000, arms="arms.csv"),
    "plan --cells 100000 --target equal": lambda counts: gtb.plan(counts, cells=100_000, target="equal"),
    "plan --cells 100000 --report plan.html": lambda counts: gtb.report.render(gtb.plan(counts, cells=100_000, rng=0)),
    "power --rarest": gtb.planning.rarest_detectable,
    "simulate --initial 200 --cells 5000 --runs 3": lambda counts: gtb.simulate(
        counts, initial=200, cells=5_000, runs=3, rng=0
    ),
    "backtest": lambda counts: gtb.backtest(counts, rng=0),
}


def write_atlas(arms, types, cells, seed):
    """Write counts by donor with a long tail, the arms' prices, and their features with one arm never sampled."""
    rng, own, parts = np.random.default_rng(seed), int(OWN_TYPES * types), []
    names = [f"arm {at}" for at in range(arms + 1)]
    for name in names[:-1]:
        kinds, weights = (
            rng.choice(types, own, replace=False),
            rng.lognormal(0, 2, own) * rng.gamma(3, size=(DONORS, own)),
        )
        drawn = rng.multinomial(cells // arms // DONORS, weights / weights.sum(1, keepdims=True))
        donor, kind = drawn.nonzero()
        parts.append(
            pd.DataFrame({"arm": name, "sample": donor, "cell_type": kinds[kind], "count": drawn[donor, kind]})
        )
    pd.concat(parts).to_csv("counts.csv", index=False)
    prices = {"cost_per_channel": rng.integers(800, 3_000, arms), "setup_cost": rng.integers(2_000, size=arms)}
    pd.DataFrame({"arm": names[:-1], **prices}).to_csv("arms.csv", index=False)
    described = {"age": rng.integers(80, size=arms + 1), "system": rng.choice(list("abcdef"), arms + 1)}
    pd.DataFrame({"arm": names, **described}).to_csv("features.csv", index=False)


def measure(size, seed):
    """By feature: seconds in Python, its peak bytes, and seconds of the whole command."""
    write_atlas(**size, seed=seed)
    counts, rows = gtb.tally("counts.csv"), {}
    for line, call in FEATURES.items():
        command, *options = line.split()
        words = [sys.executable, "-m", "gtbandit", command, "counts.csv", *options]

        def work(call=call):
            return call(counts.replace())  # a copy has no cached sums

        rows[line] = timed(work, 2)[1], peak_bytes(work), process(words, stderr=subprocess.DEVNULL).wall
    return pd.DataFrame(rows, ["Python", "memory", "command"]).T


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"arms": 30, "types": 1_000, "cells": 1_000_000, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = vars(parser.parse_args())
    seed = size.pop("seed")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        small = measure(size, seed)
        print(f"{size}: wall seconds, and MB\n{(small / [1, 1e6, 1]).round(3).to_string()}")
        for name in size:
            ratios = measure(size | {name: 10 * size[name]}, seed) / small
            marked = ratios.map(lambda ratio: f"{ratio:.1f}{'*' if ratio > TARGET else ' '}")
            print(f"\nTen times the {name}, as a multiple\n{marked.to_string()}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gtb.Notice)
    main()
