"""A backtest in words and pictures: as the evidence for a plan, or as a page of its own."""

import numpy as np

from gtbandit import pl
from gtbandit.errors import InputError
from gtbandit.phrases import amount, figure, percent
from gtbandit.planning import Plan
from gtbandit.policies import POLICIES
from gtbandit.report.page import Page, Picture, Section, Table, Tile
from gtbandit.report.pictures import picture
from gtbandit.report.provenance import caveats, resolution
from gtbandit.simulation import Backtest, backtest
from gtbandit.simulation.backtesting import FEW_FOUND

HEADING = "Would it have been right? A backtest on your own cells"
UNCHECKED = "The forecast has not been checked against your own cells: there is no backtest."


def evidence(plan: Plan, given: Backtest | bool | None) -> tuple[str, Section]:
    """A verdict in a sentence, and its section: on the backtest `given`, or else on one with the plan's settings."""
    settings, policy, points = plan.settings, plan.settings["policy"], []
    if given is False:
        return UNCHECKED, Section(HEADING, ["No backtest was asked for."])
    if not isinstance(given, Backtest):
        if policy not in POLICIES:
            points.append(f'The replays use bayes-gt. To judge "{policy}", run a backtest with that policy.')
        options = {name: settings[name] for name in ("mode", "min_cells", "level")}
        try:
            given = backtest(plan.counts, policy="bayes-gt" if points else policy, rng=settings["seed"] or 0, **options)
        except InputError as error:
            return UNCHECKED, Section(HEADING, [f"No backtest could be run. {error}"])
    untested = {
        "the target": plan.target is not None,
        "prices and limits": plan.arms is not None,
        "types new to one arm": settings["scope"] == "arm",
        "arms never sampled": not plan.table.index[plan.table["cells"] > 0].isin(_sampled(plan)).all(),
        "the reference": "reference" in plan.options,
    }
    if names := [name for name, used in untested.items() if used]:
        points.append(f"It tests forecasts of types new to the atlas. It does not test {', nor '.join(names)}.")
    own = [notice for notice in given.notices if notice not in plan.counts.notices]
    section = Section(HEADING, _findings(given), pictures=_pictures(given), points=[*caveats(own), *points])
    return _verdict(given), section


def backtest_page(result: Backtest) -> Page:
    """The page of `backtest`."""
    expected, found = result.forecasts[["expected_new", "found"]].sum()
    saving, level = result.saving, percent(result.level)
    formats = {"sample": ("Sample held out", "s")} if result.hold_out == "samples" else {}
    formats |= {"seen": ("Cells seen", ","), "cells": ("Cells held out", ","), "expected_new": ("Forecast", ",.1f")}
    formats |= {"lower": ("Lower", "z,.0f"), "upper": ("Upper", ",.0f"), "found": ("Found", ",")}
    settings = [(name, getattr(result, name)) for name in ("method", "hold_out", "share", "min_cells", "level")]
    return Page(
        "Backtest",
        result.summary(),
        tiles=[
            Tile("New types forecast", figure(expected), f"{found:,.0f} were found"),
            Tile("Intervals that held", f"{result.coverage:.0%}", f"The aim is {level} or more"),
            Tile(
                "Cells saved", f"{saving.cells:z,.0f}", f"{level} interval {saving.lower:z,.0f} to {saving.upper:z,.0f}"
            ),
        ],
        caveats=[*caveats(result.notices), resolution(result.min_cells)],
        sections=[Section("What was tested", _findings(result), pictures=_pictures(result))],
        settings=[*settings, ("policy", saving.policy), ("mode", result.replay.mode), ("runs", result.replay.runs)],
        appendices=[Section("Every forecast", table=Table.of(result.forecasts.set_index("arm"), "Arm", formats))],
    )


def _sampled(plan: Plan) -> list[str]:
    return [*plan.counts.arms[plan.counts.cells > 0], *plan.settings["gates"]]


def _verdict(result: Backtest) -> str:
    """What of the backtest belongs beside the recommendation, the bad news above all."""
    expected, found = result.forecasts[["expected_new", "found"]].sum()
    said = f"A backtest on your own cells forecast {figure(expected)} new types where there were {found:,.0f}"
    level = percent(result.level)
    noise = np.sqrt(result.level * (1 - result.level) / len(result.forecasts))
    if result.coverage < result.level - 2 * noise:
        said += f". Its {level} intervals held only {result.coverage:.0%} of results: they run too narrow"
    elif found < FEW_FOUND:
        said += ", which is too few to judge it by"
    else:
        said += f", and its {level} intervals held {result.coverage:.0%} of results"
    return said + "." + " In replays, the policy did worse than an even split." * (result.saving.verdict == "costs")


def _findings(result: Backtest) -> list[str]:
    expected, found = result.forecasts[["expected_new", "found"]].sum()
    hidden = "a whole sample" if result.hold_out == "samples" else "further cells of one arm"
    return [
        f"From {result.share:.0%} of your cells, {result.method} made {amount(len(result.forecasts), 'forecast')}, "
        f"each for {hidden} that it had not seen. It expected {figure(expected)} new types in all, and there were "
        f"{found:,.0f}. Its {percent(result.level)} intervals held {result.coverage:.0%} of the results.",
        f"In {amount(result.replay.runs, 'campaign')} replayed on your atlas, {result.saving}"
        if result.saving.policy != result.saving.against
        else "The policy is an even split, so there is no saving over one to measure.",
    ]


def _pictures(result: Backtest) -> list[Picture]:
    return [
        picture(pl.backtest, result, "Forecast against found", "A point on the dashed line was exactly right."),
        picture(pl.discovery, result.replay, "Replayed campaigns", "Each policy drew from the same cells."),
    ]
