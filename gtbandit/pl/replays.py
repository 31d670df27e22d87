"""Pictures of `simulate` and `backtest`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gtbandit.options import parse_choice, parse_probability, parse_whole
from gtbandit.phrases import percent
from gtbandit.pl.style import (
    BASELINES,
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    RED,
    TOP,
    axes,
    count_ticks,
    expect,
    legend,
    name_ticks,
    title,
)
from gtbandit.simulation.results import Backtest, Replay

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def discovery(runs: Replay, *, level: float = 0.5, ax: Axes | None = None) -> Axes:
    """Mean types discovered after each round, by policy, in a band that holds the middle `level` of the runs."""
    expect("discovery", runs, Replay, "simulate")
    level, ax = parse_probability("level", level), axes(ax)
    rounds, means = np.arange(runs.rounds + 1), runs.discovered.mean(1)
    bands = np.quantile(runs.discovered, [(1 - level) / 2, (1 + level) / 2], axis=1)
    rivals = [name for name in runs.policies if name not in BASELINES]
    entries = []
    for at in np.argsort(-means[:, -1], kind="stable"):
        name = runs.policies[at]
        lap, slot = divmod(rivals.index(name) if name in rivals else 0, len(COLOURS))
        own = {"color": COLOURS[slot], "marker": MARKERS[(slot + lap) % len(MARKERS)]}
        (line,) = ax.plot(rounds, means[at], markersize=4, markevery=1 + runs.rounds // 12, **BASELINES.get(name, own))
        ax.fill_between(rounds, *bands[:, at], color=line.get_color(), alpha=0.12, linewidth=0)
        entries.append((line, f"{name} ({means[at, -1]:,.1f})"))
    legend(ax, entries, loc="best")
    count_ticks(ax.xaxis)
    count_ticks(ax.yaxis)
    ax.set(xlabel=f"Round ({runs.cells:,} cells each)", ylabel="Types discovered", xlim=(0, max(runs.rounds, 1)))
    title(ax, f"Mean of {runs.runs:,} runs, and their middle {percent(level)}" if runs.runs > 1 else "One run")
    return ax


def exploration(runs: Replay, *, policy: str | None = None, top: int = TOP, ax: Axes | None = None) -> Axes:
    """The mean share of each round's cells that `policy` gave to each of its `top` arms.

    The default policy is the first that is not `oracle` or `random`.
    """
    expect("exploration", runs, Replay, "simulate")
    usual = next((name for name in runs.policies if name not in BASELINES), runs.policies[0])
    policy = parse_choice("policy", usual if policy is None else policy, runs.policies)
    shares = runs.batches[runs.policies.index(policy), :, 1:].mean(0).T / runs.cells
    shown = np.argsort(-shares.sum(1), kind="stable")[: parse_whole("top", top)]
    ax = axes(ax, rows=len(shown))
    extent = (0.5, runs.rounds + 0.5, len(shown) - 0.5, -0.5)
    image = ax.imshow(shares[shown], cmap="Blues", vmin=0, aspect="auto", extent=extent, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Share of the round's cells", format=lambda share, _: f"{100 * share:.3g}%")
    name_ticks(ax.yaxis, runs.arms[shown])
    count_ticks(ax.xaxis)
    ax.set_xlabel("Round")
    part = f"\n{len(shown):,} of {len(runs.arms):,} arms, with {shares[shown].sum() / shares.sum():.0%} of the cells"
    title(ax, f"Where {policy} sequenced" + part * (len(shown) < len(runs.arms)))
    return ax


def backtest(result: Backtest, *, ax: Axes | None = None) -> Axes:
    """Each forecast and its interval against the new types really found. `discovery(result.replay)` shows the rest."""
    expect("backtest", result, Backtest, "backtest")
    ax, table = axes(ax), result.forecasts
    # Ties in the number found are spread sideways in order of their forecast, so that each interval can be seen.
    ties = table.groupby("found")["expected_new"]
    x = table["found"] + 0.3 * ((ties.rank(method="first") - 0.5) / ties.transform("size") - 0.5)
    held = table["found"].between(table["lower"], table["upper"])
    end = 1.15 * max(table["found"].max(), table["upper"].max(), 2)
    entries = [(ax.plot([0, end], [0, end], color=GREY, linewidth=1, linestyle="--")[0], "Exactly right")]
    for rows, colour, marker, word in ((held, BLUE, "o", "held"), (~held, RED, "X", "missed")):
        bounds = table["lower"][rows], table["upper"][rows]
        ax.vlines(x[rows], *bounds, color=colour, alpha=min(0.4, 3 / np.sqrt(len(table))), linewidth=1)
        (dots,) = ax.plot(x[rows], table["expected_new"][rows], marker, color=colour, markersize=4, alpha=0.8)
        entries.append((dots, f"Interval {word} ({rows.sum():,})"))
    steps = [1, 2, 5] if end < 500 else [1]
    ticks = [0, *(step * 10**power for power in range(16) for step in steps if step * 10**power <= end)]
    scale = (lambda value: np.log1p(np.maximum(value, -0.9)), np.expm1)
    ax.set_xscale("function", functions=scale)
    ax.set_yscale("function", functions=scale)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set(xlim=(-0.3, end), ylim=(-0.1, end), ylabel="New types forecast")
    ax.set_xlabel(f"New types found in held-out {result.hold_out}")
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, frameon=False, columnspacing=0.8)
    title(ax, f"The {percent(result.level)} intervals held {result.coverage:.0%} of {len(table):,} results")
    return ax
