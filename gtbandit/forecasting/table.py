"""`estimate`: how many new types one more sample from each arm would show."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gtbandit.counts import Counts
from gtbandit.errors import Notice, announce
from gtbandit.forecasting.borrowing import survey
from gtbandit.forecasting.features import read_features
from gtbandit.forecasting.question import Method, parse_question
from gtbandit.io.indexed import TableSource
from gtbandit.options import Donor, Scope, Seed, parse_rng, parse_whole
from gtbandit.phrases import amount, figure, interval, quoted

NEGLIGIBLE = 0.001  # new types


def estimate(
    counts: Counts,
    *,
    cells: int,
    method: Method = "bayes-gt",
    min_cells: int | None = None,
    scope: Scope = "atlas",
    donor: Donor | None = None,
    level: float = 0.9,
    rng: Seed = None,
    reference: Counts | None = None,
    features: TableSource | None = None,
) -> pd.DataFrame:
    """Forecast the new types in one more sample of `cells` cells, for each arm on its own.

    A type is discovered once it has `min_cells` cells (by default, as the counts suggest). It is new if no arm has
    discovered it, or with `scope="arm"`, if this arm has not. `donor` is `new` or `same`; the default is `new` where
    `counts` has samples. `reference`, a published atlas, and `features`, a table by arm, inform `bayes-gt` about arms
    with few cells or none, and the arms that only they list get rows as never sampled. Every method is computed
    without random draws, so any `rng` gives the same table.

    The table is indexed by arm. `lower` and `upper` hold, with probability `level`, the number that the sample would
    really show, and `note` says why a forecast is weak. Its `attrs` hold the settings and the notices.

    >>> counts = Counts([[1, 1, 1, 2, 5, 0], [0, 0, 0, 0, 9, 1]], arms=["lung", "gut"])
    >>> estimate(counts, cells=5, method="good-toulmin", min_cells=1)["expected_new"].to_dict()
    {'lung': 1.25, 'gut': 0.5}
    """
    cells = parse_whole("cells", cells)
    parse_rng(rng)
    features = None if features is None else read_features(features)
    question = parse_question(counts, method, min_cells, scope, donor, level, reference, features)
    listed, lent, notices = survey(counts, reference=reference, features=features)
    if further := listed + lent:
        counts = counts.with_arms(further)
        notices.append(Notice("never-sampled", f"Not in the counts, so forecast as never sampled: {quoted(further)}."))
    answer = replace(question, counts=counts).answer(np.full((1, len(counts.arms)), float(cells)))
    answer = answer._replace(notices=(*notices, *answer.notices))
    row, kind, held = counts.entries
    discovered = (counts.totals[kind] if question.scope == "atlas" else held) >= question.min_cells
    table = pd.DataFrame(
        {
            "expected_new": answer.expected[0],
            "lower": answer.lower[0],
            "upper": answer.upper[0],
            "sequenced": counts.cells,
            "types": np.bincount(row[discovered], minlength=len(counts.arms)),
            "min_cells": question.min_cells,
            "donor": answer.donor,
            "note": answer.notes,
        },
        index=counts.arms,
    )
    table.attrs = {"cells": cells, **question.record(answer)}  # type: ignore[dict-item]
    announce(answer.notices)
    return table


def summarise_estimate(table: pd.DataFrame) -> str:
    """The table of `estimate` in a sentence or two."""
    settings, caveat, among = table.attrs, "", "any arm"
    # A classical method's figure for an arm with a note can be anything, so it must not lead.
    if settings["method"] != "bayes-gt" and (weak := table["note"] != "").any():
        caveat = f"{settings['method']} has no sound forecast for {quoted(table.index[weak], most=3)}: use bayes-gt."
        table, among = table[~weak], "any other arm"
        if table.empty:
            return caveat
    best, more = table.iloc[table["expected_new"].argmax()], amount(settings["cells"], "more cell")
    if best["expected_new"] < NEGLIGIBLE:
        answer = f"{settings['method']} forecasts next to no new types in {more} from {among}."
    else:
        bounds, rank = interval(best["lower"], best["upper"], settings["level"]), f", the most of {among}"
        answer = f'Expect {figure(best["expected_new"])} new types ({bounds}) in {more} from "{best.name}"'
        answer += rank * (len(table) > 1) + "."
    weakness = best["note"] and f"That forecast is weak: {best['note'].removesuffix('.')}."
    return " ".join(filter(None, [caveat, answer, weakness]))
