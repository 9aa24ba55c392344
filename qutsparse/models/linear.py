"""Linear models with a sparse penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..design.build import Study, build_design
from ..errors import InputError
from ..kernels import penalties
from ..kernels.threads import serial_blas
from ..options import FitOptions, check_choice, check_count
from ..records import record
from ..results import effects
from ..results.effects import LinearEffect
from ..results.linear import LinearResults
from ..results.path import Path
from ..solvers.linear.objective import Point
from ..solvers.linear.penalty import Penalty
from ..solvers.linear.ridge import RidgeSolver
from ..solvers.linear.solver import Solution, Solver
from ..solvers.linear.subset import SubsetSolver
from ..thresholds.quantile import Threshold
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
from .refitting import refuse_idle_folds

PENALTIES = ("lasso", "concave", "group", "coop", "adaptive", "lhalf", "subset", "ridge")
WITHOUT_THRESHOLD = ("lhalf", "subset", "ridge")
CODES = {"coop": penalties.COOP, "lhalf": penalties.HALF}
SOLVES = {
    "fista": ("lasso", "group", "coop", "adaptive"),
    "adaptive_ridge": ("lasso", "group", "adaptive"),
}
LARGEST_PATH_SIZE = 20  # best subset's path ends here, or at a third of the rows
EXACT_FIT = 1e-12  # a subset that leaves this share of the deviance ends the path
LEAST_GAIN = 0.5  # so does one that adds less log-likelihood than a useless feature does on average
PATH_EFFORT = 0.1  # of the exact search's budget, for each of a path's many subsets


@record("linear_spec")
@dataclass(frozen=True)
class LinearSpec:
    penalty: str
    loss: str
    size: int | None


@record("sparse_linear")
class SparseLinear(PenalisedModel):
    """A linear model that minimises `loss + lam * penalty` on standardised columns.

    Args:
        endog: The response: numbers, class labels or survival times.
        exog: The features, as an array or a data frame.
        penalty: "lasso", "concave", "group", "coop" and "adaptive" are set by the threshold.
            "concave" is the default network's method without neurons. "lhalf", "subset" and
            "ridge" have no threshold, and are cross-validated unless given `lam` or `size`.
        loss: For a Gaussian response, "sqrt" is the norm of the residuals and "squared" is their
            sum of squares over 2n, as in glmnet. Other families use minus the log-likelihood.
        size: For best subset, how many features or groups to keep.
        family: "gaussian", "binomial", "multinomial" or "cox", which needs `status`.
        unpenalized: Columns of `exog` that always stay in. `adjust` is "spline" or "linear".
        groups: Columns that enter together.
        weights: A weight for each row.
        strata: Each row's batch.
        clusters: Each row's subject, for replicates and pairs.
        missing: "raise", or "drop" to leave out incomplete rows.
    """

    spec: LinearSpec

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        penalty: str = "lasso",
        loss: str = "sqrt",
        size: int | None = None,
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
        check_choice("penalty", penalty, PENALTIES)
        study = Study(
            family, status, unpenalized, adjust, groups, weights, strata, clusters, missing
        )
        self.design = build_design(endog, exog, study)
        self.spec = LinearSpec(penalty, check_loss(loss, family), None)
        self.spec = replace(self.spec, size=self._checked_size(size))
        if penalty == "concave" and self.spec.loss == "squared":
            raise InputError("penalty='concave' has no loss='squared'. Leave loss out.")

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
        size: int | None = None,
        solver: str = "coordinate",
        tol: float = FIT_TOLERANCE,
    ) -> LinearResults:
        """Fit the model.

        Args:
            alpha: The chance of reporting any needle when there is none.
            lam: The penalty. None means the threshold, or cross-validation if there is none;
                "cv" means cross-validation on `folds` (a count, or a label for each row).
            null: "permutation" or "gaussian", simulated `draws` times.
            size: For best subset, in place of the constructor's.
            solver: "coordinate", "fista" or "adaptive_ridge". They reach the same solution.
            tol: The duality gap at which to stop, as a share of the objective.
        """
        options = FitOptions.checked(
            **{"alpha": alpha, "lam": lam, "seed": seed, "n_jobs": n_jobs, "progress": progress},
            **{"null": null, "draws": draws, "folds": folds},
        )
        accuracy, penalty = self._accuracy(solver, tol), self.spec.penalty
        if penalty == "concave":
            self._checked_size(size)
            return self._fit_concave(options)
        own: dict[str, Any] = {}
        details: dict[str, Any] = {}
        with serial_blas():
            if penalty == "adaptive":
                setup, threshold = self._reweighted(options)
                details["weight"] = self._weight_of_feature(setup)
            else:
                setup = self._setup(options)
            size = self.spec.size if size is None else self._checked_size(size)
            if penalty == "adaptive" and options.lam is None and options.folds is None:
                point, found, path = (*self._at_threshold(setup, threshold, accuracy, None), None)
            elif penalty == "subset":
                point, path, own = self._best_subset(setup, size, options, accuracy)
                found = None
            else:
                has_threshold = penalty not in WITHOUT_THRESHOLD
                point, found, path = self._choose(
                    setup, options, accuracy, has_threshold=has_threshold
                )
            solution = self._stack(setup, [point.solution])[0]
            report = self._report(solution, point.objective, point.solution.converged, **details)
        return LinearResults(
            **report,
            **own,
            options=options,
            fit_arguments={"size": size, "solver": solver, "tol": tol},
            lam=point.lam,
            threshold=found,
            penalty=penalty,
            loss=self.spec.loss,
            gap=point.gap,
            path=path,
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
        """The solutions at `lams`, or at up to `steps` penalties from the empty fit down.

        `ratio` is the last penalty over the first, on the squared loss's scale. `folds` (a count,
        or a label for each row) adds cross-validated errors. Best subset steps through sizes.
        """
        options = FitOptions.checked(seed=seed, n_jobs=n_jobs, progress=progress, folds=folds)
        if self.spec.penalty == "subset" and lams is not None:
            raise InputError("Best subset has sizes, not lams. Use steps= to limit its path.")
        if self.spec.penalty == "concave":
            raise InputError(
                "penalty='concave' shrinks nothing, so it has no path. Use fit(lam=...) at each "
                "penalty, or the path of penalty='subset'."
            )
        grid = Grid.checked(lams, steps, ratio)
        return self._public_path(grid, options, self._accuracy(solver, tol))

    def _fit_concave(self, options: FitOptions) -> LinearResults:
        from .calibrated import fit_calibrated, haystack_of

        refuse_idle_folds(options)
        with serial_blas():
            found = fit_calibrated(self, haystack_of(self.design, self._unit_target, 0), options)
            fit, (center, scale) = found.finding.fit, self._response_scale
            coef, fixed = scale * fit.model.coef, len(found.hay.zt)
            effect, intercept = LinearEffect(coef[:, fixed:]), center + coef[:, 0]
            report = self._report(
                effects.Solution(fit.model.columns, effect, intercept, coef[:, 1:fixed]),
                found.finding.objective,
                fit.settled,
                found.finding.limits,
                strength=found.details(self.design)["strength"],
            )
        return LinearResults(
            **report,
            options=options,
            fit_arguments={},
            lam=found.lam,
            threshold=found.threshold,
            penalty="concave",
            loss=self.spec.loss,
            gap=math.nan,
        )

    def _accuracy(self, solver: Any, tol: Any) -> Accuracy:
        accuracy, penalty = Accuracy.checked(solver, tol), self.spec.penalty
        if penalty not in SOLVES.get(solver, PENALTIES):
            raise InputError(
                f"solver={solver!r} cannot fit penalty={penalty!r}. It fits "
                f"{', '.join(SOLVES[solver])}."
            )
        return accuracy

    def _checked_size(self, size: Any) -> int | None:
        if size is None:
            return None
        if self.spec.penalty != "subset":
            raise InputError(f"size= is for penalty='subset', not {self.spec.penalty!r}.")
        size, groups = check_count("size", size, least=0), len(self.design.starts) - 1
        if size > (most := min(groups, self.nobs - len(self.design.zt) - 2)):
            raise InputError(
                f"size must be at most {most} with {groups} features or groups and {self.nobs} "
                f"rows, not {size}."
            )
        return size

    def _plain_setup(self) -> Setup:
        design, name = self.design, self.spec.penalty
        problem, sizes = self._problem(design.xt), np.diff(design.starts)
        starts, weights = design.starts * problem.outputs, np.sqrt(sizes)
        if name in ("lasso", "adaptive", "lhalf") and sizes.max() == 1:
            # Each class's coefficient is penalised on its own, as in glmnet.
            starts, weights = np.arange(starts[-1] + 1), np.ones(starts[-1])
        penalty = Penalty(CODES.get(name, penalties.GROUP), starts, weights)
        return Setup(problem, penalty, np.arange(len(design.xt)))

    def _setup(self, options: FitOptions) -> Setup:
        if self.spec.penalty == "adaptive":
            return self._reweighted(options)[0]
        return self._plain_setup()

    def _reweighted(self, options: FitOptions) -> tuple[Setup, Threshold]:
        """The survivors of a lasso at the threshold, each with its weight for a second fit.

        The lasso shrinks a coefficient by about `t / curvature`. The weight is that over the size
        that was left, and at most 1, so the second fit is empty exactly when the first is.
        """
        setup, accuracy = self._plain_setup(), Accuracy("coordinate", FIT_TOLERANCE)
        threshold = self._threshold_of(setup, options)
        first = self._at_threshold(setup, threshold, accuracy, options)[0].solution
        problem, penalty, starts = setup.problem, setup.penalty, self.design.starts
        norms = penalty.norms(first.coefficients(len(problem.xt)).ravel())
        if not norms.any():
            nothing = replace(problem, xt=np.zeros((1, self.nobs)))
            block = Penalty(penalty.code, np.array([0, problem.outputs]), np.ones(1))
            return Setup(nothing, block, np.zeros(1, np.int64)), threshold
        # A feature survives with all its classes, which share the weight of the largest.
        norms = norms.reshape(len(starts) - 1, -1)
        survivors = norms.any(axis=1)
        members, part = penalty.restrict(np.flatnonzero(np.repeat(survivors, norms.shape[1])))
        shrinkage = first.t * part.weights / problem.null_fit().curvature
        relief = np.minimum(shrinkage / np.repeat(norms[survivors].max(1), norms.shape[1]), 1)
        owners = members[:: problem.outputs] // problem.outputs
        part = replace(part, weights=part.weights * relief)
        return Setup(replace(problem, xt=problem.xt[owners]), part, owners), threshold

    def _weight_of_feature(self, setup: Setup) -> dict[int, float]:
        each = np.repeat(setup.penalty.weights, np.diff(setup.penalty.starts))
        features = self.design.features[setup.owners].tolist()
        return dict(zip(features, each[:: setup.problem.outputs].tolist(), strict=True))

    def _effect(self, columns: np.ndarray, coef: np.ndarray, setup: Setup) -> tuple[Any, Any]:
        return setup.owners[columns], LinearEffect(coef)

    def _solver(self, setup: Setup, accuracy: Accuracy) -> Solver:
        if self.spec.penalty == "ridge":
            return RidgeSolver(setup.problem)
        return super()._solver(setup, accuracy)

    def _best_subset(
        self, setup: Setup, size: int | None, options: FitOptions, accuracy: Accuracy
    ) -> tuple[Point, Path | None, dict[str, Any]]:
        if isinstance(options.lam, float):
            raise InputError("Best subset takes size=, the number of needles, and not lam.")
        path = None
        if size is None:
            path = self._trace(setup, Grid(), options, accuracy, validate=True)[1]
            size = path.step_min
        elif options.lam == "cv" or options.folds is not None:
            raise InputError("Give either size= or cross-validation, which chooses the size.")
        solution = SubsetSolver(setup.problem, setup.penalty).solve(size)
        point = self._objective(accuracy).point(solution, solution.t)
        return point, path, {"size": size, "exact": solution.gap == 0}

    def _points(self, setup: Setup, grid: Grid, accuracy: Accuracy) -> Iterator[Point]:
        if self.spec.penalty != "subset":
            yield from super()._points(setup, grid, accuracy)
            return
        solver = SubsetSolver(setup.problem, setup.penalty, PATH_EFFORT)
        spare = (self.nobs - len(self.design.zt)) // 3
        before = math.inf
        for size in range(1 + min(grid.steps - 1, LARGEST_PATH_SIZE, spare, solver.blocks)):
            solution = solver.solve(size)
            yield self._objective(accuracy).point(solution, solution.t)
            idle = setup.problem.likelihood and before - solution.loss < LEAST_GAIN
            if idle or solution.loss < EXACT_FIT * solver.null_loss:
                return
            before = solution.loss

    def _repeat(
        self, setup: Setup, points: list[Point], share: float, accuracy: Accuracy
    ) -> Iterator[Solution]:
        if self.spec.penalty != "subset":
            return super()._repeat(setup, points, share, accuracy)
        solver = SubsetSolver(setup.problem, setup.penalty, PATH_EFFORT * (1 - share))
        return map(solver.solve, range(len(points)))

    def _path(self, setup: Setup, points: list[Point]) -> Path:
        path = super()._path(setup, points)
        if self.spec.penalty == "subset":
            path.table.insert(0, "size", range(len(points)))
            path.table["exact"] = [not math.isnan(point.gap) for point in points]
        return path
