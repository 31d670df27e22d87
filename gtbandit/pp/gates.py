"""`propose_gate`: a sorting gate of a few markers, judged on batches that it was not fitted to."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.counts import UNASSIGNED
from gtbandit.errors import InputError, Notice, announce, suggest
from gtbandit.io.labels import fold_all
from gtbandit.io.names import parse_names
from gtbandit.options import Seed, parse_rng, parse_whole
from gtbandit.phrases import quoted
from gtbandit.planning import SortedArm
from gtbandit.pp.expression import Matrix
from gtbandit.pp.labels import read_column, read_types, sample_by_type
from gtbandit.pp.markers import choose_markers, find_measurements, read_levels
from gtbandit.pp.thresholds import Cut, Search, apply_cuts, shortlist

MAX_MARKERS = 6
FOLDS = 8
CELLS = 12_000  # shared among the types; each stands for its type's others
LEAST_CELLS = 10

RNA_NOTICE = Notice(
    "rna-gate",
    "RNA only approximates surface protein. This gate uses RNA levels, so a sorter's purity and yield will differ. "
    "Check that each marker is on the cell surface and has an antibody, and set the thresholds on stained cells.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Gate:
    """A gate fitted to all the cells. Every figure is from gates fitted without the batch that they then sorted."""

    steps: pd.DataFrame
    """A row per marker: `step`, `marker`, `source`, `keep` (`above` or `at most`) and `threshold`.
    A cell must pass every step, and passes a step by any one of its markers."""
    wanted: tuple[str, ...]
    """The types to keep."""
    scores: pd.DataFrame
    """`purity`, `yield` and `f1` of the `gate`, the `best single marker` and `no gate`, over all held-out cells."""
    batches: pd.DataFrame
    """The same for the gate in each held-out batch, with `cells`, `purity_before` and `single_marker_f1`."""
    passing: pd.Series[float]
    """The share of each type's cells that passes."""
    levels: pd.DataFrame
    """The markers' levels in a sample of the cells, indexed by whether the cell is wanted."""
    batch: str | None
    notices: tuple[Notice, ...]

    @property
    def markers(self) -> list[str]:
        """The markers, step by step."""
        return self.steps["marker"].tolist()

    def as_arm(self, name: str, *, arm: str) -> SortedArm:
        """The gate on `arm`, for `plan(gates=...)`. Give `name` a row in the arms table, for its cost."""
        return SortedArm(name, arm, dict(zip(self.passing.index, self.passing.tolist(), strict=True)))

    def passes(self, adata: Any) -> pd.Series[bool]:
        """Which cells of other data would pass."""
        found = find_measurements(adata)
        markers = choose_markers(found, self.markers)
        if markers[["marker", "source"]].to_numpy().tolist() != self.steps[["marker", "source"]].to_numpy().tolist():
            needed = quoted(self.steps["marker"] + " (" + self.steps["source"] + ")", most=MAX_MARKERS)
            raise InputError(f"The data must hold the gate's markers, measured the same way: {needed}.")
        batch = found.obs[self.batch] if self.batch in found.obs else pd.Series(0, found.obs.index)
        levels = read_levels(found, markers, np.arange(len(batch)), pd.factorize(batch)[0]).toarray()
        rows = zip(self.steps["step"], self.steps["keep"], self.steps["threshold"], strict=True)
        cuts = [Cut(step, i, keep == "above", threshold) for i, (step, keep, threshold) in enumerate(rows)]
        return pd.Series(apply_cuts(cuts, levels), index=found.obs.index, name="passes")

    def __repr__(self) -> str:
        signs = self.steps["keep"].map({"above": " > ", "at most": " <= "})
        cuts = self.steps["marker"] + signs + self.steps["threshold"].map("{:.2f}".format)
        lines = [f"Gate for {quoted(self.wanted)}"]
        lines += [f"  step {step}: {' or '.join(cut)}" for step, cut in cuts.groupby(self.steps["step"])]
        lines += [
            f"  {name}: purity {row['purity']:.0%}, yield {row['yield']:.0%}" for name, row in self.scores.iterrows()
        ]
        return "\n".join(lines + [f"  notice: {notice}" for notice in self.notices])


