"""Forecasts and plans for arms never sampled, leaving arms out of the published atlases.

    python benchmarks/unsampled.py [--runs 40]

A reference never shares a cell with the truth: it is the other half of the atlas's donors, or another study.
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from atlases import published, table
from described import COPIES, features
from scipy.special import gammainc

import gtbandit as gtb
from gtbandit.counts import Entries
from gtbandit.forecasting.model import fit, resolve_min_cells
from gtbandit.policies.bayes_gt import best_split
from gtbandit.simulation.annotation import absorb

FIRST = 50  # cells of a sampled arm, in min_cells
LABS = ((1, "none"), (10, "absorbed"))
ROUNDS = 5
OTHER_STUDY = {"tabula_sapiens": "tabula_muris_facs", "tabula_muris_facs": "tabula_sapiens"}
SAME_ORGAN = {"Urinary_Bladder": "Bladder", "Bone_Marrow": "Marrow", "Subcutaneous_Adipose_Tissue": "Fat"}


def wide(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[~frame["arm"].isin(COPIES)].pivot_table("count", "arm", "cell_type", "sum", fill_value=0)


def halves(name: str, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The atlas split by donor, in the arms that both halves have. None if it names no donors, or shares no types."""
    frame = table(name)
    first = frame["sample"].isin(rng.permutation(frame["sample"].unique())[::2])
    if first.all() or name.startswith("tcr"):
        return None
    truth, reference = wide(frame[first]), wide(frame[~first])
    arms = truth.index.intersection(reference.index)
    return truth.loc[arms], reference.loc[arms]


