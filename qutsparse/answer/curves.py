"""Each needle's effect along its values, with a band."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..design.coding import Categories
from ..design.design import Design
from ..fitted.dependence import thinned
from ..fitted.effects import AVERAGED_ROWS, quartiles, shapes_of
from ..fitted.estimates import MOST_LEVELS
from ..matrix.dense import Dense
from ..matrix.ranks import RankScale
from ..terms.units import whitening
from .chosen import Chosen
from .intervals import TAIL
from .refits import Refit, refit

_POINTS = 50
_MOST_CURVES = 200


@dataclass(frozen=True)
class _Basis:
    """The needles' lines, the fitted function, and smooth shapes of the `flexible` columns."""

    chosen: Chosen
    flexible: np.ndarray
    rank_scale: RankScale

    def fitted(self, values: np.ndarray) -> np.ndarray:
        """The fit's own function, as contrasts x n."""
        scores = self.chosen.effect.values(values)
        return scores[1:] - scores[0] if len(scores) > 1 else scores

    def __call__(self, values: np.ndarray) -> np.ndarray:
        shapes = shapes_of(self.rank_scale.on(Dense(values[self.flexible]))[:])
        return np.vstack([self.fitted(values), values, shapes.reshape(-1, values.shape[1])])


@dataclass(frozen=True)
class CurveFit:
    """The curves are the fit's own, times the `multiple` that undoes its shrinkage.

    That shape was chosen from the data, so the bands come from a refit that may take other shapes.
    Each band holds both that refit's interval, and one as wide about the fit's own curve.
    """

    design: Design
    basis: _Basis
    values: np.ndarray
    curved: np.ndarray
    multiple: float
    mixing: np.ndarray
    fit: Refit

    @classmethod
    def of(cls, design: Design, chosen: Chosen, curved: np.ndarray) -> "CurveFit":
        values = design.matrix[chosen.used]
        flexible = np.flatnonzero(curved)
        if len(design.nuisance) + len(values) + 3 * len(flexible) > design.nobs / 2:
            flexible = flexible[:0]
        basis = _Basis(chosen, flexible, RankScale.of(Dense(values[flexible])))
        columns = basis(values)
        columns -= columns.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(columns, axis=1) + 1e-300
        mixing = whitening(columns / lengths[:, None]) / lengths * (design.nobs - 1) ** 0.5
        mixing = mixing[mixing.any(axis=1)]
        fit = refit(design, mixing @ columns, design.nuisance)

        own = columns[: design.response.free_outputs]
        refitted = fit.coef.reshape(len(own), -1) @ mixing @ columns
        multiple = np.vdot(own, refitted) / max(np.vdot(own, own), 1e-300)
        multiple = float(multiple) if fit.bounded.all() and multiple > 0 else 1.0
        return cls(design, basis, values, curved, multiple, mixing, fit)

    def _mean_basis(self, place: int, settings: np.ndarray) -> np.ndarray:
        """The basis on average over the rows, with one column at each setting: settings x basis."""
        rows = thinned(self.design.nobs, AVERAGED_ROWS)
        weights = self.design.weights[rows]
        held = np.tile(self.values[:, rows], len(settings))
        features = self.design.features[self.basis.chosen.used]
        for other in np.flatnonzero(features == features[place]):
            held[other] = self.values[other].min()
        held[place] = settings.repeat(len(rows))
        each = self.basis(held).reshape(-1, len(settings), len(rows))
        return (each @ weights).T / weights.sum()

    def _with_band(self, changes: np.ndarray) -> np.ndarray:
        """The estimate and ends for changes in the basis, as 3 x contrasts x changes."""
        fit = self.fit
        contrasts = self.design.response.free_outputs
        estimate = self.multiple * changes[:, :contrasts].T
        mixed = changes @ self.mixing.T
        refitted = fit.coef.reshape(contrasts, -1) @ mixed.T
        blocks = fit.covariance.reshape(contrasts, len(self.mixing), contrasts, -1)
        variances = np.einsum("ca,kakb,cb->kc", mixed, blocks, mixed, optimize=True)
        variances *= np.median(fit.cautious / np.maximum(fit.covariance.diagonal(), 1e-300))
        half_width = stdtrit(fit.dof, 1 - TAIL) * np.sqrt(np.maximum(variances, 0))
        low = np.minimum(estimate, refitted) - half_width
        high = np.maximum(estimate, refitted) + half_width
        return np.array([estimate, low, high])

    def slope(self, place: int) -> np.ndarray:
        """The mean slope between a column's quartiles, as 3 x contrasts."""
        ends = quartiles(self.values[place])
        low, high = self._mean_basis(place, ends)
        return self._with_band((high - low)[None] / (np.ptp(ends) or 1.0))[..., 0]

    def curve(self, place: int, settings: np.ndarray) -> np.ndarray:
        """The effect at these settings, less its mean over the rows."""
        means = self._mean_basis(place, settings)
        at_rows = [np.interp(self.values[place], settings, own) for own in means.T]
        return self._with_band(means - np.average(at_rows, axis=1, weights=self.design.weights))


def curve_frames(
    design: Design, chosen: Chosen, figures: np.ndarray, bent: CurveFit | None
) -> dict[Any, pd.DataFrame]:
    """For each needle that has one, the frame that `curve()` returns.

    `figures` are the slopes of the needles' columns with their intervals, as 3 x contrasts x
    columns.
    """
    coding = design.coding
    features = design.features[chosen.used]
    frames = {}
    for name in chosen.table.index[:_MOST_CURVES]:
        feature = coding.names.index(name)
        places = np.flatnonzero(features == feature)
        if isinstance(factor := coding.special.get(feature), Categories):
            columns = chosen.used[places]
            codes = 1 + design.columns[columns] - coding.offsets[feature]
            values = [factor.levels[code] for code in (0, *codes)]
            steps = figures[..., places] / np.maximum(design.scale[columns], 1e-300)
            ends = np.concatenate([np.zeros((*steps.shape[:2], 1)), steps], axis=2)
        elif len(places) == 1:
            place = int(places[0])
            column = chosen.used[place]
            center = design.center[column]
            scale = design.scale[column]
            values = _values_along(center + scale * design.matrix[[column]][0], scale)
            settings = (np.array(values) - center) / scale
            if bent is not None and bent.curved[place]:
                ends = bent.curve(place, settings)
            else:
                ends = figures[..., place, None] * settings
                ends[1:] = np.sort(ends[1:], axis=0)
        else:
            continue
        frames[name] = _curve_frame(design, values, ends)
    return frames


def _values_along(seen: np.ndarray, scale: float) -> list[Any]:
    """Each of a few values, or an even grid, which holds whole numbers if the feature does."""
    digits = 9 - int(np.floor(np.log10(scale)))
    distinct = np.unique(seen.round(digits)) + 0.0
    if len(distinct) <= MOST_LEVELS:
        return distinct.tolist()
    grid = np.linspace(distinct[0], distinct[-1], _POINTS)
    return (np.unique(grid.round()) if np.all(distinct % 1 == 0) else grid).tolist()


def _curve_frame(design: Design, values: list[Any], ends: np.ndarray) -> pd.DataFrame:
    response = design.response
    estimate, low, high = ends.reshape(3, -1)
    repeated = values * response.free_outputs
    frame = pd.DataFrame({"value": repeated, "estimate": estimate, "low": low, "high": high})
    if response.outputs > 1:
        frame.insert(0, "class", np.array(response.classes[1:], object).repeat(len(values)))
    return frame
