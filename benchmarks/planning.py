"""How close `plan` comes to the best batch, and how fast.

Small markets are checked against brute force, and markets of 200 arms against an integer programme (HiGHS).
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from timing import timed

import gtbandit as gtb
from gtbandit.estimators.gain import Gain
from gtbandit.forecasting.model import Forecast, fit
from gtbandit.planning.discovery import Discovery
from gtbandit.planning.market import UNLIMITED, Market
from gtbandit.planning.search import best_batch, local_search
from gtbandit.planning.targets import Mix


def random_market(rng, arms, channels):
    """Lumpy prices, heavy setups, groups, and often both a budget and a number of channels."""
    group = np.where(rng.random(arms) < 0.5, rng.integers(0, max(2, arms // 8), arms), arms + np.arange(arms))
    setup = (rng.choice([0, 0, 300, 1000, 4000], 2 * arms) * rng.uniform(0.7, 1.3, 2 * arms)).round()[group]
    price = (1000 * rng.lognormal(0, 0.7, arms)).round()
    least = (rng.random(arms) < min(0.1, 4 / arms)).astype(np.int64)
    most = np.maximum(least, rng.integers(0, 7, arms))
    market = Market(rng.choice([2000.0, 5000.0, 10000.0], arms), price, group, setup, least, most)
    units = least.sum() + channels if rng.random() < 0.5 else UNLIMITED
    budget = float(market.cost(least)) + round(1000 * channels * rng.uniform(0.8, 1.5))
    return Market(market.size, price, group, setup, least, most, budget, units)


def random_discovery(rng, market, *, overlap):
    """Curves from straight to saturated. In half the cases worth follows price, the hard case for a knapsack."""
    arms = len(market.size)
    rates = 10 ** rng.uniform(-5.5, -3.5, (arms, 1)) * np.array([0.3, 1, 3])
    first = market.price / 1000 * rng.uniform(0.95, 1.05, arms) if rng.random() < 0.5 else rng.lognormal(0, 1, arms)
    weights = first[:, None] / -np.expm1(-rates * market.size[:, None]) / 3
    shared = rng.random((arms, arms)) ** rng.choice([1, 4]) * overlap
    np.fill_diagonal(shared, 1)
    forecast = Forecast(Gain(weights, rates, shared, *np.ones((4, arms))), 1, "atlas", ("same",) * arms, ("",) * arms)
    return Discovery(forecast, market.size * (rng.random(arms) < 0.2), np.ones((1, arms)))


def random_mix(rng, market):
    """Twelve types in unlike arms, wanted in equal shares or at 3,000 cells each."""
    yields, in_shares = rng.dirichlet(np.full(12, 0.3), len(market.size)), rng.random() < 0.5
    now = rng.integers(0, 5000, len(yields)) @ yields
    return Mix("", pd.RangeIndex(12), np.full(12, 1 / 12 if in_shares else 3000), in_shares, now, yields)


def brute_force(objective, market):
    """The highest value over the whole grid of channels."""
    grid = np.indices(market.most - market.least + 1).reshape(len(market.size), -1).T + market.least
    cost = grid @ market.price
    for group in set(market.group):
        cost += market.setup[market.group == group][0] * grid[:, market.group == group].any(1)
    return objective.value(grid[(cost <= market.budget) & (grid.sum(1) <= market.units)] * market.size).max()


def integer_programme(objective, market):
    """The highest value where arms share no types: a 0-1 variable for each channel and for each setup."""
    arm = np.repeat(np.arange(len(market.size)), market.most)
    rank = np.concatenate([np.arange(most) for most in market.most])
    gain, every = objective.forecast.gain, np.arange(len(arm))
    worth = np.diff([gain.alone(objective.pending + k * market.size) for k in range(market.most.max() + 1)], axis=0)
    _, first, group = np.unique(market.group, return_index=True, return_inverse=True)
    signs = np.repeat([1, -1], len(arm))
    needs_setup = coo_array((signs, (np.tile(every, 2), np.append(every, len(arm) + group[arm]))))
    needs_setup.resize(len(arm), len(arm) + len(first))
    free = np.zeros(len(first))
    limits = [np.append(market.price[arm], market.setup[first]), np.append(np.ones(len(arm)), free)]
    return -milp(
        np.append(-worth[rank, arm], free),
        constraints=[LinearConstraint(needs_setup, ub=0), LinearConstraint(limits, ub=[market.budget, market.units])],
        integrality=1,
        bounds=Bounds(np.append(rank < market.least[arm], free), 1),
    ).fun


def compare(name, cases, arms, channels, make_objective, optimum, searches):
    """Print each search's shortfall from the optimum over random cases."""
    shortfalls = {search: [] for search in searches}
    for seed in range(cases):
        rng = np.random.default_rng(seed)
        market = random_market(rng, int(rng.choice(arms)), int(rng.choice(channels)))
        objective = make_objective(rng, market)
        best = optimum(objective, market)
        for search, found in shortfalls.items():
            value = objective.value(search(objective, market, rng) * market.size)
            found.append((best - value) / max(abs(best), 1e-12))
    for search, found in shortfalls.items():
        label = "plan" if search is best_batch else "moves alone"
        within = np.mean(np.array(found) <= 0.01)
        print(f"{name:44}{label:12}{cases:6}{within:10.1%}{np.mean(found):9.3%}{max(found):9.2%}", flush=True)