def studies(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The atlas and another species's, in the organs that both have."""
    truth, reference = (wide(table(each)).rename(SAME_ORGAN) for each in (name, OTHER_STUDY[name]))
    arms = truth.index.intersection(reference.index)
    return truth.loc[arms], reference.loc[arms]


def judge(truth: pd.DataFrame, contexts: dict[str, dict], min_cells: int, rng: np.random.Generator) -> list[dict]:
    """Leave half of the arms out of a first sample, and forecast twice that depth from each."""
    frequency, first = truth.div(truth.sum(axis=1), axis=0).to_numpy(), FIRST * min_cells
    out = rng.permutation(len(truth)) < len(truth) // 2
    cells = rng.multinomial(first * ~out, frequency)
    named = cells.sum(0) >= min_cells
    arm, kind = np.nonzero(cells[:, named])
    entries, unassigned = absorb(Entries(arm, kind, cells[:, named][arm, kind]), cells @ ~named, rng)
    counts = gtb.Counts.from_entries(entries, arms=truth.index, types=truth.columns[named], unassigned=unassigned)
    need, hidden = min_cells - cells.sum(0)[~named], 2 * first * frequency[out][:, ~named]
    true, shown = gammainc(need, hidden).sum(1), (rng.poisson(hidden) >= need).sum(1)
    rows = [{"use": "ignored", "error": np.log1p(true).mean()}]
    for use, context in contexts.items():
        forecast = gtb.estimate(counts, cells=2 * first, min_cells=min_cells, **context)[out]
        error = np.abs(np.log1p(forecast["expected_new"]) - np.log1p(true)).mean()
        rows.append(
            {
                "use": use,
                "error": error,
                "covered": ((forecast["lower"] <= shown) & (shown <= forecast["upper"])).mean(),
            }
        )
    return rows


def last_arm(truth: pd.DataFrame, rng: np.random.Generator) -> dict:
    """Forecast up to 5,000 of each arm's real cells from the rest of the finished atlas, at its own `min_cells`."""
    table, min_cells, rows = truth.to_numpy(int), resolve_min_cells(gtb.Counts(truth), None), []
    for arm, own in enumerate(table):
        rest, cells = table * (np.arange(len(table)) != arm)[:, None], min(own.sum(), 5_000)
        before = rest.sum(0)
        found = ((before < min_cells) & (before + rng.multivariate_hypergeometric(own, cells) >= min_cells)).sum()
        forecast = gtb.estimate(gtb.Counts(rest[:, before >= min_cells]), cells=cells, min_cells=min_cells).iloc[arm]
        rows.append((forecast["expected_new"], found, forecast["lower"] <= found <= forecast["upper"]))
    return dict(zip(["forecast", "found", "covered"], np.mean(rows, axis=0), strict=True))


def ignoring(counts, *, cells, mode, min_cells, rng):
    """`bayes-gt` among the sampled arms alone."""
    sampled = counts.cells > 0
    own = gtb.Counts(counts.matrix[sampled], arms=counts.arms[sampled], unassigned=counts.unassigned[sampled])
    return dict(
        zip(own.arms, best_split(own, fit(own, min_cells=min_cells), cells=cells, mode=mode, rng=rng), strict=True)
    )


def borrowing(counts, *, cells, mode, min_cells, rng, context):
    return best_split(counts, fit(counts, min_cells=min_cells, **context), cells=cells, mode=mode, rng=rng)


def play(truth: pd.DataFrame, contexts: dict[str, dict], min_cells: int, rare_cells: str, rng) -> list[dict]:
    """The new types of a campaign of split batches that starts with half of the arms left out."""
    arms, first = len(truth), FIRST * min_cells
    policies = {use: partial(borrowing, context=context) for use, context in contexts.items()}
    summary = gtb.simulate(
        gtb.Counts(truth),
        initial=first * (rng.permutation(arms) >= arms // 2),
        cells=first * arms // 4,
        policies={"ignored": ignoring, **policies, "oracle": "oracle"},
        **{"rounds": ROUNDS, "min_cells": min_cells, "rare_cells": rare_cells},
        runs=1,
        rng=rng,
    ).summary()
    return [{"use": use, "regret": row["regret"], "new": row["new"]} for use, row in summary.drop("oracle").iterrows()]


def settings(name: str, rng: np.random.Generator):
    """Each comparison that the atlas allows: its name, the truth, and the contexts to compare."""
    whole = wide(table(name))
    described = features(name, whole.index)
    yield (
        "whole atlas",
        whole,
        {"other arms": {}} | ({} if described is None else {"features": {"features": described}}),
    )
    for source, pair in (("other donors", halves(name, rng)), ("other study", name in OTHER_STUDY and studies(name))):
        if pair:
            truth, reference = pair
            references = {"reference": reference, "other labels": reference.add_prefix("their ")}
            lent = {use: {"reference": gtb.Counts(frame)} for use, frame in references.items()}
            yield source, truth, {"other arms": {}} | lent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs, rng, rows = parser.parse_args().runs, np.random.default_rng(0), []
    warnings.simplefilter("ignore", gtb.Notice)
    last = pd.DataFrame({name: last_arm(wide(table(name)), np.random.default_rng(0)) for name in published()}).T
    print(f"The last arm of a finished atlas, as a mean over its arms\n{last.round(2).to_string()}")
    for name in published():
        for source, truth, contexts in settings(name, rng):
            for run in range(runs):
                min_cells, rare_cells = LABS[run % len(LABS)]
                if "reference" in contexts:
                    lent = contexts["reference"]["reference"]
                    contexts["shuffled arms"] = {
                        "reference": lent.replace(arms=lent.arms[rng.permutation(len(lent.arms))])
                    }
                found = judge(truth, contexts, min_cells, rng) + play(truth, contexts, min_cells, rare_cells, rng)
                rows += [row | {"source": source, "atlas": name} for row in found]
    means = pd.DataFrame(rows).groupby(["source", "atlas", "use"], sort=False).mean()
    titles = {
        "error": "Forecast error, |log(1 + forecast) - log(1 + truth)|",
        "covered": "Coverage of 90% intervals",
        "new": f"New types after {ROUNDS} batches",
        "regret": "Regret",
    }
    for source, part in means.groupby("source", sort=False):
        for column, title in titles.items():
            by_use = part[column].droplevel("source").unstack()[part.index.unique("use")].dropna(axis=1, how="all")
            print(f"\n{title}: {source}\n{by_use.round(2).to_string()}")
