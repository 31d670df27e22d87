"""The page of a `Plan`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gtbandit import pl
from gtbandit.forecasting import curve
from gtbandit.phrases import amount, apart, figure, interval
from gtbandit.pl.style import COLOURS
from gtbandit.planning import Plan, TargetFit
from gtbandit.planning.market import money
from gtbandit.report.backtests import evidence
from gtbandit.report.page import Formats, Page, Picture, Section, Table, Tile
from gtbandit.report.pictures import picture
from gtbandit.report.provenance import caveats, resolution
from gtbandit.report.worth import gain, shortfall, worth
from gtbandit.simulation import Backtest

LEADING = 10  # rows before the curves; longer tables go to the end of the page
ARMS_COLUMNS: Formats = {
    "cells_per_channel": ("Cells per channel", ",.0f"),
    "cost_per_channel": ("Cost per channel", money),
    "setup_cost": ("Setup cost", money),
    "min_channels": ("Least channels", ",.0f"),
    "max_channels": ("Most channels", ",.0f"),
    "pending_cells": ("Pending cells", ",.0f"),
    "setup_group": ("Setup group", "s"),
    "donor": ("Donor", "s"),
}


def plan_page(plan: Plan, backtest: Backtest | bool | None) -> Page:
    """The recommendation, the batch, its worth beside an even split, and the evidence."""
    table = plan.table.sort_values(["cells", "expected_new"], ascending=False, kind="stable")
    sections, appendices = [_batch(plan, table)], []
    if len(table) > LEADING:
        appendices.append(Section("Every arm", table=_arms(plan, table)))
    if plan.target is not None:
        missed = _missed(plan.target)
        sections.append(_target(plan.target, missed))
        if len(missed) > LEADING:
            appendices.append(Section("Every type that stays off target", table=_types(missed)))
    if plan.arms is not None:
        formats = {name: shown for name, shown in ARMS_COLUMNS.items() if name in plan.arms}
        appendices.append(Section("The prices and limits that were given", table=Table.of(plan.arms, "Arm", formats)))
    heading = "What the batch is worth" if table["cells"].any() else "What is left to find"
    sections.append(Section(heading, worth(plan), pictures=_curves(plan, table)))
    verdict, tested = evidence(plan, backtest)
    return Page(
        "Whether to sequence more" if plan.stop else "What to sequence next",
        plan.summary,
        tiles=_tiles(plan),
        caveats=[
            *caveats(plan.notices),
            *shortfall(plan),
            *[verdict] * (plan.target is None),
            resolution(plan.min_cells, plan.settings["scope"]),
        ],
        sections=[*sections, tested],
        settings=list(plan.settings.items()),
        recipe=f"gtbandit.plan(counts, {', '.join(f'{name}={text}' for name, text in plan.options.items())})",
        appendices=appendices,
        stop=plan.stop,
    )


def _tiles(plan: Plan) -> list[Tile]:
    table, target, level = plan.table, plan.target, plan.settings["level"]
    cells, arms = amount(table["cells"].sum(), "cell"), amount(int(np.count_nonzero(table["cells"])), "arm")
    if not table["cells"].any():
        return []
    label = "Best batch, not advised" if plan.stop else "Batch"
    if "channels" in table:
        tiles = [Tile(label, amount(table["channels"].sum(), "channel"), f"{cells} from {arms}")]
    else:
        tiles = [Tile(label, cells, f"from {arms}")]
    if plan.priced:
        limit = f"of a budget of {money(plan.budget)}" if plan.unit == "cost" else "setup included"
        tiles.append(Tile("Cost", money(table["cost"].sum()), limit))
    if target is not None:
        reached = f"{target.table['reached'].sum():,} of {len(target.table):,}"
        gaps = f"{target.gap_now:.1%} today; {target.even_gap:.1%} with {plan.rival}"
        return [*tiles, Tile("Gap to the target", f"{target.gap:.1%}", gaps), Tile("Types on target", reached)]
    ours, _ = apart(plan.expected_new, plan.even_expected_new)
    tiles.append(Tile("New types expected", ours, interval(plan.lower, plan.upper, level)))
    if plan.stop:
        return [*tiles, Tile("New types needed", f"{plan.settings['stop_below']:,g}", "to make the batch worth buying")]
    return [*tiles, gain(plan)]


def _batch(plan: Plan, table: pd.DataFrame) -> Section:
    bought = int(np.count_nonzero(table["cells"]))
    shown = table if len(table) <= LEADING else table.head(min(bought, LEADING) or LEADING)
    heading = "The batch" if not plan.stop else "The best batch, should you go on" if bought else "Why no arm is bought"
    text = "An arm is something that you can choose to sequence, such as a tissue."
    if len(shown) < len(table):
        text += f" This batch uses {bought:,} of {len(table):,}. All of them are listed at the end, with reasons."
    return Section(heading, [text], table=_arms(plan, shown, rest=table[len(shown) :]))


def _arms(plan: Plan, table: pd.DataFrame, rest: pd.DataFrame | None = None) -> Table:
    """A row for each arm of `table`, one for the arms bought in the `rest`, and the total."""
    formats: dict[str, Callable[[float], str]] = {"channels": "{:,}".format} if "channels" in table else {}
    formats |= {"cells": "{:,}".format} | ({"cost": money} if plan.priced else {}) | {"expected_new": figure}
    headings = ["Arm", *(name.capitalize() for name in list(formats)[:-1]), "New types", "Why"]

    def total(name: str, part: pd.DataFrame) -> list[str]:
        return [name, *(show(part[key].sum()) for key, show in formats.items()), ""]

    rows = [
        [str(arm), *(show(row[key]) if row["cells"] else "–" for key, show in formats.items()), row["reason"]]
        for arm, row in zip(table.index, table.to_dict("records"), strict=True)
    ]
    others = 0 if rest is None else int(np.count_nonzero(rest["cells"]))
    totals = [total(amount(others, "more arm"), rest)] if rest is not None and others else []
    if plan.table["cells"].any():
        totals.append([*total("Total", plan.table)[:-2], apart(plan.expected_new, plan.even_expected_new)[0], ""])
    return Table(headings, rows, words=["Why"], totals=totals, muted_from=int(np.count_nonzero(table["cells"])) or None)


def _missed(target: TargetFit) -> pd.DataFrame:
    """The types off target, those that lack the largest share of their cells first."""
    missed = target.table[~target.table["reached"]]
    return missed.iloc[np.argsort((missed["expected"] / missed["wanted"]).to_numpy(), kind="stable")]


def _types(types: pd.DataFrame) -> Table:
    cells = {"now": "Cells before", "expected": "After the batch", "wanted": "Wanted"}
    return Table.of(types, "Type", {key: (name, ",.0f") for key, name in cells.items()} | {"reason": ("Why", "s")})


def _target(target: TargetFit, missed: pd.DataFrame) -> Section:
    text = f"The target is {target.goal}. A gap of 0% meets it, and 100% is as far off as an atlas can be. "
    if missed.empty:
        return Section("The target", [text + "Every type is expected to be on target."])
    text += f"Still off target: {len(missed):,} of {amount(len(target.table), 'type')}"
    text += f", of which these {LEADING} are furthest short." if len(missed) > LEADING else "."
    return Section("The target", [text], table=_types(missed.head(LEADING)))


def _curves(plan: Plan, table: pd.DataFrame) -> list[Picture]:
    counts, settings, pictures = plan.counts, plan.settings, []
    if len(plan.curve) > 1 and plan.curve["expected_new"].any():
        gains = "New types" if plan.target is None else "The gap"
        caption = "Where the line flattens, a larger batch adds little."
        pictures.append(picture(pl.budget, plan, f"{gains} against the size of the batch", caption))
    sampled = counts.arms[counts.cells > 0]
    curves = curve(
        counts,
        cells=max(int(table["cells"].max()), int(np.median(counts.cells[counts.cells > 0]))),
        points=24,
        donor=None if settings["donor"] == "by arm" else settings["donor"],
        **{name: settings[name] for name in ("min_cells", "scope", "level")},
    )
    caption = "Each arm on its own, from the counts alone. A curve that still rises has types left to find."
    caption += " Types that other arms have discovered are not counted." * (settings["scope"] == "atlas")
    named = [arm for arm in table.index if arm in sampled][: len(COLOURS) if len(sampled) <= len(COLOURS) else 3]
    return [*pictures, picture(pl.curves, curves, "Discovery curves", caption, arms=named)]
