"""`borrow`: what arms with few cells or none learn from the other arms, their features and a reference."""

import numpy as np
import pandas as pd

from gtbandit.arrays import Ints
from gtbandit.counts import Counts
from gtbandit.errors import InputError, Notice
from gtbandit.estimators.bayes_gt.context import Sampled, follow_context
from gtbandit.estimators.bayes_gt.reference import Reference, follow_reference
from gtbandit.estimators.gain import Gain
from gtbandit.forecasting.features import encode, gather_columns, match_arms
from gtbandit.io.indexed import TableSource
from gtbandit.io.labels import find_labels
from gtbandit.io.slips import misspelt
from gtbandit.options import Scope
from gtbandit.phrases import quoted


def borrow(
    gain: Gain, counts: Counts, *, min_cells: int, scope: Scope, reference: Counts | None, features: TableSource | None
) -> Gain:
    """`gain`, revised for the arms that have few cells or none. `gain` itself if there is nothing to borrow."""
    cells = counts.cells
    if features is None and reference is None and counts.features is None and cells.all():
        return gain
    sampled = Sampled(counts.entries, counts.totals, cells, min_cells, scope == "arm")
    needed = cells.any() and sampled.leaning().any()
    # Bad input is refused even where no arm needs it.
    described = encode(gather_columns(counts, features)) if needed or features is not None else []
    places = None if reference is None else match_arms(reference.arms, counts.arms, "reference")
    if not needed:
        return gain
    if described or not cells.all():
        gain = follow_context(gain, sampled, described).capped()
    if reference is not None and places is not None:
        gain = follow_reference(gain, sampled, _aligned(reference, counts, places)).capped()
    return gain


def survey(
    counts: Counts, *, reference: Counts | None, features: pd.DataFrame | None
) -> tuple[list[str], list[str], list[Notice]]:
    """The arms beyond `counts` that `features` lists, those that only `reference` has, and notices of omissions."""
    listed: list[str] = []
    lent: list[str] = []
    notices = []
    if features is not None:
        listed, lacking, slips = _compare(features.index, counts.arms, "features table")
        for name, match in slips.items():
            raise InputError(
                f'The features table lists "{name}", which is not in the counts. Did you mean "{match}"? '
                "If it really is another arm, give both a row."
            )
        if len(lacking):
            notices.append(Notice("features-omitted", f"The features table has no row for {quoted(lacking)}."))
    if reference is not None:
        lent, lacking, slips = _compare(reference.arms, counts.with_arms(listed).arms, "reference")
        lent = [name for name in lent if name not in slips and reference.cells[reference.arms.get_loc(name)]]
        if len(lacking):
            hint = f" It has {quoted(slips)}: to use such an arm, give it the same name." if slips else ""
            notices.append(Notice("reference-omitted", f"The reference has no arm {quoted(lacking)}.{hint}"))
    return listed, lent, notices


def _compare(
    names: "pd.Index[str]", arms: "pd.Index[str]", what: str
) -> "tuple[list[str], pd.Index[str], dict[str, str]]":
    """The names that are no arm, the arms that are not named, and the names that look like slips for those arms."""
    places = match_arms(names, arms, what)
    further, lacking = list(names.delete(places[places >= 0])), arms[places < 0]
    return further, lacking, misspelt(further, lacking)


def _aligned(reference: Counts, counts: Counts, places: Ints) -> Reference:
    """`reference` in the order of the arms of `counts`. Types match whatever their letter case and spacing."""
    row = np.full(len(reference.arms), -1)
    row[places[places >= 0]] = np.flatnonzero(places >= 0)
    entries = reference.entries._replace(row=row[reference.entries.row])
    entries, cells = entries.where(entries.row >= 0), np.zeros(len(places), np.int64)
    cells[entries.row] = reference.cells[places[entries.row]]
    return Reference(entries, cells, find_labels(reference.types, counts.types))
