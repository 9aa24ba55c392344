import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import qutsparse as qs
from qutsparse.baselines.glmnet import Glmnet
from qutsparse.baselines.rule import Task

WITHOUT_R = """
import numpy as np, qutsparse as qs
X = np.random.default_rng(0).standard_normal((30, 4))
res = qs.SparseLinear(X[:, 0] + X[:, 1], X).fit()
comparison = res.compare()
print(list(comparison.needles), comparison.notes[0])
try:
    res.compare("glmnet")
except RuntimeError as error:
    print("By name:", error)
"""


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "cox"])
def test_the_baseline_is_cv_glmnet_on_the_users_columns(fitted, in_r, family):
    weights = np.linspace(1, 2, 120)
    res, y, X = fitted(family, unpenalized=["age"], adjust="linear", weights=weights)
    design = res.model.design
    task = Task(design, design)
    expected = in_r(
        f"""
        family <- "{family}"
        if (family == "cox") y <- survival::Surv(y, status)
        ties <- if (packageVersion("glmnet") >= "5.0") list(cox.ties = "efron")
        fit <- do.call(cv.glmnet, c(ties, list(
          x, y, w, family = family, foldid = folds + 1, penalty.factor = c(rep(1, 8), 0)
        )))
        c(predict(fit, x, s = "lambda.1se"), predict(fit, x, s = "lambda.min"))
        """,
        x=X.to_numpy(),
        y=y,
        w=weights,
        folds=task.tuning_folds(),
        status=y if design.response.status is None else design.response.status,
    ).reshape(2, -1, len(y))
    found = np.array([rule.scores(X) for rule in Glmnet().fit(task)])
    if family in ("multinomial", "cox"):  # whose scores are known up to a constant
        found, expected = (v - v.mean(axis=(1, 2), keepdims=True) for v in (found, expected))
    # At its default tolerance, glmnet's Cox fit depends a little on the columns' centres.
    np.testing.assert_allclose(found, expected, atol=0.05 if family == "cox" else 0.01)


def test_the_default_comparison_on_riboflavin(riboflavin, in_r):
    comparison = qs.SparseLinear(*riboflavin).fit().compare(["glmnet"])
    counts = comparison.table["n_needles"]
    assert counts["qutsparse"] == 8
    assert 15 <= counts["glmnet_1se"] <= counts["glmnet_min"] <= 60
    assert {"YOAB_at", "YXLD_at"} <= set(comparison.needles["glmnet_1se"])
    assert "lambda.1se" in str(comparison.summary())


def test_one_feature_a_time_of_zero_and_a_worker_thread(in_r):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(60)
    times = np.floor(10 * rng.exponential(np.exp(-2 * x)))
    res = qs.SparseLinear(times, x, family="cox", status=np.ones(60)).fit()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(res.compare, "glmnet").result().needles["glmnet_min"] == ["x1"]


def test_an_error_in_r_is_a_note(fitted, in_r, monkeypatch):
    monkeypatch.setattr(Task, "tuning_folds", lambda task: np.arange(120) % 2)
    with pytest.warns(RuntimeWarning, match="glmnet failed: nfolds must be"):
        assert list(fitted()[0].compare(["glmnet", "lasso_qut"]).needles)[1:] == ["lasso_qut"]


def test_glmnet_in_a_study(in_r):
    scenario = qs.studies.scenario("L2", p=20)
    table = qs.studies.run(scenario, ["glmnet", "glmnet_min"], repetitions=2).table
    assert table["method"].tolist() == ["glmnet_1se", "glmnet_min"]
    assert (table["screening"] == 1).all()
    assert (table["prediction_error"] < 1).all()


def test_a_function_handed_in_takes_the_place_of_rpy2(fitted):
    def run(x, y, status, family, weights, folds, penalty_factor):
        assert (family, status, x.shape, set(folds)) == ("gaussian", None, (1080,), set(range(10)))
        coefficients = np.zeros((2, 10))
        coefficients[0, 3], coefficients[1, [3, 4]] = 1, (1, -2)
        return {"version": "4.1", "warnings": "", "coefficients": coefficients.ravel().tolist()}

    comparison = fitted()[0].compare("glmnet", run_glmnet=run)
    assert comparison.needles["glmnet_1se"] == ["g2"]
    assert comparison.needles["glmnet_min"] == ["g3", "g2"]


def test_without_r_the_default_runs_the_rest():
    environment = {key: value for key, value in os.environ.items() if key != "R_HOME"}
    command = [sys.executable, "-c", WITHOUT_R]
    done = subprocess.run(command, env=environment | {"PATH": ""}, capture_output=True, text=True)
    assert "['qutsparse', 'lasso_qut', 'lasso_cv'] glmnet was left out. R was not" in done.stdout
    assert "By name: R was not found. Install R" in done.stdout
