"""scikit-learn estimators that both predict and select features."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

import qutsparse as qs

from .design.arguments import ROW_ARGUMENTS
from .design.containers import as_table
from .design.design import FEWEST_ROWS
from .design.labels import lined_up
from .options import check_choice
from .studies.methods import MODELS

__all__ = ["NeedleClassifier", "NeedleRegressor"]


class _NeedleEstimator(SelectorMixin, BaseEstimator):
    def __init__(
        self,
        model: str = "network",
        *,
        alpha: float = 0.05,
        lam: float | str | None = None,
        options: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        average: bool = False,
    ) -> None:
        self.model = model
        self.alpha = alpha
        self.lam = lam
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.average = average

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._missing in ("impute", "drop")
        return tags

    @property
    def _missing(self) -> str:
        return self.options.get("missing", "raise") if isinstance(self.options, dict) else "raise"

    @property
    def _checks(self) -> dict[str, Any]:
        """The arguments of `validate_data`. Missing values pass if the model can handle them."""
        finite = True if self._missing == "raise" else "allow-nan"
        return {"accept_sparse": "csc", "ensure_all_finite": finite}

    def _read(self, X: Any, y: Any, rows: dict[str, Any], **checks: Any) -> tuple[Any, Any, Any]:
        """The features, the response and the model's other arguments, lined up by their labels."""
        given = (self.options or {}) | {k: value for k, value in rows.items() if value is not None}
        index = X.index if isinstance(X, pd.DataFrame) else None
        by_row = lined_up({"y": y} | {k: given[k] for k in ROW_ARGUMENTS if k in given}, index, "X")
        y = by_row.pop("y")
        if self._missing != "raise" and y is not None and np.any(pd.isna(np.asarray(y))):
            X = validate_data(self, X, ensure_min_samples=FEWEST_ROWS, **self._checks)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(
                self, X, y, ensure_min_samples=FEWEST_ROWS, **self._checks | checks
            )
        names = getattr(self, "feature_names_in_", None)
        if names is not None and isinstance(X, np.ndarray):
            X = pd.DataFrame(X, columns=names, copy=False)
        if isinstance(given.get("background"), pd.DataFrame) and index is not None:
            X = replace(as_table(X), index=index, indexed=True)
        return X, y, given | by_row

    def _fit(self, X: Any, y: np.ndarray, family: str, given: dict[str, Any]) -> Self:
        name, preset = MODELS[check_choice("model", self.model, MODELS)]
        arguments = {"family": family} | preset | given
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.results_ = getattr(qs, name)(y, X, **arguments).fit(
            alpha=self.alpha, lam=self.lam, seed=seed, n_jobs=self.n_jobs, progress=False
        )
        self.needles_ = self.results_.needles
        if self.average:  # so that predicting changes nothing, and a pickle holds it
            self.results_.answers.get("average")
        return self

    def _predict(self, X: Any, which: str) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **self._checks)
        return np.array(self.results_.predict(X, which=which, average=self.average))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = self.results_.support
        inputs = self.results_.inputs
        mask[inputs.coding.feature_of[inputs.covariates.columns]] = True
        return mask


class NeedleRegressor(RegressorMixin, _NeedleEstimator):
    """A selecting model of a numeric response. `transform` keeps the needles and any covariates.

    Args:
        model: "network", "paper", "additive" or a penalty of `SparseLinear`, such as "lasso".
        alpha: The chance of reporting any needle when there is none. It is not a penalty.
        lam: The penalty. None means the threshold, and "cv" cross-validation.
        options: Further arguments of the model, such as `hidden`, `groups` or `missing`.
        average: Predict with the average of the plausible models, which uses every feature.

    Attributes:
        needles_: The names of the selected features, strongest first.
        results_: The model's results, with `summary()`, `compare()` and the rest.
    """

    def fit(
        self, X: Any, y: Any, *, weights: Any = None, strata: Any = None, clusters: Any = None
    ) -> Self:
        """`weights` are relative: unlike `sample_weight`, a weight of 2 is not a second row."""
        rows = {"weights": weights, "strata": strata, "clusters": clusters}
        X, y, given = self._read(X, y, rows, y_numeric=True)
        return self._fit(X, y, "gaussian", given)

    def predict(self, X: Any) -> np.ndarray:
        return self._predict(X, "mean")


class NeedleClassifier(ClassifierMixin, _NeedleEstimator):
    """A selecting model of two or more classes, with the arguments of `NeedleRegressor`."""

    def fit(
        self, X: Any, y: Any, *, weights: Any = None, strata: Any = None, clusters: Any = None
    ) -> Self:
        """`weights` are relative: unlike `sample_weight`, a weight of 2 is not a second row."""
        rows = {"weights": weights, "strata": strata, "clusters": clusters}
        X, y, given = self._read(X, y, rows)
        known = y[~pd.isna(y)]
        check_classification_targets(known)
        family = "multinomial" if len(np.unique(known)) > 2 else "binomial"
        self._fit(X, y, family, given)
        self.classes_ = np.array(self.results_.response.classes, dtype=y.dtype)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of `classes_`."""
        return self._predict(X, "probabilities")

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
