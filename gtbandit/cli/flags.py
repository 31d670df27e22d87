"""Every command and its options. A key is the Python keyword, and an option not given keeps Python's default."""

import math
import re
from argparse import ArgumentTypeError
from typing import Any, NamedTuple, TypeAlias

THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def number(text: str) -> int | float:
    """A number as people type it. The library checks its range.

    >>> [number(text) for text in ("20000", "$20,000", "2e4", "0.9", "90%")]
    [20000, 20000, 20000, 0.9, 0.9]
    """
    digits = re.sub(r"%$", "e-2", text.strip("$€£¥ "))
    digits = digits.replace(",", "") if THOUSANDS.fullmatch(digits) else digits
    try:
        value = float(digits)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ArgumentTypeError(f'needs a number, such as 20000 or 0.9, not "{text}".')
    return int(digits) if digits.isdecimal() else int(value) if value.is_integer() else value


class Flag(NamedTuple):
    """An option as it is typed, with the arguments of `add_argument`."""

    typed: str
    keywords: dict[str, Any]


Flags: TypeAlias = dict[str, Flag]


def _flag(typed: str, metavar: str | None, text: str, *, key: str = "", **more: Any) -> Flags:
    key = key or typed.removeprefix("--").replace("-", "_")
    takes = {"action": "store_true"} if metavar is None else {"metavar": metavar}
    return {key: Flag(typed, {"help": text, "dest": key} | takes | more)}


def _number(typed: str, text: str, metavar: str = "N", **more: Any) -> Flags:
    return _flag(typed, metavar, text, type=number, **more)


def _list(typed: str, metavar: str, text: str, **more: Any) -> Flags:
    return _flag(typed, metavar, text, nargs="+", action="extend", **more)


INPUT = (
    _flag("--demo", None, "use the built-in synthetic atlas in place of a file")
    | _flag("--arm", "COLUMN", "what you can choose to sequence; repeat to combine columns", action="append")
    | _flag("--cell-type", "COLUMN", "the types")
    | _flag("--sample", "COLUMN", "the donor or library")
    | _flag("--count", "COLUMN", "the cells in each row, in a table of counts")
    | _list("--arm-columns", "COLUMN", "a column of counts for each arm, in a wide table")
    | _flag("--no-arm", None, "pool all cells into one arm")
    | _flag("--no-sample", None, "do not tell samples apart")
    | _flag("--no-count", None, "each row is one cell")
    | _flag("--unassigned", "LABEL", 'a label that means "no known type" (unassigned); repeatable', action="append")
    | _flag("--keep", "LABEL", "a real label that looks like a placeholder, such as NA; repeatable", action="append")
    | _flag("--labels", "FILE", "a table of two columns that maps labels to common names")
    | _flag("--silence", "CODE", "a notice about the input not to give; repeatable", action="append")
)
WORKERS = _number("--jobs", "processes for files, folds and runs; -1 is every core (1)", key="n_jobs") | _flag(
    "--scheduler", "ADDRESS", "use the Dask cluster at this address"
)
_SEED = _number("--seed", "the random seed (0)", key="rng")
_MIN_CELLS = _number("--min-cells", "the cells at which a type counts as discovered (from the data)")
_LEVEL = _number("--level", "the probability of the intervals (0.9)", "P")
_METHOD = _flag("--method", "NAME", "bayes-gt (default), good-toulmin, smoothed-gt, fisher or chao")
_MODE = _flag("--mode", "NAME", "abundance (default) splits a batch; incidence takes it from one arm")
_POLICY = _flag("--policy", "NAME", "bayes-gt (default), gt-ts, good-ucb, hpy-ts, even or random")
_FORECAST = (
    _MIN_CELLS
    | _flag("--scope", "NAME", "new to the whole atlas (atlas, the default), or to the arm (arm)")
    | _flag("--donor", "NAME", "another donor (new), or deeper into those sampled (same); new if samples are known")
    | _flag("--reference", "FILE", "the counts or cells of a published atlas with the same arms")
    | _flag("--features", "FILE", "a table that describes the arms: the column arm, and any others")
    | _LEVEL
    | _SEED
)
_FORMAT = _flag("--format", "NAME", "text, tsv, csv or json (text, or the suffix of -o)")
_REPORT = _flag("--report", "FILE", "write one self-contained HTML page")


def _output(plot: str) -> Flags:
    return (
        _FORMAT
        | _flag("--output", "FILE", "write the result here, and not to standard output")
        | _REPORT
        | _flag("--plot", "FILE", f"draw {plot}, as .png, .svg or .pdf")
    )


class Command(NamedTuple):
    """`options` decide the answer, and `outputs` only where it goes."""

    purpose: str
    example: str
    options: Flags
    outputs: Flags
    counts: bool = True
    """Whether it reads counts, and so takes `INPUT` and `WORKERS`."""

    @property
    def groups(self) -> dict[str, Flags]:
        """The options under their headings in the help."""
        reading = {"input (columns with usual names are found without options)": INPUT, "workers": WORKERS}
        return {"settings": self.options, "output": self.outputs} | (reading if self.counts else {})

    @property
    def flags(self) -> Flags:
        """All its options."""
        return {key: flag for group in self.groups.values() for key, flag in group.items()}


