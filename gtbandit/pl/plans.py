"""Pictures of `plan` and `power`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gtbandit.options import parse_whole
from gtbandit.phrases import amount, figure, percent
from gtbandit.pl.style import BLUE, GREY, RED, TOP, axes, count_ticks, expect, legend, name_ticks, title
from gtbandit.planning.detection import Power
from gtbandit.planning.result import Plan

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

UNITS = {"cells": "Cells in the batch", "channels": "Channels in the batch", "cost": "Budget"}


def plan(result: Plan, *, top: int = TOP, ax: Axes | None = None) -> Axes:
    """The cells to sequence from the `top` arms, each with the new types expected of it."""
    expect("plan", result, Plan, "plan")
    table = result.table.sort_values(["cells", "expected_new"], ascending=False, kind="stable")
    bought, top = table[table["cells"] > 0], parse_whole("top", top)
    shown = (table if len(table) <= top or bought.empty else bought).head(top)
    ax = axes(ax, rows=len(shown))
    bars = ax.barh(np.arange(len(shown)), shown["cells"], color=GREY if result.stop else BLUE, height=0.7)
    labels = []
    for row in shown.to_dict("records"):
        channels = f"{row['channels']:,} ch., " if "channels" in row else ""
        labels.append(f"{channels}{figure(row['expected_new'])} new" if row["cells"] else "")
    ax.bar_label(bars, labels, padding=3, size="small")
    name_ticks(ax.yaxis, shown.index)
    count_ticks(ax.xaxis)
    ax.set(xlabel="Cells to sequence", xlim=(0, 1.3 * max(shown["cells"].max(), 1)), ylim=(len(shown) - 0.5, -0.5))
    heading = f"{figure(result.expected_new)} new types expected ({result.lower:,.0f} to {result.upper:,.0f})"
    used = f"\n{len(bought):,} of {len(table):,} arms get cells" * (len(shown) < len(table))
    heading = "Stop: only " * result.stop + heading + used + f"; the top {top:,} are shown" * (len(bought) > top)
    title(ax, "This plan buys nothing" if bought.empty else heading)
    return ax


def budget(result: Plan, *, ax: Axes | None = None) -> Axes:
    """Expected new types against the size of the batch, beside an even split. With a target, the gap to it."""
    expect("budget", result, Plan, "plan")
    ax, table, target = axes(ax), result.curve.sort_values("budget"), result.target
    column = "expected_new" if target is None else "gap"
    (line,) = ax.plot(table["budget"], table[column], color=BLUE, marker=".")
    (even,) = ax.plot(table["budget"], table[f"even_{column}"], color=GREY, linestyle="--")
    (dot,) = ax.plot(result.budget, result.expected_new if target is None else target.gap, "D", color=RED)
    names = ("Best arm", "Any arm") if result.settings["mode"] == "incidence" else ("Planned split", "Even split")
    entries: list[tuple[Artist, str]] = [(dot, "This plan"), (line, names[0]), (even, names[1])]
    if target is None:
        band = ax.fill_between(table["budget"], table["lower"], table["upper"], color=BLUE, alpha=0.13, linewidth=0)
        entries.insert(2, (band, f"Its {percent(result.settings['level'])} interval"))
    legend(ax, entries, loc="best")
    count_ticks(ax.xaxis)
    count_ticks(ax.yaxis, whole=False)
    if target is not None:
        ax.yaxis.set_major_formatter(lambda gap, _: f"{100 * gap:.3g}%")
    what = "Expected new types" if target is None else "Gap to the target (0 meets it)"
    ax.set(xlabel=UNITS[result.unit], ylabel=what, xlim=(0, None), ylim=(0, None))
    return ax


def power(result: Power, *, ax: Axes | None = None) -> Axes:
    """The probability of success against the cells sequenced, with the answer marked."""
    expect("power", result, Power, "power")
    ax = axes(ax)
    ax.plot(result.curve["cells"], result.curve["probability"], color=BLUE)
    ax.plot([0, result.cells, result.cells], [result.probability, result.probability, 0], ":", color=GREY)
    (dot,) = ax.plot(result.cells, result.probability, "D", color=RED)
    legend(ax, [(dot, f"{result.cells:,} cells: {result.probability:.1%}")], loc="lower right")
    count_ticks(ax.xaxis)
    ax.yaxis.set_major_formatter("{x:.0%}")
    wanted = f"Chance of at least {amount(result.min_cells, 'cell')} of every type"
    ax.set(xlabel="Cells sequenced", ylabel=wanted, xlim=(0, None), ylim=(0, 1.03))
    return ax
