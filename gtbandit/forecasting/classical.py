"""The published estimators as forecasts for every arm: clipped, with intervals, and with what they cannot see."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.special import exprel, gammaincinv, ndtri

from gtbandit.arrays import Floats, Mask, sum_by
from gtbandit.counts import Counts
from gtbandit.errors import Notice
from gtbandit.estimators.fingerprints import ArmFrequencies, arm_frequencies
from gtbandit.estimators.intervals import count_interval
from gtbandit.estimators.logseries import log_series
from gtbandit.estimators.richness import chao_series
from gtbandit.estimators.toulmin import coefficients
from gtbandit.forecasting.answer import Answer
from gtbandit.options import Donor, Scope
from gtbandit.phrases import quoted

Classical: TypeAlias = Literal["good-toulmin", "smoothed-gt", "fisher", "chao"]
CLASSICAL: tuple[Classical, ...] = ("good-toulmin", "smoothed-gt", "fisher", "chao")


def classical(
    counts: Counts, more: Floats, *, method: Classical, min_cells: int, scope: Scope, donor: Donor | None, level: float
) -> Answer:
    """Forecast for each row of `more`, which holds further cells by arm."""
    entries = counts.entries
    if scope == "atlas":
        entries = entries.where(entries.cells == counts.totals[entries.type])
    seen, n = arm_frequencies(entries, len(counts.arms)), np.maximum(counts.cells, 1.0)
    f1, f2, t = seen.sum(seen.times == 1), seen.sum(seen.times == 2), more / n

    raw, se = np.stack([_formula(method, seen, n, growth) for growth in t], axis=1)
    expected = np.clip(raw, 0, more)
    reach = ndtri((1 + level) / 2) * np.sqrt(se**2 + expected)
    least, most = _tail_bounds(f1, f2, t, more, level)
    if min_cells > 1:
        most = np.maximum(most, _tail_bounds(_barely_seen(counts, min_cells, scope), 0 * f2, t, more, level)[1])
    empty = counts.cells == 0
    blind = ~empty & ((f1 == 0) | (min_cells > 1))
    lower = np.where(blind | empty, 0, np.clip(np.minimum(expected - reach, least), 0, expected))
    upper = np.where(empty, more, np.minimum(np.maximum(expected + reach, most), more))

    sampled = ~empty & ~blind
    unbounded = (method == "fisher") & (f1 == seen.sum(1)) & (f1 < n)
    caveats = [
        (empty, "no-cells", f"never sampled, so {method} cannot see anything here"),
        (blind, "no-rare-types", _why_blind(method, min_cells, scope)),
        (sampled & (f1 == n), "only-singletons", "every cell is its own type, so the data cannot show a limit"),
        (sampled & unbounded, "no-repeats", "its own types are all singletons, so fisher's forecast never levels off"),
        (sampled & (method == "good-toulmin") & (t > 1).any(0), "unstable", "unstable past doubling the arm's cells"),
        (sampled & ((raw < 0) | (raw > more * (1 + 1e-9))).any(0), "clipped", "the formula's value was out of range"),
    ]
    notes = tuple("; ".join(why for arms, _, why in caveats if arms[arm]) for arm in range(len(n)))
    notices = [_notice(counts, arms, code, why) for arms, code, why in caveats if arms.any()]
    same: Donor = "same"
    return Answer(expected, lower, upper, (same,) * len(n), notes, (*notices, *_unused(counts, method, donor)))


def _formula(method: Classical, seen: ArmFrequencies, n: Floats, t: Floats) -> tuple[Floats, Floats]:
    """The raw forecast for each arm, and its standard error."""
    if method == "fisher":
        return log_series(seen.sum(1), seen.sum(seen.times), t)
    if method == "chao":
        return chao_series(seen.sum(seen.times == 1), seen.sum(seen.times == 2), n, t)
    terms = coefficients(seen.times, t[seen.arm], n[seen.arm], "none" if method == "good-toulmin" else "poisson")
    return seen.sum(terms), np.sqrt(seen.sum(terms**2))


def _tail_bounds(f1: Floats, f2: Floats, t: Floats, more: Floats, level: float) -> tuple[Floats, Floats]:
    """How far the forecast could range over the shapes of tail that fit the singletons and doubletons.

    A standard error leaves out a method's bias, and is 0 where nothing is rare. The curve starts with slope f_1 and
    bends by 2 f_2 / f_1. From there, hidden types of equal abundance give the least (Chao), and a power law the most.
    To allow for chance, the least takes f_2 at its upper bound and the most takes one more singleton. One new type
    is never ruled out.
    """
    least = f1 * t * exprel(-2 * t * gammaincinv(f2 + 1, (1 + level) / 2) / np.maximum(f1, 1))
    power = np.maximum(1 - 2 * f2 / (f1 + 1), 0)
    most = np.minimum((f1 + 1) * np.log1p(t) * exprel(power * np.log1p(t)), more)
    lower, upper = count_interval(np.stack([least, most]), 1 / (f1 + 1), most=more, level=level)
    return lower[0], np.maximum(upper[1], 1)


def _barely_seen(counts: Counts, min_cells: int, scope: Scope) -> Floats:
    """Each arm's share of the types up to three times `min_cells`. They stand in for the singletons that it hides."""
    row, kind, cells = counts.entries
    totals = counts.totals[kind] if scope == "atlas" else cells
    return sum_by(row, cells / totals * (totals < 3 * min_cells), len(counts.arms))


def _why_blind(method: Classical, min_cells: int, scope: Scope) -> str:
    if min_cells > 1:
        return (
            f"{method} cannot see anything here: it needs rare types and counts each from its first cell, "
            f"but min_cells is {min_cells:,}"
        )
    return f"{method} cannot see anything here: no rare types (singletons{' of its own' * (scope == 'atlas')})"


def _notice(counts: Counts, arms: Mask, code: str, why: str) -> Notice:
    where = "Every arm" if arms.all() and len(arms) > 1 else quoted(counts.arms[arms])
    return Notice(code, f"{where}: {why}. Prefer the default method, bayes-gt.")


def _unused(counts: Counts, method: Classical, donor: Donor | None) -> list[Notice]:
    """What bayes-gt would have used, and a classical method cannot."""
    notices = []
    if donor == "new" or (donor is None and counts.samples is not None):
        why = "treats cells as independent, so it forecasts for the donors already sampled"
        notices.append(Notice("same-donor", f"{method} {why}. For a new donor, use bayes-gt."))
    if counts.unassigned.any():
        why = f"counts the {counts.unassigned.sum():,} unassigned cells as sequenced, but sees no types in them"
        notices.append(Notice("unassigned-unused", f"{method} {why}. To learn from them, use bayes-gt."))
    return notices
