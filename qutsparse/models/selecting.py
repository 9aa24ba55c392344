"""The steps that the three selecting models share: the threshold before, the report after."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design
from ..errors import InputError
from ..kernels.losses import GAUSSIAN, Target, deviance_gradient, make_target
from ..options import FitOptions
from ..results.effects import Solution, importance
from ..solvers.glm import deviance, fit_glm, null_gradient
from ..solvers.huber import resistant
from ..solvers.stand_ins import find_stand_ins
from ..thresholds.draws import Exchange, NullDraws
from ..thresholds.quantile import DualNorm, Threshold, simulate
from ..thresholds.spread import EQUAL_NOISE, PRECISIONS, fitted_power, fitted_trend
from .base import Model, check_outcome

# A needle has a direction when its average slope gives at least this share of its importance.
_ONE_WAY_SHARE = 0.3
# Lighter weights would underflow in the draws, which are float32.
_LIGHTEST = 1e-12


def target_of(design: Design, rows: Any = slice(None)) -> Target:
    """The response of all the rows, or of some, in the kernels' form."""
    response = design.response.take(rows)
    classes = len(response.classes)
    return make_target(
        response.family, response.values, design.weights[rows], response.status, classes
    )


def null_draws(design: Design, gradient: np.ndarray, null: str) -> NullDraws:
    rows, numeric = design.rows, design.response.family == "gaussian"
    weights = np.maximum(design.weights, _LIGHTEST)
    if null == "permutation":
        power = fitted_power(gradient, weights)
        exchange = Exchange(design.nobs, rows.strata, rows.clusters)
    elif rows.strata is not None or rows.clusters is not None:
        raise InputError("The Gaussian null ignores strata and clusters. Use null='permutation'.")
    else:
        power, exchange = PRECISIONS if numeric else EQUAL_NOISE, None
    noise, trend = gradient / weights**power, None
    if numeric and exchange is not None and len(design.zt):
        # Least squares smears an outlier over the other rows, and the draws would do so again.
        terms = np.vstack([np.ones(design.nobs), design.zt]) * weights ** (1 - power)
        size = noise.std() or 1.0
        noise = size * resistant(noise[0] / size, terms)[None]
        if len(design.covariate_values):
            trend = fitted_trend(noise[0], design.covariate_values)
            noise = noise if trend is None else noise / trend
    return NullDraws(gradient, noise, weights, power, trend, design.zt, exchange)


class SelectingModel(Model):
    @cached_property
    def _target(self) -> Target:
        return target_of(self.design)

    @cached_property
    def _unit_target(self) -> Target:
        """The target with a Gaussian response centred and brought to unit variance."""
        target = self._target
        if target.family != GAUSSIAN:
            return target
        center, scale = self._response_scale
        return target._replace(y=(target.y - center) / scale)

    @cached_property
    def _response_scale(self) -> tuple[float, float]:
        """The weighted mean and sd of a Gaussian response; 0 and 1 for the other families."""
        from ..design.scaling import standardize

        if self._target.family != GAUSSIAN:
            return 0.0, 1.0
        center, scale = standardize(self._target.y.copy(), self.design.weights)
        return float(center[0]), float(scale[0])

    def _threshold(
        self, options: FitOptions, norm: DualNorm, xt: np.ndarray | None = None
    ) -> Threshold:
        """The threshold for the square-root loss, or for minus the log-likelihood."""
        design = self.design
        null = null_draws(design, null_gradient(self._target, design.zt), options.null)
        return simulate(design.xt if xt is None else xt, null, norm, options)

    def _report(
        self, solution: Solution, objective: float, converged: bool, **details: Any
    ) -> dict[str, Any]:
        """The fields of `SelectionResults` that follow from a solution.

        Each of `details` is a further column of the table, as a mapping from position in `exog`.
        """
        check_outcome(objective, converged)
        design, effect, used = self.design, solution.effect, solution.used
        weights, covariates = design.weights, design.covariates
        xt = design.xt[used]
        # Batch effects are left out of every prediction, which is thus for the average batch.
        count = len(covariates.rotation)
        gamma = solution.gamma[:, :count]
        scores = solution.intercept[:, None] + gamma @ design.zt[:count] + effect.values(xt)

        slopes = np.zeros((len(scores), design.coding.offsets[-1]))
        slopes[:, design.columns[used]] = effect.slopes(xt, weights) / design.scale[used]
        slopes[:, covariates.columns] = covariates.slopes(design.covariate_values, gamma, weights)
        means = np.zeros(slopes.shape[1])
        means[design.columns] = design.center
        means[covariates.columns] = design.covariate_values @ weights / design.nobs

        gradient = np.empty(scores.shape)
        misfit = deviance_gradient(self._target, np.ascontiguousarray(scores), gradient)
        if len(design.zt) > count:
            batches = solution.gamma[:, count:] @ design.zt[count:]
            misfit = deviance(self._target, scores + batches)
        return {
            "model": self,
            "response": design.response,
            "rows": design.rows,
            "objective": float(objective),
            "converged": bool(converged),
            "table": self._table(solution, slopes, details),
            "n_features": int(np.count_nonzero(np.bincount(design.features))),
            "inputs": design.inputs(used),
            "effect": effect,
            "used_values": xt,
            "offset": solution.intercept,
            "covariate_coef": gamma,
            "scores": scores,
            "slopes": slopes,
            "intercepts": scores @ weights / design.nobs - slopes @ means,
            "residuals": gradient / weights,
            "deviance": float(misfit),
            "null_deviance": float(fit_glm(self._target, design.zt[:0]).deviance),
        }

    def _table(
        self, solution: Solution, slopes: np.ndarray, details: dict[str, Any]
    ) -> pd.DataFrame:
        design, used, names = self.design, solution.used, self.design.coding.names
        xt, owners = design.xt[used], design.features[used]
        others = find_stand_ins(
            self._unit_target, design.xt, design.zt, used, solution.effect.values
        )
        rows = []
        for feature, own in pd.Series(owners).groupby(owners).indices.items():
            first = used[own[0]]
            size = importance(solution.effect, xt, own, design.weights)
            single = len(slopes) == 1 and np.diff(design.coding.offsets[feature : feature + 2]) == 1
            slope = slopes[0, design.columns[first]] if single else np.nan
            one_way = abs(slope) * design.scale[first] > _ONE_WAY_SHARE * size
            stand_ins = design.features[others[own[0]] if len(own) == 1 else []]
            row = {"importance": size, "slope": slope}
            row["direction"] = ("+" if slope > 0 else "-") if one_way else "mixed"
            if design.group_names is not None:
                row["group"] = design.group_names[design.group_of[first]]
            row |= {column: values[feature] for column, values in details.items()}
            row["stand_ins"] = list(dict.fromkeys(names[j] for j in stand_ins if j not in owners))
            rows.append((names[feature], row))
        rows.sort(key=lambda pair: -pair[1]["importance"])
        grouped = ["group"] if design.group_names is not None else []
        return pd.DataFrame(
            [row for _, row in rows],
            index=pd.Index([name for name, _ in rows], name="needle"),
            columns=[*grouped, "importance", "direction", "slope", *details, "stand_ins"],
        )
