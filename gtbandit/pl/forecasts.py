"""Pictures of `estimate` and `curve`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gtbandit.counts import Counts
from gtbandit.errors import InputError
from gtbandit.forecasting import curve
from gtbandit.options import parse_choice, parse_whole
from gtbandit.phrases import amount, percent
from gtbandit.pl.style import BLUE, COLOURS, MARKERS, TOP, axes, count_ticks, expect, legend, name_ticks, title

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def estimate(table: pd.DataFrame, *, top: int = TOP, ax: Axes | None = None) -> Axes:
    """The `top` arms by expected new types, with their intervals. A hollow dot marks an arm with a `note`."""
    expect("estimate", table, pd.DataFrame, "estimate", ["expected_new", "lower", "upper", "note"])
    shown = table.sort_values("expected_new", ascending=False, kind="stable").head(parse_whole("top", top))
    ax, y, weak = axes(ax, rows=len(shown)), np.arange(len(shown)), (shown["note"].fillna("") != "").to_numpy()
    ax.hlines(y, shown["lower"], shown["upper"], color=BLUE, alpha=0.4, linewidth=3)
    dot: dict[str, Any] = {"color": BLUE, "clip_on": False, "in_layout": False}
    ax.plot(shown["expected_new"][~weak], y[~weak], "o", **dot)
    if weak.any():
        (hollow,) = ax.plot(shown["expected_new"][weak], y[weak], "o", markerfacecolor="white", **dot)
        legend(ax, [(hollow, "See the arm's note")], loc="best")
    name_ticks(ax.yaxis, shown.index)
    count_ticks(ax.xaxis, whole=False)
    more = f" in {table.attrs['cells']:,} more cells" if "cells" in table.attrs else ""
    what = "Types new to the arm" if table.attrs.get("scope") == "arm" else "New types"
    ax.set(xlabel=what + more, xlim=(0, None), ylim=(len(shown) - 0.5, -0.5))
    title(ax, _settings(table) + f"\nThe top {len(shown):,} of {len(table):,} arms" * (len(shown) < len(table)))
    return ax


def curves(result: pd.DataFrame | Counts, *, arms: Sequence[str] | str | None = None, ax: Axes | None = None) -> Axes:
    """Each arm's discovery curve: solid up to its cells so far, and dashed beyond them.

    `result` is the table of `curve`, or counts to make it from. Up to six `arms` are drawn in colour with their
    intervals, by default those with the most left to find. The others are grey.
    """
    from matplotlib.collections import LineCollection

    table = curve(result) if isinstance(result, Counts) else result
    expect("curves", table, pd.DataFrame, "curve", ["arm", "cells", "types", "lower", "upper", "part"])
    ahead = table[table["part"] != "rarefaction"].groupby("arm", sort=False)["types"]
    left = (ahead.last() - ahead.first()).reindex(table["arm"].unique())
    named = [arms] if isinstance(arms, str) else arms
    if named is None:
        named = list(left.sort_values(ascending=False, kind="stable").index[: len(COLOURS)])
    if not 0 < len(named) <= len(COLOURS):
        raise InputError(f"arms must name 1 to {len(COLOURS)} arms, not {len(named):,}: more colours are hard to tell.")
    named, ax, entries = [parse_choice("arm", name, list(left.index)) for name in named], axes(ax), []
    for name, colour, marker in zip(named, COLOURS, MARKERS, strict=False):
        own = table[table["arm"] == name]
        ax.fill_between(own["cells"], own["lower"], own["upper"], color=colour, alpha=0.13, linewidth=0)
        for skipped, style in (("extrapolation", "-"), ("rarefaction", "--")):
            ax.plot(*own.loc[own["part"] != skipped, ["cells", "types"]].to_numpy().T, style, color=colour)
        seen = own[own["part"] == "observed"]
        entries.append((ax.plot(seen["cells"], seen["types"], marker, color=colour, zorder=3)[0], name))
    if rest := len(left) - len(set(named)):
        others = table[~table["arm"].isin(named)]
        for skipped, style in (("rarefaction", "--"), ("extrapolation", "-")):
            part = others[others["part"] != skipped]
            points = part[["cells", "types"]].to_numpy()
            paths = [points[rows] for rows in part.groupby("arm").indices.values()]
            ax.add_collection(LineCollection(paths, colors="0.75", linewidths=0.6, linestyles=style, zorder=0))
        entries.append((ax.plot([], [], color="0.75")[0], amount(rest, "other arm")))
    legend(ax, entries, loc="best")
    count_ticks(ax.xaxis)
    count_ticks(ax.yaxis)
    what = "Types that the atlas owes to the arm" if table.attrs.get("scope") == "atlas" else "Types in the arm"
    ax.autoscale_view()
    ax.set(xlabel="Cells from the arm (dashed: forecast)", ylabel=what, xlim=(0, None), ylim=(0, None))
    title(ax, _settings(table))
    return ax


def _settings(table: pd.DataFrame) -> str:
    """Empty for a table that has lost its `attrs`, as one read back from a text file has."""
    if not {"method", "level", "min_cells"} <= set(attrs := table.attrs):
        return ""
    return f"{attrs['method']}, {percent(attrs['level'])} intervals, min_cells {attrs['min_cells']:,}"
