from itertools import combinations

import numpy as np
import pytest

from qutsparse.studies import Sample, Selection
from qutsparse.studies.measures import score

X = np.zeros((4, 6))
COUNTS = ("exact_recovery", "true_positive_rate", "false_discovery_rate", "screening", "selected")


@pytest.mark.parametrize(
    ("true", "chosen", "expected"),
    [
        ([0, 1], [1, 0], (1, 1, 0, 1, 2)),
        ([0, 1], [0, 1, 2, 3], (0, 1, 0.5, 1, 4)),
        ([0, 1], [0, 2, 3], (0, 0.5, 2 / 3, 0, 3)),
        ([0, 1], [], (0, 0, 0, 0, 0)),
        ([], [], (1, np.nan, 0, 1, 0)),
        ([], [4], (0, np.nan, 1, 1, 1)),
        ([0], [0, 5], (1, 1, 0, 1, 1)),
    ],
)
def test_counts_leave_covariates_out(true, chosen, expected):
    scores = score(Selection(chosen), Sample(X[:, 0], X, true, arguments={"unpenalized": "x6"}))
    np.testing.assert_allclose([scores[name] for name in COUNTS], expected)
    assert scores["any_needle"] == (expected[-1] > 0)


def error(predictions, truth, **arguments):
    sample = Sample(X[:, 0], X, truth_new=truth, arguments=arguments)
    return score(Selection([], predictions), sample)["prediction_error"]


def test_prediction_error_is_the_root_mean_square_against_the_truth():
    assert error([1, 7], [0, 0]) == 5
    assert error([[0.9, 0.1], [0.5, 0.5]], [0.1, 0.5]) == 0
    assert np.isnan(error(None, [0, 0]))
    for faulty in ([1, 2, 3], [1, np.nan]):
        with pytest.raises(ValueError, match="redictions"):
            error(faulty, [0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_survival_error_is_the_share_of_pairs_in_the_wrong_order(seed):
    truth, predicted = np.random.default_rng(seed).integers(5, size=(2, 20))
    wrong = [
        (1 - np.sign((truth[i] - truth[j]) * (predicted[i] - predicted[j]))) / 2
        for i, j in combinations(range(20), 2)
        if truth[i] != truth[j]
    ]
    assert error(predicted, truth, family="cox") == pytest.approx(np.mean(wrong))
