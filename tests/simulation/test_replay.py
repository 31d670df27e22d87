import numpy as np
import pandas as pd
import pytest

import gtbandit as gtb
from gtbandit import Counts, InputError
from gtbandit.policies import even

ATLAS = gtb.demo_atlas()
SMALL = {"initial": 100, "cells": 300, "rounds": 3, "runs": 3, "min_cells": 5, "rng": 0}


def watch(truth=ATLAS, **options):
    """What an even policy is shown in each round, and the replay."""
    shown = []

    def spy(counts, **told):
        shown.append((counts, told))
        return even(counts, **told)

    return shown, gtb.simulate(truth, policies=spy, **SMALL | {"runs": 1} | options)


def totals(counts):
    return dict(zip(counts.types, counts.totals.tolist(), strict=True))


def test_the_frames_record_every_round_and_every_cell():
    replay = gtb.simulate(ATLAS, **SMALL)
    frame, bought = replay.to_frame(), replay.allocations()
    assert list(frame) == ["policy", "run", "round", "discovered"]
    assert list(frame["policy"].unique()) == ["bayes-gt", "gt-ts", "even", "random", "oracle"]
    assert len(frame) == 5 * 3 * 4
    assert frame[frame["round"] == 0].groupby("run")["discovered"].nunique().eq(1).all()
    assert frame.groupby(["policy", "run"])["discovered"].is_monotonic_increasing.all()
    assert bought.groupby(["policy", "run", "round"])["cells"].sum().tolist() == [1_500, 300, 300, 300] * 15
    assert "min_cells=5, rare_cells=absorbed" in repr(replay)


def test_the_summary_follows_from_the_frame():
    replay = gtb.simulate(ATLAS, policies=["even", "oracle"], **SMALL)
    found = replay.to_frame().pivot(index=["run", "round"], columns="policy", values="discovered")
    regret = (found["oracle"] - found["even"]).drop(0, level="round").groupby("run").mean()
    new = found["even"].xs(3, level="round") - found["even"].xs(0, level="round")
    row = replay.summary().loc["even", ["regret", "regret_se", "new", "new_se"]]
    assert row.tolist() == pytest.approx([regret.mean(), regret.sem(), new.mean(), new.sem()])
    assert gtb.simulate(ATLAS, policies="even", **SMALL).summary()["regret"].isna().all()


def test_discoveries_match_the_binomial_formula():
    from scipy.stats import binom

    cells = np.arange(1, 41) ** 2
    replay = gtb.simulate(
        Counts([cells]), initial=30, cells=90, rounds=2, runs=400, policies="even", min_cells=3, rng=0
    )
    expected = [binom.sf(2, n, cells / cells.sum()).sum() for n in (30, 120, 210)]
    assert replay.discovered[0].mean(0) == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("rare_cells", ["none", "pooled", "debris"])
def test_an_arms_cells_do_not_depend_on_how_they_are_portioned(rare_cells):
    options = {"truth": Counts([np.arange(1, 101)]), "rare_cells": rare_cells, "initial": 0}
    slowly, quickly = watch(cells=20, rounds=26, **options)[0][-1][0], watch(cells=500, rounds=2, **options)[0][-1][0]
    assert totals(slowly) == totals(quickly)
    assert slowly.unassigned == quickly.unassigned


@pytest.mark.parametrize("rare_cells", ["debris", "absorbed"])
def test_a_policy_does_not_depend_on_which_others_run_or_on_later_runs(rare_cells):
    together = gtb.simulate(ATLAS, policies=["random", "oracle", "hpy-ts"], rare_cells=rare_cells, **SMALL)
    alone = gtb.simulate(ATLAS, policies="hpy-ts", rare_cells=rare_cells, **SMALL | {"runs": 2})
    np.testing.assert_array_equal(alone.batches[0], together.batches[2, :2])
    np.testing.assert_array_equal(alone.discovered[0], together.discovered[2, :2])
    assert (together.batches[:, 0] != together.batches[:, 1]).any()


