"""The best batch that a market allows, for any objective.

A small market is searched whole. A larger one starts from the better of a knapsack and the allocator's greedy batch.
Then moves are tried, the most promising first: add or drop a unit or an arm, open or close a setup group. After each
move the batch is cut back to the limits and filled again, and it is kept only if the exact objective has risen.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.planning.knapsack import knapsack
from gtbandit.planning.market import UNLIMITED, Market
from gtbandit.policies.allocator import greedy

WHOLE_SEARCH = 6_000_000  # numbers computed in trying every batch
STEPS = 700  # calls of `Objective.more` spent on moves
BUNDLES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 32, 128])[:, None]  # numbers of units that may share one setup
LEVELS = np.unique(np.append(0, 1.15 ** np.arange(84)).astype(np.int64))  # 0, 1, 2, ... then in wider steps
BLENDS = 5
TIE = 1e-10


class Objective(Protocol):
    """What a batch is worth. `cells` has the arms on its last axis."""

    @property
    def width(self) -> int:
        """About how many numbers go into the value of one batch."""

    def value(self, cells: Floats) -> Floats:
        """The exact worth of each batch."""

    def more(self, cells: Floats, more: Floats) -> Floats:
        """For each arm, about what its `more` cells would add to one batch. They may be negative."""


def best_batch(objective: Objective, market: Market, rng: np.random.Generator, *, effort: float = 1.0) -> Ints:
    """The units per arm with the highest value; of equals, the cheapest. `market.least` must be affordable."""
    if market.one_arm:
        return _pick(objective, market, _single_arm_batches(objective, market))
    every = market.every_batch(int(effort * WHOLE_SEARCH / objective.width))
    return local_search(objective, market, rng, effort=effort) if every is None else _pick(objective, market, every)


def local_search(objective: Objective, market: Market, rng: np.random.Generator, *, effort: float = 1.0) -> Ints:
    """A good batch of a market too large to search whole."""
    search = _Search(objective, market, rng)
    if market.exact:  # Pieces of one size and no price leave nothing to pack.
        return search.improve(search.fill(market.least), int(effort * STEPS))
    batch = _pick(objective, market, np.array([search.repack(market.least), search.fill(market.least)]))
    batch = search.improve(batch, int(effort * STEPS / 2))
    return search.improve(search.repack(batch), int(effort * STEPS / 2)) if effort >= 1 else batch


def even_batch(market: Market, rng: np.random.Generator, *, held: Floats | None = None) -> Ints:
    """Units in turn to every arm that the limits allow; or, given the cells `held`, to the arm with the fewest."""
    batch, stride = market.least.copy(), np.ones_like(market.least)

    def worth(units: Ints) -> Floats:
        room = market.room(units)
        stride[:] = _stride(room)
        return np.where(room, -(units if held is None else held + units * market.size), -np.inf)

    for arm in greedy(worth, batch, rng):
        batch[arm] += stride[arm] - 1
    return batch


def best_rates(objective: Objective, ledger: Market, batch: Ints, cells: Floats) -> Floats:
    """Each arm's worth per cost in its best purchase after a batch of `cells`, whatever is left of the budget."""
    due = ledger.setup_due(batch)
    bundles = np.minimum(BUNDLES if due.any() else BUNDLES[:1], ledger.most - batch)
    worth = np.array([objective.more(cells, units * ledger.size) for units in bundles]) * (bundles > 0)
    rates: Floats = (worth / np.maximum(bundles * ledger.price + due, 1e-100)).max(0)
    return np.maximum(rates, 0)


