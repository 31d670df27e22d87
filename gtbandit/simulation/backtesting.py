"""`backtest`: how good the forecasts and a policy would have been on the user's own atlas."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gtbandit.counts import Counts, parse_counts
from gtbandit.errors import InputError, Notice, announce
from gtbandit.forecasting.model import resolve_min_cells
from gtbandit.forecasting.question import METHODS, Method
from gtbandit.forecasting.table import estimate
from gtbandit.options import MODES, Mode, Seed, parse_choice, parse_probability, parse_rng, parse_whole
from gtbandit.parallel import Progress, run_tasks
from gtbandit.policies import Policy, even, parse_policy
from gtbandit.simulation.campaign import RareCells
from gtbandit.simulation.holdout import choose_share, hold_out_cells, hold_out_sample, spare_samples
from gtbandit.simulation.replay import MAX_RUNS, simulate
from gtbandit.simulation.results import HOLD_OUTS, Backtest, HoldOut

FOLDS = 120
RUNS = 20
MAX_FOLDS = 10_000
LEAST_CELLS = 20
FEW_FOUND = 10

# The replayed campaigns end at the depth that the forecasts work with, and start from a fifth of it.
ROUNDS = 8
INITIAL_SHARE = 0.2
MOST_REPLAYED = 2_000_000


def backtest(
    counts: Counts,
    *,
    hold_out: HoldOut | None = None,
    share: float | None = None,
    folds: int | None = None,
    runs: int | None = None,
    method: Method = "bayes-gt",
    policy: str | Policy = "bayes-gt",
    mode: Mode = "abundance",
    min_cells: int | None = None,
    level: float = 0.9,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Backtest:
    """Test `method`'s forecasts, and `policy`'s saving over an even split, on the cells of `counts`.

    Each of up to `folds` forecasts sees a `share` of the cells, annotated afresh at `min_cells`. It predicts the new
    types in one whole sample (`hold_out="samples"`, the default where an arm has several) or in further cells of one
    arm (`"cells"`). The default `share` leaves a fifth of the types to find. The saving comes from `runs` replays.
    `folds` and `runs` are 120 and 20 by default, and fewer for a very large table.

    Results depend on `rng`, and not on `n_jobs`. `progress(done, total)` counts folds and runs.
    """
    counts, level = parse_counts("counts", counts), parse_probability("level", level)
    bulk = max(1, len(counts.arms) / 200, len(counts.entries.row) / 200_000)  # large tables get fewer repeats
    folds = max(round(FOLDS / bulk), 10) if folds is None else parse_whole("folds", folds, most=MAX_FOLDS)
    runs = max(round(RUNS / bulk), 3) if runs is None else parse_whole("runs", runs, most=MAX_RUNS)
    method, mode = parse_choice("method", method, METHODS), parse_choice("mode", mode, MODES)
    (name, rule), generator = parse_policy(policy), parse_rng(rng)
    min_cells = resolve_min_cells(counts, min_cells)
    labelled = int(counts.entries.cells.sum())
    if labelled < max(LEAST_CELLS, 2 * min_cells):
        raise InputError(
            f"A backtest needs at least {max(LEAST_CELLS, 2 * min_cells):,} cells with types, to hold some out and "
            f"still discover a type at min_cells={min_cells:,}. There are {labelled:,}."
        )
    hold_out, targets = _choose_targets(counts, hold_out, folds, generator)
    most = 1.0 if hold_out == "samples" else 0.5
    share = choose_share(counts, min_cells, most=most) if share is None else _parse_share(share, most, hold_out)
    rare_cells: RareCells = "pooled" if counts.unassigned.any() else "absorbed"
    if min_cells == 1 or resolve_min_cells(counts, None) == 1:
        rare_cells = "none"

    entropy = generator.integers(2**63, size=2).tolist()
    trial = _Trial(counts, hold_out, share, method, min_cells, rare_cells, level, entropy)
    depth, total = min(min(share, 0.5) * labelled, MOST_REPLAYED), len(targets) + runs
    with warnings.catch_warnings(action="ignore", category=Notice):
        report = progress and (lambda done, _: progress(done, total))
        outcomes = run_tasks(trial.forecast, enumerate(targets), n_jobs=n_jobs, progress=report)
        rows = [row for row in outcomes if row is not None]
        if not rows:
            raise InputError(
                f"Too few cells are left to forecast from at share={share:g}. Raise it, or lower min_cells."
            )
        replay = simulate(
            counts,
            initial=max(int(INITIAL_SHARE * depth / np.count_nonzero(counts.cells)), 1),
            cells=max(int((1 - INITIAL_SHARE) * depth / ROUNDS), 1),
            rounds=ROUNDS,
            runs=runs,
            policies=[rule] if rule is even else [rule, even],
            mode=mode,
            min_cells=min_cells,
            rare_cells=rare_cells,
            rng=generator,
            n_jobs=n_jobs,
            progress=progress and (lambda done, _: progress(len(targets) + done, total)),
        )
    forecasts = pd.DataFrame(rows)
    remarks = _remarks(forecasts.pop("notices"), int(forecasts["found"].sum()), hold_out)
    announce(remarks)
    saving = replay.saving(name, level=level)
    return Backtest(forecasts, replay, saving, hold_out, share, method, min_cells, level, (*counts.notices, *remarks))


@dataclass(frozen=True)
class _Trial:
    """Everything that the folds share."""

    atlas: Counts
    hold_out: HoldOut
    share: float
    method: Method
    min_cells: int
    rare_cells: RareCells
    level: float
    entropy: list[int]

    def forecast(self, task: tuple[int, int]) -> dict[str, Any] | None:
        """One row of the table, for a fold's number and its sample or arm. None if thinning left no cells."""
        (number, target), whole = task, self.hold_out == "samples"
        split, rng = hold_out_sample if whole else hold_out_cells, np.random.default_rng([*self.entropy, number])
        fold = split(
            self.atlas, target, share=self.share, min_cells=self.min_cells, rare_cells=self.rare_cells, rng=rng
        )
        samples = self.atlas.by_sample
        arm, sample = (int(samples.arm[target]), samples.names[target]) if whole else (target, None)
        if not fold.cells or not fold.seen.cells.any():
            return None
        with warnings.catch_warnings(action="ignore", category=Notice):
            table = estimate(
                fold.seen,
                cells=fold.cells,
                method=self.method,
                min_cells=self.min_cells,
                donor=None if whole else "same",
                level=self.level,
                rng=rng,
            )
        row = {"fold": number, "arm": table.index[arm], "sample": sample, "seen": fold.seen.cells[arm]}
        row |= {"cells": fold.cells} | {name: table[name].iloc[arm] for name in ("expected_new", "lower", "upper")}
        return row | {"found": fold.found, "notices": {note.code: note.message for note in table.attrs["notices"]}}


