import warnings

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.terms import background


def batched(seed, n=100, p=150):
    """Features that two hidden factors move, and the factors' part in the response."""
    rng = np.random.default_rng(seed)
    hidden = rng.standard_normal((n, 2))
    X = rng.standard_normal((n, p)) + hidden @ rng.normal(0, 0.7, (2, p))
    return rng, pd.DataFrame(X, [f"s{i}" for i in range(n)]).add_prefix("g"), hidden.sum(axis=1)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_hidden_factors_rarely_make_a_needle(family, outcome, check_rate):
    def alarm(seed, background=True):
        rng, X, shared = batched(seed, 80, 80)
        y, arguments = outcome(family, shared, rng)
        model = qs.SparseLinear(y, X, background=background, **arguments)
        return bool(model.fit(draws=200, effort=0.1, n_jobs=1).needles)

    assert np.mean([alarm(seed, False) for seed in range(20)]) > 0.7
    with warnings.catch_warnings(action="ignore", category=qs.ConvergenceWarning):
        check_rate(map(alarm, range(500)))


def tiny_effects_alarm(rng, X, size):
    """Whether a needle is found when all the features together have this sd over the noise's."""
    trait = X @ (rng.standard_normal(X.shape[1]) / X.std(axis=0))
    y = size * trait / trait.std() + rng.standard_normal(len(X))
    with warnings.catch_warnings(action="ignore", category=qs.ConvergenceWarning):
        return bool(
            qs.SparseLinear(y, X, background=True).fit(draws=200, effort=0.1, n_jobs=1).needles
        )


def test_relatives_of_every_degree_rarely_make_a_needle(check_rate):
    """The kinship has no gap between a few strong directions and the rest."""

    def alarm(seed):
        rng, n = np.random.default_rng(seed), 100
        ancestry = rng.standard_normal((n, n)) / np.arange(1, n + 1) ** 0.25
        return tiny_effects_alarm(rng, ancestry @ rng.standard_normal((n, 400)), 3)

    check_rate(map(alarm, range(500)))


def test_tiny_effects_in_few_rows_rarely_make_a_needle(public_data, check_rate):
    """A few lines fit these rows as well as the background does."""
    X = pd.read_csv(public_data("gasoline.csv.gz")).drop(columns="octane").to_numpy()
    check_rate(tiny_effects_alarm(np.random.default_rng(seed), X, 1) for seed in range(500))


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_a_needle_survives_the_background(model, family, outcome):
    rng, X, shared = batched(0, n=250)
    y, arguments = outcome(family, shared + 1.5 * X["g3"].to_numpy(), rng)
    res = model(y, X, background=True, **arguments).fit()
    assert res.needles[0] == "g3"
    assert res.findings["members"].tolist() == [["g3"]]


def test_by_default_hidden_factors_make_no_finding_and_their_share_is_known():
    errors, without = [], []
    for seed in range(8):
        rng, X, shared = batched(seed, n=200)
        y = shared + X["g3"] + rng.standard_normal(200)
        res = qs.SparseNetwork(y, X).fit()
        assert res.findings["members"].tolist() == [["g3"]]
        errors.append(res.background_share - shared.var() / y.var())
        designed = qs.SparseNetwork(y, X, background=False).fit()
        assert designed.background_share == 0
        without.append(len(designed.findings) - 1)
    assert np.mean(np.abs(errors)) < 0.15
    assert sum(without) >= 8


def test_many_tiny_effects_among_relatives_rarely_make_a_finding(check_rate):
    def alarm(seed):
        rng, n = np.random.default_rng(seed), 200
        X = rng.standard_normal((n, n)) / np.arange(1, n + 1) ** 0.4 @ rng.standard_normal((n, 600))
        trait = X @ rng.standard_normal(600)
        y = 2 * trait / trait.std() + rng.standard_normal(n)
        with warnings.catch_warnings(action="ignore", category=qs.ConvergenceWarning):
            return len(qs.SparseLinear(y, X).fit(draws=200, effort=0.1, n_jobs=1).findings) > 0

    check_rate(map(alarm, range(400)), rate=0.07)


@pytest.mark.parametrize(("p", "needles"), [(1, 1), (3, 2), (10, 5)])
def test_a_few_plain_needles_do_not_pass_for_a_background(p, needles):
    rng = np.random.default_rng(p)
    X = rng.standard_normal((100, p))
    y = X[:, :needles].sum(axis=1) + rng.standard_normal(100)
    res = qs.SparseNetwork(y, X, background=True).fit()
    assert res.support[:needles].all()
    assert res.background_share < 0.15


def test_a_low_rank_background_gives_the_same_answers(monkeypatch):
    rng, X, shared = batched(1, n=200)
    y = shared + X["g3"] + rng.standard_normal(200)
    whole = qs.SparseNetwork(y, X, background=True).fit()
    share, predicted = whole.background_share, whole.predict(average=True)
    monkeypatch.setattr(background, "_MOST_ROWS", 50)
    monkeypatch.setattr(background, "_LOW_RANK", 20)
    low = qs.SparseNetwork(y, X, background=True).fit()
    assert low.needles == whole.needles == ["g3"]
    assert low.background_share == pytest.approx(share, abs=0.05)
    assert np.corrcoef(low.predict(average=True), predicted)[0, 1] > 0.99


@pytest.fixture(scope="module")
def related():
    rng, X, shared = batched(2)
    return shared + X["g3"] + rng.standard_normal(100), X, X @ X.T


def test_a_kinship_is_lined_up_by_its_labels(related):
    y, X, kinship = related
    shuffled = kinship.sample(frac=1, random_state=0).sample(frac=1, random_state=1, axis=1)
    plain, other = (
        qs.SparseNetwork(y, X, background=own).fit() for own in (kinship.to_numpy(), shuffled)
    )
    assert plain.needles[0] == "g3"
    assert other.needles == plain.needles
    pd.testing.assert_frame_equal(plain.features, other.features)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda k: k.iloc[:, 1:], "must be square"),
        (lambda k: k.to_numpy()[1:, 1:], "has 99 rows"),
        (lambda k: k + 50 * np.tri(100), "must be symmetric"),
        (lambda k: k.max(axis=None) - k, "positive semi-definite"),
        (lambda k: k.rename(index={"s4": "t4"}, columns={"s4": "t4"}), "lacks 's4'"),
        (lambda k: k.mask(np.eye(100, dtype=bool)), "must be finite"),
        (lambda k: "yes", "'auto', True, False or a kinship"),
    ],
)
def test_a_bad_kinship_is_refused_with_the_cause(spoil, cause, related):
    y, X, kinship = related
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(y, X, background=spoil(kinship))