COMMANDS = {
    "tally": Command(
        "count the cells of each type in each arm",
        "atlas.h5ad --arm tissue --cell-type label --sample donor -o counts.tsv",
        {},
        _output("which types occur in which arms") | _flag("--plot-curves", "FILE", "draw each arm's discovery curve"),
    ),
    "estimate": Command(
        "forecast the new types in one more sample from each arm",
        "--demo --cells 10000",
        _number("--cells", "the size of the further sample", required=True) | _METHOD | _FORECAST,
        _output("the forecasts")
        | _flag("--plot-curves", "FILE", "draw each arm's discovery curve")
        | _flag("--curve", "FILE", "write those curves as a table"),
    ),
    "plan": Command(
        "say what to sequence next, or that it is time to stop",
        "atlas.h5ad --arms arms.csv --budget 15000 --report plan.html",
        _number("--cells", "the size of the batch in cells")
        | _number("--budget", "or in money, spent on whole channels", "AMOUNT")
        | _number("--channels", "or in whole channels")
        | _flag("--arms", "FILE", "a table of each arm's yield, prices, limits and pending cells")
        | _MODE
        | _POLICY
        | _flag("--target", "GOAL", 'aim at a mix: "equal", the least cells of every type, or a table by cell_type')
        | _number("--stop-below", "the fewest new types that make a batch worth buying (1)", "TYPES")
        | _FORECAST
        | _number("--channels-per-chip", "for the run sheet (8)")
        | _number("--chips-per-day", "for the run sheet (1)"),
        _output("the batch")
        | _flag("--plot-budget", "FILE", "draw the expected new types against the budget")
        | _flag("--curve", "FILE", "write that curve as a table")
        | _flag("--run-sheet", "FILE", "write each channel's day, chip and position as a table")
        | _flag("--run-order", "FILE", "write the run sheet's bias and variance for each pair of arms")
        | _flag("--no-backtest", None, "leave the backtest out of the report, which is quicker"),
    ),
    "simulate": Command(
        "replay whole campaigns on a finished atlas, to compare policies",
        "--demo --initial 50 --cells 500 --rounds 10 --runs 30",
        _list(
            "--initial", "N", "cells from each arm at the start: one number, one for each arm, or ARM=N", required=True
        )
        | _number("--cells", "the cells in each batch", required=True)
        | _number("--rounds", "batches in a campaign (10)")
        | _number("--runs", "campaigns for each policy (30)")
        | _list("--policies", "NAME", "any of bayes-gt gt-ts even random oracle (the default), good-ucb and hpy-ts")
        | _MODE
        | _MIN_CELLS
        | _flag(
            "--rare-cells", "NAME", "how undiscovered types show: none, pooled, debris or absorbed (as in the data)"
        )
        | _flag("--no-tell-min-cells", None, "policies must work the threshold out from what they see")
        | _SEED,
        _output("the discoveries of each policy")
        | _flag("--plot-exploration", "FILE", "draw the arms that the first policy chose")
        | _flag("--allocations", "FILE", "write the cells of every policy, run, round and arm as a table"),
    ),
    "backtest": Command(
        "test the forecasts and the policy on your own atlas",
        "atlas.h5ad --plot backtest.png",
        _flag("--hold-out", "NAME", "samples (the default where an arm has several) or cells")
        | _number("--share", "the share of the cells that forecasts see (enough to leave types to find)", "P")
        | _number("--folds", "the most forecasts to make (120)")
        | _number("--runs", "campaigns replayed for the saving (20)")
        | _METHOD
        | _POLICY
        | _MODE
        | _MIN_CELLS
        | _LEVEL
        | _SEED,
        _output("each forecast against what was found")
        | _flag("--plot-discovery", "FILE", "draw the policy against an even split"),
    ),
    "power": Command(
        "say how many cells it takes to see rare types",
        "--types 10 --frequency 0.02 --min-cells 5",
        _list("--types", "TYPE", "a number of types at --frequency (1), or the names of types in the input")
        | _number("--frequency", "each type's share of the cells", "P")
        | _number("--min-cells", "the cells wanted of each type (from the input, or else 1)")
        | _number("--probability", "that all the types reach it (0.95)", "P")
        | _flag("--in-arm", "ARM", "use this arm's frequencies (all arms pooled)")
        | _number("--samples", "new donors, with equal cells from each (1)")
        | _flag("--each-sample", None, "want the types in every sample, and not in the pool")
        | _number("--spread", "a frequency's coefficient of variation between donors (from the input, or 0)", "CV")
        | _flag("--rarest", None, "the reverse: the rarest type that each arm would have shown by now"),
        _output("the probability against the cells") | _flag("--curve", "FILE", "write that curve as a table"),
    ),
    "assign": Command(
        "label a new batch from a reference, and find the types that the reference lacks",
        "batch.h5ad --reference atlas.h5ad -o assigned.h5ad --grown-reference next.h5ad",
        _flag("--demo", None, "use a built-in synthetic batch and reference in place of files")
        | _flag("--reference", "FILE", "labelled cells; without them, the batch is clustered")
        | _flag("--cell-type", "COLUMN", "the reference's labels (cell_type)")
        | _flag("--key-added", "COLUMN", "the column to add (assigned_type)")
        | _number("--min-cells", "the fewest cells of a novel type (10)")
        | {"keep": INPUT["keep"]}
        | _SEED,
        _flag("--output", "FILE", "the new .h5ad: the batch with its labels", required=True)
        | _flag("--grown-reference", "FILE", "write the next round's reference, this batch included, as .h5ad")
        | _flag("--format", "NAME", "of the summary on standard output: text (default), tsv, csv or json")
        | _REPORT,
        counts=False,
    ),
}
