"""`Market`: which batches may be bought, and what they cost. A batch here is whole units per arm."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gtbandit.arrays import Floats, Ints, Mask

UNLIMITED = 10**9
SLACK = 1 + 1e-13  # Three channels at 0.1 fit a budget of 0.3, though their sum in floats does not.


def exactly(money: float) -> float:
    """A sum of prices without the dust of floating point."""
    return float(f"{money:.13g}")


def money(cost: float) -> str:
    """A cost in full, with two decimals unless it is whole or needs more.

    >>> [money(cost) for cost in (15000.0, 1750.5, 0.1 + 0.2, 0.125)]
    ['15,000', '1,750.50', '0.30', '0.125']
    """
    cost = exactly(cost)
    return f"{cost:,.2f}".removesuffix(".00") if round(cost, 2) == cost else f"{cost:,.12g}"


@dataclass(frozen=True)
class Market:
    """A unit is a channel, or an equal piece of a batch of cells. Batches have the arms on their last axis."""

    size: Floats
    """Cells in one unit of each arm."""
    price: Floats
    group: Ints
    """Arms with the same number pay one setup between them."""
    setup: Floats
    """The setup cost of each arm's group."""
    least: Ints
    most: Ints
    budget: float = np.inf
    units: int = UNLIMITED
    one_arm: bool = False
    exact: bool = False
    """Whether all of `units` must be bought."""

    @classmethod
    def of_pieces(cls, cells: float, pieces: int, available: Mask, *, one_arm: bool) -> "Market":
        """A batch of `cells` in equal pieces, with no prices."""
        free, size = np.zeros(len(available)), np.full(len(available), cells / pieces)
        most = np.where(available, UNLIMITED, 0)
        return cls(size, free, np.arange(len(most)), free, 0 * most, most, units=pieces, one_arm=one_arm, exact=True)

    def scaled(self, factor: float) -> "Market":
        """The same arms with a larger or smaller batch."""
        if self.exact:
            return replace(self, size=self.size * factor)
        units = self.units if self.units == UNLIMITED else round(self.units * factor)
        return replace(self, budget=self.budget * factor if self.budget < np.inf else np.inf, units=units)

    @cached_property
    def _by_group(self) -> tuple[Ints, Ints, Ints]:
        order = np.argsort(self.group, kind="stable")
        _, starts, slot = np.unique(self.group[order], return_index=True, return_inverse=True)
        return order, starts, slot[np.argsort(order)]

    def in_group(self, values: NDArray[np.int64 | np.float64]) -> Floats:
        """For each arm, the sum of `values` over the arms of its group."""
        order, starts, slot = self._by_group
        return np.add.reduceat(values[..., order], starts, axis=-1, dtype=np.float64)[..., slot]

    def setup_due(self, batch: Ints) -> Floats:
        """What each arm would add in setup if it joined the batch."""
        due: Floats = self.setup * (self.in_group(batch) == 0)
        return due

    def cost_by_arm(self, batch: Ints) -> Floats:
        """Each arm's units, plus an equal part of the setup that it shares with the others used."""
        used = np.sign(batch)
        cost: Floats = batch * self.price + self.setup * used / np.maximum(self.in_group(used), 1)
        return cost

    def cost(self, batch: Ints) -> Floats:
        """The cost of the whole batch."""
        cost: Floats = self.cost_by_arm(batch).sum(-1)
        return cost

    def affords(self, batch: Ints) -> bool:
        """Whether one batch keeps to the budget and to the number of units."""
        return bool(batch.sum() <= self.units and self.cost(batch) <= self.budget * SLACK)

    def room(self, batch: Ints) -> Ints:
        """How many more units each arm could have, were it the only one to get more."""
        room = np.minimum(self.most - batch, self.units - batch.sum(-1, keepdims=True))
        if self.budget < np.inf:
            left = self.budget * SLACK - self.cost(batch)[..., None] - self.setup_due(batch)
            paid = np.divide(left, self.price, out=np.where(left < 0, 0.0, np.inf), where=self.price > 0)
            room = np.minimum(room, np.floor(paid))
        if self.one_arm:
            room = room * (batch == batch.sum(-1, keepdims=True))
        whole: Ints = np.maximum(room, 0).astype(np.int64)
        return whole

    def every_batch(self, limit: int) -> Ints | None:
        """All the batches that keep to the limits, or None if there are more than `limit`."""
        batches = self.least[None, :].copy()
        for arm in np.flatnonzero(self.room(self.least)):
            choices = self.room(batches)[:, arm] + 1
            if choices.sum() > limit:
                return None
            batches = np.repeat(batches, choices, axis=0)
            batches[:, arm] += np.arange(len(batches)) - np.repeat(choices.cumsum() - choices, choices)
        return batches[batches.sum(1) == self.units] if self.exact else batches