def large_case(arms, channels):
    """Counts, and the options of a plan with every limit in use."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(3000, 0.01), arms) * rng.lognormal(0, 1.5, 3000)
    counts = gtb.Counts(rng.multinomial(rng.integers(1000, 20000, arms), shares / shares.sum(1, keepdims=True)))
    group = np.arange(arms) // 5
    table = {
        "cells_per_channel": rng.choice([2000, 5000, 10000], arms),
        "cost_per_channel": rng.uniform(800, 2500, arms).round(2),
        "setup_cost": rng.choice([0, 500, 3000], arms)[group],
        "setup_group": group,
        "donor": rng.choice(["new", "same"], arms),
        "min_channels": 1 * (np.arange(arms) % 40 == 1),
        "max_channels": np.where(np.arange(arms) % 10, rng.integers(1, 6, arms), 0),
        "pending_cells": 5000 * (rng.random(arms) < 0.2),
    }
    return counts, {"arms": pd.DataFrame(table, counts.arms), "channels": channels, "budget": 1700 * channels}


def clock(name, call):
    """Print the least of three timings."""
    print(f"{name:56}{{:8.3f}}{{:8.3f}}".format(*timed(call, 3)), flush=True)


def speed():
    """Time whole calls, the fit included."""
    print(f"\n{'seconds':56}{'CPU':>8}{'wall':>8}")
    for arms, channels in ((10, 8), (200, 100), (1000, 500)):
        counts, options = large_case(arms, channels)
        clock(f"plan: {arms} arms, {channels} channels, every limit", partial(gtb.plan, counts, **options))
    counts, options = large_case(200, 100)
    clock("  at 200 arms: the fit alone", partial(fit, counts))
    clock("  with the budget curve", lambda: gtb.plan(counts, **options).curve)
    clock("  cells alone", partial(gtb.plan, counts, cells=500_000))
    clock("  a target of 200 cells of each of 3,000 types", partial(gtb.plan, counts, target=200, **options))
    clock("  a run sheet for it", partial(gtb.planning.run_sheet, gtb.plan(counts, **options)))
    clock("power: ten types, with donor spread", partial(gtb.power, types=10, frequency=1e-4, min_cells=50, spread=0.5))


if __name__ == "__main__":
    warnings.simplefilter("ignore", gtb.Notice)
    print(f"{'shortfall from the best batch':44}{'search':12}{'cases':>6}{'within 1%':>10}{'mean':>9}{'worst':>9}")
    both, small = (best_batch, local_search), (range(2, 9), range(2, 15))
    compare("new types, 2 to 8 arms", 500, *small, partial(random_discovery, overlap=1), brute_force, both)
    compare("target mix, 2 to 8 arms", 500, *small, random_mix, brute_force, both)
    apart = partial(random_discovery, overlap=0)
    compare(
        "new types, 12 to 30 arms that share none", 100, range(12, 31), range(8, 25), apart, integer_programme, both[:1]
    )
    compare("new types, 200 arms that share none", 20, [200], [100], apart, integer_programme, both[:1])
    speed()
