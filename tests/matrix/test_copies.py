import numpy as np
import pytest

from qutsparse.matrix.copies import originals, without_copies
from qutsparse.matrix.dense import Dense


@pytest.mark.parametrize("seed", range(20))
def test_each_column_names_the_first_that_equals_it_up_to_sign(seed):
    rng = np.random.default_rng(seed)
    distinct = np.vstack([np.zeros(9), rng.standard_normal((7, 9))])
    which = rng.integers(8, size=rng.integers(1, 30))
    matrix = Dense(distinct[which] * rng.choice([-1, 1], (len(which), 1)))
    expected = np.array([list(which).index(k) if k else -1 for k in which])
    starts = np.arange(len(which) + 1)
    np.testing.assert_array_equal(originals(matrix, starts), expected)
    kept = without_copies(matrix, starts)[:].any(axis=1)
    np.testing.assert_array_equal(kept, expected == starts[:-1])


def test_a_group_is_a_copy_only_as_a_whole_and_keeps_its_columns():
    a, b, c = np.random.default_rng(0).standard_normal((3, 9))
    matrix, starts = Dense(np.array([a, b, b, -a, a, c, a])), np.array([0, 2, 4, 6, 7])
    assert originals(matrix, starts).tolist() == [0, 0, 2, 3]
    assert without_copies(matrix, starts) is matrix
