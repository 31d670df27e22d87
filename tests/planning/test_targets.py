import numpy as np
import pandas as pd
import pytest

import gtbandit as gtb
from gtbandit.planning import neighbourhoods, search
from gtbandit.planning.sorting import trace_sources
from gtbandit.planning.targets import parse_target

COUNTS = gtb.Counts([[900, 100, 0], [500, 0, 500]], arms=["blood", "gut"], types=["T", "B", "tuft"])
CHANNELS = pd.DataFrame({"cells_per_channel": 1000}, COUNTS.arms)


@pytest.mark.parametrize("whole_search", [search.WHOLE_SEARCH, 0])
@pytest.mark.parametrize("target", ["equal", 400])
def test_a_target_is_within_one_percent_of_brute_force(random_limits, allowed_cells, monkeypatch, target, whole_search):
    monkeypatch.setattr(search, "WHOLE_SEARCH", whole_search)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        matrix = 1 + rng.multinomial(rng.integers(50, 900, 5), rng.dirichlet(np.full(8, 0.3), 5))
        counts = gtb.Counts(matrix)
        table, budget = random_limits(rng, counts.arms)
        plan = gtb.plan(counts, arms=table, budget=budget, target=target)
        batches = np.vstack([plan.table["cells"], allowed_cells(table, budget)]) + table["pending_cells"].to_numpy()
        held = matrix.sum(0) + batches @ (matrix / matrix.sum(1, keepdims=True))
        if target == "equal":
            gaps = np.abs(held / held.sum(1, keepdims=True) - 1 / 8).sum(1) / 2
        else:
            gaps = np.maximum(400 - held, 0).mean(1) / 400
        assert plan.target.gap == pytest.approx(gaps[0])
        assert gaps[0] <= 1.01 * gaps.min() + 1e-12


def test_no_more_is_bought_than_the_target_needs():
    plan = gtb.plan(COUNTS, arms=CHANNELS, channels=50, target=400)
    assert plan.table["channels"].tolist() == [3, 0]
    assert plan.target.table["expected"].tolist() == pytest.approx([4100, 400, 500])
    assert plan.target.table["reached"].all()
    assert '300 wanted cells, of "B"' in plan.table["reason"]["blood"]


def test_a_target_already_met_says_stop():
    plan = gtb.plan(COUNTS, arms=CHANNELS.assign(pending_cells=3000), channels=5, target=400)
    assert plan.stop
    assert plan.summary == "Stop: the atlas already has at least 400 cells of every type."


def test_a_batch_of_cells_is_filled_even_if_no_arm_helps(atlas):
    plan = gtb.plan(atlas, cells=1000, target=pd.DataFrame({"cells": 1}, [atlas.types[atlas.totals.argmax()]]))
    assert plan.stop
    assert plan.table["cells"].sum() == 1000


def test_given_shares_leave_the_rest_to_the_other_types():
    plan = gtb.plan(COUNTS, cells=2000, target={"tuft": 0.25})
    assert plan.table["cells"].tolist() == [1000, 1000]
    assert plan.target.table["wanted"].to_dict() == {"tuft": 1000, "(other types)": 3000}


def test_a_target_names_types_and_the_arms_table_arms_in_any_spelling():
    counts = gtb.Counts([[90, 10], [5, 5]], arms=["bone marrow", "gut"], types=["T cell", "B cell"])
    clean, typed = (
        gtb.plan(counts, cells=100, target={kind: 0.5}, arms=pd.DataFrame({"arm": [arm], "pending_cells": [50]}))
        for arm, kind in (("bone marrow", "B cell"), ("Bone\xa0Marrow", "b\xa0cell"))
    )
    assert typed.table.equals(clean.table)
    assert typed.target.table.equals(clean.target.table)


def test_a_file_may_ask_for_cells_of_some_types(tmp_path):
    (tmp_path / "target.csv").write_text("cell_type,cells\ntuft,1500\n")
    plan = gtb.plan(COUNTS, arms=CHANNELS, channels=9, target=tmp_path / "target.csv")
    assert plan.table["channels"].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("most", "target", "kind", "reason"),
    [
        ([9, 0], 2000, "tuft", "no available arm has shown it"),
        ([2, 9], 2000, "B", "max_channels allows 300 cells"),
        ([99, 99], 2000, "B", 'it is 10.00% of its richest source, "blood", so it needs'),
        ([9, 9], "equal", "B", "without sorting"),
        ([9, 9], "equal", "T", "Above its share"),
    ],
)
def test_what_cannot_be_reached_is_explained(most, target, kind, reason):
    table = gtb.plan(COUNTS, arms=CHANNELS.assign(max_channels=most), channels=4, target=target).target.table
    assert not table["reached"][kind]
    assert reason in table["reason"][kind]


