"""`plan`: from counts and limits to the next batch."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral, Real

import numpy as np
import pandas as pd

from gtbandit.counts import Counts, parse_counts
from gtbandit.errors import InputError, Notice, announce
from gtbandit.forecasting.borrowing import survey
from gtbandit.forecasting.features import read_features
from gtbandit.forecasting.model import fit
from gtbandit.io.indexed import TableSource
from gtbandit.options import (
    DONORS,
    MODES,
    Donor,
    Mode,
    Scope,
    Seed,
    parse_amount,
    parse_choice,
    parse_probability,
    parse_rng,
)
from gtbandit.phrases import quoted
from gtbandit.planning.arms import Offer, read_offer
from gtbandit.planning.discovery import Discovery
from gtbandit.planning.limits import parse_limits
from gtbandit.planning.problem import Problem
from gtbandit.planning.reasons import summarise, tabulate
from gtbandit.planning.remarks import exhausted_on_one_donor, one_donor, remarks
from gtbandit.planning.result import Plan
from gtbandit.planning.search import even_batch
from gtbandit.planning.sorting import SortedArm, Sources, parse_gates, trace_sources
from gtbandit.planning.targets import Target, parse_target
from gtbandit.policies import POLICIES, Policy, decide, parse_policy
from gtbandit.policies.bayes_gt import best_split

BLIND = (POLICIES["even"], POLICIES["random"])  # They read no types, so a forecast's options change only the figures.


def plan(
    counts: Counts,
    *,
    cells: int | None = None,
    budget: float | None = None,
    channels: int | None = None,
    arms: TableSource | None = None,
    mode: Mode = "abundance",
    policy: str | Policy = "bayes-gt",
    min_cells: int | None = None,
    scope: Scope = "atlas",
    donor: Donor | None = None,
    reference: Counts | None = None,
    features: TableSource | None = None,
    target: "Target | None" = None,
    gates: Sequence[SortedArm] = (),
    stop_below: float = 1.0,
    level: float = 0.9,
    rng: Seed = None,
) -> Plan:
    """The batch to sequence next, and whether it is worth sequencing.

    Give its size as `cells`, or as a `budget` or a number of `channels` (or both of those).

    - `arms`: a table, or its path, with a row per `arm` and any of `cells_per_channel`, `cost_per_channel`,
      `setup_cost`, `setup_group`, `donor`, `min_channels`, `max_channels`, `pending_cells` and `never_sampled`.
    - `mode`: `abundance` splits the batch, and `incidence` takes all of it from one arm.
    - `policy`: a name, or your own `policy(counts, *, cells, mode, min_cells, rng)`. The expected figures always come
      from `bayes-gt`. An option that the policy cannot honour is refused.
    - `min_cells`, `scope`, `donor`, `reference`, `features`, `level`: as in `estimate`. Without `arms`, the plan also
      offers the arms that only `features` lists. Those that only `reference` has need a row in one of the two tables.
    - `target`: aim at a mix of types instead of new ones: `"equal"`, the least cells of every type, shares by type, or
      a table of `cell_type` and `share` or `cells`.
    - `gates`: sorted arms to offer beside the others.
    - `stop_below`: the fewest new types that make a batch worth buying.
    """
    options = _as_source(locals())
    counts, generator = parse_counts("counts", counts), parse_rng(rng)
    mode, level = parse_choice("mode", mode, MODES), parse_probability("level", level)
    stop_below, gates = parse_amount("stop_below", stop_below), parse_gates(gates, counts)
    donor = None if donor is None else parse_choice("donor", donor, DONORS)
    reference = None if reference is None else parse_counts("reference", reference)
    features = None if features is None else read_features(features)
    name, rule = parse_policy(policy)
    if target is not None and stop_below != 1:
        raise InputError("stop_below counts new types, and a plan with a target does not aim at them. Leave it out.")

    sorted_names = [gate.name for gate in gates]
    vouched = {*(() if reference is None else reference.arms), *getattr(features, "index", ())}
    described = survey(counts, reference=None, features=features)[0] if arms is None else []
    described = [arm for arm in described if arm not in sorted_names]
    offer = read_offer(arms, [*counts.arms, *described, *sorted_names], vouched)
    sampled, counts = counts, counts.with_arms([arm for arm in offer.names if arm not in sorted_names])
    sources = trace_sources(counts, list(offer.names), gates)
    limits = parse_limits(offer, cells=cells, budget=budget, channels=channels, mode=mode)
    beyond_cells = {
        "whole channels or a budget": limits.money is not None,
        "unavailable arms": not offer.market.most.all(),
        "pending_cells": bool(offer.pending.any()),
        "a target": target is not None,
        "gates": bool(gates),
    }
    beyond_counts = {"reference": reference is not None, "features": features is not None}
    _check_policy(name, rule, beyond_cells | beyond_counts)
    donors, context = _donors(offer, sources, donor), _context_notices(counts, described, reference, features, offer)
    forecast = fit(counts, min_cells=min_cells, scope=scope, donor=donors, reference=reference, features=features)

    mix = None if target is None else parse_target(target, counts, sources, offer.pending, reference)
    if mix is not None:
        limits = limits.without_unknown(offer.names, (counts.cells[sources.parent] == 0) & ~mix.yields.any(1))
    notices = [*counts.notices, *offer.notices, *context, *limits.notices, *sources.notices]
    discovery = Discovery.of(forecast, offer.pending, sources.parent, sources.enrichment)
    searched = rule is POLICIES["bayes-gt"]
    problem = Problem(discovery, mix, limits, level)
    if any(beyond_cells.values()):
        held = counts.cells[sources.parent] + offer.pending
        batch = limits.cells(
            problem.solve(limits.market) if searched else even_batch(limits.market, generator, held=held)
        )
    elif searched:
        batch = best_split(counts, forecast, cells=int(limits.budget), mode=mode, rng=generator)
    else:
        shown = _unshared(counts) if forecast.scope == "arm" and rule not in BLIND else counts
        batch = decide(rule, shown, cells=int(limits.budget), mode=mode, min_cells=forecast.min_cells, rng=generator)
        if rule not in BLIND and any(donors):
            message = f'The policy "{name}" does not tell donors apart, so donor changes only the expected figures.'
            notices.append(Notice("donor-unused", message))

    placed = batch.astype(float)
    outcome = problem.outcome(placed, limits.market)
    fitted = None if mix is None else mix.assess(batch, outcome["even_gap"], limits.market, offer.names)
    stop = not batch.any() or (outcome["expected_new"] < stop_below if fitted is None else fitted.gap >= fitted.gap_now)
    # If even the best batch says stop, that calls every arm exhausted.
    mark = -np.inf if mix is not None else np.inf if stop and searched and batch.any() else stop_below
    thin = exhausted_on_one_donor(problem, counts, sources, mark)
    table = tabulate(problem, offer, batch, remarks(problem, counts, offer, sources, thin), searched=searched)
    summary = summarise(table, outcome, limits, offer, level=level, stop_below=stop_below, target=fitted, policy=name)
    if stop and thin.any() and limits.market.room(0 * batch).any():
        caveat = f"for {quoted(offer.names[thin], most=3)} that rests on {one_donor(counts)}"
        notices.append(Notice("one-donor", f"Little seems left to find, but {caveat}. Another may hold more."))
        summary += f", though {caveat}"
    announce(notices[len(counts.notices) :])
    return Plan(
        table=table,
        summary=summary + ".",
        stop=bool(stop),
        expected_new=outcome["expected_new"],
        lower=outcome["lower"],
        upper=outcome["upper"],
        even_expected_new=outcome["even_expected_new"],
        priced=limits.money is not None and (limits.unit == "cost" or offer.priced),
        unit=limits.unit,
        budget=float(limits.budget),
        spent=limits.spent(placed),
        next_discovery_cost=problem.next_discovery_cost(0 * placed),
        next_discovery_cost_after=problem.next_discovery_cost(placed),
        min_cells=forecast.min_cells,
        target=fitted,
        settings={
            "cells": None if cells is None else int(cells),
            "budget": None if budget is None else float(budget),
            "channels": None if channels is None else int(channels),
            "mode": mode,
            "policy": name,
            "min_cells": forecast.min_cells,
            "scope": forecast.scope,
            "donor": forecast.donor[0] if len(set(forecast.donor)) == 1 else "by arm",
            "target": None if fitted is None else fitted.goal,
            "gates": sorted_names,
            "stop_below": stop_below,
            "level": level,
            "seed": int(rng) if isinstance(rng, Integral) else None,
        },
        counts=sampled,
        arms=None if arms is None else offer.stated,
        options=options,
        notices=tuple(notices),
        _trace=partial(problem.curve, placed, searched=searched),
    )


def _as_source(arguments: Mapping[str, object]) -> dict[str, str]:
    """The options that differ from their defaults, as they would be written in a call."""
    written = {}
    for name, default in (plan.__kwdefaults__ or {}).items():
        value, text = arguments[name], name
        if isinstance(value, str | os.PathLike | Real):
            text = str(value) if isinstance(value, Real) else repr(str(value))
        if value is not default and text != repr(default):
            written[name] = text
    return written


def _check_policy(name: str, rule: Policy, asked: dict[str, bool]) -> None:
    """Refuse the options that would never reach the policy."""
    if rule is POLICIES["bayes-gt"]:
        return
    honoured = ["reference", "features"] if rule in BLIND else []
    if rule is POLICIES["even"]:
        honoured += ["whole channels or a budget", "unavailable arms", "pending_cells"]
    if refused := [option for option, used in asked.items() if used and option not in honoured]:
        raise InputError(f'The policy "{name}" cannot honour {" or ".join(refused)}. Leave that out, or use bayes-gt.')


def _unshared(counts: Counts) -> Counts:
    """The counts with each arm's types made its own, so that a type new to an arm is new to the atlas."""
    row, kind, _ = counts.entries
    types = pd.Index(counts.arms[row] + " / " + counts.types[kind], name="cell_type")
    entries = counts.entries._replace(type=np.arange(len(row)))
    return counts.replace(entries=entries, types=types, samples=None, armless=None)


