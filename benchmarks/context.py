"""Regret with the arms' features, with none and with noise, when half of the arms start unsampled.

    python benchmarks/context.py [--runs 400] [--atlas zscape sapiens]

Every run draws the unsampled half and the noise afresh. The three policies then see the same cells.
"""

import argparse
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from atlases import RESULTS, load
from described import COPIES, features, noise
from scipy.sparse import coo_array
from scipy.stats import gmean
from timing import timed

import gtbandit as gtb
from gtbandit.policies import POLICIES

ATLASES = {  # first cells of a sampled arm, in min_cells. Constants were tuned on the last four.
    "zscape_zebrafish_stages": 50,
    "tabula_sapiens": 25,
    "zeisel2018_mouse_nervous_system": 25,
    "zu2023_mouse_brain_atac": 100,
    "cao2020_human_fetal": 50,
    "tabula_muris_facs": 20,
}
CAMPAIGNS = {  # mode, min_cells, rare_cells, rounds, and a batch in first samples
    "one arm": ("incidence", 1, "none", 10, 2),
    "split, absorbed": ("abundance", 10, "absorbed", 4, 6),
}


def informed(counts, *, table, **options):
    return POLICIES["bayes-gt"](counts.replace(features=table), **options)


def regrets(name: str, campaign: str, runs: int) -> pd.DataFrame:
    """Runs by policies."""
    mode, min_cells, rare_cells, rounds, batch = CAMPAIGNS[campaign]
    atlas, rng, first = load(name), np.random.default_rng(0), ATLASES[name] * min_cells
    keep = ~atlas.arms.isin(COPIES)
    atlas = gtb.Counts(atlas.matrix[keep], arms=atlas.arms[keep], types=atlas.types)
    arms, rows = atlas.arms, []
    for _ in range(runs):
        tables = {"none": None, "features": features(name, arms), "noise": noise(arms, rng)}
        replay = gtb.simulate(
            atlas,
            initial=first * (rng.permutation(len(arms)) < len(arms) // 2),
            cells=first * batch,
            policies={key: partial(informed, table=table) for key, table in tables.items()} | {"oracle": "oracle"},
            **{"rounds": rounds, "mode": mode, "min_cells": min_cells, "rare_cells": rare_cells},
            runs=1,
            rng=rng,
        )
        rows.append(replay.regret().iloc[:3, 0])
    return pd.DataFrame(rows)


def ratios(regret: pd.DataFrame) -> dict[str, float]:
    """Each regret as a share of that without features, and its standard error over paired runs."""
    plain = regret["none"]
    row = {"regret": plain.mean()}
    for key in ("features", "noise"):
        row[key] = regret[key].mean() / plain.mean()
        row[f"{key}_se"] = (regret[key] - row[key] * plain).sem() / plain.mean()
    return row


def draw(table: pd.DataFrame) -> None:
    _, ax = plt.subplots(figsize=(8, 1.5 + 0.35 * len(table)), layout="constrained")
    for key, shift in (("features", -0.12), ("noise", 0.12)):
        ax.errorbar(table[key], np.arange(len(table)) + shift, xerr=2 * table[f"{key}_se"], fmt="o", label=key)
    ax.axvline(1, color="grey")
    ax.axvline(1.05, color="grey", linestyle=":", label="limit for noise")
    ax.set_yticks(range(len(table)), [", ".join(key) for key in table.index])
    ax.set(xlabel="Regret as a share of that without features (± 2 SE)", ylim=(len(table) - 0.5, -0.5))
    ax.legend()
    RESULTS.mkdir(exist_ok=True)
    plt.savefig(RESULTS / "context.png", dpi=120)


def seconds(arms: int, types: int, *, reference: bool) -> float:
    """CPU time of an estimate, with half of the arms unsampled and three features."""
    rng = np.random.default_rng(0)
    cells = max(300, types // arms * 4)
    row, kind = np.repeat(np.arange(arms), cells), (types * rng.random(arms * cells) ** 2).astype(int)
    whole = gtb.Counts(coo_array((np.ones(len(row)), (row, kind)), shape=(arms, types)))
    counts = whole.replace(entries=whole.entries.where(whole.entries.row % 2 == 0))
    context = {"reference": whole} if reference else {"features": noise(counts.arms, rng)}
    return timed(lambda: gtb.estimate(counts, cells=1_000, min_cells=1, **context))[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--atlas", nargs="+", default=[""], help="parts of names")
    args = parser.parse_args()
    warnings.simplefilter("ignore", gtb.Notice)
    names = [name for name in ATLASES if any(part in name for part in args.atlas)]
    rows = {(name, campaign): ratios(regrets(name, campaign, args.runs)) for name in names for campaign in CAMPAIGNS}
    table = pd.DataFrame(rows).T
    draw(table)
    print(table.round(3).to_string())
    print(
        "Geometric means: features {:.3f} (target: under 1), noise {:.3f} (at most 1.05)".format(
            *gmean(table[["features", "noise"]])
        )
    )
    seconds(4, 100, reference=True), seconds(4, 100, reference=False)  # Imports are not timed.
    for arms, types in ((20, 500), (200, 2_000), (1_000, 10_000), (20, 2_000_000)):
        with_features, with_reference = (seconds(arms, types, reference=lent) for lent in (False, True))
        print(f"{arms:,} arms, {types:,} types: features {with_features:.3f} s, reference {with_reference:.3f} s")
