"""The steps that the three selecting models share: the threshold before, the report after."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..design.scaling import standardize
from ..kernels.losses import GAUSSIAN, Target, deviance_gradient
from ..results.effects import Solution, importance
from ..solvers.glm import deviance, fit_glm
from ..solvers.stand_ins import find_stand_ins
from .base import Model, check_outcome, warn_of
from .nulls import target_of

# A needle has a direction when its average slope gives at least this share of its importance.
_ONE_WAY_SHARE = 0.3
# A fit nearly interpolates if it leaves less than the first share of the deviance, with more
# parameters than the second share of the rows. With fewer, the response is just that exact.
_NEARLY_EXACT, _MANY_PARAMETERS = 0.01, 1 / 3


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
        if self._target.family != GAUSSIAN:
            return 0.0, 1.0
        center, scale = standardize(self._target.y.copy(), self.design.weights)
        return float(center[0]), float(scale[0])

    def _report(
        self,
        solution: Solution,
        objective: float,
        converged: bool,
        limits: tuple[str, ...] = (),
        **details: Any,
    ) -> dict[str, Any]:
        """The fields of `SelectionResults` that follow from a solution.

        `limits` says which limits of the search the fit sits at.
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
        slopes[:, covariates.columns] = self._covariate_slopes(solution)
        means = np.zeros(slopes.shape[1])
        means[design.columns] = design.center
        means[covariates.columns] = design.covariate_values @ weights / design.nobs

        gradient = np.empty(scores.shape)
        misfit = deviance_gradient(self._target, np.ascontiguousarray(scores), gradient)
        if len(design.zt) > count:
            batches = solution.gamma[:, count:] @ design.zt[count:]
            misfit = deviance(self._target, scores + batches)
        cautions = (*self._interpolation(solution, misfit), *limits)
        warn_of(cautions)
        return {
            "model": self,
            "cautions": cautions,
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

    def _interpolation(self, solution: Solution, misfit: float) -> list[str]:
        design, target = self.design, self._target
        rows = (design.nobs - len(design.zt)) * max(len(target.y) - 1, 1)
        count = solution.effect.parameters
        if count <= _MANY_PARAMETERS * rows:
            return []
        if misfit >= _NEARLY_EXACT * fit_glm(target, design.zt).deviance:
            return []
        return [
            f"The fit nearly interpolates its {design.nobs} rows, with {count} parameters. That "
            "many can fit noise as well, so its needles may be false. Check it on held-out rows."
        ]

    def _covariate_slopes(self, solution: Solution) -> np.ndarray:
        """Each covariate's coefficient as a straight line, for each output of stacked solutions.

        For a spline that is the line refitted in its place, with the rest of the score held. Its
        average derivative would not do: the ends, where rows are few, can even turn its sign.
        """
        design, target, covariates = self.design, self._target, self.design.covariates
        slopes = np.zeros((len(solution.gamma), len(covariates.terms)))
        if not slopes.size:
            return slopes
        lines = design.covariate_values.copy()
        scales = standardize(lines, design.weights)[1]
        scores = solution.intercept[:, None] + solution.gamma @ design.zt
        scores += solution.effect.values(design.xt[solution.used])
        gamma = solution.gamma[:, : len(covariates.rotation)]
        for j, part in enumerate(covariates.parts(design.covariate_values, gamma)):
            if covariates.terms[j] == 1:
                slopes[:, j] = part @ (lines[j] * design.weights) / (design.nobs - 1)
                continue
            rests = (scores - part).reshape(-1, *target.y.shape)
            slopes[:, j] = np.ravel([fit_glm(target, lines[[j]], offset=r).coef for r in rests])
        return slopes / scales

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
