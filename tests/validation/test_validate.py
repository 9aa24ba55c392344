import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import log_loss, r2_score, roc_auc_score

import qutsparse as qs
from qutsparse.families import FAMILIES

N = 200
KINDS = [*FAMILIES, "trials", "matched"]


def cohort(seed, kind="gaussian", n=N, slope=1.0):
    """g0 has a line and g1 a curve, ten genes share a factor that matters, and so does age."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, 40)), [f"s{seed}-{i}" for i in range(n)])
    shared = rng.standard_normal(n)
    X.iloc[:, 30:] += 1.2 * shared[:, None]
    X = X.add_prefix("g").assign(age=rng.normal(50, 10, n))
    score = -slope * X["g0"] + 1.5 * (abs(X["g1"]) - 0.8) + 0.8 * shared + (X["age"] - 50) / 20
    score = score.to_numpy() * (0.5 if kind in ("poisson", "negative_binomial") else 1.5)
    if kind == "trials":
        trials = rng.integers(1, 6, n)
        return rng.binomial(trials, 1 / (1 + np.exp(-score))), X, {"trials": trials}
    if kind == "matched":
        noisy = (score + rng.gumbel(size=n)).reshape(-1, 2)
        return (noisy == noisy.max(axis=1)[:, None]).ravel() * 1, X, {"matched": np.arange(n) // 2}
    y, arguments = FAMILIES[kind].draw(rng, score, rng.standard_normal(n))
    arguments.pop("family", None)
    return y, X, arguments


def fit_of(kind="gaussian", n=N, labels=None, **more):
    y, X, arguments = cohort(0, kind, n)
    family = kind if kind in FAMILIES else "binomial"
    y = y if labels is None else np.array(labels)[y]
    return qs.SparseNetwork(y, X, family=family, unpenalized="age", **arguments, **more).fit()


@pytest.fixture(scope="module")
def fit():
    return fit_of()


@pytest.fixture(scope="module")
def classes():
    return fit_of("binomial", 400, ["well", "ill"])


def without_rows(res):
    res.save(file := io.BytesIO())
    return qs.load(file.getvalue())


@pytest.mark.parametrize("kind", KINDS)
def test_every_family_replicates_from_a_file_without_rows(kind):
    res = fit_of(kind, 500)
    y, X, arguments = cohort(1, kind, 500)
    found = without_rows(res).validate(y, X, **arguments)
    measures = found.measures
    assert measures.index.tolist() == ["covariates", "needles", "average"]
    assert measures.columns.tolist() == ["loss", "accuracy", "low", "high", "calibration_slope"]
    assert (measures["low"] <= measures["accuracy"]).all()
    assert (measures["accuracy"] <= measures["high"]).all()
    assert measures["loss"].idxmax() == "covariates"
    assert measures["calibration_slope"].iloc[1:].between(0.6, 1.5).all()
    assert (found.gains["low"] > 0).all()
    assert "g0" in found.replication["feature"].tolist()
    assert len(found.replication) == len(res.findings) + len(res.modules)
    assert found.replication["replicated"].all()
    pd.testing.assert_frame_equal(measures, res.validate(y, X, **arguments).measures)
    assert "g0) replicates" in " ".join(found.summary().lead)
    assert len(found.plot().axes) == 3


def test_the_measures_of_a_numeric_response_are_the_usual_ones(fit):
    y, X, _ = cohort(1)
    found = fit.validate(y, X)
    for rule, average in (("needles", False), ("average", True)):
        predicted = fit.predict(X, average=average)
        row = found.measures.loc[rule]
        assert row["loss"] == pytest.approx(np.mean((y - predicted) ** 2))
        assert row["accuracy"] == pytest.approx(r2_score(y, predicted))
        assert row["calibration_slope"] == pytest.approx(np.polyfit(predicted, y, 1)[0])


def test_the_measures_of_classes_are_the_usual_ones(classes):
    y, X, _ = cohort(1, "binomial")
    labels = np.array(["well", "ill"])[y]
    row = classes.validate(labels, X).measures.loc["needles"]
    score = classes.predict(X, which="linear")
    assert row["loss"] == pytest.approx(2 * log_loss(labels == "well", classes.predict(X)))
    assert row["accuracy"] == pytest.approx(roc_auc_score(labels == "well", score))
    slope = sm.Logit(labels == "well", sm.add_constant(score.to_numpy())).fit(disp=0).params[1]
    assert row["calibration_slope"] == pytest.approx(slope, rel=1e-4)


@pytest.mark.parametrize("kind", ["gaussian", "binomial"])
def test_the_interval_of_the_accuracy_covers(kind, check_rate):
    res = fit_of(kind, 300)
    y, X, _ = cohort(10**6, kind, 20_000)
    truth = res.validate(y, X).measures.loc["needles", "accuracy"]

    def misses(seed):
        row = res.validate(*cohort(seed, kind, 60)[:2]).measures.loc["needles"]
        return not row["low"] <= truth <= row["high"]

    check_rate(map(misses, range(1, 300)), rate=0.08)


def test_a_finding_has_its_slope_in_the_new_rows_and_can_fail(fit):
    def row_of(slope):
        y, X, _ = cohort(1, slope=slope, n=1000)
        return fit.validate(y, X).replication.set_index("feature").loc["g0"]

    same, absent, reversed_ = map(row_of, (1, 0, -1))
    assert same["low"] < -1.5 < same["high"]
    assert same["replicated"]
    assert absent["low"] < 0 < absent["high"]
    assert not absent["replicated"]
    assert reversed_["p_value"] < 1e-6
    assert not reversed_["replicated"]


def test_the_p_value_of_a_replication_in_few_rows_is_that_of_its_t_interval():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((112, 5))
    y = 3 * X[:, 0] + rng.standard_normal(112)
    checked = qs.SparseLinear(y[:100], X[:100]).fit().validate(y[100:], X[100:])
    [row] = checked.replication.itertuples()
    t = stats.t(12 - 2)
    error = (row.high - row.low) / 2 / t.ppf(0.975)
    assert row.p_value == pytest.approx(2 * t.sf(row.estimate / error), rel=0.01)


def test_rows_are_lined_up_by_their_labels_and_columns_named(fit):
    y, X, _ = cohort(1)
    expected = fit.validate(y, X).measures
    shuffled = pd.Series(y, X.index).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(fit.validate(shuffled, X.iloc[:, ::-1]).measures, expected)
    pd.testing.assert_frame_equal(fit.validate("y", X.assign(y=y)).measures, expected)


@pytest.mark.parametrize("kind", ["gaussian", "multinomial", "cox"])
def test_cross_validation_is_near_the_accuracy_on_new_rows(kind):
    res = fit_of(kind, 300)
    y, X, arguments = cohort(1, kind, 2000)
    folded = res.validate(folds=3)
    new = res.validate(y, X, **arguments).measures["accuracy"]
    np.testing.assert_allclose(folded.measures["accuracy"], new, atol=0.1)
    assert folded.replication.empty
    assert "cross-validated in 3 folds" in folded.summary().as_text()


def test_cross_validation_of_noise_shows_no_gain():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 300))
    found = qs.SparseNetwork(rng.integers(2, size=60), X, family="binomial").fit().validate()
    assert found.measures.loc["covariates", "accuracy"] == 0.5
    assert (found.gains["low"] <= 0).all()


def test_a_class_may_be_absent_from_the_new_rows():
    y, X, _ = cohort(1, "multinomial")
    found = fit_of("multinomial").validate(y[y != 1], X[y != 1])
    assert found.measures.loc["average", "accuracy"] > 0.8
    assert found.replication.set_index("feature")["replicated"][["g0", "g1"]].all()


def test_a_cohort_on_another_scale_gets_a_warning(fit, quiet):
    y, X, _ = cohort(1)
    fit.validate(y, X)
    for other in (X + 5, X.assign(g0=X["g0"] + 8), np.exp(2 * X).assign(age=X["age"])):
        with pytest.warns(qs.DataWarning, match="another scale"):
            fit.validate(y, other)
    with pytest.warns(qs.DataWarning, match="response seems to be on another scale"):
        fit.validate(y + 100, X)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda res, y, X: res.validate(y, X.drop(columns="g7")), "g7"),
        (lambda res, y, X: res.validate(np.where(y == "ill", "sick", y), X), "'sick'.*never saw"),
        (lambda res, y, X: res.validate(y[y == "ill"], X[y == "ill"]), "only one class, 'ill'"),
        (lambda res, y, X: res.validate(y), "both endog and exog"),
        (lambda res, y, X: res.validate(y[1:], X), "199 values"),
        (lambda res, y, X: res.validate(y, X, folds=3), "for cross-validation"),
        (lambda res, y, X: res.validate(y, X, alpha=0.1), "not 'alpha'"),
        (lambda res, y, X: res.validate(weights=np.ones(400)), "for new rows"),
        (lambda res, y, X: without_rows(res).validate(), "saved without them"),
    ],
)
def test_bad_input_names_its_cause(call, cause, classes):
    y, X, _ = cohort(1, "binomial")
    with pytest.raises(qs.InputError, match=cause):
        call(classes, np.array(["well", "ill"])[y], X)


def test_survival_needs_its_status():
    y, X, _ = cohort(1, "cox")
    with pytest.raises(qs.InputError, match="need status="):
        fit_of("cox").validate(y, X)
