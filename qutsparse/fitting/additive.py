"""Fit an additive model: a group lasso with one group of splines for each feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design.splines import SplineBasis, spline_basis
from ..fitted.effects import Effect, SplineEffect
from ..kernels import penalties
from ..kernels.penalties import Penalty
from ..options import FitOptions
from ..solvers.linear.fits import Problem
from .penalised import Penalised, Setup
from .selecting import Score


@dataclass(frozen=True)
class AdditiveSpec:
    df: int
    loss: str
    penalty = "group"


@dataclass(frozen=True)
class SplineSetup(Setup):
    basis: SplineBasis


class Additive(Penalised):
    def setup(self, options: FitOptions) -> SplineSetup:
        design = self.design
        df = min(self.spec.df, self.design.nobs - 1)
        basis = spline_basis(self.matrix, design.weights, df)
        problem = Problem(basis.matrix, design.nuisance, design.response)
        ranks = np.maximum(np.add.reduceat(basis.ranks, design.starts[:-1]), 1)
        penalty = Penalty(penalties.GROUP, design.starts * df * problem.outputs, np.sqrt(ranks))
        return SplineSetup(problem, penalty, np.repeat(np.arange(len(design.matrix)), df), basis)

    def effect(self, setup: SplineSetup, columns: np.ndarray, coef: Any) -> tuple[Any, Effect]:
        basis = setup.basis
        df = setup.basis.means.shape[1]
        used, place = np.unique(setup.owners[columns], return_inverse=True)
        blocks = np.zeros((len(coef), len(used), df))
        blocks[:, place, columns % df] = coef
        raw = np.einsum("oja,jab->ojb", blocks, basis.rotation[used])
        return used, SplineEffect(basis.knots[used], basis.means[used], raw)

    def table_columns(self, setup: Setup, score: Score) -> dict[str, dict[int, float]]:
        assert isinstance(score.effect, SplineEffect)
        design = self.design
        features = self.design.features[score.used].tolist()
        whole = dict.fromkeys(features, 0.0)
        straight = dict.fromkeys(features, 0.0)
        for place, (feature, x) in enumerate(zip(features, design.matrix[score.used], strict=True)):
            curve = score.effect.component(place, x)
            whole[feature] += np.sum(curve**2 @ design.weights)
            straight[feature] += np.sum((curve @ (x * design.weights)) ** 2) / (design.nobs - 1)
        return {"nonlinear": {f: max(1 - straight[f] / whole[f], 0.0) for f in features}}
