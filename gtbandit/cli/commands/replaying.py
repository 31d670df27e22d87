"""`gtbandit simulate` and `gtbandit backtest`."""

import re
from argparse import ArgumentTypeError
from dataclasses import asdict
from typing import Any

import gtbandit as gtb
from gtbandit.cli.answer import Answer, attributes, pinned
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.flags import THOUSANDS, number
from gtbandit.cli.inputs import read_counts
from gtbandit.cli.terminal import first_rows, progress
from gtbandit.errors import InputError


def simulate(args: Arguments) -> Answer:
    """Means by policy at a terminal, and every round of every run for pipelines."""
    options = args.pick("cells", "rounds", "runs", "mode", "min_cells", "rare_cells", "rng", "n_jobs")
    options["tell_min_cells"] = not args.get("no_tell_min_cells")
    if names := args.get("policies"):
        options["policies"] = ",".join(names).split(",")
    words = _uncomma(args.get("initial"))
    options["initial"] = _initial(words)
    counts = read_counts(args)
    if (
        len(words) == 1
        and len(counts.arms) > 1
        and re.fullmatch(rf"\d+(,[1-9]\d*){{{len(counts.arms) - 1}}}", words[0])
    ):
        raise InputError(f"--initial {words[0]} could be one number, or one for each arm. Write it without commas.")
    with progress("Replaying") as bar:
        result = gtb.simulate(counts, progress=bar, **options)
    means = result.summary()
    settings = attributes(result, "cells", "rounds", "runs", "policies", "mode", "min_cells", "rare_cells")
    initial = dict(zip(result.arms, result.initial.tolist(), strict=True))
    return Answer(
        result=result,
        counts=counts,
        summary=result.headline,
        blocks=[means.dropna(axis="columns").reset_index(), [pinned(result.min_cells)]],
        table=result.to_frame().assign(min_cells=result.min_cells),
        settings=settings | {"tell_min_cells": result.tell_min_cells, "initial": initial},
        figures={"policies": means.reset_index()},
        notices=result.notices,
        plots={"plot": lambda: gtb.pl.discovery(result), "plot_exploration": lambda: gtb.pl.exploration(result)},
        tables={"allocations": result.allocations},
    )


def _uncomma(words: list[str]) -> list[str]:
    """The words, with a list such as 50,40,30 split. Commas between thousands stay."""
    if len(words) == 1 and re.fullmatch(r"\d+(,\d+)+", words[0]) and not THOUSANDS.fullmatch(words[0]):
        return words[0].split(",")
    return words


def _initial(words: list[str]) -> Any:
    pairs = [word.rpartition("=") for word in words]
    try:
        cells = [number(text) for _, _, text in pairs]
    except ArgumentTypeError as error:
        raise InputError(f"--initial {error} Files go before it.") from error
    if not any(named for _, named, _ in pairs):
        return cells[0] if len(cells) == 1 else cells
    by_arm = {arm: size for (arm, named, _), size in zip(pairs, cells, strict=True) if named}
    if len(by_arm) < len(cells):
        raise InputError("Give --initial plain numbers, or ARM=N once for each arm.")
    return by_arm


def backtest(args: Arguments) -> Answer:
    """Sums by arm at a terminal, and every forecast for pipelines."""
    counts = read_counts(args)
    options = args.pick("hold_out", "share", "folds", "runs", "method", "policy", "mode", "min_cells", "level", "rng")
    with progress("Backtesting") as bar:
        result = gtb.backtest(counts, progress=bar, n_jobs=args.get("n_jobs"), **options)
    by_arm = result.forecasts.groupby("arm", sort=False).agg(
        forecasts=("fold", "size"), expected_new=("expected_new", "sum"), found=("found", "sum")
    )
    settings = attributes(result, "hold_out", "share", "method", "min_cells", "level")
    settings |= attributes(result.replay, "runs", "mode") | {"policy": result.saving.policy, "folds": args.get("folds")}
    return Answer(
        result=result,
        counts=counts,
        summary=result.summary(),
        blocks=[*first_rows(by_arm.reset_index()), [pinned(result.min_cells)]],
        table=result.to_frame().assign(min_cells=result.min_cells),
        settings=settings,
        figures=attributes(result, "error", "coverage")
        | {"saving": asdict(result.saving) | {"verdict": result.saving.verdict}},
        notices=result.notices,
        plots={"plot": lambda: gtb.pl.backtest(result), "plot_discovery": lambda: gtb.pl.discovery(result.replay)},
    )