def test_each_kind_of_rare_cells_shows_what_it_should():
    kinds = ["none", "pooled", "debris", "absorbed"]
    none, pooled, debris, absorbed = (watch(rare_cells=kind, initial=400, min_cells=10)[0][0][0] for kind in kinds)
    discovered = {name: cells for name, cells in totals(none).items() if cells >= 10}
    assert none.totals.min() == 1
    assert totals(pooled) == totals(debris) == discovered
    assert none.cells.tolist() == pooled.cells.tolist() == absorbed.cells.tolist() == [400] * 15
    assert not none.unassigned.any()
    assert not absorbed.unassigned.any()
    assert totals(absorbed).keys() == discovered.keys()
    assert ((absorbed.matrix > 0) != (pooled.matrix > 0)).sum() == 0
    assert (absorbed.matrix < pooled.matrix).sum() == 0
    assert (debris.unassigned >= pooled.unassigned).all()


def test_debris_is_uniform_on_up_to_two_percent_by_arm():
    counts = watch(Counts(np.ones((100, 1))), initial=20_000, rare_cells="debris", rounds=1)[0][0][0]
    assert np.quantile(counts.unassigned / 20_000, [0, 0.5, 1]) == pytest.approx([0, 0.01, 0.02], abs=0.003)


@pytest.mark.parametrize("rare_cells", ["none", "pooled", "debris", "absorbed"])
def test_a_policy_sees_nothing_of_the_truth(rare_cells):
    shown, replay = watch(rare_cells=rare_cells, tell_min_cells=False)
    for (counts, told), discovered in zip(shown, replay.discovered[0, 0], strict=False):
        assert counts.totals.min() >= (1 if rare_cells == "none" else 5)
        assert rare_cells == "none" or len(counts.types) == discovered
        assert (counts.samples, counts.armless, counts.notices) == (None, None, ())
        assert told.keys() == {"cells", "mode", "min_cells", "rng"}
        assert told["min_cells"] is None
    assert watch(rare_cells=rare_cells)[0][0][1]["min_cells"] == 5


def test_the_order_of_types_does_not_give_away_their_order_in_the_truth():
    counts = watch(Counts([np.ones(300)], types=range(300)), initial=10_000)[0][0][0]
    assert abs(np.corrcoef(counts.types.astype(int), np.arange(300))[0, 1]) < 0.2


@pytest.mark.parametrize(
    ("truth", "options", "expected"),
    [
        (ATLAS, {"initial": 2_000}, (20, "absorbed")),
        (ATLAS, {"initial": 50}, (1, "none")),
        (ATLAS, {"initial": 50, "min_cells": 7}, (7, "absorbed")),
        (ATLAS, {"initial": 50, "rare_cells": "pooled"}, (20, "pooled")),
        (ATLAS, {"initial": 2_000, "rare_cells": "none"}, (1, "none")),
        (ATLAS.replace(unassigned=np.full(15, 9)), {"initial": 50, "min_cells": 7}, (7, "pooled")),
    ],
)
def test_the_defaults_follow_the_atlas_where_the_first_sample_can_be_annotated(truth, options, expected):
    replay = gtb.simulate(truth, cells=500, rounds=1, runs=1, policies="even", rng=0, **options)
    assert (replay.min_cells, replay.rare_cells) == (pytest.approx(expected[0], rel=0.25), expected[1])
    assert ("replay-min-cells" in [notice.code for notice in replay.notices]) == (options == {"initial": 50})


@pytest.mark.parametrize(
    "initial", [{2: 5, 1: 3}, pd.Series({2: 5, 1: 3}), pd.Series([5, 3], pd.CategoricalIndex(["2", "1"]))]
)
def test_cells_by_arm_go_by_name_whatever_holds_the_names(initial):
    truth = Counts([np.arange(1, 99)] * 2, arms=[1, 2])
    options = {"initial": initial, "cells": 8, "policies": lambda counts, **_: initial, "min_cells": 1}
    assert (gtb.simulate(truth, **SMALL | options).batches == [3, 5]).all()


