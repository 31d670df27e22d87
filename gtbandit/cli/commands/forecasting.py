"""`gtbandit estimate`."""

from functools import cache
from typing import Any

import gtbandit as gtb
from gtbandit.cli.answer import Answer, pinned
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.inputs import read_context, read_counts
from gtbandit.cli.terminal import ROWS, first_rows
from gtbandit.forecasting.table import summarise_estimate
from gtbandit.phrases import quoted


def estimate(args: Arguments) -> Answer:
    """Each arm's forecast. At a terminal the most promising arm comes first."""
    counts = read_counts(args)
    context, said = read_context(args)
    options = args.pick("method", "min_cells", "scope", "donor", "level") | context
    table = gtb.estimate(counts, **args.pick("cells", "rng"), **options)
    settings = {str(key): value for key, value in table.attrs.items() if key != "notices"}
    ranked = table.sort_values("expected_new", ascending=False, kind="stable").reset_index()
    noted = ranked[ranked["note"] != ""].groupby("note", sort=False)["arm"]
    notes = [f"{quoted(arms)}: {note}" for note, arms in noted][:ROWS]

    @cache
    def curve() -> Any:
        return gtb.curve(counts, cells=settings["cells"], **options | {"scope": settings["scope"]})

    return Answer(
        result=table,
        counts=counts,
        summary=summarise_estimate(table),
        blocks=[*first_rows(ranked.drop(columns=["min_cells", "note"])), notes, [pinned(settings["min_cells"])]],
        table=table.reset_index(),
        settings=settings,
        figures={},
        notices=[*table.attrs["notices"], *said],
        plots={"plot": lambda: gtb.pl.estimate(table), "plot_curves": lambda: gtb.pl.curves(curve())},
        tables={"curve": curve},
    )
