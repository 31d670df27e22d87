"""`render` and `write`: from any result to HTML."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import jinja2
import pandas as pd

from gtbandit import __version__, io
from gtbandit.counts import Counts, parse_counts
from gtbandit.errors import InputError, Notice
from gtbandit.phrases import visible
from gtbandit.planning import Plan, Power
from gtbandit.report import provenance, results
from gtbandit.report.backtests import backtest_page
from gtbandit.report.page import Page
from gtbandit.report.plans import plan_page
from gtbandit.simulation import Backtest, Replay

if TYPE_CHECKING:
    from gtbandit.pp import Assignment

Result: TypeAlias = "Plan | Counts | pd.DataFrame | Replay | Backtest | Power | Assignment"


def render(
    result: Result, *, counts: Counts | None = None, backtest: Backtest | bool | None = None, command: str | None = None
) -> str:
    """One self-contained HTML page about `result`. The same arguments give the same text.

    - `counts`: what the result was made from, to say what was left out and to record a digest. A plan knows its own.
    - `backtest`: for a plan. By default one is run with the plan's settings. Give your own, or False for none.
    - `command`: what to show as the way to reproduce the result.
    """
    counts = None if counts is None else parse_counts("counts", counts)
    if not isinstance(backtest, Backtest | bool | None):
        raise InputError(f"backtest must be the result of gtbandit.backtest or False, not {type(backtest).__name__}.")
    if isinstance(backtest, Backtest) and not isinstance(result, Plan):
        raise InputError("Only the report of a plan holds a backtest. Give the backtest a report of its own.")
    own = result if isinstance(result, Counts) else result.counts if isinstance(result, Plan) else None
    if own is not None and counts is not None and counts is not own and counts.digest() != own.digest():
        raise InputError("The result was made from other counts than those given. Leave counts out.")
    counts = counts if own is None else own
    with warnings.catch_warnings(action="ignore", category=Notice):  # they are on the page
        page = _page(result, backtest)
    notices = [*(() if counts is None else counts.notices), *_notices(result)]
    caveats = dict.fromkeys([*provenance.caveats(notices), *page.caveats])
    closing = [*provenance.inputs(counts, notices), provenance.reproduction(page, counts, command)]
    sections = [*page.sections, *closing, *page.appendices]
    return _template().render(page=page, caveats=caveats, sections=sections, version=__version__)


def write(
    result: Result,
    path: str | os.PathLike[str],
    *,
    counts: Counts | None = None,
    backtest: Backtest | bool | None = None,
    command: str | None = None,
    inputs: Iterable[object] = (),
) -> None:
    """Write the page of `render` to `path`, whole or not at all, and never over one of the files in `inputs`."""
    with io.write_whole(path, inputs=inputs) as draft:
        page = render(result, counts=counts, backtest=backtest, command=command)
        draft.write_bytes(page.encode())


def _notices(result: Result) -> Iterable[Notice]:
    notices: Iterable[Notice] = result.attrs["notices"] if isinstance(result, pd.DataFrame) else result.notices
    return notices


def _page(result: Result, backtest: Backtest | bool | None) -> Page:
    match result:
        case Plan():
            return plan_page(result, backtest)
        case Counts():
            return results.counts_page(parse_counts("result", result))
        case Replay():
            return results.replay_page(result)
        case Backtest():
            return backtest_page(result)
        case Power():
            return results.power_page(result)
        case pd.DataFrame():
            if len(result) and "method" in result.attrs and {"expected_new", "sequenced", "note"} <= set(result):
                return results.estimate_page(result)
            if len(result) and "probability" in result.attrs and {"frequency", "samples"} <= set(result):
                return results.rarest_page(result)
            raise InputError("This table has no report. Give the table of estimate or rarest_detectable as it came.")
    from gtbandit.pp import Assignment

    if isinstance(result, Assignment):
        return results.assignment_page(result)
    makers = "plan, tally, estimate, simulate, backtest, power or pp.assign_types"
    raise InputError(f"A report is of the result of {makers}, not of a {type(result).__name__}.")


def _visible(value: object) -> object:
    """Text with its control characters spelled out. A macro's output is markup, whose text has been through here."""
    return visible(value, keep="\t\n") if type(value) is str else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gtbandit.report", "."),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("page.html")
