"""The results that users get: a fit from `fitted`, with its summary, plots, saving and refits."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..design.folds import make_folds
from ..errors import InputError, warn_of_data
from ..fitted.base import Fitted, lacking_data, part
from ..fitted.estimates import MOST_LEVELS
from ..fitted.path import Steps
from ..fitted.selection import SelectedFit
from ..fitted.svm import FittedMachine
from ..options import check_count
from ..wording import suggestion

_CLASSICAL_INFERENCE = {"bse", "pvalues", "tvalues", "conf_int", "cov_params"}
_HINT = " findings and features say how sure each needle is, and effects() gives intervals."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Results(Fitted):
    """A fit with its `model`, which is None if the fit was saved without its data."""

    model: Any

    @classmethod
    def of(cls, fit: Fitted, model: Any) -> Self:
        return cls(**vars(fit), model=model)

    def summary(self) -> Any:
        """A statsmodels `Summary`, with `as_text`, `as_html`, `as_latex` and `as_csv`."""
        from ..results.fits import summarise

        return summarise(self)

    def plot(self, kind: str | None = None) -> Any:
        """A matplotlib figure. An unknown `kind` is an error that lists those this fit has."""
        figures = self._figures()
        if kind is not None and (not isinstance(kind, str) or kind not in figures):
            raise InputError(
                f"This fit has no plot {kind!r}. It has {', '.join(map(repr, figures))}."
            )
        return figures[kind or next(iter(figures))]()

    def _figures(self) -> dict[str, Callable[[], Any]]:
        from ..results.plots import figures_of

        return figures_of(self, self.model and self.model.design)

    def without_rows(self) -> Self:
        return replace(super().without_rows(), model=None)

    def save(self, path: str | os.PathLike[str] | IO[bytes], *, remove_data: bool = True) -> None:
        """Write a file for `qutsparse.load`. If that fails, an earlier file stays as it was.

        The file holds no sample's name, response, features or residual, and still predicts and
        gives its summary. `remove_data=False` keeps the rows, which `compare`, `stability`,
        residuals and fitted values need.
        """
        from ..storage import archive, schema

        self._complete()
        fit = self.without_rows() if remove_data else self
        data = () if fit.model is None else (fit.model.design, fit.model.spec)
        archive.write(schema.SavedFit(fit, *data), path)
        if remove_data and isinstance(self, FittedMachine):
            warn_of_data(
                "A support vector machine predicts from its support vectors, so the saved file "
                f"holds the features and classes of {self.n_support:,} of the {self.nobs:,} rows."
            )

    def _complete(self) -> None:
        """Compute whatever is otherwise computed on first use, so that it can be saved."""

    def model_for(self, purpose: str) -> Any:
        """The model with its data, for work that refits it."""
        if self.model is None:
            raise lacking_data(purpose)
        return self.model

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _CLASSICAL_INFERENCE:
                raise AttributeError(
                    f"There is no {name}: the same data chose the model, so classical standard "
                    "errors and p-values would be too small."
                    + (_HINT if hasattr(type(self), "stability") else "")
                )
            return object.__getattribute__(self, name)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SupportVectorResults(Results, FittedMachine):
    __doc__ = FittedMachine.__doc__


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectionResults(Results, SelectedFit):
    __doc__ = SelectedFit.__doc__

    def compare(self, baselines: Any = None, **options: Any) -> Any:
        """This fit beside the lasso and glmnet. See `qutsparse.baselines.compare`."""
        from ..baselines import compare

        return compare(self, baselines, **options)

    def stability(self, **options: Any) -> Any:
        """Selection frequencies over half-samples. See `qutsparse.stability.stability`."""
        from ..stability import stability

        return stability(self, **options)

    def validate(self, endog: Any = None, exog: Any = None, **arguments: Any) -> Any:
        """How well the fit holds on new rows, or with no arguments by cross-validation.

        See `qutsparse.validation.validate`.
        """
        from ..validation import validate

        return validate(self, endog, exog, **arguments)

    def fit_rows(self, rows: np.ndarray, **changes: Any) -> "SelectionResults":
        """Redo the whole fit, scaling and threshold included, on the rows at these positions."""
        options: dict[str, Any] = vars(self.options) | {"progress": False} | self.fit_arguments
        model = self.model_for("Refitting")
        if np.ndim(options["folds"]):
            options["folds"] = make_folds(model.design, options["folds"], self.options.seed)[rows]
        return model.take(rows).fit(**options | changes)

    def own_rows(self) -> Any:
        return self.model_for("A value for each row of the fit").design.held_out()

    def _complete(self) -> None:
        self.answers.complete()

    def _figures(self) -> dict[str, Callable[[], Any]]:
        refits = {"stability": self.stability, "comparison": self.compare}
        return super()._figures() | {k: lambda run=run: run().plot() for k, run in refits.items()}


class NetworkResults(SelectionResults):
    """A fitted network. `starts` were tried, of which `starts_agreeing` reached the best fit."""

    method = part("details.method")
    starts = part("details.starts")
    starts_agreeing = part("details.starts_agreeing")

    @property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(weights, biases) for each layer, in the user's units, with the live neurons only.

        Applied to the columns of `params`, with the activation between layers, they give the
        score apart from the covariates' part.
        """
        layers = [(weights.copy(), biases.copy()) for weights, biases in self.effect.layers]
        scaled = layers[0][0] / self.inputs.scale
        biases = layers[0][1]
        first = np.zeros((len(scaled), self.slopes.shape[1]))
        first[:, self.inputs.columns] = scaled
        layers[0] = (first, biases - scaled @ self.inputs.center)
        layers[-1] = (layers[-1][0], layers[-1][1] + self.offset)
        return layers

    @property
    def n_neurons(self) -> int:
        """The number of live neurons in the first layer."""
        return len(self.effect.layers[0][0])

    @property
    def first_layer(self) -> Any:
        """The live first-layer weights, as neurons x features, in the user's units."""
        weights = self.layers[0][0]
        coding = self.inputs.coding
        return pd.DataFrame(weights, columns=list(coding.labels)) if coding.named else weights


