"""Synthetic atlases: one for demonstrations, and one with power-law tails for benchmarks."""

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Ints
from gtbandit.counts import Counts, Entries, Samples, check_size
from gtbandit.errors import Notice
from gtbandit.options import Seed, parse_rng, parse_whole

ORGANS = {"brain": 150, "gut": 70, "lung": 45, "kidney": 25, "liver": 10}  # each with its number of own types
STAGES = ("embryo", "fetal", "adult")
SHARED_TYPES = 40
DONORS = 3  # for each stage; a donor gives every organ
SMALLEST_TYPE = 20
ZIPF_TYPES = 2_500
ZIPF_CELLS = 10**11

SYNTHETIC = Notice("synthetic", "This atlas is synthetic: its counts come from a random generator, not from tissue.")


def demo_atlas(*, rng: Seed = 0) -> Counts:
    """A made-up annotated atlas of five organs at three stages, with three donors for each stage.

    Some types occur in every organ and most in one, with a long tail of rare ones. As in a real annotation, the cells
    of types with under 20 cells carry the labels of larger types, so there are no singletons and more is left to find.

    >>> len(demo_atlas().arms)
    15
    """
    generator = parse_rng(rng)
    features = pd.MultiIndex.from_product([list(ORGANS), STAGES], names=["organ", "stage"]).to_frame(index=False)
    features.index = arms = pd.Index(features["organ"] + " / " + features["stage"], name="arm")
    families = {**ORGANS, "shared": SHARED_TYPES}
    names = np.array([f"{family} type {i + 1}" for family, size in families.items() for i in range(size)])

    arm = np.repeat(np.arange(len(arms)), DONORS)
    weights = _demo_weights(generator)[arm] * generator.gamma(4, size=(len(arm), len(names)))
    table = _draw(generator.lognormal(np.log(1_500), 0.4, len(arm)).astype(np.int64), weights, generator)
    named = table.sum(0) >= SMALLEST_TYPE
    table = table[:, named] + _draw(table[:, ~named].sum(1), table[:, named].astype(float), generator)

    row, kind = np.nonzero(table)
    donors = pd.Index([f"{stage} donor {i + 1}" for stage in features["stage"] for i in range(DONORS)], name="sample")
    return Counts.from_entries(
        Entries(arm[row], kind, table[row, kind]).summed(),
        arms=arms,
        types=pd.Index(names[named], name="cell_type"),
        unassigned=np.zeros(len(arms), np.int64),
        samples=Samples(donors, arm, Entries(row, kind, table[row, kind]), np.zeros(len(arm), np.int64)),
        features=features,
        notices=(SYNTHETIC,),
    )


def zipf_atlas(*, rich: int = 4, poor: int = 96, pool: int = 20_000, rng: Seed = 0) -> Counts:
    """Arms of 2,500 types each, taken from a common `pool`, weighted rank^-1.3 if rich and rank^-2 if poor.

    The rich arms come first. The counts are the frequencies times 10^11, so this is a truth, not a sample.
    """
    rich, poor = parse_whole("rich", rich, least=0), parse_whole("poor", poor, least=0)
    arms, pool = parse_whole("rich + poor", rich + poor), parse_whole("pool", pool, least=ZIPF_TYPES)
    check_size(arms, pool, 0)
    generator = parse_rng(rng)
    weights = np.arange(1, ZIPF_TYPES + 1) ** -np.repeat([1.3, 2.0], [rich, poor])[:, None]
    cells = np.rint(ZIPF_CELLS * weights / weights.sum(1, keepdims=True)).astype(np.int64)
    used, kind = np.unique([generator.choice(pool, ZIPF_TYPES, replace=False) for _ in cells], return_inverse=True)
    return Counts.from_entries(
        Entries(np.repeat(np.arange(arms), ZIPF_TYPES), kind.ravel(), cells.ravel()),
        arms=pd.Index([f"arm {i + 1}" for i in range(arms)], name="arm"),
        types=pd.Index([f"type {i + 1}" for i in used.tolist()], name="cell_type"),
        unassigned=np.zeros(arms, np.int64),
        notices=(SYNTHETIC,),
    )


def _demo_weights(rng: np.random.Generator) -> Floats:
    """Arms by types. An organ's own types each peak at some stage, most of them late."""
    home = np.repeat(np.arange(len(ORGANS)), list(ORGANS.values()))
    from_peak = np.arange(len(STAGES))[:, None] - (len(STAGES) - 1) * rng.beta(1.0, 0.5, len(home))
    by_stage = rng.lognormal(0, 1.8, len(home)) * np.exp(-3 * from_peak**2)
    own = np.concatenate([by_stage * (home == organ) for organ in range(len(ORGANS))])
    shared = rng.lognormal(0, 2, SHARED_TYPES) * rng.lognormal(0, 1, (len(own), SHARED_TYPES))
    return np.hstack([2 * own / own.sum(1, keepdims=True), shared / shared.sum(1, keepdims=True)])


def _draw(cells: Ints, weights: Floats, rng: np.random.Generator) -> Ints:
    return rng.multinomial(cells, weights / weights.sum(1, keepdims=True))
