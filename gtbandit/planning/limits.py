"""From the size of a batch and the arms table to a `Market`, naming the limits that cannot all hold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.errors import InputError, Notice
from gtbandit.options import MAX_CELLS, Mode, parse_amount, parse_whole
from gtbandit.phrases import quoted
from gtbandit.planning.arms import CELLS_PER_CHANNEL, Offer
from gtbandit.planning.market import SLACK, UNLIMITED, Market, exactly
from gtbandit.planning.result import Unit

MAX_CHANNELS = 100_000
PIECES = 100


@dataclass(frozen=True)
class Limits:
    """The market to search, and how its batches are accounted for."""

    market: Market
    unit: Unit
    budget: float
    ledger: Market
    """The same arms with their prices in `unit`."""
    money: Market | None
    """The same arms with their prices in money, where the plan is in whole channels."""
    notices: tuple[Notice, ...]

    def cells(self, batch: Ints) -> Ints:
        """A batch in whole cells. Pieces are rounded so that their sum is kept."""
        return np.diff(np.round((batch * self.market.size).cumsum()), prepend=0).astype(np.int64)

    def units(self, cells: Floats) -> Ints:
        """The units that hold `cells`."""
        return np.ceil(cells / np.maximum(self.market.size, 1e-300)).astype(np.int64)

    def spent(self, cells: Floats) -> float:
        """The size of a batch in `unit`."""
        cost = cells.sum() if self.money is None else self.ledger.cost(self.units(cells))
        return float(min(exactly(float(cost)), self.budget))

    def without_unknown(self, names: pd.Index, unknown: Mask) -> "Limits":
        """The same limits, buying no more than it must of the arms whose mix of types is `unknown`."""
        most = np.where(unknown, self.market.least, self.market.most)
        if not (held := most < self.market.most).any():
            return self
        message = f"No mix of types is known for {quoted(names[held])}. Give a reference to use them for a target."
        if self.market.exact and not most.any():
            raise InputError(f"{message} No other arm is available.")
        market, ledger = replace(self.market, most=most), replace(self.ledger, most=most)
        return replace(self, market=market, ledger=ledger, notices=(*self.notices, Notice("mix-unknown", message)))


def parse_limits(offer: Offer, *, cells: int | None, budget: float | None, channels: int | None, mode: Mode) -> Limits:
    """The limits of one plan."""
    if (cells is None) == (budget is None and channels is None):
        raise InputError("Give the size of the batch either as cells, or as a budget or a number of channels.")
    one_arm, ones = mode == "incidence", np.ones(len(offer.names))
    notices = []
    if offer.priced and budget is None:
        notices.append(Notice("costs-unused", "Without a budget, costs do not steer the plan. Give a budget for that."))
    if cells is not None and not offer.in_channels:
        cells = parse_whole("cells", cells)
        if not offer.market.most.any():
            raise InputError(f"No arm can give the {cells:,} cells: max_channels is 0 for all of them.")
        market = Market.of_pieces(cells, min(PIECES, cells), offer.market.most > 0, one_arm=one_arm)
        return Limits(market, "cells", cells, replace(market, price=market.size), None, tuple(notices))

    money = replace(offer.market, one_arm=one_arm)
    units = UNLIMITED if channels is None else parse_whole("channels", channels, most=MAX_CHANNELS)
    unit: Unit
    if cells is not None:
        unit, amount = "cells", float(parse_whole("cells", cells))
        ledger = market = replace(money, price=offer.market.size, setup=0 * ones, budget=amount)
    elif budget is not None:
        unit, amount = "cost", parse_amount("budget", budget)
        ledger = market = replace(money, budget=amount, units=units)
        if "cost_per_channel" not in offer.given:
            message = "No cost_per_channel is given, so a channel costs 1 and the budget counts channels."
            notices.append(Notice("arms-default", message))
    else:
        unit, amount = "channels", float(units)
        market, ledger = replace(money, units=units), replace(money, price=ones, setup=0 * ones)
    if "cells_per_channel" not in offer.given:
        message = f"No cells_per_channel is given, so a channel holds {CELLS_PER_CHANNEL:,} usable cells."
        notices.append(Notice("arms-default", message))
    _check(market, offer, unit)
    return Limits(market, unit, amount, ledger, money, tuple(notices))


def _check(market: Market, offer: Offer, unit: Unit) -> None:
    least, forced = market.least, quoted(offer.names[market.least > 0])
    conflicts = []
    if market.one_arm and np.count_nonzero(least) > 1:
        conflicts.append("they are several arms, and incidence mode takes one")
    if least.sum() > market.units:
        conflicts.append(f"they need {least.sum():,} channels, and channels is {market.units:,}")
    if (cost := market.cost(least)) > market.budget * SLACK:
        with_setup = " with their setup_cost" if market.setup[least > 0].any() else ""
        conflicts.append(
            f"they yield {cost:,.0f} cells, and cells is {market.budget:,.0f}"
            if unit == "cells"
            else f"they cost {cost:,.12g}{with_setup}, and the budget is {market.budget:,.12g}"
        )
    if conflicts:
        raise InputError(f"The min_channels of {forced} cannot all be met: {'; '.join(conflicts)}. Relax one limit.")
    reach = least + market.room(least)
    if (wrong := reach > MAX_CHANNELS).any():
        raise InputError(
            f"The limits allow {quoted(offer.names[wrong])} more than {MAX_CHANNELS:,} channels, which is too many "
            "to plan. Check cost_per_channel and cells_per_channel, or set max_channels."
        )
    if (reach * market.size).max() > MAX_CELLS:
        raise InputError(f"The limits allow an arm more than {MAX_CELLS:,} cells. Check cells_per_channel.")
