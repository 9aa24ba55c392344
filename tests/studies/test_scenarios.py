import numpy as np
import pytest
import statsmodels.api as sm

from qutsparse import InputError
from qutsparse.studies import Sample, scenario

NAMES = ["P2", "A4", "L3", "two-class", "survival", "N-multinomial", "N-quadratic-confounder"]


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_decides_the_sample(name):
    first, again, other = (scenario(name)(seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.y, again.y)
    assert first.needles == again.needles
    assert not np.array_equal(first.X, other.X)
    assert first.X_new.shape == (len(first.truth_new), first.X.shape[1])


@pytest.mark.parametrize(
    ("name", "shape", "needles"),
    [("P4", (300, 512), 8), ("A14", (500, 50), 14), ("L8", (70, 250), 8), ("N-t", (100, 200), 0)],
)
def test_sizes(name, shape, needles):
    sample = scenario(name)(0)
    assert (sample.X.shape, len(sample.needles)) == (shape, needles)


def test_the_papers_scenario_is_its_formula_and_its_layers():
    sample = scenario("P4")(0)
    (first, _), (last, offset) = sample.layers
    a, b = first.argmin(axis=1), first.argmax(axis=1)
    assert sorted([*a, *b]) == np.flatnonzero(sample.support).tolist()

    def truth(X):
        return 10 + (np.log1p(np.exp(X[:, b] - X[:, a])) - np.log(2)).sum(axis=1) / 2

    np.testing.assert_allclose(sample.truth_new, truth(sample.X_new))
    assert (last.tolist(), offset.tolist()) == ([[0.5] * 4], [10])
    assert np.std(sample.y - truth(sample.X)) == pytest.approx(0.1, rel=0.15)


def test_absolute_pairs_and_linear_coefficients():
    sample = scenario("A2")(0)
    truth = 10 * np.abs(np.diff(sample.X[:, sample.support]))[:, 0]
    assert np.std(sample.y - truth) == pytest.approx(1, rel=0.15)
    sample = scenario("L40", p=60)(0)
    slopes = np.linalg.lstsq(sample.X_new, sample.truth_new, rcond=None)[0].round(9)
    assert set(slopes[sample.support]) == {-3, -2, -1, 1, 2}
    assert not slopes[~sample.support].any()


def test_correlation_decays_with_distance():
    X = scenario("L1", n=20_000, p=4, correlation=0.6)(0).X
    np.testing.assert_allclose(np.cov(X.T)[0], 0.6 ** np.arange(4), atol=0.04)


@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_outcomes_follow_their_truth(family):
    sample = scenario("L1", n=2000, p=1, family=family)(0)
    if family == "cox":
        fit, score = (
            sm.PHReg(sample.y, sample.X, sample.arguments["status"]).fit(),
            sample.truth_new,
        )
    else:
        fit = sm.Logit(sample.y, sample.X).fit(disp=False)
        score = np.log(sample.truth_new / (1 - sample.truth_new))
    assert abs(fit.params[0] - score[0] / sample.X_new[0, 0]) < 4 * fit.bse[0]


def test_the_null_scenarios_hold_their_traps():
    def draw(name):
        return scenario(name, n=6000, p=4)(0)

    assert draw("N-rare-class").y.mean() == pytest.approx(0.1, abs=0.015)
    batches = draw("N-batches")
    second = batches.arguments["strata"] == 1
    assert batches.y[second].std() / batches.y[~second].std() == pytest.approx(2, rel=0.1)
    replicates = draw("N-triplicates")
    for values in (replicates.y, replicates.X[:, 0]):
        assert np.corrcoef(values[::3], values[1::3])[0, 1] == pytest.approx(0.8, abs=0.04)
    confounded = draw("N-quadratic-confounder")
    assert (confounded.arguments, confounded.needles) == ({"unpenalized": ["x5"]}, [])
    z = confounded.X[:, 4]
    assert np.corrcoef(confounded.y, confounded.X[:, 0])[0, 1] > 0.6
    assert abs(np.corrcoef(confounded.y - z - z**2, confounded.X[:, 0] - z - z**2)[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("A3", {}, "even number"),
        ("L8", {"p": 4}, "p >= 8"),
        ("L8", {"n": 20.5}, "whole numbers"),
        ("L8", {"correlation": 1}, "correlation < 1"),
        ("L8", {"noise": "cauchy"}, "normal, t, lognormal"),
    ],
)
def test_impossible_scenarios_are_refused(name, changes, message):
    with pytest.raises(InputError, match=message):
        scenario(name, **changes)


def test_a_support_is_names_positions_or_a_mask():
    X = np.zeros((5, 3))
    for support in (["x3", "x1"], {0, 2}, [True, False, True]):
        assert Sample(X[:, 0], X, support).needles == ["x1", "x3"]
    for support in (["x4"], [3], [1, 0, 1], [True]):
        with pytest.raises(InputError, match="Expected names"):
            Sample(X[:, 0], X, support)
