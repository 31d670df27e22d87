import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array

import gtbandit as gtb

MATRIX = [[5, 1, 0], [2, 0, 3]]
NAMES = {"arms": ["lung", "gut"], "types": ["T", "B", "NK"]}


def test_dense_sparse_and_named_tables_give_the_same_counts():
    repeated = coo_array(([4, 1, 1, 2, 3], ([0, 0, 0, 1, 1], [0, 0, 1, 0, 2])))
    reordered = pd.DataFrame(MATRIX, NAMES["arms"], NAMES["types"]).iloc[::-1, ::-1]
    digests = {gtb.Counts(MATRIX, **NAMES).digest(), gtb.Counts(repeated, **NAMES).digest()}
    assert digests == {gtb.Counts(reordered).digest()}
    assert gtb.Counts([[5, 1, 0], [2, 0, 4]], **NAMES).digest() not in digests


@pytest.mark.parametrize("unassigned", [[4, 0], {"lung": 4}, pd.Series({"gut": 0, "lung": 4}), pd.Series([4, 0])])
def test_unassigned_cells_go_to_the_arm_that_they_name(unassigned):
    assert gtb.Counts(MATRIX, **NAMES, unassigned=unassigned).cells.tolist() == [10, 5]


def test_counts_cannot_be_changed():
    matrix = np.array(MATRIX)
    counts = gtb.Counts(matrix)
    matrix[0, 0] = 99
    assert counts.matrix.toarray().tolist() == MATRIX
    with pytest.raises(dataclasses.FrozenInstanceError):
        counts.arms = None
    with pytest.raises(ValueError, match="read-only"):
        counts.entries.cells[0] = 1


def test_a_fingerprint_lists_only_the_counts_that_occur():
    counts = gtb.Counts([[3 * 10**12, 1, 1, 0], [1, 0, 2, 1]], arms=["lung", "gut"])
    assert counts.fingerprint().to_dict() == {1: 2, 3: 1, 3 * 10**12 + 1: 1}
    assert counts.fingerprint("gut", private=True).to_dict() == {1: 1}


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[0.5, 0.5]], {}, "whole numbers"),
        ([[-1]], {}, "whole numbers"),
        ([[np.nan]], {}, "whole numbers"),
        ([1, 2], {}, "a row for each arm"),
        ([[1], [2, 3]], {}, "rectangular"),
        (MATRIX, {"arms": "lung"}, "2 arms, but 1 names"),
        (MATRIX, {"arms": ["lung", "lung"]}, 'Repeated: "lung"'),
        (MATRIX, {"types": ["T", None, "B"]}, "number 2 has none"),
        (MATRIX, {"unassigned": 3}, "one count for each"),
        (MATRIX, NAMES | {"unassigned": {"liver": 3}}, '"liver"'),
        (np.ones((5_001, 1)), {}, "past the limit"),
    ],
)
def test_bad_counts_are_refused_with_the_cause(matrix, options, message):
    with pytest.raises(gtb.InputError, match=message):
        gtb.Counts(matrix, **options)


@pytest.mark.parametrize(("arms", "expected"), [(["1", "0"], [7, 5]), (["1", "2"], [5, 7]), (["a", "b"], [5, 7])])
def test_a_series_that_numbers_its_rows_goes_by_name_only_if_those_are_arms(arms, expected):
    assert gtb.Counts([[1], [1]], arms=arms, unassigned=pd.Series([5, 7])).unassigned.tolist() == expected
