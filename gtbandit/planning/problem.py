"""`Problem`: one plan's objective and limits, solved at its own size and at others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.planning.discovery import Discovery
from gtbandit.planning.limits import Limits
from gtbandit.planning.market import Market
from gtbandit.planning.search import Objective, best_batch, best_rates, even_batch
from gtbandit.planning.targets import Mix

CURVE = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3])
EVEN_DRAWS = 5


@dataclass(frozen=True)
class Problem:
    """What is maximised, and under which limits."""

    discovery: Discovery
    mix: Mix | None
    limits: Limits
    level: float

    @property
    def objective(self) -> Objective:
        """The target if there is one, and otherwise new types."""
        return self.mix or self.discovery

    def solve(self, market: Market, effort: float = 1.0) -> Ints:
        """The best batch in units. Ties fall the same way each time, so that the curve and the plan agree."""
        return best_batch(self.objective, market, np.random.default_rng(0), effort=effort)

    def outcome(self, cells: Floats, market: Market) -> dict[str, float]:
        """What to expect of a batch, and of an even split of the same market."""
        parts, even = self.discovery.by_arm(cells), self._even_splits(market)
        lower, upper = self.discovery.expecting(cells, parts).total_interval(np.ceil(cells), self.level)
        found = {"expected_new": parts.sum(), "lower": min(lower, parts.sum()), "upper": max(upper, parts.sum())}
        found["even_expected_new"] = np.clip(self.discovery.value(even), 0, even.sum(1)).mean()
        if self.mix is not None:
            found |= {"gap": self.mix.gap(cells), "even_gap": self.mix.gap(even).mean()}
        return {name: float(value) for name, value in found.items()}

    def next_discovery_cost(self, cells: Floats) -> float:
        """The cost per new type of the best purchase that could follow `cells`."""
        rate = best_rates(self.discovery, self.limits.ledger, self.limits.units(cells), cells).max()
        return float(1 / rate) if rate > 1e-300 else np.inf

    def curve(self, cells: Floats, *, searched: bool) -> pd.DataFrame:
        """Outcomes at other sizes. A batch that was not `searched` for keeps its proportions."""
        limits, rows, best = self.limits, {}, None
        for factor in CURVE:
            market = limits.market.scaled(factor)
            budget = market.units if limits.unit == "channels" else limits.budget * factor
            if not market.affords(market.least) or (budget in rows and factor != 1):
                continue
            if factor == 1 or not searched:
                best = cells * factor
            else:
                found = self.solve(market, effort=0.1) * market.size
                # A smaller budget's batch is still allowed, and the quick search may have missed it.
                if best is None or market.exact or self.objective.value(found) >= self.objective.value(best):
                    best = found
            rows[budget] = {"budget": float(budget), **self.outcome(best, market)}
        return pd.DataFrame(list(rows.values()))

    def _even_splits(self, market: Market) -> Floats:
        """Batches in cells whose mean outcome is that of an even split. In incidence mode, each arm in turn."""
        room = market.room(market.least)
        if market.one_arm and room.any():
            arms = np.flatnonzero(room)[:: 1 + len(room) // 250]
            whole: Floats = (market.least + room * (np.arange(len(room)) == arms[:, None])) * market.size
            return whole
        if market.exact:
            return np.where(room > 0, market.size * market.units / max(int(np.count_nonzero(room)), 1), 0.0)[None, :]
        rng = np.random.default_rng(0)
        return np.array([even_batch(market, rng) for _ in range(EVEN_DRAWS)]) * market.size
