"""The plain pages: counts, forecasts, replays, power and assigned types."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from gtbandit import pl
from gtbandit.counts import Counts
from gtbandit.forecasting.table import summarise_estimate
from gtbandit.pl.atlas import NAMED
from gtbandit.pl.style import TOP
from gtbandit.planning import Power
from gtbandit.planning.detection import summarise_rarest
from gtbandit.report.page import Page, Section, Table
from gtbandit.report.pictures import picture
from gtbandit.report.provenance import caveats, resolution
from gtbandit.simulation import Replay

if TYPE_CHECKING:
    from gtbandit.pp import Assignment


def counts_page(counts: Counts) -> Page:
    """The page of `tally`."""
    table, arms = counts.overview(), len(counts.arms)
    formats = {"cells": ("Cells", ","), "types": ("Types", ","), "own": ("Types in no other arm", ",")}
    if counts.samples is not None:
        formats["samples"] = ("Samples", ",")
    if counts.unassigned.any():
        formats["unassigned"] = ("Unassigned cells", ",")
    caption = "Types are grouped by the arm where they are commonest."
    rows = min(arms, NAMED) + 9 * (len(counts.types) <= NAMED) + 2
    sections = [
        Section("Where the types are", pictures=[picture(pl.occurrence, counts, "Types by arm", caption, rows=rows)]),
        Section("The arms", table=Table.of(table, "Arm", formats)),
    ]
    return Page("What has been sequenced", f"{counts.summary}.", caveats=caveats(counts.notices), sections=sections)


def estimate_page(table: pd.DataFrame) -> Page:
    """The page of `estimate`."""
    settings, table = table.attrs, table.sort_values("expected_new", ascending=False, kind="stable")
    formats = {
        "sequenced": ("Cells so far", ","),
        "types": ("Types so far", ","),
        "expected_new": ("New types", ",.2f"),
    }
    formats |= {"lower": ("Lower", "z,.0f"), "upper": ("Upper", ",.0f")}
    formats |= {"note": ("Note", "s")} if table["note"].any() else {}
    caption = "Each arm on its own. Arms can share new types, so their forecasts do not add up."
    drawn = picture(pl.estimate, table, "New types by arm", caption, rows=min(len(table), TOP))
    return Page(
        "What is left to find",
        summarise_estimate(table),
        caveats=[*caveats(settings["notices"]), resolution(settings["min_cells"], settings["scope"])],
        sections=[
            Section("The forecast", pictures=[drawn]),
            Section("The arms", table=Table.of(table, "Arm", formats)),
        ],
        settings=[(str(name), value) for name, value in settings.items() if name != "notices"],
    )


def replay_page(replay: Replay) -> Page:
    """The page of `simulate`."""
    table = replay.summary().sort_values("new", ascending=False, kind="stable")
    best = next((name for name in table.index if name != "oracle"), "oracle")
    formats = {"discovered": ("Types in the end", ",.1f"), "new": ("New types", ",.1f"), "new_se": ("± s.e.", ",.1f")}
    text = [
        str(replay.saving(name)) for name in table.index if "even" in table.index and name not in ("even", "oracle")
    ]
    if "oracle" in table.index:
        formats |= {"regret": ("Regret", "z,.2f"), "regret_se": ("± s.e.", ",.2f")}
        text.append("The oracle knows the whole atlas. Regret is how many types a policy trails it by, on average.")
    rows = min(len(replay.arms), TOP)
    pictures = [
        picture(pl.discovery, replay, "Types discovered", "Each policy drew from the same cells.", rows=12),
        picture(pl.exploration, replay, "Where the cells went", "Darker is more.", policy=best, rows=rows),
    ]
    names = ("cells", "rounds", "runs", "mode", "min_cells", "rare_cells", "tell_min_cells")
    return Page(
        "Replayed campaigns",
        replay.headline,
        caveats=[*caveats(replay.notices), resolution(replay.min_cells)],
        sections=[Section("The policies", table=Table.of(table, "Policy", formats), pictures=pictures, points=text)],
        settings=[(name, getattr(replay, name)) for name in names],
    )


def power_page(result: Power) -> Page:
    """The page of `power`."""
    formats = {"frequency": ("Frequency", ".4%"), "spread": ("Spread between donors", ".2f")}
    table = Table.of(result.table, "Type", formats | {"probability": ("Chance of enough cells", ".1%")})
    drawn = picture(pl.power, result, "The chance against the cells", "The diamond marks the answer.")
    return Page(
        "How many cells to sequence",
        result.summary,
        caveats=[*caveats(result.notices), "Frequencies are taken as exact, and types as independent."],
        sections=[Section("The types", table=table, pictures=[drawn])],
        settings=[("min_cells", result.min_cells)],
    )


def rarest_page(table: pd.DataFrame) -> Page:
    """The page of `rarest_detectable`."""
    settings, table = table.attrs, table.sort_values("frequency", kind="stable")
    formats = {"cells": ("Cells", ","), "samples": ("Samples", ","), "spread": ("Spread between donors", ".2f")}
    return Page(
        "The rarest type that each arm would have shown",
        summarise_rarest(table),
        caveats=caveats(settings["notices"]),
        sections=[Section("The arms", table=Table.of(table, "Arm", formats | {"frequency": ("Frequency", ".4%")}))],
        settings=[(name, settings[name]) for name in ("min_cells", "probability")],
    )


def assignment_page(result: Assignment) -> Page:
    """The page of `pp.assign_types`."""
    found = result.novel.assign(markers=result.novel["markers"].map(", ".join))
    formats = {"cells": ("Cells", ","), "nearest": ("Nearest known type", "s"), "markers": ("Markers", "s")}
    sections = [Section("Novel types", table=Table.of(found, "Type", formats))] if len(found) else []
    labels = Table.of(result.cells.to_frame("cells"), "Label", {"cells": ("Cells", ",")})
    return Page(
        "The types in a new batch",
        result.summary,
        caveats=[
            *caveats(result.notices),
            "These labels are a model's. Check a novel type's markers before naming it.",
        ],
        sections=[*sections, Section("Every label", table=labels)],
        settings=[(name, getattr(result, name)) for name in ("min_cells", "genes", "key_added")],
    )
