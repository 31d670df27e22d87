"""`curve`: each arm's types against its cells, below and beyond those sequenced."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from gtbandit.arrays import Floats, sum_by
from gtbandit.counts import Counts
from gtbandit.errors import announce
from gtbandit.estimators.fingerprints import arm_frequencies
from gtbandit.estimators.rarefaction import missed
from gtbandit.forecasting.question import Method, Question, parse_question
from gtbandit.options import Donor, Scope, parse_whole

MAX_POINTS = 1_000


def curve(
    counts: Counts,
    *,
    cells: int | None = None,
    points: int = 40,
    method: Method = "bayes-gt",
    min_cells: int | None = None,
    scope: Scope = "arm",
    donor: Donor | None = None,
    level: float = 0.9,
    reference: Counts | None = None,
    features: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Each arm's discovery curve, from no cells to `cells` more than it has (by default, to twice its size).

    `types` counts those with at least `min_cells` cells in the arm. With `scope="atlas"` it counts those that the
    other arms would not have discovered without this one. The other options are those of `estimate`.

    The table has `arm, cells, types, lower, upper, part`, at up to `points` sizes for each arm. The `rarefaction` part
    is what a random subset of the arm's cells would show, and the `extrapolation` adds `estimate` to the `observed`.

    >>> curve(Counts([[1, 1, 2]]), points=4, method="good-toulmin", min_cells=1)[["cells", "types", "part"]]
       cells  types           part
    0      0   0.00    rarefaction
    1      4   3.00       observed
    2      6   3.75  extrapolation
    3      8   4.00  extrapolation
    """
    points = parse_whole("points", points, least=4, most=MAX_POINTS)
    cells = None if cells is None else parse_whole("cells", cells)
    question = parse_question(counts, method, min_cells, scope, donor, level, reference, features)
    n, arms = counts.cells.astype(float), len(counts.arms)
    reach = np.where(n > 0, n, np.median(n[n > 0])) if cells is None else np.full(arms, float(cells))
    # Squares put more of the points where a curve bends most: at its start.
    within = np.ceil(np.linspace(0, 1, points // 2)[:, None] ** 2 * n)
    more = np.ceil(np.linspace(0, 1, points - points // 2 + 1)[1:, None] * reach)
    rarefied, answer = _rarefaction(question, within), question.answer(more)
    beyond = rarefied[0, -1] + np.stack([answer.expected, answer.lower, answer.upper])
    sizes = np.concatenate([within, n + more]).T
    types, lower, upper = np.concatenate([rarefied, beyond], axis=1).transpose(0, 2, 1)
    part = np.array(["rarefaction", "observed", "extrapolation"])[np.sign(sizes - n[:, None]).astype(int) + 1]
    columns = {"cells": sizes.astype(np.int64), "types": types, "lower": lower, "upper": upper, "part": part}
    table = pd.DataFrame({"arm": counts.arms.repeat(points)} | {name: array.ravel() for name, array in columns.items()})
    table = table.drop_duplicates(["arm", "cells"], ignore_index=True)
    table.attrs = {"cells": cells, **question.record(answer)}  # type: ignore[dict-item]
    announce(answer.notices)
    return table


def _rarefaction(question: Question, sizes: Floats) -> Floats:
    """The mean, lower and upper bound of the types in subsets of each row of `sizes`, whose last is the whole arm."""
    counts, arms = question.counts, len(question.counts.arms)
    entries, least, n = counts.entries, question.min_cells, np.maximum(counts.cells, 1)
    elsewhere = (
        counts.totals[entries.type] - entries.cells if question.scope == "atlas" else np.zeros_like(entries.cells)
    )
    # Types that get no help from other arms are alike but for their cells, so a fingerprint stands for them.
    alone = arm_frequencies(entries.where(elsewhere == 0), arms)
    helped = (elsewhere > 0) & (elsewhere < least) & (entries.cells + elsewhere >= least)
    arm, times = np.r_[alone.arm, entries.row[helped]], np.r_[alone.times, entries.cells[helped]]
    types = np.r_[alone.types, np.ones(helped.sum())]
    need = least - np.r_[np.zeros_like(alone.times), elsewhere[helped]]
    mean, variance = np.zeros((2, *sizes.shape))
    for at, m in enumerate(sizes):
        below, edge = missed(times, n[arm], m[arm], need)
        mean[at] = sum_by(arm, types * (1 - below), arms)
        # Types taken as independent, less the part of their variance that comes from the subset's size, which is fixed.
        by_size = (1 - m / n) * sum_by(arm, types * need * edge, arms) ** 2 / np.maximum(m, 1)
        variance[at] = sum_by(arm, types * below * (1 - below), arms) - by_size
    reach = ndtri((1 + question.level) / 2) * np.sqrt(np.maximum(variance, 0))
    return np.stack([mean, np.maximum(mean - reach, 0), np.maximum(np.minimum(mean + reach, mean[-1]), mean)])