def _choose_targets(
    counts: Counts, hold_out: HoldOut | None, folds: int, rng: np.random.Generator
) -> tuple[HoldOut, list[int]]:
    """Samples, each at most once, or arms in turn."""
    spare = spare_samples(counts)
    if hold_out is None:
        hold_out = "samples" if len(spare) else "cells"
    if parse_choice("hold_out", hold_out, HOLD_OUTS) == "cells":
        return hold_out, np.sort(np.resize(rng.permutation(np.flatnonzero(counts.cells)), folds)).tolist()
    if not len(spare):
        raise InputError("No arm has two samples, so none can be held out. Name the sample column, or hold out cells.")
    return hold_out, np.sort(rng.permutation(spare)[:folds]).tolist()


def _parse_share(share: Any, most: float, hold_out: HoldOut) -> float:
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 < share <= most:
        raise InputError(f"share must be above 0 and at most {most:g} when {hold_out} are held out, not {share}.")
    return float(share)


def _remarks(by_fold: "pd.Series[Any]", found: int, hold_out: HoldOut) -> tuple[Notice, ...]:
    """What the method said in every fold, and what limits the backtest itself."""
    remarks = [Notice(code, said) for code, said in by_fold.iloc[0].items() if all(code in fold for fold in by_fold)]
    if hold_out == "cells":
        message = "Cells held out at random vary less than a new donor or library does, so this test is a mild one."
        remarks.append(Notice("backtest-no-samples", message))
    if found < FEW_FOUND:
        message = f"The held-out {hold_out} held only {found} new types in all, too few to judge the forecasts by."
        remarks.append(Notice("backtest-few-found", message))
    return tuple(remarks)
