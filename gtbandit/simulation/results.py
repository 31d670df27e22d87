"""`Replay` and `Backtest`: what `simulate` and `backtest` return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.errors import Notice
from gtbandit.options import Mode, parse_choice
from gtbandit.phrases import amount, percent
from gtbandit.simulation.campaign import RareCells
from gtbandit.simulation.saving import cells_saved

HoldOut: TypeAlias = Literal["samples", "cells"]
HOLD_OUTS: tuple[HoldOut, ...] = ("samples", "cells")


def standard_error(values: Floats | Ints) -> Floats:
    """Of the mean over the last axis. NaN for a single value."""
    runs = values.shape[-1]
    error: Floats = values.std(-1) / (np.sqrt(runs - 1) if runs > 1 else np.nan)
    return error


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """Whole campaigns, one for each policy and run, with the settings that made them."""

    policies: tuple[str, ...]
    arms: pd.Index[str]
    discovered: Ints
    """Types discovered so far, by policy, run and round. Round 0 is the initial sample."""
    batches: Ints
    """Cells bought, by policy, run, round and arm. Round 0 is the initial sample."""
    cells: int
    mode: Mode
    min_cells: int
    rare_cells: RareCells
    tell_min_cells: bool
    notices: tuple[Notice, ...]

    @property
    def runs(self) -> int:
        return int(self.discovered.shape[1])

    @property
    def rounds(self) -> int:
        """The batches after the initial sample."""
        return int(self.discovered.shape[2]) - 1

    @property
    def initial(self) -> Ints:
        """Each arm's cells in the initial sample."""
        initial: Ints = self.batches[0, 0, 0]
        return initial

    def to_frame(self) -> pd.DataFrame:
        """The columns `policy, run, round, discovered`. `discovered` includes the types of the initial sample."""
        policy, run, round_ = np.indices(self.discovered.shape).reshape(3, -1)
        names = pd.Index(self.policies)[policy]
        return pd.DataFrame({"policy": names, "run": run, "round": round_, "discovered": self.discovered.ravel()})

    def allocations(self) -> pd.DataFrame:
        """The columns `policy, run, round, arm, cells`, with a row wherever an arm got cells."""
        policy, run, round_, arm = bought = self.batches.nonzero()
        names = pd.Index(self.policies)[policy]
        return pd.DataFrame(
            {"policy": names, "run": run, "round": round_, "arm": self.arms[arm], "cells": self.batches[bought]}
        )

    def regret(self) -> pd.DataFrame:
        """The oracle's discoveries minus each policy's, averaged over rounds: policies by runs.

        NaN if the oracle was not among the policies.
        """
        found = self.discovered[:, :, 1:].mean(2)
        best = found[self.policies.index("oracle")] if "oracle" in self.policies else np.nan
        return pd.DataFrame(best - found, index=pd.Index(self.policies, name="policy")).rename_axis(columns="run")

    def summary(self) -> pd.DataFrame:
        """Means over runs, by policy: types `discovered` in the end, how many of them are `new`, and `regret`.

        `new` counts from the initial sample. `_se` marks a standard error.
        """
        final, regret = self.discovered[:, :, -1], self.regret()
        new = final - self.discovered[:, :, 0]
        columns = {"discovered": final.mean(1), "new": new.mean(1), "new_se": standard_error(new)}
        columns |= {"regret": regret.to_numpy().mean(1), "regret_se": standard_error(regret.to_numpy())}
        return pd.DataFrame(columns, index=regret.index)

    @property
    def headline(self) -> str:
        """The policies from best to worst, in a sentence."""
        ranked = self.summary()["new"].sort_values(ascending=False, kind="stable")
        found = ", ".join(f"{policy} {new:,.1f}" for policy, new in ranked.items())
        return (
            f"New types after {amount(self.rounds, 'round')} of {amount(self.cells, 'cell')}, "
            f"as the mean of {amount(self.runs, 'run')}: {found}."
        )

    def saving(self, policy: str, *, against: str = "even", level: float = 0.9) -> Saving:
        """How many fewer cells `policy` needed than `against`, where both found as many types on average."""
        ours, theirs = (self.policies.index(parse_choice("policy", name, self.policies)) for name in (policy, against))
        curves = self.discovered[ours], self.discovered[theirs]
        return Saving(policy, against, self.cells * self.rounds, *cells_saved(*curves, self.cells, level), level)

    def __repr__(self) -> str:
        heading = (
            f"Replay: {self.runs:,} runs of {self.rounds:,} rounds of {self.cells:,} cells over {len(self.arms):,} "
            f"arms (mode={self.mode}, min_cells={self.min_cells}, rare_cells={self.rare_cells})"
        )
        table = self.summary().dropna(axis="columns").round(2).to_string()
        return "\n".join([heading, table, *(f"notice: {notice}" for notice in self.notices)])


