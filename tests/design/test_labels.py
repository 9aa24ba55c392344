"""Whatever has labels is lined up by them, or refused."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.design.arguments import ROW_ARGUMENTS
from qutsparse.design.labels import line_up
from qutsparse.sklearn import NeedleRegressor

pytestmark = pytest.mark.usefixtures("quiet")


def labelled_arguments(X):
    rng, rows = np.random.default_rng(1), np.arange(len(X))
    by_row = {
        "endog": np.exp(X.g1 + rng.normal(0, 0.5, len(X))),
        "status": rng.random(len(X)) < 0.8,
        "weights": rng.uniform(1, 2, len(X))[rows // 2],
        "strata": rows // 40,
        "clusters": rows // 2,
        "folds": rows // 2 % 3,
        "entry": rng.uniform(0, 0.01, len(X)),
        "offset": 0.1 * rng.standard_normal(len(X)),
        "trials": rng.integers(1, 4, len(X)),
        "matched": rows // 2,
    }
    assert set(ROW_ARGUMENTS) <= set(by_row)
    shared = pd.DataFrame(rng.standard_normal((len(X), 3)), X.index)
    return {name: pd.Series(values, X.index) for name, values in by_row.items()} | {
        "unpenalized": pd.Series(X.columns == "g3", X.columns),
        "groups": pd.Series(np.arange(X.shape[1]) // 2, X.columns),
        "background": shared @ shared.T,
    }


@pytest.mark.parametrize(
    "name", ["endog", *ROW_ARGUMENTS, "folds", "unpenalized", "groups", "background"]
)
def test_shuffling_a_labelled_argument_changes_nothing(name, genes):
    def path(folds, **arguments):
        family = {"offset": "poisson", "trials": "binomial", "matched": "binomial"}.get(name, "cox")
        kept = {"status", "entry"} if family == "cox" else {name}
        for other in {"status", "entry", "offset", "trials", "matched"} - kept:
            del arguments[other]
        if family != "cox":
            arguments["endog"] = given["endog"].groupby(given["matched"]).rank() - 1
        model = qs.SparseLinear(exog=X, family=family, penalty="group", **arguments)
        return model.path(steps=4, ratio=0.3, folds=folds).table

    X = genes[1]
    given = labelled_arguments(X)
    shuffled = given | {name: given[name].sample(frac=1, random_state=0)}
    pd.testing.assert_frame_equal(path(**shuffled), path(**given))


def test_a_cohort_sheet_may_have_more_samples(genes):
    y, X = genes
    np.testing.assert_array_equal(qs.SparseLinear(y[::-1], X[:50]).endog, y[:50])


def test_without_labels_on_the_features_the_response_gives_the_order(genes):
    y, X = genes
    model = qs.SparseLinear(y, X.to_numpy(), weights=y.abs()[::-1])
    np.testing.assert_allclose(model.design.weights, y.abs() / y.abs().mean())


@pytest.mark.parametrize("formula", [False, True])
@pytest.mark.parametrize("form", [lambda flags: flags[::-1], dict])
def test_flags_adjust_for_the_column_that_they_name(form, formula, genes):
    y, X = genes
    flags = form(pd.Series(X.columns == "g1", X.columns))
    model = qs.SparseLinear(y, X, unpenalized=flags)
    if formula:
        model = qs.SparseLinear.from_formula("y ~ .", X.assign(y=y), unpenalized=flags)
    np.testing.assert_array_equal(model.design.covariate_values, [X.g1])


def test_scikit_learn_lines_up_too(genes):
    y, X = genes
    batch = pd.Series(np.arange(80) // 20, X.index)
    plain = NeedleRegressor().fit(X, y, strata=batch)
    moved = NeedleRegressor().fit(X, y.sample(frac=1, random_state=0), strata=batch[::-1])
    assert moved.needles_[0] == "g1"
    np.testing.assert_array_equal(moved.predict(X), plain.predict(X))
    with pytest.warns(qs.DataWarning, match="matched by position"):
        assert NeedleRegressor().fit(X, y.add_prefix("other")).needles_[0] == "g1"


def test_a_lenient_caller_goes_by_position_only_if_no_other_order_shows():
    rows, dashed = pd.Index(["s1", "s2", "s3"]), pd.Index(["S-1", "S-2", "S-3"])
    for own in (dashed, pd.RangeIndex(3), pd.Index(["a", "a", "b"])):
        assert line_up(own, rows, "y", "x", lenient=True).tolist() == [0, 1, 2]
    with pytest.raises(qs.InputError, match="y has 'S-3' and x has 's1'"):
        line_up(dashed[::-1], rows, "y", "x", lenient=True)


@pytest.mark.parametrize("model", [qs.SparseLinear, qs.SupportVectorMachine])
def test_the_positive_class_can_be_chosen(model, genes):
    y, X = genes
    sick = pd.Categorical(np.where(y > 0, "case", "control"), ["control", "case"])
    given = {"family": "binomial"} if model is qs.SparseLinear else {"kernel": "linear"}
    with pytest.warns(qs.DataWarning, match="is 'control'.*positive='case'"):
        default = model(sick, X, **given).fit()
    chosen = model(sick, X, positive="case", **given).fit()
    assert default.params["g1"] < 0 < chosen.params["g1"]
    assert (chosen.predict(X, which="class") == default.predict(X, which="class")).all()
    with pytest.raises(qs.InputError, match="'ill' is not a class"):
        model(sick, X, positive="ill", **given)
    with pytest.raises(qs.InputError, match="two classes"):
        qs.SparseLinear(y, X, positive=1)


def test_a_dict_of_labelled_columns_is_lined_up(genes):
    y, X = genes
    assert qs.SparseLinear(y, {"g1": X.g1[::-1], "g2": X.g2[::-1]}).fit().needles == ["g1"]
    assert qs.fit_many({"y": y[::-1]}, X, "linear").needles["y"][0] == "g1"
