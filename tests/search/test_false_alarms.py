import pytest
from scipy import stats

import qutsparse as qs


@pytest.mark.parametrize(("name", "alpha"), [("N-normal", 0.05), ("N-lognormal-t", 0.2)])
def test_noise_gives_a_needle_in_a_share_alpha_of_runs(name, alpha, false_alarms):
    low, high = stats.binom.interval(0.998, 500, alpha)
    scenario = qs.studies.scenario(name, p=60)
    assert low <= sum(false_alarms(scenario, qs.SparseNetwork, alpha=alpha, draws=1000)) <= high


@pytest.mark.parametrize(
    "name",
    [
        "N-lognormal",
        "N-rare-class",
        "N-multinomial",
        "N-cox",
        "N-quadratic-confounder",
        "N-batches",
        "N-triplicates",
    ],
)
def test_other_studies_keep_the_promise(name, false_alarms, check_rate):
    check_rate(false_alarms(qs.studies.scenario(name, p=60), qs.SparseNetwork, draws=1000))
