"""From the arguments to the counts, and to the tables that go with them."""

from contextlib import suppress
from typing import Any

import gtbandit as gtb
from gtbandit.cli.arguments import Arguments
from gtbandit.cli.flags import INPUT
from gtbandit.counts import Counts
from gtbandit.errors import InputError, Notice
from gtbandit.forecasting.features import read_features

COLUMNS = ("arm", "cell_type", "sample", "count", "arm_columns")
MEANINGS = ("unassigned", "keep", "labels", "silence")


def read_counts(args: Arguments) -> Counts:
    """The counts of the files, or the demo atlas."""
    if args.get("demo"):
        if args.files:
            raise InputError(f'--demo stands in for a file. Leave out --demo or "{args.files[0]}".')
        args.refuse([key for key in INPUT if key != "demo"], "--demo is already counted")
        return gtb.demo_atlas()
    if not args.files:
        raise InputError(
            'Give a file of cells or counts, "-" for standard input, or --demo. It goes before the options.'
        )
    options = args.pick(*COLUMNS, *MEANINGS, "n_jobs")
    for role in ("arm", "sample", "count"):
        if args.get(f"no_{role}"):
            args.refuse([role], f"--no-{role} says that there is no such column")
            options[role] = False
    return gtb.tally(args.files, **options)


def read_context(args: Arguments) -> tuple[dict[str, Any], list[Notice]]:
    """`reference` and `features` as keywords, and what reading them had to say."""
    context: dict[str, Any] = {}
    notices = []
    if "reference" in args.given:
        context["reference"] = _read_reference(args)
        notices = [Notice(said.code, f"In the reference: {said}") for said in context["reference"].notices]
    if "features" in args.given:
        context["features"] = read_features(args.get("features"))
    return context, notices


def _read_reference(args: Arguments) -> Counts:
    """With the columns named for the input if it has them, and else with its own conventional ones."""
    path, meanings, columns = args.get("reference"), args.pick(*MEANINGS), args.pick(*COLUMNS)
    if columns and path != "-":
        with suppress(InputError):
            return gtb.tally(path, **columns, **meanings)
    try:
        return gtb.tally(path, **meanings)
    except InputError as error:
        fix = "To name a reference's own columns, save its counts first: gtbandit tally FILE -o reference.tsv"
        raise InputError(f"In --reference: {error}\n  {fix}") from error
