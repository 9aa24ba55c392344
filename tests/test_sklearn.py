import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import qutsparse as qs
from qutsparse.sklearn import NeedleClassifier, NeedleRegressor


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((150, 6)), columns=list("abcdef"))
    return X, 2 * X["b"] - 3 * X["e"] + 0.3 * rng.standard_normal(150)


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::qutsparse.DataWarning")
@parametrize_with_checks([NeedleRegressor(), NeedleClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("kind", [NeedleRegressor, NeedleClassifier])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind("lasso"))


def test_the_regressor_is_the_network(data):
    X, y = data
    estimator, res = qs.sklearn.NeedleRegressor().fit(X, y), qs.SparseNetwork(y, X).fit()
    assert estimator.needles_ == res.needles == ["e", "b"]
    np.testing.assert_allclose(estimator.predict(X), res.predict(X))


def test_a_selector_in_a_pipeline_keeps_the_needles_and_covariates(data):
    X, y = data
    selector = NeedleRegressor("lasso", options={"unpenalized": ["a"]})
    pipeline = make_pipeline(StandardScaler(), selector, LinearRegression())
    pipeline.set_output(transform="pandas").fit(X, y, needleregressor__strata=np.arange(150) % 2)
    assert pipeline[:-1].get_feature_names_out().tolist() == ["a", "b", "e"]
    assert selector.results_.rows.strata is not None
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.95


@pytest.mark.parametrize("labels", [["low", "high"], ["low", "mid", "high"]])
def test_the_classifier_predicts_the_users_labels(data, labels):
    X, y = data
    classes = pd.qcut(y, len(labels), labels=labels)
    estimator = NeedleClassifier().fit(X, classes)
    assert estimator.classes_.tolist() == sorted(labels)
    assert sorted(estimator.needles_) == ["b", "e"]
    assert estimator.score(X, classes) > 0.85


@pytest.mark.filterwarnings("ignore::qutsparse.DataWarning")
def test_gaps_are_taken_if_the_model_is_told_what_to_do_with_them(data):
    X, y = data
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.03)
    estimator = NeedleRegressor("lasso", options={"missing": "impute"}).fit(X, y)
    res = qs.SparseLinear(y, X, missing="impute").fit()
    np.testing.assert_allclose(estimator.predict(X), res.predict(X))
    assert estimator.transform(X).shape == (150, 2)
    with pytest.raises(ValueError, match="NaN"):
        NeedleRegressor("lasso").fit(X, y)