@dataclass(frozen=True)
class Saving:
    """Cells that `policy` saved over `against`, out of `budget`. Negative if it needed more."""

    policy: str
    against: str
    budget: int
    cells: float
    lower: float
    upper: float
    level: float

    @property
    def verdict(self) -> Literal["saves", "costs", "unclear"]:
        """`unclear` if the interval holds zero."""
        return "saves" if self.lower > 0 else "costs" if self.upper < 0 else "unclear"

    def __str__(self) -> str:
        rival = "an even split" if self.against == "even" else self.against
        level = f"{percent(self.level)} interval"
        if self.verdict == "unclear":
            return (
                f"{self.policy} and {rival} are within noise of each other: the saving on a budget of {self.budget:,} "
                f"cells lies between {self.lower:z,.0f} and {self.upper:z,.0f} ({level})."
            )
        low, high = sorted([abs(self.lower), abs(self.upper)])
        return (
            f"{self.policy} needed {abs(self.cells):,.0f} {'fewer' if self.verdict == 'saves' else 'more'} cells than "
            f"{rival} to find as many types ({abs(self.cells) / self.budget:.0%} of a budget of {self.budget:,}; "
            f"{level} {low:,.0f} to {high:,.0f})."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """How forecasts and a policy would have done on an atlas's own cells."""

    forecasts: pd.DataFrame
    """One row for each forecast: `fold, arm, sample, seen, cells, expected_new, lower, upper, found`.

    From `seen` cells of the arm, `expected_new` types were forecast in `cells` held-out cells, which held `found`.
    `sample` is missing where cells were held out at random.
    """
    replay: Replay
    """The policy against `even`, from a small start."""
    saving: Saving
    hold_out: HoldOut
    share: float
    """The share of the atlas's cells that the forecasts worked with."""
    method: str
    min_cells: int
    level: float
    notices: tuple[Notice, ...]

    @property
    def error(self) -> float:
        """The mean of |log(1 + forecast) - log(1 + found)|."""
        return float(np.abs(np.log1p(self.forecasts["expected_new"]) - np.log1p(self.forecasts["found"])).mean())

    @property
    def coverage(self) -> float:
        """The share of intervals that held the number found. It should be `level` or more."""
        return float(self.forecasts["found"].between(self.forecasts["lower"], self.forecasts["upper"]).mean())

    def to_frame(self) -> pd.DataFrame:
        """A copy of `forecasts`."""
        return self.forecasts.copy()

    def summary(self) -> str:
        """The result in three sentences."""
        expected, found = self.forecasts[["expected_new", "found"]].sum()
        return (
            f"{len(self.forecasts):,} forecasts for held-out {self.hold_out} expected {expected:,.1f} new types in "
            f"all, and {found:,.0f} were found. The {percent(self.level)} intervals held {self.coverage:.0%} of the "
            f"results, and the mean log error was {self.error:.2f}. In replays, {self.saving}"
        )

    def __repr__(self) -> str:
        heading = f"Backtest (method={self.method}, min_cells={self.min_cells}, share={self.share:.2g})"
        return "\n".join([heading, self.summary(), *(f"notice: {notice}" for notice in self.notices)])