def _pick(objective: Objective, market: Market, batches: Ints) -> Ints:
    parts = np.array_split(batches, 1 + len(batches) * objective.width // 1_000_000)
    values = np.concatenate([objective.value(part * market.size) for part in parts])
    best = batches[values >= values.max() - TIE * abs(values.max())]
    cheapest: Ints = best[np.lexsort((best.sum(1), market.cost(best)))[0]]
    return cheapest


def _single_arm_batches(objective: Objective, market: Market) -> Ints:
    """The best number of units for each of the most promising arms."""
    room = market.room(market.least)
    shares = np.ones(1) if market.exact else np.linspace(0, 1, min(room.max(), 200) + 1)
    units = np.round(shares[:, None] * room).astype(np.int64)
    worth = np.array([objective.more(market.least * market.size, row * market.size) for row in units])
    ranked = np.argsort(np.where(room > 0, -worth.max(0), np.inf), kind="stable")[: min(20, np.count_nonzero(room))]
    batches = np.tile(market.least, (len(ranked) + (not market.exact), 1))
    batches[np.arange(len(ranked)), ranked] += units[worth.argmax(0), np.arange(len(room))][ranked]
    return batches


def _stride(room: Ints) -> Ints:
    """Units to move in one step: one, until they run into the hundreds."""
    return np.maximum(room // (100 + 4 * len(room)), 1)


class _Search:
    """A unit's charge is its share of the limits, so that a whole batch is charged about 1."""

    def __init__(self, objective: Objective, market: Market, rng: np.random.Generator) -> None:
        self.objective, self.market, self.rng, self.steps = objective, market, rng, 0
        self.weigh(float(market.budget < np.inf))
        self.bundle = np.ones((len(BUNDLES), len(market.size)))
        """The worth of each bundle of each arm, in first units."""
        if market.setup.any():
            worth = np.array([self.more(0 * market.least, units) for units in BUNDLES])
            np.divide(worth, worth[0], out=self.bundle, where=worth[0] > 0)

    def weigh(self, blend: float) -> None:
        """Charge `blend` for the share of the spare budget, and the rest for the share of the spare units."""
        market = self.market
        per_cost = blend / max(market.budget - float(market.cost(market.least)), 1e-12 * market.budget, 1e-100)
        self.charge = per_cost * market.price + (1 - blend) / max(market.units - int(market.least.sum()), 1) + 1e-12
        self.setup = per_cost * market.setup

    def repack(self, batch: Ints) -> Ints:
        """The better of `batch` and the knapsack of the arms' worths around it. Settles how the two limits weigh."""
        market, least, arms = self.market, self.market.least, np.arange(len(batch))
        room = market.room(least)
        levels = np.minimum(LEVELS[: np.searchsorted(LEVELS, room.max()) + 1, None], room)
        worth = np.array([self.more(batch, least + units - batch) for units in levels])
        both, low, high, found = market.budget < np.inf and market.units < UNLIMITED, 0.0, 1.0, [batch]
        for _ in range(BLENDS if both else 1):
            if both:
                self.weigh(blend := (low + high) / 2)
            due = self.setup * (market.in_group(least) == 0)
            packed = least + levels[knapsack(worth - worth[0], levels * self.charge, due, market.group), arms]
            found += [one for one in np.unique(packed, axis=0) if market.affords(one)]
            middle = packed[len(packed) // 2]
            if both and market.cost(middle) * market.units > middle.sum() * market.budget:
                low = blend
            elif both:
                high = blend
        found = [self.fill(_pick(self.objective, market, np.array(found))), self.fill(self.shed(middle, least))]
        return _pick(self.objective, market, np.array(found))

    def more(self, batch: Ints, units: Ints) -> Floats:
        self.steps += 1
        return self.objective.more(batch * self.market.size, units * self.market.size)

    def fill(self, start: Ints, barred: Mask | bool = False) -> Ints:
        """Add the units of most worth per charge until none is allowed, or of any use."""
        market, batch, stride = self.market, start.copy(), np.ones_like(start)

        def worth(units: Ints) -> Floats:
            room = np.where(barred, 0, market.room(units))
            if not room.any():
                return np.full(len(room), -np.inf)
            stride[:] = _stride(room)
            gain = self.more(units, stride) / stride
            due = self.setup * (market.in_group(units) == 0)
            per_charge = (self.bundle * (room >= BUNDLES) / (BUNDLES * self.charge + due)).max(0)
            return np.where((room > 0) & ((gain > 0) | market.exact), gain * per_charge, -np.inf)

        for arm in greedy(worth, batch, self.rng):
            batch[arm] += stride[arm] - 1
        return batch

    def shed(self, start: Ints, floor: Ints) -> Ints:
        """Drop the units of least worth per charge until the batch is affordable, keeping at least `floor`."""
        market, batch = self.market, start.copy()
        while not market.affords(batch):
            stride = np.minimum(_stride(batch), batch - floor)
            freed = stride * self.charge + self.setup * (market.in_group(batch) == stride) + 1e-300
            arm = np.where(stride > 0, -self.more(batch, -stride) / freed, np.inf).argmin()
            batch[arm] -= stride[arm]
        return batch

    def improve(self, batch: Ints, steps: int) -> Ints:
        """Try moves until none helps or the steps are used up."""
        end = self.steps + steps
        tried: set[bytes] = set()
        stale = False
        while self.steps < end:
            for move in self.moves(batch):
                if move.tobytes() in tried:
                    continue
                tried.add(move.tobytes())
                best = self.after(batch, move)
                if (best != batch).any() or self.steps >= end:
                    batch, stale = best, True
                    break
            else:
                if not stale:
                    break
                tried, stale = set(), False
        return batch

    def after(self, batch: Ints, move: Ints) -> Ints:
        """The better of `batch` and what becomes of it after a move."""
        floor = np.maximum(self.market.least, np.where(move > 0, batch + 1, 0))
        if not self.market.affords(floor):
            return batch
        moved = self.fill(self.fill(self.shed(batch + move, floor), move < 0))
        return _pick(self.objective, self.market, np.array([batch, moved]))

    def moves(self, batch: Ints) -> Iterator[Ints]:
        """Changes to the batch, by their worth less their charge at the going rate."""
        market, arms = self.market, np.arange(len(batch))
        spare, headroom, in_group = batch - market.least, market.most - batch, market.in_group(batch)
        due = self.setup * (in_group == 0)
        bundles = np.minimum(BUNDLES, np.minimum(headroom, market.room(market.least)))
        gains = np.array([self.more(batch, units) for units in bundles])
        last, whole = -self.more(batch, -np.sign(spare)), -self.more(batch, -spare)
        rate = np.max(gains[0] / self.charge, where=due == 0, initial=0.0)
        rate = (rate + np.min(last / self.charge, where=spare > 0, initial=2 * rate)) / 2

        surplus = gains - rate * bundles * self.charge
        bundle = bundles[surplus.argmax(0), arms]
        wanted = np.where(surplus.max(0) > 0, bundle, 0)
        leads = np.zeros(len(batch), bool)
        leads[np.unique(market.group, return_index=True)[1]] = True
        shared = leads & (market.in_group(np.ones_like(batch)) > 1) & (self.setup > 0)
        refund = rate * (spare * self.charge) - whole
        kinds = [  # which arms, the change, whether it is to their whole group, and its promise
            (bundles[0] > 0, bundles[0], False, surplus[0] - rate * due),
            (bundle > 1, bundle, False, surplus.max(0) - rate * due),
            (spare > 0, -np.sign(spare), False, rate * (self.charge + self.setup * (in_group == 1)) - last),
            (spare > 1, -spare, False, refund + rate * self.setup * (in_group == spare)),
            (shared & (due > 0), wanted, True, market.in_group(np.maximum(surplus.max(0), 0)) - rate * due),
            (shared & (due == 0), -spare, True, market.in_group(refund) + rate * self.setup),
        ]
        promise = np.array([np.where(which, promise, -np.inf) for which, _, _, promise in kinds])
        for flat in np.argsort(-promise, axis=None, kind="stable")[: np.isfinite(promise).sum()]:
            kind, arm = divmod(int(flat), len(batch))
            _, change, to_group, _ = kinds[kind]
            yield change * (market.group == market.group[arm] if to_group else arms == arm)
