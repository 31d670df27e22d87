import numpy as np
import pytest

import gtbandit as gtb
from gtbandit import Counts, InputError
from gtbandit.simulation.holdout import choose_share, hold_out_cells, hold_out_sample

ATLAS = gtb.demo_atlas()
QUICK = {"folds": 10, "runs": 4, "rng": 0}


def test_a_whole_sample_is_scored_by_the_types_that_it_lifts_over_min_cells():
    result = gtb.backtest(ATLAS, share=1, min_cells=30, **QUICK)
    frame = ATLAS.to_frame()
    for row in result.forecasts.itertuples():
        held = (frame["arm"] == row.arm) & (frame["sample"] == row.sample)
        before, after = (part.groupby("cell_type")["count"].sum().ge(30).sum() for part in (frame[~held], frame))
        assert (row.found, row.cells) == (after - before, frame["count"][held].sum())
        assert row.seen == frame["count"][~held & (frame["arm"] == row.arm)].sum()
    assert result.hold_out == "samples"
    assert result.forecasts["found"].sum() > 0


@pytest.mark.parametrize("rare_cells", ["absorbed", "pooled"])
@pytest.mark.parametrize("split", [hold_out_cells, hold_out_sample])
def test_the_forecast_sees_no_trace_of_types_below_min_cells(split, rare_cells):
    seen = split(ATLAS, 4, share=0.25, min_cells=20, rare_cells=rare_cells, rng=np.random.default_rng(0)).seen
    assert seen.totals.min() >= 20
    assert len(seen.types) < 0.9 * len(ATLAS.types)
    assert seen.unassigned.any() == (rare_cells == "pooled")
    assert seen.cells.sum() == pytest.approx(ATLAS.cells.sum() / 4, rel=0.05)
    assert seen.to_frame().groupby("arm")["count"].sum()[seen.arms].tolist() == seen.cells.tolist()
    assert len(seen.samples.arm) == 45 - (split is hold_out_sample)


def test_held_out_cells_are_never_among_the_seen_ones():
    unique = Counts([np.ones(1_000)])
    fold = hold_out_cells(unique, 0, share=0.3, min_cells=1, rare_cells="none", rng=np.random.default_rng(0))
    assert fold.found == fold.cells == pytest.approx(300, abs=50)


def test_good_toulmin_is_unbiased_on_thinned_cells():
    cells = np.random.default_rng(0).multinomial(20_000, np.random.default_rng(1).dirichlet(np.full(8_000, 0.3)), 2)
    result = gtb.backtest(Counts(cells), method="good-toulmin", share=0.2, **QUICK | {"folds": 40})
    assert result.forecasts["expected_new"].sum() == pytest.approx(result.forecasts["found"].sum(), rel=0.06)
    assert [notice.code for notice in result.notices] == ["backtest-no-samples"]


def test_error_and_coverage_are_those_of_the_table():
    result = gtb.backtest(ATLAS, level=0.5, **QUICK)
    rows = list(result.to_frame().itertuples())
    assert result.coverage == np.mean([row.lower <= row.found <= row.upper for row in rows])
    assert result.error == pytest.approx(np.mean([abs(np.log((1 + r.expected_new) / (1 + r.found))) for r in rows]))
    assert f"{result.coverage:.0%} of the results" in repr(result)


def test_a_saturated_atlas_is_thinned_until_types_are_left_to_find():
    atlas = Counts([np.geomspace(1_000, 100_000, 50).round()])
    left = np.mean(atlas.totals * choose_share(atlas, 10, most=1.0) < 10)
    assert 0.15 < left < 0.4


def test_an_atlas_of_many_arms_is_not_thinned_until_nothing_is_discovered():
    atlas = Counts(np.random.default_rng(0).poisson(2, (1_000, 200)))
    assert np.mean(atlas.totals * choose_share(atlas, 400, most=1.0) >= 400) >= 0.1


def test_a_good_policy_saves_cells_and_a_bad_one_is_said_to_cost_them():
    def only_liver(counts, *, cells, **_):
        return {counts.arms[-1]: cells}

    options = QUICK | {"runs": 10, "folds": 1}
    assert gtb.backtest(ATLAS, **options).saving.verdict == "saves"
    assert gtb.backtest(ATLAS, policy=only_liver, **options).saving.verdict == "costs"
    assert gtb.backtest(ATLAS, policy="even", **options).saving.verdict == "unclear"


def test_a_classical_method_still_says_that_it_is_blind_on_an_annotated_atlas():
    with pytest.warns(gtb.Notice):
        blind = gtb.estimate(ATLAS, cells=1_000, method="smoothed-gt").attrs["notices"]
    said = gtb.backtest(ATLAS, method="smoothed-gt", **QUICK).notices
    assert {notice.code for notice in said} & {notice.code for notice in blind} - {"synthetic"}


@pytest.mark.parametrize(
    "counts",
    [
        Counts([[500, 40, 3, 1]]),
        Counts([[900], [800]]),
        Counts(np.eye(30)),
        Counts([[2**40, 50, 2], [0, 0, 0], [1, 0, 0]], unassigned=[0, 5, 9]),
    ],
)
def test_awkward_atlases_get_finite_results_and_steady_progress(counts):
    calls = []
    result = gtb.backtest(counts, min_cells=2, progress=lambda *call: calls.append(call), **QUICK)
    assert np.isfinite([result.error, result.coverage, result.saving.cells]).all()
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == ((0, 14), (14, 14))


@pytest.mark.parametrize(
    ("counts", "options", "complaint"),
    [
        (Counts([[3, 1]]), {}, "at least 20 cells"),
        (Counts([[30, 10, 1]]), {"hold_out": "samples"}, "No arm has two samples"),
        (ATLAS, {"hold_out": "cells", "share": 0.6}, "at most 0.5"),
        (ATLAS, {"share": 1e-12}, "Too few cells"),
        (ATLAS, {"folds": 10**6}, "past the limit"),
        (ATLAS, {"method": "magic"}, "Unknown method"),
    ],
)
def test_what_cannot_be_tested_is_refused(counts, options, complaint):
    with pytest.raises(InputError, match=complaint):
        gtb.backtest(counts, **QUICK | options)
