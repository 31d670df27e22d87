"""`fit`: the `bayes-gt` model of one `Counts`, which `estimate`, `plan` and the policy all use."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gtbandit.arrays import Floats
from gtbandit.counts import Counts
from gtbandit.estimators.bayes_gt.donors import allow_for_donors
from gtbandit.estimators.bayes_gt.evidence import gather
from gtbandit.estimators.bayes_gt.posterior import posterior_gain
from gtbandit.estimators.bayes_gt.threshold import infer_min_cells
from gtbandit.estimators.gain import Gain
from gtbandit.estimators.intervals import count_interval
from gtbandit.forecasting.borrowing import borrow
from gtbandit.options import DONORS, SCOPES, Donor, Scope, parse_choice, parse_whole

COMMON_ERROR = 0.3  # correlation of the arms' errors: they share a prior, a threshold and often donors
UNLUCKY = 2.3  # an event expected this many times fails to happen one time in ten
FEW_TYPES = 5
FEW_CELLS = 20  # times `min_cells`


@dataclass(frozen=True)
class Forecast:
    """A fitted model, with the settings that it resolved."""

    gain: Gain
    min_cells: int
    scope: Scope
    donor: tuple[Donor, ...]
    notes: tuple[str, ...]
    """For each arm, why its forecast is weak, or an empty string."""

    def interval(self, cells: ArrayLike, level: float) -> tuple[Floats, Floats]:
        """Bounds on each arm's part of the new types that the batch `cells` would really show."""
        return self._around(self.gain.by_arm(cells), cells, level)

    def interval_alone(self, cells: ArrayLike, level: float) -> tuple[Floats, Floats]:
        """Bounds on the new types that each arm would really show if it alone were extended."""
        return self._around(self.gain.alone(cells), cells, level)

    def total_interval(self, cells: ArrayLike, level: float) -> tuple[float, float]:
        """Bounds on the new types that the whole batch `cells` would really show."""
        parts = self.gain.by_arm(cells)
        errors = parts * np.sqrt(self.gain.spread_at(cells))
        variance = (1 - COMMON_ERROR) * errors @ errors + COMMON_ERROR * errors.sum() ** 2
        spread = variance / max(parts.sum() ** 2, 1e-300)
        lower, upper = count_interval(parts.sum(), spread, most=np.sum(np.asarray(cells)), level=level)
        return float(lower), float(max(upper, self.gain.possible(cells).max()))

    def _around(self, expected: Floats, cells: ArrayLike, level: float) -> tuple[Floats, Floats]:
        lower, upper = count_interval(expected, self.gain.spread_at(cells), most=cells, level=level)
        return lower, np.maximum(upper, self.gain.possible(cells))


def resolve_min_cells(counts: Counts, min_cells: int | None) -> int:
    """`min_cells` as given, or else as the counts suggest."""
    if min_cells is not None:
        return parse_whole("min_cells", min_cells)
    arms = np.count_nonzero(counts.cells > counts.cells.mean() / 50)  # a tiny arm must not move the answer
    return infer_min_cells(counts.totals, arms=int(arms), unassigned=counts.unassigned.sum())


def fit(
    counts: Counts,
    *,
    min_cells: int | None = None,
    scope: Scope = "atlas",
    donor: Donor | tuple[Donor | None, ...] | None = None,
    reference: Counts | None = None,
    features: pd.DataFrame | None = None,
) -> Forecast:
    """Fit `bayes-gt`. `donor` is one choice for all arms, or one for each; None is the default."""
    arms = len(counts.arms)
    min_cells = resolve_min_cells(counts, min_cells)
    scope = parse_choice("scope", scope, SCOPES)
    usual: Donor = "same" if counts.samples is None else "new"
    asked = donor if isinstance(donor, tuple) else (donor,) * arms
    donors = tuple(usual if choice is None else parse_choice("donor", choice, DONORS) for choice in asked)
    evidence = gather(counts.entries, counts.totals, counts.unassigned, min_cells=min_cells, per_arm=scope == "arm")
    gain = posterior_gain(evidence)
    gain = borrow(gain, counts, min_cells=min_cells, scope=scope, reference=reference, features=features)
    new = np.array([choice == "new" for choice in donors])
    totals = counts.totals if scope == "atlas" else None
    gain = allow_for_donors(gain, counts.samples, totals, min_cells=min_cells, new=new).capped()
    notes, doubt = _weaknesses(counts, min_cells)
    return Forecast(replace(gain, doubt=doubt), min_cells, scope, donors, notes)


def _weaknesses(counts: Counts, min_cells: int) -> tuple[tuple[str, ...], Floats]:
    """For each arm, the first reason why the counts say little about it, and its `Gain.doubt`."""
    cells, totals = counts.cells.astype(float), counts.totals[counts.totals > 0]
    types, everywhere = np.bincount(counts.entries.row, minlength=len(cells)), np.ones(len(cells), bool)
    unrepeated = types > 0.9 * cells
    reasons = {
        "Never sampled: the forecast is that of a typical arm, unless features or a reference say more.": cells == 0,
        "Few cells so far: the forecast leans on other arms and on what atlases are usually like.": (
            cells < FEW_CELLS * min_cells
        ),
        "Nearly every cell has a type of its own, so the counts do not show where discovery will slow.": unrepeated,
        "Too few types to extrapolate from.": (types <= 1) | (len(totals) <= FEW_TYPES),
        f"No type is anywhere near min_cells={min_cells}. If annotation cannot report types that small, raise it.": (
            everywhere & (totals > 10 * min_cells).all()
        ),
        "": everywhere,
    }
    notes, first = list(reasons), np.argmax(list(reasons.values()), axis=0)
    # Under a log-series, n cells hold about n² / 2α repeats.
    doubt = UNLUCKY * (first < len(notes) - 1) + unrepeated * cells**2 / (2 * (cells - types + UNLUCKY))
    return tuple(notes[reason] for reason in first.tolist()), doubt
