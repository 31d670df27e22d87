"""A plan's table, with each arm's limit and reason in plain words, and its summary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.phrases import amount, apart, figure, interval, quoted
from gtbandit.planning.arms import Offer
from gtbandit.planning.limits import Limits
from gtbandit.planning.market import exactly, money
from gtbandit.planning.problem import Problem
from gtbandit.planning.result import RIVALS, TargetFit, Unit
from gtbandit.planning.search import best_rates

LIMITS = {  # name: what is said of an arm that was bought, and of one that was not
    "not priced": ("", "Not bought: the arms table omits it, so it has no price."),
    "unavailable": ("", "Not available: max_channels is 0."),
    "mix unknown": ("Held at min_channels: its mix of types is unknown.", "Not bought: its mix of types is unknown."),
    "policy": ("Chosen by the policy.", "The policy did not choose it."),
    "max_channels": ("Held at max_channels.", ""),
    "min_channels": ("Bought because of min_channels: other arms give more.", ""),
    "no gain": ("More would add nothing.", "It would add nothing."),
    "mode": ("", "Incidence mode takes one arm, and another gives more."),
    "setup_cost": ("", "Its setup cost outweighs that."),
    "budget": ("The budget allows no more.", "The budget is better spent on other arms."),
    "too dear": ("", "One channel of it is more than the batch allows."),
    "channels": ("The number of channels allows no more.", "The channels are better used on other arms."),
    "cells": ("The size of the batch allows no more.", "The cells are better taken from other arms."),
}


def tabulate(problem: Problem, offer: Offer, cells: Ints, remarks: Sequence[str], *, searched: bool) -> pd.DataFrame:
    """The table of the batch `cells`. Each arm's reason ends with its remark."""
    limits, discovery, placed = problem.limits, problem.discovery, cells.astype(float)
    batch, parts = limits.units(placed), discovery.by_arm(placed)
    table = pd.DataFrame({"cells": cells}, offer.names)
    spent = placed if limits.money is None else limits.ledger.cost_by_arm(batch)
    if limits.money is not None:
        table["channels"], table["cost"] = batch, [exactly(cost) for cost in limits.money.cost_by_arm(batch)]
    lower, upper = discovery.expecting(placed, parts).interval(placed, problem.level)
    table["expected_new"], table["lower"], table["upper"] = parts, np.minimum(lower, parts), np.maximum(upper, parts)
    table["new_per_unit"] = np.divide(parts, spent, out=np.full(len(parts), np.nan), where=spent > 0)
    table["limit"] = _binding(problem, offer, batch, placed, searched)

    # An arm that was passed over is judged by one channel, or by a tenth of a batch of cells.
    pieces = 1 if limits.money is not None else limits.market.units / (1 if limits.market.one_arm else 10)
    trial = np.ceil(limits.market.size * pieces)
    trial_cost = trial if limits.money is None else limits.ledger.price + limits.ledger.setup_due(batch)
    could = np.clip(discovery.more(placed * (not limits.market.one_arm), trial), 0, trial)
    could_lower, could_upper = discovery.expecting(trial, could).interval(trial, problem.level)
    per = 10 ** np.floor(np.log10(max(limits.budget / 10, 1))) if limits.unit != "channels" else 1
    served = _served(problem, placed)

    def finding(found: float, low: float, high: float, cost: float) -> str:
        rate = f", {figure(found / cost * per)} per {_per(per, limits.unit)}" if cost > 0 else ""
        return f"{_new_types(figure(found))} ({interval(low, high, problem.level)}){rate}."

    reasons = []
    for arm, limit in enumerate(table["limit"]):
        if cells[arm]:
            said = [served[arm], "Expect " + finding(parts[arm], lower[arm], upper[arm], spent[arm]), LIMITS[limit][0]]
        elif not limits.market.most[arm]:
            said = [LIMITS[limit][1]]
        elif problem.mix is not None:
            said = ["It would not bring the atlas closer to the target." if limit == "no gain" else LIMITS[limit][1]]
        else:
            what = amount(round(trial[arm]), "cell") if limits.money is None else "One channel"
            found = finding(could[arm], could_lower[arm], could_upper[arm], trial_cost[arm])
            said = [f"{what} would add {found}", LIMITS[limit][1]]
        reasons.append(" ".join(filter(None, [*said, remarks[arm]])))
    return table.assign(reason=reasons)