@pytest.mark.parametrize("initial", [[4, 9, 0], {"c": 0, "b": 9, "a": 4}, pd.Series({"c": 0, "b": 9, "a": 4})])
def test_initial_may_differ_by_arm_and_arms_without_types_are_left_out(initial):
    truth = Counts([[5, 3], [0, 0], [1, 8]], arms=list("abc"), unassigned=[0, 2, 0])
    with pytest.warns(gtb.Notice) as said:
        replay = gtb.simulate(truth, **SMALL | {"initial": initial})
    assert dict(zip(replay.arms, replay.initial, strict=True)) == {"a": 4, "c": 0}
    assert [warning.message.code for warning in said] == ["replay-empty-arms", "replay-unassigned", "replay-exhausted"]


def test_a_replay_with_nothing_to_find_says_so():
    replay = gtb.simulate(Counts([[2**40]]), **SMALL)
    assert [notice.code for notice in replay.notices] == ["nothing-discovered"]


def test_progress_counts_runs_and_a_dict_names_policies():
    calls = []
    replay = gtb.simulate(ATLAS, policies={"a": even, "b": "even"}, progress=lambda *c: calls.append(c), **SMALL)
    assert replay.policies == ("a", "b")
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"cells": -5}, "cells must be"),
        ({"rounds": 0}, "rounds must be"),
        ({"initial": [1, 2]}, "each of the 15 arms"),
        ({"initial": pd.Series([1, 2], ["gut", "gut"])}, "an arm twice"),
        ({"initial": "50"}, "initial must be"),
        ({"initial": {"spleen": 5}}, '"spleen"'),
        ({"initial": {ATLAS.arms[0]: 5}}, "initial lacks"),
        ({"policies": []}, "is empty"),
        ({"policies": ["orcale"]}, 'Did you mean "oracle"'),
        ({"policies": ["even", even]}, "Two policies"),
        ({"policies": {"oracle": even}}, "another name"),
        ({"rare_cells": "hidden"}, "Unknown rare_cells"),
        ({"runs": 10**9}, "past the limit of 10,000"),
        ({"rounds": 10**9}, "decisions"),
        ({"cells": 10**12}, "cells over all"),
        ({"initial": 10**15}, "cells over all"),
        ({"truth": Counts(np.ones((5_000, 1))), "runs": 1_000}, "allocations"),
        ({"truth": Counts([[0]], unassigned=[5])}, "only unassigned"),
        ({"truth": ATLAS.to_frame()}, "must be Counts"),
    ],
)
def test_bad_or_oversized_input_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        gtb.simulate(**{"truth": ATLAS} | SMALL | options)


@pytest.mark.parametrize(
    ("suite", "mode", "cells", "rounds"), [("classic", "incidence", 25, 20), ("split", "abundance", 80, 5)]
)
def test_the_mouse_cell_atlas_agrees_with_an_independent_implementation(shared, suite, mode, cells, rounds):
    table = pd.read_csv(shared / "atlases/mouse_cell_atlas_stages.csv")
    atlas = Counts(table.pivot(index="arm", columns="cell_type", values="count").fillna(0))
    baseline = pd.read_csv(shared / "benchmarks/baseline.csv", index_col=["suite", "atlas", "policy"]).sort_index()
    theirs = baseline.loc[suite, "mouse_cell_atlas_stages"].drop("prototype")
    replay = gtb.simulate(
        atlas, initial=50, cells=cells, rounds=rounds, runs=30, policies=theirs.index, mode=mode, rng=0
    )
    ours = replay.summary()
    assert ours["new"]["oracle"] > ours["new"]["gt-ts"] > ours["new"]["random"]
    assert ((ours["new"] - theirs["final"]).abs() < 3 * np.hypot(ours["new_se"], theirs["final_se"])).all()
    assert ((ours["regret"] - theirs["regret"]).abs() <= 3 * np.hypot(ours["regret_se"], theirs["regret_se"])).all()
