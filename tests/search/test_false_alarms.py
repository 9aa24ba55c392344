import pytest
from scipy import stats

import qutsparse as qs


def alarms(name, runs, **fit):
    scenario = qs.studies.scenario(name, p=60)
    method = qs.studies.method("network", fit={"draws": 1000} | fit)
    found = qs.studies.run(scenario, method, repetitions=runs, progress=False).runs
    assert found["error"].isna().all()
    return found["any_needle"]


@pytest.mark.parametrize(("name", "alpha"), [("N-normal", 0.05), ("N-lognormal-t", 0.2)])
def test_noise_gives_a_needle_in_a_share_alpha_of_runs(name, alpha):
    low, high = stats.binom.interval(0.998, 500, alpha)
    assert low <= alarms(name, 500, alpha=alpha).sum() <= high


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
def test_other_studies_keep_the_promise(name, check_rate):
    check_rate(alarms(name, 500))
