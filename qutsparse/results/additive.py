"""The results of an additive model: one fitted curve for each needle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.splines import natural_splines
from ..design.wording import suggestion
from ..errors import InputError
from ..options import check_count
from ..records import record
from .linear import PenalisedResults


@record("spline_effect")
@dataclass(frozen=True)
class SplineEffect:
    """A sum of centred natural splines. `coef` is outputs x columns x functions."""

    knots: np.ndarray
    means: np.ndarray
    coef: np.ndarray

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coef))

    def values(self, xt: np.ndarray) -> np.ndarray:
        return np.tensordot(self.coef, natural_splines(xt, self.knots) - self.means[..., None])

    def slopes(self, xt: np.ndarray, weights: np.ndarray) -> np.ndarray:
        each = natural_splines(xt, self.knots, derivative=True) @ weights / weights.sum()
        return np.sum(self.coef * each, axis=2)

    def component(self, column: int, x: np.ndarray) -> np.ndarray:
        """One column's curve at the standardised values `x`, as outputs x len(x)."""
        own = slice(column, column + 1)
        return SplineEffect(self.knots[own], self.means[own], self.coef[:, own]).values(x[None])


@record("additive_results")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AdditiveResults(PenalisedResults):
    """`table["nonlinear"]` is the share of a curve's variance that a straight line misses."""

    effect: SplineEffect
    df: int

    def curve(self, needle: Any, points: int = 100) -> Any:
        """A needle's contribution to the score, over its observed range, indexed by its value.

        The contribution averages zero over the rows of the fit.
        """
        coding = self.inputs.coding
        if needle not in self.needles:
            raise InputError(f"{needle!r} is not a needle.{suggestion(needle, self.needles)}")
        feature = coding.names.index(needle)
        if np.diff(coding.offsets)[feature] > 1:
            raise InputError(f"{needle!r} spans several columns and has no curve. See params.")
        column = int(np.argmax(coding.feature_of[self.inputs.columns] == feature))
        seen = self.used_values[column]
        x = np.linspace(seen.min(), seen.max(), check_count("points", points, 2))
        index = pd.Index(self.inputs.center[column] + self.inputs.scale[column] * x, name=needle)
        values = self.effect.component(column, x)
        return self._by_row(values if len(values) > 1 else values[0], index, "effect")

    def _title(self) -> str:
        return "Sparse Additive Model Results"

    def _own_facts(self) -> list[tuple[str, Any]]:
        return [*super()._own_facts(), ("Spline df", self.df)]
