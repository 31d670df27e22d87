"""`Discovery`: the new types that a batch adds to those of the pending cells.

Symbols, beside those of `estimators.gain`:
    h_j(d)   g_j(d) / d, arm j's new types per cell up to depth d, so that the total is Σ_j m_j h_j(d_j)
    κ_j      -h_j'(d_j) / h_j(d_j)

A sorted arm is a copy of its parent that overlaps it entirely. Hidden types fall into equal classes by how they pass
the gate, and for each class a sorted cell counts as so many cells of the parent.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from gtbandit.arrays import Floats, Ints
from gtbandit.estimators.gain import Gain
from gtbandit.forecasting.model import Forecast


@dataclass(frozen=True)
class Discovery:
    """The objective of a plan without a target."""

    forecast: Forecast
    pending: Floats
    enrichment: Floats
    """Classes of hidden types by arms: 1 for an arm that is not sorted."""

    @classmethod
    def of(cls, forecast: Forecast, pending: Floats, parent: Ints, enrichment: Floats) -> "Discovery":
        """The objective over arms that each draw on the arm `parent` of the forecast."""
        gain = forecast.gain
        if len(parent) > len(gain.spread):
            copied = {field.name: getattr(gain, field.name)[parent] for field in fields(gain)}
            forecast = replace(forecast, gain=Gain(**copied | {"overlap": copied["overlap"][:, parent]}))
        return cls(forecast, pending, enrichment)

    @property
    def width(self) -> int:
        """About how many numbers go into the value of one batch."""
        return self.forecast.gain.weights.size * len(self.enrichment)

    @cached_property
    def of_pending(self) -> float:
        """The new types expected in the pending cells."""
        return float(self.forecast.gain.total(self.pending * self.enrichment).mean())

    def value(self, cells: Floats) -> Floats:
        """Expected new types in each batch, beyond those of the pending cells."""
        total: Floats = self.forecast.gain.total((self.pending + cells)[..., None, :] * self.enrichment).mean(-1)
        return total - self.of_pending

    def more(self, cells: Floats, more: Floats) -> Floats:
        """What each arm's `more` cells would add to one batch.

        Its own part is exact. The others' parts fall as h(d + x) ≈ h(d) / (1 + κx), which is exact both for an arm
        far from saturation and for one that is saturated.
        """
        gain = self.forecast.gain
        placed, more = (self.pending + cells) * self.enrichment, more * self.enrichment
        depth = np.maximum(gain.reached(placed), 1e-9)
        depths = np.stack([depth, depth * 1.001, np.maximum(depth + more, 1e-9)])
        now, nudged, then = gain.alone(depths) / depths
        added = (placed + more) * then - placed * now
        used = np.flatnonzero(placed.any(0))
        kappa = (now[:, used] / np.maximum(nudged[:, used], 1e-300) - 1) / (0.001 * depth[:, used])
        fall = np.maximum(kappa, 0)[:, :, None] * gain.overlap[used] * more[:, None, :]
        fall[:, np.arange(len(used)), used] = 0
        taken = (placed * now)[:, None, used] @ (fall / np.maximum(1 + fall, 0.01))
        mean: Floats = (added - taken[:, 0]).mean(0)
        return mean

    def by_arm(self, cells: Floats) -> Floats:
        """Each arm's part of the value of one batch."""
        gain, bought = self.forecast.gain, cells * self.enrichment
        depth = np.maximum(gain.reached(bought), 1e-9)
        parts: Floats = (gain.of_more(self.pending * self.enrichment, depth) * bought / depth).mean(0)
        return np.minimum(parts * max(float(self.value(cells)), 0) / max(parts.sum(), 1e-300), cells)

    def expecting(self, cells: Floats, parts: Floats) -> Forecast:
        """The forecast, rescaled to expect `parts` of `cells`: for intervals that allow for pending and sorting."""
        gain = self.forecast.gain
        scale = parts / np.maximum(gain.by_arm(cells), 1e-300)
        return replace(self.forecast, gain=replace(gain, weights=gain.weights * scale[:, None]))
