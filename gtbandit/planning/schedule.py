"""The run sheet: which channel goes on which day, chip and position, and what an order costs in bias and variance."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints, sum_by
from gtbandit.errors import InputError, Notice, NoticeText, announce
from gtbandit.options import Seed, parse_rng, parse_whole
from gtbandit.phrases import quoted
from gtbandit.planning.result import Plan

MAX_CHANNELS = 2_000
MAX_COMPARED = 1_000
DEALT = 4_000  # channels dealt over all the trial layouts


def run_sheet(
    plan: "Plan | Mapping[str, int] | pd.Series[int]",
    *,
    channels_per_chip: int = 8,
    chips_per_day: int = 1,
    rng: Seed = None,
) -> pd.DataFrame:
    """The channels of `plan` (or channels by arm) in run `order`, each with its `day`, `chip`, `position` and `arm`.

    Each arm is spread as evenly as it can be over days and chips, at random. Positions within a chip start at random
    and are swapped until no swap centres the arms better, on the chip and in the whole run.
    """
    names, channels = _parse_channels(plan)
    width, generator = parse_whole("channels_per_chip", channels_per_chip, most=96), parse_rng(rng)
    chips = -(-channels.sum() // width)
    days = -(-chips // parse_whole("chips_per_day", chips_per_day))
    day = np.arange(chips) * days // chips
    slots = np.diff(np.arange(chips + 1) * channels.sum() // chips)
    # Minding the days can leave the last arm no choice of chips, so some trials ignore them.
    trials = [
        _deal(channels, slots, day * (trial % 4 > 0), generator) for trial in range(min(40, DEALT // channels.sum()))
    ]
    loads = min(trials, key=lambda loads: _imbalance(loads, day))

    chip = np.repeat(np.arange(chips), slots)
    position = np.arange(len(chip)) - (slots.cumsum() - slots)[chip]
    arm = np.concatenate([generator.permutation(np.repeat(np.arange(len(names)), load)) for load in loads.T])
    _centre(arm, chip, np.stack([position - (slots[chip] - 1) / 2, _drift(len(chip))], axis=1), generator)
    columns = {"day": day[chip] + 1, "chip": chip + 1, "position": position + 1, "arm": names[arm]}
    sheet = pd.DataFrame(columns, pd.RangeIndex(1, len(chip) + 1, name="order"))

    notices = []
    if chips > 1 and len(names) > 1 and (alone := channels == 1).any():
        message = (
            f"With one channel, {quoted(names[alone])} cannot be spread over chips, and can be compared with arms on "
            "other chips only through the arms that are. Hash such an arm across chips if you can."
        )
        notices.append(Notice("single-channel", message))
    if len(names) > 1 and _islands(loads) > 1:
        message = "Some chips share no arm with the rest, so their arms are confounded with them. Put one arm on both."
        notices.append(Notice("confounded", message))
    sheet.attrs["notices"] = list(map(NoticeText.of, notices))
    announce(notices)
    return sheet


def run_order(order: "Sequence[str] | pd.Series[str] | pd.DataFrame") -> pd.DataFrame:
    """For each pair of arms in an order (or a run sheet), what the order does to the `first` mean less the `second`.

    With a drift of c per position the difference is off by `bias` × c. With a variance of σ² per channel, and a
    correlation ρ between neighbours, its variance is (`variance` + `per_rho` × ρ) σ². `kappa` is `per_rho` times the
    two arms' numbers of channels.

    >>> run_order("AAAAABBBBB").round(2).to_dict("records")
    [{'first': 'A', 'second': 'B', 'bias': -5.0, 'variance': 0.4, 'per_rho': 0.56, 'kappa': 14.0}]
    """
    if isinstance(order, pd.DataFrame):
        if "arm" not in order:
            raise InputError('A run sheet needs the column "arm". Make one with run_sheet.')
        order = order["arm"]
    arm, names = pd.factorize(pd.Series(list(order)), sort=True)
    if (arm < 0).any() or len(names) > MAX_COMPARED:
        raise InputError(f"An order must name an arm in every position, and at most {MAX_COMPARED:,} arms in all.")
    runs = np.bincount(arm)
    centre, beside = sum_by(arm, _drift(len(arm)), len(names)) / runs, np.zeros((len(names), len(names)))
    np.add.at(beside, (arm[:-1], arm[1:]), 1)
    beside = (beside + beside.T) / np.outer(runs, runs)
    first, second = np.triu_indices(len(names), 1)
    per_rho = beside[first, first] + beside[second, second] - 2 * beside[first, second]
    return pd.DataFrame(
        {
            "first": names[first],
            "second": names[second],
            "bias": centre[first] - centre[second],
            "variance": 1 / runs[first] + 1 / runs[second],
            "per_rho": per_rho,
            "kappa": per_rho * runs[first] * runs[second],
        }
    )


def _parse_channels(plan: "Plan | Mapping[str, int] | pd.Series[int]") -> tuple[pd.Index, Ints]:
    if isinstance(plan, Plan):
        if "channels" not in plan.table:
            raise InputError("A run sheet needs a plan in whole channels. Plan with channels or a budget.")
        plan = plan.table["channels"]
    if not isinstance(plan, Mapping | pd.Series):
        raise InputError(f"A run sheet needs a Plan, or channels by arm, not {type(plan).__name__}.")
    used = {arm: n for arm, n in plan.items() if parse_whole(f'The channels of "{arm}"', n, least=0)}
    if not 0 < (total := sum(used.values())) <= MAX_CHANNELS:
        raise InputError(f"A run sheet takes from 1 to {MAX_CHANNELS:,} channels, and this batch has {total:,}.")
    return pd.Index(list(used)), np.array(list(used.values()), np.int64)


def _drift(positions: int) -> Floats:
    return np.arange(positions, dtype=np.float64) - (positions - 1) / 2


def _deal(channels: Ints, slots: Ints, day: Ints, rng: np.random.Generator) -> Ints:
    """Arms by chips. Each channel goes to the chip, then the day, with least of its arm; then to the emptiest chip."""
    loads, free = np.zeros((len(channels), len(slots)), np.int64), slots.copy()
    for arm in np.lexsort((rng.random(len(channels)), -channels)):
        luck = rng.random(len(slots))
        for _ in range(channels[arm]):
            that_day = np.bincount(day, loads[arm])[day]
            chip = np.lexsort((luck, -free, that_day, loads[arm], free == 0))[0]
            loads[arm, chip] += 1
            free[chip] -= 1
    return loads


def _imbalance(loads: Ints, day: Ints) -> tuple[float, ...]:
    """What to avoid, worst first: unlinked chips, an arm heaped on a chip or a day, and arms run early or late."""
    by_day = np.add.reduceat(loads, np.unique(day, return_index=True)[1], axis=1)
    lateness = loads @ _drift(len(day)) / loads.sum(1)
    return _islands(loads), (loads**2).sum(), (by_day**2).sum(), (lateness**2).sum()


def _islands(loads: Ints) -> int:
    """The number of sets of chips that no arm links."""
    island = np.arange(loads.shape[1])
    for on in loads[np.count_nonzero(loads, axis=1) > 1] > 0:
        island[np.isin(island, island[on])] = island[on][0]
    return len(set(island))


def _centre(arm: Ints, chip: Ints, trends: Floats, rng: np.random.Generator) -> None:
    """Swap positions within chips, in place, while that lowers the arms' squared sums of each trend."""
    sums = np.stack([np.bincount(arm, trend) for trend in trends.T], axis=1)
    weight, improved = 1 / np.bincount(arm)[:, None], True
    while improved:
        improved = False
        for here in rng.permutation(len(arm)):
            there = np.flatnonzero((chip == chip[here]) & (arm != arm[here]))
            own, others, shift = arm[here], arm[there], trends[there] - trends[here]
            change = shift * (weight[own] * (2 * sums[own] + shift) + weight[others] * (shift - 2 * sums[others]))
            if len(better := np.flatnonzero(change.sum(1) < -1e-9)):
                pick = rng.choice(better)
                sums[own] += shift[pick]
                sums[others[pick]] -= shift[pick]
                arm[here], arm[there[pick]], improved = others[pick], own, True