def summarise(
    table: pd.DataFrame,
    outcome: dict[str, float],
    limits: Limits,
    offer: Offer,
    *,
    level: float,
    stop_below: float,
    target: TargetFit | None,
    policy: str,
) -> str:
    """The recommendation in one sentence, without its full stop."""
    bought = table[table["cells"] > 0].sort_values(["cells", "expected_new"], ascending=False, kind="stable")
    if target is not None and target.gap_now == 0:
        return f"Stop: the atlas already has {target.goal}"
    if bought.empty:
        if not limits.market.room(limits.market.least).any():
            cause = (
                "no arm is available" if not limits.market.most.any() else "the limits leave no room for one channel"
            )
        elif target is None:
            cause = "no arm is expected to show a new type"
        else:
            cause = f"no batch comes closer to {target.goal}"
        return f"Stop: {cause}"
    size = f"{bought['cells'].sum():,} cells"
    if "channels" in table:
        cost = f", costing {money(bought['cost'].sum())}" if offer.priced else ""
        size = f"{amount(bought['channels'].sum(), 'channel')} ({size}{cost})"
    arms = quoted(bought.index) if len(bought) <= 3 else f"{len(bought):,} arms, most from {quoted(bought.index[:2])}"
    even = RIVALS["incidence" if limits.market.one_arm else "abundance"]
    if target is not None:
        gaps = f"from {target.gap_now:.1%} to {target.gap:.1%}"
        if target.gap >= target.gap_now:
            return f"Stop: the best batch, {size}, would take the gap to {target.goal} {gaps}"
        missed = f"{np.count_nonzero(~target.table['reached']):,} of {amount(len(target.table), 'type')}"
        return (
            f"Sequence {size} from {arms}, to cut the gap to {target.goal} {gaps} "
            f"({target.even_gap:.1%} with {even}), with {missed} still off target"
        )
    ours, theirs = apart(outcome["expected_new"], outcome["even_expected_new"])
    found = f"{_new_types(ours)} ({interval(outcome['lower'], outcome['upper'], level)})"
    found += " beyond the pending cells" if offer.pending.any() else ""
    if outcome["expected_new"] < stop_below:
        batch = "the best batch" if policy == "bayes-gt" else f"the batch that {policy} chose"
        return f"Stop: {batch}, {size}, is expected to find only {found}, short of the {stop_below:g} required"
    against = f", against {theirs} from {even}" * (len(table) > 1)
    return f"Sequence {size} from {arms}, and expect {found}{against}"


def _new_types(number: str) -> str:
    return f"{number} new type{'' if number == '1' else 's'}"


def _per(size: float, unit: Unit) -> str:
    return {"cost": f"{size:,.0f} spent", "channels": "channel", "cells": amount(int(size), "cell")}[unit]


def _binding(problem: Problem, offer: Offer, batch: Ints, cells: Floats, searched: bool) -> list[str]:
    """For each arm, the key of `LIMITS` that keeps it from more, or from less."""
    limits, objective = problem.limits, problem.objective
    market, ledger, bought = limits.market, limits.ledger, batch > 0
    price = np.maximum(ledger.price, 1e-100)
    first = objective.more(cells, market.size) / price
    last = -objective.more(cells, -np.minimum(market.size, cells)) / price
    rates, chosen = best_rates(objective, ledger, batch, cells), batch > market.least
    going = last[chosen].min() if chosen.any() else rates.max()
    full = batch.sum() >= market.units
    tests = {
        "not priced": ~offer.listed & (offer.market.most == 0),
        "unavailable": offer.market.most == 0,
        "mix unknown": market.most < offer.market.most,
        "policy": not searched,
        "min_channels": bought & ~chosen & (last < going),
        "max_channels": batch == market.most,
        "too dear": ~bought & (market.room(0 * batch) == 0),
        "mode": market.one_arm & ~bought & bought.any(),
        "no gain": first <= 0,
        "setup_cost": (ledger.setup_due(batch) > 0) & (first > going),
        "cells": limits.unit == "cells",
        "channels": full,
    }
    conditions = [np.broadcast_to(test, len(batch)) for test in tests.values()]
    return [str(name) for name in np.select(conditions, list(tests), "budget" if limits.unit == "cost" else "no gain")]


def _served(problem: Problem, cells: Floats) -> list[str]:
    """For each arm bought towards a target, the scarce types that it brings most of."""
    mix, served = problem.mix, [""] * len(cells)
    if mix is not None:
        wanted = mix.wanted * ((mix.now + cells @ mix.yields).sum() if mix.in_shares else 1)
        for arm in np.flatnonzero(cells):
            useful = np.minimum(cells[arm] * mix.yields[arm], np.maximum(wanted - mix.now, 0))
            top = np.argsort(-useful, kind="stable")[: np.count_nonzero(useful)]
            if len(top):
                served[arm] = f"Brings {useful.sum():,.0f} wanted cells, of {quoted(mix.types[top], most=2)}."
    return served
