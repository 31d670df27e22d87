import numpy as np
import pytest

from gtbandit.arrays import group_rows


@pytest.mark.parametrize("rows", [0, 1, 500])
@pytest.mark.parametrize("widths", [(3,), (4, 5), (10**6, 7), (2**40, 2**40, 2**40), (2**62,)])
def test_groups_are_the_distinct_rows_in_order(rows, widths):
    rng = np.random.default_rng(0)
    columns = [rng.choice(rng.integers(width, size=6), rows) for width in widths]
    table = list(zip(*columns, strict=True))
    group, member = group_rows(*columns)
    assert [table[at] for at in member] == sorted(set(table))
    assert [table[at] for at in member[group]] == table
