import pytest
from scipy import stats

import qutsparse as qs


def alarms(name, runs, **fit):
    scenario = qs.studies.scenario(name, p=60)
    method = qs.studies.method("network", fit={"draws": 1000} | fit)
    found = qs.studies.run(scenario, method, repetitions=runs, progress=False).runs
    assert found["error"].isna().all()
    return found["any_needle"].sum()


@pytest.mark.parametrize(("name", "alpha"), [("N-normal", 0.05), ("N-lognormal-t", 0.2)])
def test_noise_gives_a_needle_in_a_share_alpha_of_runs(name, alpha):
    low, high = stats.binom.interval(0.999, 200, alpha)
    assert low <= alarms(name, 200, alpha=alpha) <= high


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
def test_other_studies_keep_the_promise(name):
    assert alarms(name, 60) <= stats.binom.ppf(0.999, 60, 0.05)
