import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit

import qutsparse as qs
from qutsparse.design.folds import make_folds

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_compared_and_a_supplied_lasso_matches_the_built_in(fitted, family):
    res = fitted(family, unpenalized=["age"])[0]
    comparison = res.compare({"lasso_qut": "lasso_qut", "own": qs.studies.method("lasso")}, folds=3)
    table = comparison.table
    assert table.index.tolist() == ["qutsparse", "lasso_qut", "own", "qutsparse_averaged"]
    assert comparison.needles["qutsparse"] == res.needles
    assert {"g0", "g1"} <= set(comparison.needles["own"])
    measures = table.drop(columns="seconds")
    np.testing.assert_allclose(measures.loc["own"], measures.loc["lasso_qut"], rtol=1e-6)
    if family != "gaussian":
        assert (table["concordance" if family == "cox" else "auc"] > 0.7).all()
    assert {"g0", "g1"} <= set(res.compare("lasso_cv").needles["lasso_cv"])


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseAdditive])
def test_every_selecting_model_can_be_compared(fitted, model):
    _, y, X = fitted()
    res = model(y, X).fit(draws=500)
    comparison = res.compare("lasso_qut", folds=2)
    assert comparison.table["shared"].tolist() == [3, 3, 3]
    assert (comparison.table["error"] < y.var()).all()


def test_lasso_cv_is_scikit_learns(fitted):
    res, y, X = fitted()
    folds = PredefinedSplit(make_folds(res.model.design, None, 0))
    coef = pd.Series(LassoCV(cv=folds).fit((X - X.mean()) / X.std(), y).coef_, X.columns)
    expected = coef[coef != 0].abs().sort_values(ascending=False).index.tolist()
    assert res.compare("lasso_cv").needles["lasso_cv"] == expected


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_held_out_measures_match_a_loop_by_hand(fitted, family):
    res, y, X = fitted(family)
    folds, errors, areas = np.arange(len(y)) % 4, [], []
    for held in (folds == fold for fold in range(4)):
        predicted = (
            qs.SparseLinear(y[~held], X[~held], family=family).fit(draws=500).predict(X[held])
        )
        if family == "gaussian":
            errors.append(np.mean((y[held] - predicted) ** 2))
        else:
            errors.append(2 * log_loss(y[held], predicted))
            areas.append(roc_auc_score(y[held], predicted))
    row = res.compare([], folds=folds).table.loc["qutsparse"]
    assert row["error"] == pytest.approx(np.mean(errors))
    assert row["error_se"] == pytest.approx(np.std(errors, ddof=1) / 2)
    if areas:
        assert row["auc"] == pytest.approx(np.mean(areas))


def test_selection_inside_each_fold_leaves_noise_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((80, 600)), np.arange(80) % 2
    res = qs.SparseLinear(y, X, family="binomial").fit(lam=4)
    assert roc_auc_score(y, res.fittedvalues) > 0.95
    # The standard error of an AUC of 40 against 40 rows is 0.065.
    assert abs(res.compare([], folds=5).table["auc"].iloc[0] - 0.5) < 0.2


def test_folds_keep_clusters_whole_and_a_small_class_is_refused(fitted):
    res, _, X = fitted(clusters=np.arange(120) // 3)
    assert (np.ptp(res.compare([], folds=4).folds.reshape(-1, 3), axis=1) == 0).all()
    rare = qs.SparseLinear(np.arange(120) < 2, X, family="binomial").fit(draws=200)
    with pytest.raises(qs.InputError, match="True: 2"):
        rare.compare(folds=5)


def test_a_failed_baseline_keeps_the_rest(fitted):
    def broken(sample):
        raise ValueError("out of order")

    def no_predictions(sample):
        return ["g0", "g5"]

    def everything(sample):
        return LinearRegression().fit(sample.X, sample.y)

    with pytest.warns(RuntimeWarning, match="out of order|no predictions"):
        comparison = fitted()[0].compare([broken, no_predictions, everything], folds=3)
    table = comparison.table.drop("qutsparse_averaged")
    assert table.index.tolist() == ["qutsparse", "no_predictions", "everything"]
    assert table["n_needles"].tolist() == [3, 2, 9]
    assert table["shared"].tolist() == [3, 1, 3]
    assert table["error"].isna().tolist() == [False, True, False]
    assert "broken failed: out of order" in str(comparison.summary())


def test_names_stay_text_in_the_summary_and_the_plot(fitted):
    _, y, X = fitted()
    res = qs.SparseLinear(y, X.rename(columns={"g0": "<b>$\\x$", "g1": 7})).fit(draws=500)
    for folds in (None, 2):
        comparison = res.compare("lasso_cv", folds=folds)
        assert comparison.selected.index[:3].tolist() == res.needles
        assert "&lt;b&gt;" in comparison.summary().as_html()
        figure = comparison.plot()
        figure.savefig(io.BytesIO())
        assert len(figure.axes) == (2 if folds is None else 3)


def test_nothing_selected_by_any_method(fitted):
    y, X = np.random.default_rng(1).standard_normal(120), fitted()[2]
    comparison = qs.SparseLinear(y, X).fit(alpha=0.01).compare("lasso_qut")
    assert comparison.needles == {"qutsparse": [], "lasso_qut": []}
    assert "lasso_qut" in str(comparison.summary())
    assert comparison.plot().axes[0].get_title() == "No method selects a feature"


@pytest.mark.parametrize(
    ("baselines", "message"),
    [
        ("ridge", "must be one of 'lasso_qut'"),
        ({"glmnet": len}, "'glmnet' is taken"),
        ({"glmnet": "lasso_cv"}, "keeps its own label"),
    ],
)
def test_wrong_baselines_are_named(fitted, baselines, message):
    with pytest.raises(qs.InputError, match=message):
        fitted()[0].compare(baselines)


def test_a_fit_saved_without_its_data_says_so(fitted):
    file = io.BytesIO()
    fitted()[0].save(file, remove_data=True)
    with pytest.raises(qs.InputError, match="saved without them"):
        qs.load(file.getvalue()).compare()


def test_lasso_zero_recovers_a_support_after_adjusting():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 41))
    X[:, :10] += X[:, 40:]
    y = 3 * X[:, 12] - 3 * X[:, 20] + 3 * X[:, 30] + 5 * X[:, 40] + 0.3 * rng.standard_normal(30)
    res = qs.SparseLinear(y, X, unpenalized=[40], adjust="linear").fit()
    assert sorted(res.compare("lasso_zero").needles["lasso_zero"]) == ["x13", "x21", "x31"]


def test_lasso_zero_is_for_a_gaussian_response(fitted):
    with pytest.warns(RuntimeWarning, match="not family='binomial'"):
        assert list(fitted("binomial")[0].compare("lasso_zero").needles) == ["qutsparse"]


@pytest.mark.parametrize("family", FAMILIES)
def test_baselines_are_methods_of_a_study(family):
    scenario = qs.studies.scenario("L2", n=80, p=8, family=family)
    runs = qs.studies.run(scenario, ["lasso", "lasso_qut"], repetitions=2).runs
    ours, baseline = (
        part.filter(["selected", "prediction_error"]) for _, part in runs.groupby("method")
    )
    assert runs["error"].isna().all()
    np.testing.assert_allclose(baseline, ours)
