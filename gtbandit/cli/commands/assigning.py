"""`gtbandit assign`."""

from dataclasses import replace
from typing import Any

import gtbandit as gtb
from gtbandit.cli.answer import Answer, defaults
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.terminal import first_rows, progress
from gtbandit.counts import UNASSIGNED, Counts
from gtbandit.errors import InputError
from gtbandit.simulation.synthetic import SYNTHETIC

MARKERS_SHOWN = 5


def assign(args: Arguments) -> Answer:
    """The batch with its labels, and the reference with the batch."""
    columns = args.pick("cell_type", "key_added")
    options = columns | args.pick("min_cells", "keep")
    with progress("Assigning types"):
        batch, reference = _read(args)
        result = gtb.pp.assign_types(batch, reference, rng=args.get("rng"), **options)
    if args.get("demo"):
        result = replace(result, notices=(SYNTHETIC, *result.notices))
    typed, spare = result.cells.drop(UNASSIGNED), result.cells[UNASSIGNED]
    table = result.cells.rename_axis("cell_type").reset_index()
    table["novel"] = table["cell_type"].isin(result.novel.index)
    table["nearest"] = table["cell_type"].map(result.novel["nearest"].to_dict()).astype(object)
    table["markers"] = [result.novel["markers"].get(label, []) for label in table["cell_type"]]
    shown = table.drop(columns="novel").assign(markers=[", ".join(genes[:MARKERS_SHOWN]) for genes in table["markers"]])
    settings = defaults(gtb.pp.assign_types) | options | {"min_cells": result.min_cells}
    return Answer(
        result=result,
        counts=Counts([typed.to_numpy()], arms=["all"], types=typed.index, unassigned=[spare]),
        summary=result.summary,
        blocks=[*first_rows(shown), [f'The labels are in the column "{result.key_added}" of {args.get("output")}.']],
        table=table,
        settings={key: value for key, value in settings.items() if key != "rng"},
        figures={"genes": result.genes} | result.by_kind,
        notices=result.notices,
        cells={
            "output": lambda: batch,
            "grown_reference": lambda: gtb.pp.extend_reference(reference, batch, **columns),
        },
    )


def _read(args: Arguments) -> tuple[Any, Any]:
    """The batch, and the reference if there is one."""
    if len(args.files) + bool(args.get("demo")) != 1:
        raise InputError("Give one batch: an .h5ad file, a .zarr folder, or --demo.")
    if args.get("demo"):
        args.refuse(["reference"], "--demo has its own")
        reference, batch, _ = gtb.simulation.demo_batches()
        return batch, reference
    batch = gtb.io.read_anndata(args.files[0])
    return batch, gtb.io.read_anndata(args.get("reference")) if "reference" in args.given else None
