"""`gtbandit plan` and `gtbandit power`."""

from argparse import ArgumentTypeError
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

import gtbandit as gtb
from gtbandit.cli.answer import Answer, attributes, defaults, pinned
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.flags import INPUT, number
from gtbandit.cli.inputs import read_context, read_counts
from gtbandit.cli.terminal import ROWS, first_rows
from gtbandit.errors import InputError
from gtbandit.planning.detection import summarise_rarest

SIZES = ("cells", "budget", "channels")
CHIPS = ("channels_per_chip", "chips_per_day")
EMPTY_TABLES = {"run_sheet": "order day chip position arm", "run_order": "first second bias variance per_rho kappa"}


def plan(args: Arguments) -> Answer:
    """The next batch, and its run sheet if that is asked for."""
    if not args.pick(*SIZES):
        raise InputError("Give the size of the batch, as --cells, --budget or --channels.")
    if "cells" in args.given:
        args.refuse(SIZES[1:], "--cells already gives the size of the batch")
    if not (scheduled := args.pick("run_sheet", "run_order")):
        args.refuse(CHIPS, "there is no --run-sheet to lay out")
    counts = read_counts(args)
    options, said = read_context(args)
    options |= args.pick(*SIZES, "arms", "mode", "policy", "min_cells", "scope", "donor", "stop_below", "level", "rng")
    result = gtb.plan(counts, target=_number_or_text(args.get("target")), **options)
    notices, tables = [*result.notices, *said], {"curve": lambda: result.curve}
    if scheduled and not result.table["cells"].any():  # A plan that buys nothing is an answer, not an error.
        tables |= {key: partial(pd.DataFrame, columns=columns.split()) for key, columns in EMPTY_TABLES.items()}
    elif scheduled:
        sheet = gtb.planning.run_sheet(result, **args.pick(*CHIPS, "rng"))
        tables |= {"run_sheet": sheet.reset_index, "run_order": lambda: gtb.planning.run_order(sheet)}
        notices += sheet.attrs["notices"]

    figures = attributes(result, "stop", "expected_new", "lower", "upper", "even_expected_new", "unit", "budget")
    figures |= attributes(result, "spent", "next_discovery_cost", "next_discovery_cost_after")
    figures |= {"cells": result.table["cells"].sum(), "target": None}
    if fit := result.target:
        figures["target"] = attributes(fit, "goal", "gap_now", "gap", "even_gap") | {"types": fit.table.reset_index()}
    return Answer(
        result=result,
        counts=counts,
        summary=result.summary,
        blocks=_plan_blocks(result),
        table=result.table.reset_index().assign(min_cells=result.min_cells, stop=result.stop),
        settings={key: value for key, value in result.settings.items() if key not in ("seed", "gates")},
        figures=figures,
        notices=notices,
        plots={"plot": lambda: gtb.pl.plan(result), "plot_budget": lambda: gtb.pl.budget(result)},
        tables=tables,
    )


def _number_or_text(text: str | None) -> Any:
    with suppress(ArgumentTypeError):
        return text and number(text)
    return text


def _plan_blocks(result: "gtb.Plan") -> list[Any]:
    """Every arm that is bought, however many there are, and then the first of the others."""
    ranked = result.table.sort_values("cells", ascending=False, kind="stable").reset_index()
    rows = max(ROWS, int((ranked["cells"] > 0).sum()))
    blocks = first_rows(ranked.drop(columns=["new_per_unit", "reason"]), rows)
    blocks.append([f"{arm}: {reason}" for arm, reason in ranked[["arm", "reason"]].head(ROWS).to_numpy()])
    if result.target is not None:
        missed = result.target.table.query("not reached").drop(columns="reached").reset_index()
        more = [f"{len(missed) - ROWS:,} more types miss the target: --format json lists them."]
        blocks += [missed.head(ROWS), more if len(missed) > ROWS else []]
    return [*blocks, [pinned(result.min_cells)]]


def power(args: Arguments) -> Answer:
    """The cells needed to see some types, or with `--rarest` the reverse."""
    if args.get("rarest"):
        return _rarest(args)
    counts = read_counts(args) if args.files or args.pick(*INPUT) else None
    options = args.pick("types", "frequency", "min_cells", "probability", "samples", "each_sample", "spread")
    # Clusters are often named by numbers, so a number counts types only if there is nothing for it to name.
    if len(types := options.get("types", [])) == 1 and ("frequency" in options or counts is None):
        options["types"] = _number_or_text(types[0])
    if "frequency" not in options and not isinstance(options.get("types"), list | str):
        raise InputError("Give --frequency, or a file and the names of its types as --types, or a file and --rarest.")
    options["arm"] = args.get("in_arm")
    result = gtb.power(counts, **options)
    return Answer(
        result=result,
        counts=counts,
        summary=result.summary,
        blocks=first_rows(result.table.reset_index()),
        table=result.table.reset_index().assign(**attributes(result, "cells", "cells_per_sample", "min_cells")),
        settings={"rarest": False} | defaults(gtb.power) | options | {"min_cells": result.min_cells},
        figures=attributes(result, "cells", "cells_per_sample", "probability"),
        notices=[*(counts.notices if counts else ()), *result.notices],
        plots={"plot": lambda: gtb.pl.power(result)},
        tables={"curve": lambda: result.curve},
    )


def _rarest(args: Arguments) -> Answer:
    unused = ("types", "frequency", "in_arm", "samples", "each_sample", "plot", "curve")
    args.refuse(unused, "--rarest gives one table, of every arm as it stands")
    counts = read_counts(args)
    table = gtb.planning.rarest_detectable(counts, **args.pick("min_cells", "probability", "spread"))
    settings = {key: table.attrs[key] for key in ("min_cells", "probability")}
    ranked = table.sort_values("frequency", ascending=False, kind="stable").reset_index()
    return Answer(
        result=table,
        counts=counts,
        summary=summarise_rarest(table),
        blocks=first_rows(ranked),
        table=table.reset_index().assign(min_cells=settings["min_cells"]),
        settings={"rarest": True, "spread": args.get("spread")} | settings,
        figures={},
        notices=[*counts.notices, *table.attrs["notices"]],
    )
