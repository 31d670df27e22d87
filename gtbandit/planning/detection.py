"""Power: the cells needed to see rare types, and the rarest type that an arm would have shown.

Symbols:
    n, r, p   cells sequenced, cells wanted of a type, and its mean frequency
    spread    the coefficient of variation of p between samples, which is taken to follow a beta distribution

Types are independent. Pooled samples are taken as one beta-binomial with the variance of their sum.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betainc, betaln

from gtbandit.arrays import Floats, Mask, sum_by
from gtbandit.counts import Counts, parse_counts
from gtbandit.errors import InputError, Notice, NoticeText, announce, suggest
from gtbandit.forecasting.model import resolve_min_cells
from gtbandit.options import MAX_CELLS, parse_amount, parse_choice, parse_probability, parse_whole
from gtbandit.phrases import amount, percent, quoted
from gtbandit.planning.spread import spread_by_arm, spread_by_type

DWARFED = 5  # times the cells that donors who were all alike would need
MAX_TERMS = 5_000_000  # types, or arms, times min_cells


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """What `power` returns."""

    cells: int
    """The fewest cells, over all samples, that give the probability asked for."""
    cells_per_sample: int
    probability: float
    """The probability that they really give."""
    min_cells: int
    table: pd.DataFrame
    """By type: `frequency`, `spread`, and its own `probability`. Unnamed types share one row."""
    curve: pd.DataFrame
    """The `probability` at other numbers of `cells`, up to twice the answer."""
    summary: str
    notices: tuple[Notice, ...]

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"notice: {notice}" for notice in self.notices)])


def power(
    counts: Counts | None = None,
    *,
    types: int | str | Sequence[str] = 1,
    frequency: float | None = None,
    min_cells: int | None = None,
    probability: float = 0.95,
    arm: str | None = None,
    samples: int = 1,
    each_sample: bool = False,
    spread: float | None = None,
) -> Power:
    """The cells that give `probability` of at least `min_cells` cells of every one of `types`.

    `types` is a number of types at `frequency`, or names, at their frequencies in `arm` of `counts` (by default, in
    all arms). The cells are divided equally among `samples` new donors, and are pooled unless the types are wanted in
    `each_sample`. `spread` is measured from the samples of `counts` unless it is given.

    >>> power(types=10, frequency=0.02, min_cells=5).cells
    624
    """
    probability, samples = parse_probability("probability", probability), parse_whole("samples", samples, most=10**6)
    if counts is None and (arm is not None or not isinstance(types, Real)):
        raise InputError("Named types and arms need the counts that they come from. Give counts.")
    if isinstance(types, Real) == (frequency is None):
        raise InputError("Give either a number of types and their frequency, or the names of types in the counts.")
    own, typical, notices = np.zeros(0), 0.0, []
    if counts is not None:
        counts = parse_counts("counts", counts)
        chosen = counts.cells > 0 if arm is None else counts.arms == parse_choice("arm", arm, list(counts.arms))
        own, typical = spread_by_type(counts, np.asarray(chosen))
        if spread is None and np.isnan(typical):
            notices.append(_no_spread())
        min_cells = resolve_min_cells(counts, min_cells)
    wanted = parse_whole("min_cells", 1 if min_cells is None else min_cells)

    if isinstance(types, Real | int):
        copies, rare = parse_whole("types", types), parse_probability("frequency", frequency)
        if copies * rare > 1 + 1e-9:
            raise InputError(f"{copies:,} types at {rare:.2%} each are more than all the cells. Lower one of them.")
        what = f"{amount(copies, 'type')} at {100 * rare:.3g}%"
        table = pd.DataFrame({"frequency": rare, "spread": typical}, [what])
    else:
        assert counts is not None
        table = _observed(counts, np.asarray(chosen), [types] if isinstance(types, str) else list(types), own)
        copies, what = 1, f'"{table.index[0]}"' if len(table) == 1 else f"{len(table):,} named types"
    table["spread"] = table["spread"].fillna(0) if spread is None else parse_amount("spread", spread)
    frequencies, variation = table["frequency"].to_numpy(), table["spread"].to_numpy() ** 2

    def by_type(n: int) -> Floats:
        if each_sample:
            return detection(n, wanted, frequencies, variation) ** samples
        return detection(n * samples, wanted, frequencies, variation, same_donor=(n - 1) / max(n * samples - 1, 1))

    def chance(n: int) -> float:
        return float(by_type(n).prod() ** copies)

    sizes = range(1, MAX_CELLS // samples + 1)
    if chance(sizes[-1]) < probability:
        raise InputError(
            f"No number of cells gives a probability of {probability:g}: at a spread of {table['spread'].max():.2g} "
            "a donor may all but lack a type. Pool more samples, or ask for a lower probability."
        )
    each = sizes[bisect_left(sizes, probability, key=chance)]
    divided = f" ({each:,} from each of {samples:,} samples)" if samples > 1 else ""
    summary = (
        f"{each * samples:,} cells{divided} give a {percent(probability)} chance "
        f"of at least {amount(wanted, 'cell')} of "
        f"{'each of ' if copies * len(table) > 1 else ''}{what}{' in every sample' if each_sample else ''}"
        f"{', allowing for the spread between donors' if variation.any() else ''}."
    )
    if (detection(each * samples // DWARFED, wanted, frequencies, 0 * variation).prod() ** copies) >= probability:
        message = (
            f"Most of these cells guard against a donor that nearly lacks a type (spread {table['spread'].max():.2g}). "
            "Pooling more samples needs far fewer."
        )
        notices += [Notice("spread-dominates", message)] * (not each_sample)
    announce(notices)
    table = table.assign(probability=by_type(each)).rename_axis("cell_type")
    steps = sorted({max(each * step // 30, 1) for step in range(61)})
    curve = pd.DataFrame({"cells": [n * samples for n in steps], "probability": [chance(n) for n in steps]})
    return Power(each * samples, each, chance(each), wanted, table, curve, summary, tuple(notices))


def rarest_detectable(
    counts: Counts, *, min_cells: int | None = None, probability: float = 0.95, spread: float | None = None
) -> pd.DataFrame:
    """By arm, the lowest `frequency` at which a type would by now have `min_cells` cells there, with `probability`.

    The other columns are `cells`, `samples` and `spread`. The frequency is 1 where nothing can be ruled out.
    """
    counts, probability = parse_counts("counts", counts), parse_probability("probability", probability)
    wanted, arms = resolve_min_cells(counts, min_cells), len(counts.arms)
    arm, sizes = counts.by_sample.arm, counts.by_sample.cells
    notices = []
    if spread is None:
        # An arm with one donor borrows the spread that the other arms show.
        spreads, typical = spread_by_arm(counts)
        notices += [_no_spread()] if np.isnan(typical) else []
        spreads = np.nan_to_num(spreads, nan=np.nan_to_num(typical))
    else:
        spreads = np.full(arms, parse_amount("spread", spread))
    cells = counts.cells.astype(float)
    same_donor = sum_by(arm, sizes * (sizes - 1), arms) / np.maximum(cells * (cells - 1), 1)
    low, high = np.full(arms, 1e-20), np.ones(arms)
    for _ in range(40):
        middle = np.sqrt(low * high)
        shown = detection(cells, wanted, middle, spreads**2, same_donor=same_donor) >= probability
        low, high = np.where(shown, low, middle), np.where(shown, middle, high)
    columns = {"cells": counts.cells, "samples": np.bincount(arm[sizes > 0], minlength=arms), "spread": spreads}
    table = pd.DataFrame(columns | {"frequency": high}, counts.arms)
    table.attrs |= {"min_cells": wanted, "probability": probability, "notices": list(map(NoticeText.of, notices))}
    announce(notices)
    return table


def summarise_rarest(table: pd.DataFrame) -> str:
    """The table of `rarest_detectable` in a sentence."""
    ranked, settings = table["frequency"].sort_values(kind="stable"), table.attrs
    if (usual := ranked.iloc[len(ranked) // 2]) == 1:
        blind = quoted(ranked.index[ranked == 1])
        return f"There are too few cells or donors to rule out a type at any frequency in {blind}."
    ends = " to ".join(f'{100 * ranked.iloc[at]:.3g}% in "{ranked.index[at]}"' for at in (0, -1))
    where = f" of the median arm (from {ends})" if len(ranked) > 1 else ""
    return (
        f"With a probability of {percent(settings['probability'])}, a type would by now have "
        f"{amount(settings['min_cells'], 'cell')} if it made up {100 * usual:.3g}%{where}."
    )


def detection(n: ArrayLike, r: int, p: Floats, variation: Floats, *, same_donor: Floats | float = 1.0) -> Floats:
    """P(at least `r` of `n` cells) at each frequency `p`, whose squared spread between donors is `variation`.

    `same_donor` is the share of the pairs of cells that come from one donor.
    """
    variation = np.minimum(variation, (1 - p) / p) * same_donor  # No frequency can vary more than all or nothing.
    cells = np.broadcast_to(np.asarray(n, float), p.shape)
    chance = np.where(cells >= r, betainc(r, np.maximum(cells - r + 1, 1), p), 0)
    mixed = (variation > 1e-7) & (cells >= r) & (p < 1)
    if np.count_nonzero(mixed) * r > MAX_TERMS:
        raise InputError(f"min_cells of {r:,} is too many for {len(p):,} types or arms with a spread. Set spread to 0.")
    if mixed.any():
        size, mean, k = cells[mixed, None], p[mixed, None], np.arange(r - 1)
        strength = np.maximum((1 - mean) / (variation[mixed, None] * mean) - 1, 1e-3)
        a, b = strength * mean, strength * (1 - mean)
        steps = np.log((size - k) * (a + k) / ((k + 1) * (b + size - k - 1)))
        logs = np.hstack([betaln(a, b + size) - betaln(a, b), steps]).cumsum(1)
        chance[mixed] = np.clip(1 - np.exp(logs).sum(1), 0, 1)
    return chance


def _no_spread() -> Notice:
    message = "No arm here has two samples, so donors are taken to be alike, which flatters the answer. Give a spread."
    return Notice("no-spread", message)


def _observed(counts: Counts, chosen: Mask, names: list[str], spreads: Floats) -> pd.DataFrame:
    if not names:
        raise InputError("types names no type. Name at least one.")
    _, kind, cells = counts.entries.where(chosen[counts.entries.row])
    found = sum_by(kind, cells, len(counts.types))
    for name in names:
        if name not in counts.types:
            raise InputError(f'No type "{name}" in the counts. {suggest(str(name), counts.types)}')
        if not found[counts.types.get_loc(name)]:
            holders = counts.arms[counts.entries.row[counts.entries.type == counts.types.get_loc(name)]]
            fix = f"Choose an arm that has it ({quoted(holders)}), or give" if len(holders) else "Give"
            raise InputError(f'"{name}" has no cells there. {fix} a frequency in place of its name.')
    table = pd.DataFrame({"frequency": found / counts.cells[chosen].sum(), "spread": spreads}, counts.types)
    return table.loc[list(dict.fromkeys(names))]