def _context_notices(
    counts: Counts, described: list[str], reference: Counts | None, features: pd.DataFrame | None, offer: Offer
) -> list[Notice]:
    """Which arms the features table brought into the plan, and which it and the reference lack or did not bring."""
    listed, lent, notices = survey(counts, reference=reference, features=features)
    if described:
        notices.append(Notice("never-sampled", f"Not in the counts, so planned as never sampled: {quoted(described)}."))
    if others := [arm for arm in (*listed, *lent) if arm not in offer.names]:
        message = f"The reference or the features also have {quoted(others)}. To offer one, list it in the arms table."
        notices.append(Notice("arms-not-offered", message))
    return notices


def _donors(offer: Offer, sources: Sources, default: Donor | None) -> tuple[Donor | None, ...]:
    """The donor of each arm of the counts, after checking the gates' rows against their parents'."""
    own = [row for row in range(len(offer.names)) if row not in sources.passing]
    donors = tuple(offer.donor[row] or default for row in own)
    for row in sources.passing:
        gate = offer.names[row]
        if offer.given and not offer.listed[row]:
            raise InputError(f'The gate "{gate}" has no cost or limits. Give it a row in the arms table.')
        if offer.donor[row] not in (None, donors[sources.parent[row]]):
            raise InputError(f'The gate "{gate}" must have the donor of the arm that it sorts. Leave its donor empty.')
    return donors
