"""The default method on correlated features, real ones first."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import qutsparse as qs

COVARIATES = ["Diam", "N", "ER", "Grade", "Age"]


def concave(y, X, **options):
    return qs.SparseLinear(y, X, penalty="concave", **options)


@pytest.fixture(scope="module")
def gasoline(public_data):
    frame = pd.read_csv(public_data("gasoline.csv.gz"))
    return frame.pop("octane"), frame


@pytest.fixture(scope="module")
def nki70(public_data):
    return pd.read_csv(public_data("nki70.csv.gz"))


def spectra(seed, n=50, p=300):
    """Mixtures of a few broad peaks, measured with very little noise."""
    rng = np.random.default_rng(seed)
    offsets = np.linspace(0, 1, p) - rng.random((8, 1))
    peaks = np.exp(-((offsets / rng.uniform(0.02, 0.15, (8, 1))) ** 2))
    return rng.lognormal(0, 0.4, (n, 8)) @ peaks + 1e-3 * rng.standard_normal((n, p))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [qs.SparseNetwork, concave])
def test_gasoline_needs_few_wavelengths(model, gasoline):
    res = model(*gasoline).fit()
    assert 1 <= len(res.needles) <= 8
    assert res.rsquared > 0.95
    assert res.model.fit(lam=res.lam).needles == res.needles


@pytest.mark.filterwarnings("ignore::qutsparse.ConvergenceWarning")
@pytest.mark.parametrize("matrix", ["gasoline", "spectra"])
def test_planted_needles_draw_in_no_others(matrix, request, check_rate):
    X = spectra(0) if matrix == "spectra" else request.getfixturevalue(matrix)[1].to_numpy()

    def has_extra_needles(sample):
        count = qs.SparseNetwork(sample.y, sample.X).fit(draws=1000).support.sum()
        assert count >= 1
        return count > 3

    check_rate(map(has_extra_needles, map(qs.studies.planted(X, 3, 0.8), range(230))), 0.1)


@pytest.mark.filterwarnings("ignore::qutsparse.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(8))
def test_more_starts_never_give_a_worse_objective(seed):
    rng = np.random.default_rng(seed)
    X = spectra(seed) if seed % 2 else rng.standard_normal((45, 250))
    sample = qs.studies.planted(X, 8, 0.95, curved=seed % 4 == 1)(rng)
    model = qs.SparseNetwork(sample.y, sample.X)
    objectives = [model.fit(starts=starts, draws=1000).objective for starts in (1, 2, 7, 30, 100)]
    assert (np.diff(objectives) <= 1e-9).all()


def test_copies_and_constant_columns_do_not_widen_the_search():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 30))
    y = X[:, :3] @ [2, -2, 1] + rng.standard_normal(60)
    plain = concave(y, X).fit()
    padded = concave(y, np.hstack([X, -3 * X[:, 3:], np.ones((60, 200))])).fit(draws=10_000)
    assert padded.needles == plain.needles
    assert padded.objective == pytest.approx(plain.objective, rel=1e-4)


def test_halves_of_nki70_with_the_genes_of_others_give_few_alarms(nki70, check_rate):
    genes = nki70.columns.drop(["time", "event", *COVARIATES])

    def alarm(rng):
        half = nki70.sample(72, random_state=rng)
        half[genes] = rng.permutation(half[genes].to_numpy())
        options = {"family": "cox", "status": "event", "unpenalized": COVARIATES}
        return qs.SparseNetwork(half.pop("time"), half, **options).fit(draws=500).support.any()

    check_rate(alarm(np.random.default_rng(run)) for run in range(500))


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_age_on_nki70_has_the_sign_and_units_of_a_cox_regression(model, nki70):
    options = {"family": "cox", "status": "event", "unpenalized": COVARIATES}
    res = model(nki70["time"], nki70.drop(columns="time"), **options).fit()
    terms = pd.get_dummies(nki70[COVARIATES], drop_first=True).astype(float)
    reference = sm.PHReg(nki70["time"], terms, nki70["event"], ties="efron").fit()
    assert res.params["Age"] == pytest.approx(reference.params[terms.columns == "Age"], abs=0.01)
    assert "A curve is fitted for Age" in " ".join(str(res.summary()).split())


def test_a_curved_covariate_reports_the_straight_line_in_its_place():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 5))
    X[:, 0] = 50 + 10 * rng.lognormal(0, 0.5, 200)
    y = ((X[:, 0] - 75) / 10) ** 2 + rng.standard_normal(200)
    model, line = qs.SparseLinear(y, X, unpenalized=[0]), np.polyfit(X[:, 0], y, 1)[0]
    assert model.fit(lam=1e3).params[0] == pytest.approx(line, rel=1e-6)
    assert model.path(steps=3).params.iloc[0, 0] == pytest.approx(line, rel=1e-6)


class TestCautions:
    @pytest.fixture
    def data(self):
        rng = np.random.default_rng(0)
        X = rng.standard_normal((30, 200))
        return X[:, 0] + rng.standard_normal(30), X

    @pytest.mark.parametrize(
        ("model", "words"),
        [
            (qs.SparseLinear, "nearly interpolates its 30 rows"),
            (qs.SparseNetwork, "as large as the search allows"),
            (concave, "as large as the search allows"),
        ],
    )
    def test_they_are_in_a_warning_the_summary_and_the_saved_fit(self, model, words, data):
        with pytest.warns(qs.ConvergenceWarning) as caught:
            res = model(*data).fit(lam=0.05)
        assert any(words in str(warning.message) for warning in caught)
        res.save(file := io.BytesIO())
        for fit in (res, qs.load(file.getvalue())):
            assert words in " ".join(str(fit.summary()).split())

    def test_those_of_subsamples_are_not_shown(self, data):
        with pytest.warns(qs.ConvergenceWarning):
            res = concave(*data).fit(lam=0.05)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert len(res.stability(n_jobs=1).table)