def propose_gate(
    adata: Any,
    *,
    cell_type: str = "cell_type",
    batch: str | None = "batch",
    enrich: str | Collection[str] | None = None,
    deplete: int | str | Collection[str] | None = None,
    markers: Collection[str] | None = None,
    max_markers: int = MAX_MARKERS,
    keep: Collection[str] = (),
    rng: Seed = 0,
) -> Gate:
    """The gate that best keeps the types in `enrich`, or removes those in `deplete`, from an AnnData or a MuData.

    `deplete` may be a number of commonest types; with neither option it is 1. `markers` lists the usable markers.
    `batch` names the column whose batches are held out in turn; with `None`, random parts of the cells are.
    """
    max_markers, generator = parse_whole("max_markers", max_markers, most=MAX_MARKERS), parse_rng(rng)
    found = find_measurements(adata)
    codes, types = read_types(read_column("the data", found.obs, cell_type), keep=[*parse_names(keep), UNASSIGNED])
    totals = np.bincount(codes[codes >= 0])
    wanted_types = _parse_wanted(types, totals, enrich, deplete)
    listed = None if markers is None else parse_names(markers)
    usable, notices = choose_markers(found, listed), []
    if usable.empty:
        raise InputError(f"The data has none of the markers {quoted(listed or [])}. Name them as var_names does.")
    if absent := [name for name in listed or [] if name not in set(usable["marker"])]:
        notices.append(Notice("markers-absent", f"These markers are absent or listed twice: {quoted(absent)}."))

    run, runs = (np.zeros(len(codes), np.int64), pd.Index([""]))
    if batch is not None:
        run, runs = pd.factorize(read_column("the data (batch=None does without)", found.obs, batch), sort=True)
    rows = sample_by_type(codes, max(CELLS // len(types), 200), generator)
    levels, codes, run = read_levels(found, usable, rows, run), codes[rows], run[rows]
    wanted, weight = wanted_types[codes], (totals / np.bincount(codes))[codes]
    if min(len(np.unique(run[side])) for side in (wanted, ~wanted)) < 2:
        message = "The two sides of the gate are not both in two batches, so random parts of the cells were held out."
        notices.append(Notice("one-batch", f"{message} A new batch will do worse than these figures."))
        run[np.lexsort([generator.random(len(rows)), wanted])] = np.arange(len(rows)) % 5
        runs = pd.Index([f"part {i}" for i in range(1, 6)])

    passes, single = _held_out(levels, codes, wanted, weight, run, max_markers)
    if max_markers > 1 and _score(passes, wanted, weight)["f1"] <= _score(single, wanted, weight)["f1"]:
        notices.append(Notice("single-marker", "More markers did no better on held-out cells, so the gate has one."))
        passes, max_markers = single, 1
    columns = shortlist(levels, codes, wanted)
    cuts = Search(levels[:, columns].toarray(), wanted, weight).best(max_markers)
    columns = columns[[cut.marker for cut in cuts]]
    steps = usable.loc[columns, ["marker", "source"]].reset_index(drop=True)
    steps.insert(0, "step", [cut.step + 1 for cut in cuts])
    steps["keep"] = ["above" if cut.above else "at most" for cut in cuts]
    steps["threshold"] = [cut.threshold for cut in cuts]
    if (steps["source"] == "rna").any():
        notices.append(RNA_NOTICE)

    rivals = {"gate": passes, "best single marker": single, "no gate": np.ones(len(rows), bool)}
    scores = pd.DataFrame({name: _score(mask, wanted, weight) for name, mask in rivals.items()}).T
    if not scores["purity"]["gate"] > 1.02 * scores["purity"]["no gate"]:
        notices.append(Notice("no-enrichment", "This gate does not enrich held-out cells. Try other markers."))
    batches = {
        runs[code]: {
            "cells": round(own.sum()),
            "purity_before": own @ wanted / own.sum(),
            **_score(passes, wanted, own),
            "single_marker_f1": _score(single, wanted, own)["f1"],
        }
        for code in np.unique(run)
        for own in [weight * (run == code)]
    }
    announce(notices)
    return Gate(
        steps,
        tuple(types[wanted_types]),
        scores,
        pd.DataFrame.from_dict(batches, orient="index").rename_axis("batch"),
        pd.Series(np.bincount(codes, passes) / np.bincount(codes), index=types.rename("cell_type"), name="passing"),
        pd.DataFrame(levels[:, columns].toarray(), index=pd.Index(wanted, name="wanted"), columns=steps["marker"]),
        batch,
        tuple(notices),
    )


def _parse_wanted(types: pd.Index[str], totals: Ints, enrich: Any, deplete: Any) -> Mask:
    """Which types the gate should keep."""
    if enrich is not None and deplete is not None:
        raise InputError("Give enrich or deplete, not both: a gate removes whatever it does not enrich.")
    keys, named = fold_all(types.tolist()), np.zeros(len(types), bool)
    if enrich is None and not isinstance(deplete, Collection):
        commonest = np.argsort(-totals * (np.array(keys) != UNASSIGNED), kind="stable")
        named[commonest[: parse_whole("deplete", 1 if deplete is None else deplete)]] = True
    else:
        names: Sequence[str] = parse_names(deplete if enrich is None else enrich)
        for name, key in zip(names, fold_all(names), strict=True):
            if key not in keys:
                raise InputError(f'No type "{name}" in the data. {suggest(name, types)}')
            named[keys.index(key)] = True
    wanted = ~named if enrich is None else named
    if min(sides := (totals[wanted].sum(), totals[~wanted].sum())) < LEAST_CELLS:
        raise InputError(
            f"The gate would keep {sides[0]:,} cells and remove {sides[1]:,}, and needs {LEAST_CELLS} on each side. "
            "Choose other types, or add cells."
        )
    return wanted


def _held_out(levels: Matrix, codes: Ints, wanted: Mask, weight: Floats, run: Ints, most: int) -> tuple[Mask, Mask]:
    """Which cells pass a gate, and a single marker, chosen from scratch without their batch."""
    # Batches are dealt to folds so that no fold gets all of either side.
    kept, removed = np.bincount(run, wanted) > 0, np.bincount(run, ~wanted) > 0
    fold = (np.argsort(np.argsort(np.where(kept, removed, 2 + ~removed), kind="stable")) % FOLDS)[run]
    passes, single = np.zeros((2, len(run)), bool)
    for held in (fold == code for code in np.unique(fold)):
        columns = shortlist(levels[~held], codes[~held], wanted[~held])
        values = levels[:, columns].toarray()
        search = Search(values[~held], wanted[~held], weight[~held])
        passes[held], single[held] = (apply_cuts(search.best(size), values[held]) for size in (most, 1))
    return passes, single


def _score(passes: Mask, wanted: Mask, weight: Floats) -> dict[str, float]:
    """Purity, yield and F1, each missing where no cell enters it."""
    hits, passed, sought = weight[passes & wanted].sum(), weight[passes].sum(), weight[wanted].sum()
    parts = {"purity": passed, "yield": sought, "f1": (passed + sought) / 2}
    return {name: float(hits / whole) if whole else np.nan for name, whole in parts.items()}
