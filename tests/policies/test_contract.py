"""What every policy must do, whatever the counts."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gtbandit import Counts, InputError
from gtbandit.options import MODES
from gtbandit.policies import POLICIES, decide, even, parse_policy

AWKWARD = {
    "no singletons": Counts([[30, 50, 0], [0, 45, 80]]),
    "no doubletons": Counts([[1, 1, 5, 0], [0, 0, 7, 1]]),
    "only singletons": Counts(np.kron(np.eye(2), np.ones(200))),
    "one type": Counts([[40], [3]]),
    "one cell": Counts([[1]]),
    "one arm": Counts([[5, 2, 1, 1]]),
    "an arm with no cells": Counts([[5, 2, 1], [0, 0, 0], [1, 0, 4]]),
    "an unused type": Counts([[5, 0, 1], [2, 0, 4]]),
    "a tiny arm": Counts([[1, 0, 0], [90_000, 5_000, 20], [70_000, 3, 900]]),
    "huge counts": Counts([[2**45, 3, 1], [2**33, 0, 2]]),
    "identical arms": Counts([[9, 2, 1], [9, 2, 1]]),
    "only unassigned cells": Counts(np.zeros((2, 0)), unassigned=[7, 30]),
    "no cells yet": Counts(np.zeros((3, 0))),
    "cells without an arm": Counts([[3, 1, 0], [2, 0, 0]]).replace(armless=np.array([0, 2, 5])),
}
every_policy = pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
every_mode = pytest.mark.parametrize("mode", MODES)


def ask(policy, counts, *, cells=100, mode="abundance", min_cells=None, seed=0):
    return decide(policy, counts, cells=cells, mode=mode, min_cells=min_cells, rng=np.random.default_rng(seed))


def assert_is_a_batch(policy, counts, cells, mode, min_cells):
    batch = policy(counts, cells=cells, mode=mode, min_cells=min_cells, rng=np.random.default_rng(0))
    assert batch.dtype == np.int64
    assert batch.shape == counts.cells.shape
    assert batch.min() >= 0
    assert batch.sum() == cells
    assert mode == "abundance" or np.count_nonzero(batch) == 1


@every_policy
@pytest.mark.parametrize("counts", AWKWARD.values(), ids=AWKWARD)
def test_awkward_counts_get_exactly_the_batch_asked_for(policy, counts):
    assert_is_a_batch(policy, counts, 1, "abundance", None)
    assert_is_a_batch(policy, counts, 10**15, "abundance", 1)
    assert_is_a_batch(policy, counts, 997, "incidence", 10)


@every_policy
@given(
    matrix=arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 0, 1, 2, 9, 10**6])),
    cells=st.integers(1, 10**6),
    mode=st.sampled_from(MODES),
    min_cells=st.sampled_from([None, 1, 5]),
)
def test_any_counts_get_exactly_the_batch_asked_for(policy, matrix, cells, mode, min_cells):
    assert_is_a_batch(policy, Counts(matrix), cells, mode, min_cells)


@every_policy
@every_mode
def test_the_seed_decides_the_batch(policy, mode):
    counts = Counts(np.random.default_rng(0).poisson(0.7, (12, 60)))
    assert ask(policy, counts, mode=mode).tolist() == ask(policy, counts, mode=mode).tolist()


@every_policy
@every_mode
def test_equal_arms_are_not_favoured_by_position(policy, mode):
    counts = Counts(np.kron(np.eye(2), [9, 3, 1, 1]))
    first = np.mean([ask(policy, counts, mode=mode, seed=seed)[0] for seed in range(60)])
    assert 25 < first < 75


@every_policy
def test_an_arm_that_was_never_sampled_gets_cells(policy):
    assert ask(policy, Counts([[500, 300, 200], [0, 0, 0]]), cells=400, min_cells=1)[1] > 0


@pytest.mark.parametrize("name", ["bayes-gt", "gt-ts", "good-ucb", "hpy-ts"])
@every_mode
def test_a_learning_policy_prefers_the_arm_with_many_rare_types(name, mode):
    counts = Counts([[100, 60, 40] + [0] * 90, [30, 20, 10] + [1] * 60 + [2] * 20 + [4] * 10])
    ask_once = partial(ask, POLICIES[name], counts, mode=mode, min_cells=1)
    assert np.mean([ask_once(seed=seed)[1] for seed in range(10)]) > 80


@pytest.mark.parametrize(
    "answer", [[0, 100], np.array([0.0, 100.0]), {"gut": 100}, pd.Series({"gut": 100, "lung": 0}), pd.Series([0, 100])]
)
def test_a_users_policy_may_answer_by_position_or_by_arm(answer):
    assert ask(lambda counts, **_: answer, Counts([[1], [2]], arms=["lung", "gut"])).tolist() == [0, 100]


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (None, "NoneType"),
        ([100], r"shape \(1,\)"),
        ([-5, 105], "returned -5"),
        ([49.5, 50.5], "returned 49.5"),
        ([np.nan, 100], "returned nan"),
        ([np.inf, 0], "add up to inf"),
        ([10, 10], "add up to 20"),
        ([50, 50], "one arm gets them all"),
        ({"liver": 100}, 'names "liver"'),
        ("lung", "must return whole numbers"),
    ],
)
def test_a_wrong_answer_is_refused_with_the_policys_name(answer, complaint):
    def mine(counts, **_):
        return answer

    with pytest.raises(InputError, match=complaint) as refusal:
        ask(mine, Counts([[1], [2]], arms=["lung", "gut"]), mode="incidence")
    assert '"mine"' in str(refusal.value)


def test_policies_are_found_by_name_or_by_function():
    assert parse_policy("even") == parse_policy(even) == ("even", even)
    assert parse_policy(partial(ask, cells=5))[0] == "ask"
    with pytest.raises(InputError, match='Did you mean "gt-ts"'):
        parse_policy("gt_ts")