class Path(Steps):
    __doc__ = Steps.__doc__

    def plot(self) -> Any:
        """A matplotlib figure of the slopes, and of the cross-validated error if there is one."""
        from ..results.plots.path import plot_path

        return plot_path(self)


class PenalisedResults(SelectionResults):
    """A fitted penalised model.

    `gap` is the duality gap: `objective` is at most that far above its minimum. It is NaN if the
    penalty is not convex, or at lam=0.
    """

    penalty = part("details.penalty")
    loss = part("details.loss")
    gap = part("details.gap")
    _steps = part("details.path")

    @property
    def path(self) -> Path | None:
        """The cross-validated path that the fit was chosen from, or None."""
        return self._steps and Path(**vars(self._steps))

    def _figures(self) -> dict[str, Callable[[], Any]]:
        from ..results.plots.path import plot_path

        def path() -> Any:
            return plot_path(self._steps or self.model_for("The path").path(progress=False), self)

        return super()._figures() | {"path": path}


class LinearResults(PenalisedResults):
    """A fitted linear model.

    For best subset, `size` is the limit on the needles or groups and `exact` says whether the
    subset is proved to be the best. Both are None for the other penalties.
    """

    size = part("details.size")
    exact = part("details.exact")


class AdditiveResults(PenalisedResults):
    """A fitted additive model.

    `table["nonlinear"]` is the share of a curve's variance that a straight line misses.
    """

    df = part("details.df")

    def curve(self, needle: Any, points: int = 100) -> pd.DataFrame:
        """A needle's own spline as `estimate` at each `value`, with a 95% band `low` to `high`.

        It averages zero over the rows of the fit. A feature with few values is shown at each, and
        any other at this many `points`.
        """
        if needle not in self.needles:
            raise InputError(f"{needle!r} is not a needle.{suggestion(needle, self.needles)}")
        inputs = self.inputs
        column = inputs.places(needle)[0]
        if np.diff(inputs.coding.offsets)[inputs.features[column]] > 1:
            raise InputError(f"{needle!r} spans several columns and has no curve. See params.")
        known = self.answers.has("modules") and needle in self.answers.get("estimates").curves
        band = super().curve(needle) if known else None
        if band is not None and band["value"].dtype.kind not in "iuf":
            return band
        center = inputs.center[column]
        scale = inputs.scale[column]
        count = check_count("points", points, 2)
        if band is not None and band["value"].nunique() <= MOST_LEVELS:
            values = band["value"].unique()
        else:
            low, high = self.about_rows.ranges[column]
            values = center + scale * np.linspace(low, high, count)
        own = self.effect.component(column, (values - center) / scale)
        return _within_band(values, own[1:] - own[0] if len(own) > 1 else own, band, self.response)


def _within_band(
    values: np.ndarray, estimates: np.ndarray, band: pd.DataFrame | None, response: Any
) -> pd.DataFrame:
    """A penalised curve (contrasts x values), with the refit's band widened to hold it."""
    frame = pd.DataFrame({"value": np.tile(values, len(estimates)), "estimate": estimates.ravel()})
    for end, widened in (("low", np.minimum), ("high", np.maximum)):
        frame[end] = np.nan
        if band is not None:
            each = band[end].to_numpy().reshape(len(estimates), -1)
            along = [np.interp(values, band["value"].unique(), own) for own in each]
            frame[end] = widened(np.ravel(along), frame["estimate"])
    if response.outputs > 1:
        frame.insert(0, "class", np.array(response.classes[1:], object).repeat(len(values)))
    return frame