@pytest.mark.parametrize("target", ["equal", 300, {"B": 0.4}])
def test_the_worth_of_more_cells_is_the_change_in_the_gap(target):
    rng = np.random.default_rng(0)
    counts = gtb.Counts(rng.integers(50, size=(6, 4)) * rng.integers(2, size=(6, 4)) + [1, 0, 0, 0], types=list("TBCD"))
    mix = parse_target(target, counts, trace_sources(counts, list(counts.arms), []), np.zeros(6), None)
    cells, more = 100.0 * rng.integers(1, 4, size=6), np.array([-100, 0, 50, 500, 5000, -30.0])
    assert mix.more(cells, more) == pytest.approx(mix.value(cells + np.diag(more)) - mix.value(cells), abs=1e-11)


@pytest.mark.parametrize("spell", [str, str.swapcase])
def test_an_arm_never_sampled_serves_a_target_only_through_a_reference(spell):
    arms = pd.DataFrame({"arm": ["spleen"]})
    reference = gtb.Counts([[1, 9]], arms=[spell("spleen")], types=[spell("T"), spell("B")])
    blind, informed = (gtb.plan(COUNTS, arms=arms, cells=500, target="equal", reference=r) for r in (None, reference))
    assert blind.table.loc["spleen", ["cells", "limit"]].tolist() == [0, "mix unknown"]
    assert informed.table["cells"]["spleen"] == 500


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("equl", "is no file"),
        (0.5, "whole number"),
        (True, "whole number"),
        (["T"], "DataFrame or a path"),
        ({}, "no rows"),
        ({"tufts": 0.5}, 'Did you mean "tuft"'),
        ({"T": 60, "B": 40}, "add up to 100"),
        ({"T": -0.1}, "negative"),
        ({"T": 0.2, "B": 0.2, "tuft": 0.2}, "names every type"),
        (pd.DataFrame({"cell_type": ["T"], "n": [5]}), '"share" or "cells"'),
    ],
)
def test_a_bad_target_is_refused(target, message):
    with pytest.raises(gtb.InputError, match=message):
        gtb.plan(COUNTS, cells=100, target=target)


@pytest.fixture(scope="module")
def crowd():
    """Two clouds of equal size in space. The left holds nine tenths of the cells."""
    points = np.random.default_rng(0).random((5000, 2))
    points[4500:, 0] += 3
    return points, np.where(points[:, 0] > 2, "right", "left")


def test_an_even_density_weighs_space_and_not_cells(crowd):
    points, arm = crowd
    found = neighbourhoods(np.vstack([points, [[90, 90]]]), [*arm, "right"], rng=0)
    on_right = found.counts.matrix.toarray()[1] > 0
    assert found.target[on_right].sum() == pytest.approx(0.5, abs=0.1)
    assert found.counts.totals.min() > 1
    assert found.labels.value_counts().tolist() == found.counts.totals.tolist()
    assert gtb.plan(found.counts, cells=2000, target=found.target).table["cells"]["right"] == 2000


def test_a_density_may_be_given_at_the_cells_or_by_example(crowd):
    points, arm = crowd
    for wish in ({"density": arm == "left"}, {"like": points[:999]}):
        found = neighbourhoods(points, arm, rng=0, **wish)
        assert gtb.plan(found.counts, cells=2000, target=found.target).table["cells"]["left"] == 2000


@pytest.mark.parametrize(
    "wrong",
    [{"embedding": [1, 2]}, {"embedding": [[1], [np.nan]]}, {"arm": ["a"]}, {"arm": ["a", None]}, {"density": [0, 0]}],
)
def test_a_bad_embedding_is_refused(wrong):
    with pytest.raises(gtb.InputError):
        neighbourhoods(**{"embedding": [[1], [2]], "arm": ["a", "b"]} | wrong)
