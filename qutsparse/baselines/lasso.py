"""The lasso, set by the threshold or by cross-validation."""

import warnings
from importlib import import_module

import numpy as np

from ..design.design import Design
from ..models.linear import LinearSpec, SparseLinear
from ..models.penalised import check_loss
from .rule import Baseline, Rule, Task, least_squares_rule, rule_of, unexplained


def _lasso(design: Design) -> SparseLinear:
    spec = LinearSpec("lasso", check_loss("sqrt", design.response.family), None)
    return SparseLinear.assemble(design, spec)


class LassoQut(Baseline):
    labels = ("lasso_qut",)

    def prepare(self) -> None:
        x = np.arange(8.0)
        SparseLinear(x * x, x).fit(draws=100, n_jobs=1, progress=False)

    def fit(self, task: Task) -> list[Rule]:
        model = _lasso(task.design)
        res = model.fit(alpha=task.alpha, seed=task.seed, n_jobs=task.n_jobs, progress=False)
        return [rule_of(res)]

    def describe(self, design: Design) -> str:
        kind = "group lasso" if np.diff(design.starts).max() > 1 else "lasso"
        return f"lasso_qut is the {kind} at the quantile universal threshold."


class LassoCv(Baseline):
    """scikit-learn's `LassoCV`. It has no Cox model and no logistic one that leaves covariates
    unpenalised, so the other families use `SparseLinear`.
    """

    labels = ("lasso_cv",)

    def prepare(self) -> None:
        import_module("sklearn.linear_model")

    def fit(self, task: Task) -> list[Rule]:
        design, folds = task.design, task.tuning_folds()
        if design.response.family != "gaussian":
            model = _lasso(design)
            return [rule_of(model.fit(lam="cv", folds=folds, n_jobs=task.n_jobs, progress=False))]
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LassoCV
        from sklearn.model_selection import PredefinedSplit

        y = unexplained(design, design.response.values[None])[0]
        scale = np.abs(y).max()
        search = LassoCV(cv=PredefinedSplit(folds))
        with warnings.catch_warnings():
            # The smallest penalties of its grid, which interpolate, often stop at its limit.
            warnings.simplefilter("ignore", ConvergenceWarning)
            weights = design.weights if design.rows.weighted else None
            search.fit(unexplained(design, design.xt).T, y / scale, sample_weight=weights)
        return [least_squares_rule(design, search.coef_ * scale)]

    def describe(self, design: Design) -> str:
        gaussian = design.response.family == "gaussian"
        source = "scikit-learn's LassoCV" if gaussian else "the lasso of SparseLinear"
        return f"lasso_cv is {source}, at the least cross-validated error."
