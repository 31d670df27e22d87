"""`gtbandit tally`."""

import gtbandit as gtb
from gtbandit.cli.answer import Answer
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.inputs import read_counts
from gtbandit.cli.terminal import first_rows
from gtbandit.errors import Notice
from gtbandit.phrases import quoted


def tally(args: Arguments) -> Answer:
    """The counts, as a table that reads back as the same counts."""
    counts = read_counts(args)
    by_arm, summary = counts.overview().reset_index(), f"Counted {counts.summary}"
    if counts.unassigned.any():
        summary += f", {counts.unassigned.sum():,} of the cells unassigned"
    if counts.left_out:
        summary += f", and left out {sum(out.cells for out in counts.left_out):,} more"
    notices = list(counts.notices)
    if kept := args.get("keep"):
        notices.append(
            Notice("keep-again", f"To read a table of these counts back, give --keep again for {quoted(kept)}.")
        )
    return Answer(
        result=counts,
        counts=counts,
        summary=summary + ".",
        blocks=first_rows(by_arm),
        table=counts.to_frame(),
        settings={},
        figures={"arms": by_arm},
        notices=notices,
        plots={"plot": lambda: gtb.pl.occurrence(counts), "plot_curves": lambda: gtb.pl.curves(counts)},
    )
