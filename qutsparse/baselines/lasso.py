"""The lasso, set by the threshold or by cross-validation, and Lasso-Zero."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np

from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..design.design import Design
from ..errors import InputError
from ..fitting.linear import Lasso, LinearSpec
from ..fitting.paths import solve_penalised
from ..fitting.selecting import describe
from ..options import FitOptions
from .lasso_zero import basis_pursuit, lasso_zero
from .rule import Baseline, Rule, Task, least_squares_rule, rule_of, unexplained


def _lasso(task: Task, **own: Any) -> list[Rule]:
    model = Lasso(task.design, LinearSpec("lasso", task.design.response.losses["sqrt"]))
    options = FitOptions(task.alpha, seed=task.seed, n_jobs=task.n_jobs, progress=False, **own)
    return [rule_of(describe(task.design, solve_penalised(model, options), options))]


class LassoQut(Baseline):
    labels = ("lasso_qut",)

    def prepare(self) -> None:
        design = build_design(np.arange(8.0) ** 2, np.arange(8.0), DesignArguments())
        _lasso(Task(design, design, n_jobs=1), draws=100)

    def fit(self, task: Task) -> list[Rule]:
        return _lasso(task)

    def describe(self, design: Design) -> str:
        kind = "group lasso" if np.diff(design.starts).max() > 1 else "lasso"
        return f"lasso_qut is the {kind} at the quantile universal threshold."


class LassoCv(Baseline):
    """The lasso at the penalty with the least cross-validated error.

    A Gaussian response uses scikit-learn's `LassoCV`. That library has no Cox model and no logistic
    one that leaves covariates unpenalised, so the other families use `SparseLinear`.
    """

    labels = ("lasso_cv",)

    def prepare(self) -> None:
        import_module("sklearn.linear_model")

    def fit(self, task: Task) -> list[Rule]:
        design = task.design
        folds = task.tuning_folds()
        if not design.response.least_squares:
            return _lasso(task, lam="cv", folds=folds)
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
            search.fit(unexplained(design, design.matrix[:]).T, y / scale, sample_weight=weights)
        return [least_squares_rule(design, search.coef_ * scale)]

    def describe(self, design: Design) -> str:
        gaussian = design.response.least_squares
        source = "scikit-learn's LassoCV" if gaussian else "the lasso of SparseLinear"
        return f"lasso_cv is {source}, at the least cross-validated error."


class LassoZero(Baseline):
    labels = ("lasso_zero",)

    def prepare(self) -> None:
        import_module("scipy.stats")
        basis_pursuit(np.eye(2), np.ones(2), np.arange(2))

    def fit(self, task: Task) -> list[Rule]:
        if not (response := task.design.response).least_squares:
            raise InputError(
                f"Lasso-Zero is for a Gaussian response, not family={response.family!r}."
            )
        return [least_squares_rule(task.design, lasso_zero(task))]

    def describe(self, design: Design) -> str:
        return (
            "lasso_zero is Lasso-Zero, refitted by least squares. Its threshold assumes "
            "independent Gaussian noise."
        )
