"""What a plan is worth, in words: beside an even split, and by the price of the next discovery."""

import numpy as np

from gtbandit.phrases import apart, figure
from gtbandit.planning import Plan
from gtbandit.report.page import Tile

LEAST_TYPES, LEAST_GAP = 0.05, 0.0005  # smaller differences are lost in rounding


def gain(plan: Plan) -> Tile:
    """The new types beyond the rival's."""
    lead, even, label = _lead(plan), plan.even_expected_new, f"Gain over {plan.rival}"
    theirs = f"{apart(plan.expected_new, even)[1]} new types"
    value = f"{'+' if lead > 0 else '−'}{figure(round(abs(lead), 1))}" if lead else "0"
    if abs(lead) < 0.01 * even or even < 2 * LEAST_TYPES:
        return Tile(label, value, f"It would find {theirs}")
    return Tile(label, value, f"{abs(lead) / even:.0%} {'more' if lead > 0 else 'fewer'} than its {theirs}")


def shortfall(plan: Plan) -> list[str]:
    """A caveat, if the rival is expected to do better."""
    return [f"Under the same limits, {plan.rival} is expected to do better than this plan."] * (_lead(plan) < 0)


def worth(plan: Plan) -> list[str]:
    """A paragraph, unless there is nothing to say."""
    target, said = plan.target, []
    if plan.table["cells"].any():
        if target is None:
            ours, theirs = apart(plan.expected_new, plan.even_expected_new)
            compared = f"is expected to find {theirs} new types, and this plan {ours}"
        else:
            compared = f"leaves a gap of {target.even_gap:.1%}, and this plan {target.gap:.1%}"
        said.append(f"Under the same limits, {plan.rival} {compared}.")
    if not plan.stop and plan.budget and _lead(plan) > 0:
        said += _catching_up(plan)
    now, after = plan.next_discovery_cost, plan.next_discovery_cost_after
    if target is None and 0 < now < np.inf:
        verb = "costs" if plan.unit == "cost" else "takes"
        later = f", and about {_roughly(plan, after)} after this batch" if plan.spent and after < np.inf else ""
        said.append(f"At best, one more new type {verb} about {_roughly(plan, now)} today{later}.")
    return [" ".join(said)] if said else []


def _lead(plan: Plan) -> float:
    """By how much the plan beats the rival, in types or in gap."""
    target = plan.target
    lead = plan.expected_new - plan.even_expected_new if target is None else target.even_gap - target.gap
    return lead if abs(lead) >= (LEAST_TYPES if target is None else LEAST_GAP) else 0.0


def _catching_up(plan: Plan) -> list[str]:
    """What the rival would need to do as well, read off the curve, if that is clearly more."""
    curve, target = plan.curve, plan.target
    ours, even = (
        (plan.expected_new, curve["even_expected_new"]) if target is None else (-target.gap, -curve["even_gap"])
    )
    sizes, theirs = curve["budget"].to_numpy(), even.cummax().to_numpy()
    what = "money" if plan.unit == "cost" else plan.unit
    if theirs[-1] < ours:
        return [f"With {sizes[-1] / plan.budget:.2g} times the {what}, {plan.rival} would still be behind."]
    first = int(np.argmax(theirs >= ours))
    near = slice(max(first - 1, 0), first + 1)
    needed = float(np.interp(ours, theirs[near], sizes[near]))
    size = f"{np.ceil(needed):,.0f}" if plan.unit == "channels" else f"{needed / plan.budget - 1:.0%} more"
    return [f"To do as well, {plan.rival} would need about {size} {what}."] * (needed >= 1.05 * plan.budget)


def _roughly(plan: Plan, size: float) -> str:
    """An amount of what the plan is limited by, to two digits."""
    rounded = figure(float(f"{size:.2g}"))
    return rounded if plan.unit == "cost" else f"{rounded} {plan.unit.removesuffix('s' * (rounded == '1'))}"
