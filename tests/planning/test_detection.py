import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom, binom

import gtbandit as gtb
from gtbandit.planning import rarest_detectable

COUNTS = gtb.Counts([[970, 20, 10], [1000, 0, 0], [0, 0, 0]], arms=["gut", "lung", "skin"], types=["T", "tuft", "M"])


def beta(mean, spread):
    strength = (1 - mean) / (spread**2 * mean) - 1
    return strength * mean, strength * (1 - mean)


def donors(spread, samples=40):
    """One arm whose 30 rare types vary between donors by `spread`."""
    rng = np.random.default_rng(0)
    shares = rng.gamma(spread**-2, 0.003 * spread**2, (samples, 30))
    cells = rng.multinomial(rng.integers(2000, 9000, samples), np.hstack([shares, 1 - shares.sum(1, keepdims=True)]))
    frame = pd.DataFrame(cells).rename_axis("sample").reset_index().melt("sample", var_name="type").assign(arm="gut")
    return gtb.tally(frame, arm="arm", sample="sample", cell_type="type", count="value")


def test_the_published_example_needs_624_cells():
    found = gtb.power(types=10, frequency=0.02, min_cells=5, probability=0.95)
    assert found.cells == 624
    assert found.curve["probability"].to_numpy() == pytest.approx(binom.sf(4, found.curve["cells"], 0.02) ** 10)
    assert binom.sf(4, 623, 0.02) ** 10 < 0.95 <= found.probability == pytest.approx(binom.sf(4, 624, 0.02) ** 10)


def test_named_types_take_their_frequency_from_the_arm():
    with pytest.warns(gtb.Notice, match="donors are taken to be alike"):
        cells = gtb.power(COUNTS, types=["tuft", "M"], arm="gut", min_cells=3).cells
    chance = binom.sf(2, [[cells - 1], [cells]], [0.02, 0.01]).prod(1)
    assert chance[0] < 0.95 <= chance[1]
    assert gtb.power(COUNTS, types="tuft").table["frequency"].tolist() == [0.01]


def test_each_sample_must_show_the_types():
    found = gtb.power(types=3, frequency=0.01, min_cells=5, samples=4, each_sample=True, spread=0.5)
    chance = betabinom.sf(4, [found.cells_per_sample - 1, found.cells_per_sample], *beta(0.01, 0.5)) ** 12
    assert chance[0] < 0.95 <= chance[1]
    assert found.cells == 4 * found.cells_per_sample


@pytest.mark.parametrize(("frequency", "spread"), [(0.001, 1), (0.05, 0.5)])
def test_pooled_samples_agree_with_the_sum_of_beta_binomials(frequency, spread):
    found = gtb.power(frequency=frequency, min_cells=10, samples=3, spread=spread)
    one = betabinom.pmf(np.arange(10), found.cells_per_sample, *beta(frequency, spread))
    assert found.probability == pytest.approx(1 - np.convolve(np.convolve(one, one), one)[:10].sum(), abs=0.002)


@pytest.mark.parametrize(("spread", "samples"), [(0.01, 40), (0.3, 40), (0.8, 40), (0.6, 4)])
def test_the_spread_between_donors_is_measured(spread, samples):
    measured = gtb.power(donors(spread, samples), frequency=0.01).table["spread"].item()
    assert measured == pytest.approx(spread, abs=0.07)


def test_the_rarest_detectable_type_is_the_reverse_of_power():
    frequency = rarest_detectable(COUNTS, min_cells=1)["frequency"]
    assert frequency.tolist() == pytest.approx([1 - 0.05 ** (1 / 1000)] * 2 + [1])
    rarest = rarest_detectable(COUNTS, min_cells=5, spread=0.5)["frequency"]["gut"]
    assert gtb.power(frequency=rarest, min_cells=5, spread=0.5).cells == 1000


def test_donor_spread_raises_the_rarest_detectable_frequency():
    counts = donors(0.8, samples=3)
    measured, alike = (rarest_detectable(counts, min_cells=20, spread=s)["frequency"].item() for s in (None, 0))
    assert measured > 1.5 * alike


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "frequency"),
        ({"frequency": 2}, "between 0 and 1"),
        ({"frequency": 0.2, "types": 6}, "more than all the cells"),
        ({"frequency": 0.01, "spread": 9}, "No number of cells"),
        ({"types": ["T"]}, "need the counts"),
        ({"counts": COUNTS, "types": ["T"], "frequency": 0.1}, "either"),
        ({"counts": COUNTS, "types": ["tufts"]}, 'Did you mean "tuft"'),
        ({"counts": COUNTS, "types": ["tuft"], "arm": "lung"}, "no cells there"),
        ({"counts": COUNTS, "types": ["tuft"], "arm": "gtu"}, 'Did you mean "gut"'),
    ],
)
def test_bad_questions_are_refused(options, message):
    with pytest.raises(gtb.InputError, match=message):
        gtb.power(**options)


def test_tables_that_carry_notices_can_be_saved_as_parquet(tmp_path):
    tables = gtb.planning.rarest_detectable(gtb.Counts([[50, 20]])), gtb.planning.run_sheet({"a": 1, "b": 9}, rng=0)
    for table, code in zip(tables, ("no-spread", "single-channel"), strict=True):
        assert code in [notice.code for notice in table.attrs["notices"]]
        table.to_parquet(tmp_path / "table.parquet")
        assert pd.read_parquet(tmp_path / "table.parquet").attrs["notices"] == table.attrs["notices"]


def test_pooled_donors_vary_no_more_than_if_each_had_all_of_a_type_or_none():
    # At a frequency of a half, a spread of 1 is already all or nothing.
    most, beyond = (gtb.power(frequency=0.5, min_cells=20, samples=10, spread=spread) for spread in (1, 3))
    assert beyond.cells == most.cells


@pytest.mark.parametrize(("samples", "codes"), [(1, ["spread-dominates"]), (20, [])])
def test_cells_spent_on_one_unlucky_donor_are_pointed_out(samples, codes):
    found = gtb.power(frequency=0.01, min_cells=50, samples=samples, spread=1.5)
    assert [notice.code for notice in found.notices] == codes
