"""The sparse additive model: one spline for each feature, selected as a group."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design.build import Study, build_design
from ..design.design import Design
from ..design.splines import SplineBasis, spline_basis
from ..errors import InputError
from ..kernels import penalties
from ..kernels.threads import serial_blas
from ..options import FitOptions, check_count
from ..records import record
from ..results.additive import AdditiveResults, SplineEffect
from ..results.effects import Solution
from ..results.path import Path
from ..solvers.linear.penalty import Penalty
from .nulls import forward_pilot
from .penalised import (
    FIT_TOLERANCE,
    PATH_STEPS,
    PATH_TOLERANCE,
    Accuracy,
    Grid,
    PenalisedModel,
    Setup,
    check_loss,
)

DEFAULT_DF = 4  # follows two bends; every further function raises the bar for all the features


@record("additive_spec")
@dataclass(frozen=True)
class AdditiveSpec:
    df: int
    loss: str


@dataclass(frozen=True)
class SplineSetup(Setup):
    basis: SplineBasis


@record("sparse_additive")
class SparseAdditive(PenalisedModel):
    """A group lasso on a centred, orthonormal natural cubic spline basis of each feature.

    It finds features that act one at a time along any smooth curve. It does not see interactions.

    Args:
        df: Functions for each feature; 1 is a straight line. A feature with few distinct values
            gets fewer. The other arguments are those of `SparseLinear`.
    """

    spec: AdditiveSpec

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        df: int = DEFAULT_DF,
        loss: str = "sqrt",
        family: str = "gaussian",
        status: Any = None,
        unpenalized: Any = None,
        adjust: str = "spline",
        groups: Any = None,
        weights: Any = None,
        strata: Any = None,
        clusters: Any = None,
        missing: str = "raise",
    ) -> None:
        df = check_count("df", df)
        study = Study(
            family, status, unpenalized, adjust, groups, weights, strata, clusters, missing
        )
        self.design = build_design(endog, exog, study)
        self.spec = AdditiveSpec(df, check_loss(loss, family))
        if df >= self.nobs:
            raise InputError(f"df must be less than the number of rows, {self.nobs}, not {df}.")

    def fit(
        self,
        *,
        alpha: float = 0.05,
        lam: float | str | None = None,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        null: str = "permutation",
        draws: int | None = None,
        folds: Any = None,
        solver: str = "coordinate",
        tol: float = FIT_TOLERANCE,
    ) -> AdditiveResults:
        """Fit the model. The arguments are those of `SparseLinear.fit`."""
        options = FitOptions.checked(
            **{"alpha": alpha, "lam": lam, "seed": seed, "n_jobs": n_jobs, "progress": progress},
            **{"null": null, "draws": draws, "folds": folds},
        )
        accuracy = Accuracy.checked(solver, tol)
        with serial_blas():
            setup = self._setup(options)
            point, threshold, path = self._choose(setup, options, accuracy)
            solution = self._stack(setup, [point.solution])[0]
            report = self._report(
                solution,
                point.objective,
                point.solution.converged,
                nonlinear=self._nonlinear_shares(solution),
            )
        return AdditiveResults(
            **report,
            options=options,
            fit_arguments={"solver": solver, "tol": tol},
            lam=point.lam,
            threshold=threshold,
            penalty="group",
            loss=self.spec.loss,
            gap=point.gap,
            path=path,
            df=self.spec.df,
        )

    def path(
        self,
        lams: Any = None,
        *,
        steps: int = PATH_STEPS,
        ratio: float | None = None,
        folds: Any = None,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        solver: str = "coordinate",
        tol: float = PATH_TOLERANCE,
    ) -> Path:
        """The solutions along a grid of penalties, as in `SparseLinear.path`."""
        options = FitOptions.checked(seed=seed, n_jobs=n_jobs, progress=progress, folds=folds)
        grid = Grid.checked(lams, steps, ratio)
        return self._public_path(grid, options, Accuracy.checked(solver, tol))

    def _setup(self, options: FitOptions) -> SplineSetup:
        design, df = self.design, min(self.spec.df, self.nobs - 1)
        basis = spline_basis(design.xt, design.weights, df)
        problem = self._problem(basis.xt)
        ranks = np.maximum(np.add.reduceat(basis.ranks, design.starts[:-1]), 1)
        penalty = Penalty(penalties.GROUP, design.starts * df * problem.outputs, np.sqrt(ranks))
        return SplineSetup(problem, penalty, np.repeat(np.arange(len(design.xt)), df), basis)

    def _pilot(self, design: Design, options: FitOptions) -> np.ndarray:
        return forward_pilot(
            design, options, self.assemble(design, self.spec)._setup(options).basis.xt
        )

    def _effect(self, columns: np.ndarray, coef: np.ndarray, setup: Any) -> tuple[Any, Any]:
        basis, df = setup.basis, setup.basis.means.shape[1]
        used, place = np.unique(setup.owners[columns], return_inverse=True)
        blocks = np.zeros((len(coef), len(used), df))
        blocks[:, place, columns % df] = coef
        raw = np.einsum("oja,jab->ojb", blocks, basis.rotation[used])
        return used, SplineEffect(basis.knots[used], basis.means[used], raw)

    def _nonlinear_shares(self, solution: Solution) -> dict[int, float]:
        design, effect = self.design, solution.effect
        assert isinstance(effect, SplineEffect)
        features = design.features[solution.used]
        whole, straight = np.zeros((2, len(features)))
        for place, x in enumerate(design.xt[solution.used]):
            curve = effect.component(place, x)
            whole[place] = np.sum(curve**2 @ design.weights)
            straight[place] = np.sum((curve @ (x * design.weights)) ** 2) / (self.nobs - 1)
        return {
            feature: max(1 - straight[own].sum() / whole[own].sum(), 0.0)
            for feature in set(features.tolist())
            for own in [features == feature]
        }
