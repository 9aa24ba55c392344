"""Linear models with a sparse penalty, and the additive model that is built on them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..design.design import Design
from ..errors import InputError, check_outcome
from ..fitting.additive import Additive, AdditiveSpec
from ..fitting.answers import with_hidden
from ..fitting.calibrated import fit_concave
from ..fitting.linear import PENALTIES, BestSubset, LinearSpec
from ..fitting.paths import solve_penalised, trace
from ..fitting.penalised import FIT_TOLERANCE, PATH_STEPS, PATH_TOLERANCE, Grid, Penalised
from ..fitting.selecting import describe
from ..genetics.region import read_region
from ..kernels.threads import on_threads
from ..options import FitOptions, check_choice, check_count, check_positive, check_tol
from ..solvers.linear.least_squares import METHODS
from .base import Model
from .results import AdditiveResults, LinearResults, Path
from .summary import SummaryModel

DEFAULT_DF = 4  # follows two bends; every further function raises the threshold for all features


class PenalisedModel(Model):
    def _penalised(self, solver: str, tol: float) -> Penalised:
        raise NotImplementedError

    def _checked_loss(self, loss: Any) -> str:
        response = self.design.response
        if check_choice("loss", loss, ("sqrt", "squared")) not in response.losses:
            raise InputError(
                f"loss='squared' is for family='gaussian'. family={response.family!r} is fitted by "
                "likelihood, and its lam is glmnet's lambda times the number of rows."
            )
        return response.losses[loss]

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
        if self.spec.penalty == "concave":
            raise InputError(
                "penalty='concave' shrinks nothing, so it has no path. Use fit(lam=...) at each "
                "penalty, or the path of penalty='subset'."
            )
        if lams is not None:
            if self.spec.penalty == "subset":
                raise InputError("Best subset has sizes, not lams. Use steps= to limit its path.")
            lams = sorted(check_positive("Each of lams", lam) for lam in np.ravel(lams).tolist())
            if not lams:
                raise InputError("lams is empty.")
        if ratio is not None and check_positive("ratio", ratio) >= 1:
            raise InputError(f"ratio must lie between 0 and 1, not {ratio}.")
        grid = Grid(lams and lams[::-1], check_count("steps", steps), ratio)
        model = self._penalised(solver, tol)
        with on_threads(options.n_jobs):
            model = replace(model, design=self._given_background(options))
            path = trace(model, model.setup(options), grid, options, validate=folds is not None)[1]
        check_outcome(path.table["objective"].sum(), path.table["converged"].all())
        return Path(**vars(path))

    def _given_background(self, options: FitOptions) -> Design:
        """The design with its background estimated, if the penalty is to allow for one."""
        return with_hidden(self.design, isinstance(self.spec, AdditiveSpec), False, options)


class SparseLinear(PenalisedModel):
    """A linear model that minimises `loss + lam * penalty` on standardised columns.

    Args:
        endog: The response: numbers, class labels, grades, counts or survival times.
        exog: The features, as for `SparseNetwork`.
        penalty: "lasso", "concave", "group", "coop" and "adaptive" are set by the threshold.
            "concave" is the default network's method without neurons. "lhalf", "subset" and
            "ridge" have no threshold, and are cross-validated unless given `lam` or `size`.
        loss: For a Gaussian response, "sqrt" is the norm of the residuals and "squared" is their
            sum of squares over 2n, as in glmnet. Other families use minus the log-likelihood.
        size: For best subset, how many features or groups to keep.
        family: "gaussian", "binomial", "multinomial", "ordinal", "poisson", "negative_binomial"
            or "cox", which needs `status`.
        offset: For counts, the log of each row's exposure.
        trials: For "binomial", the trials of which `endog` counts the successes.
        matched: For "binomial", each row's matched set.
        entry: For "cox", the time after which each row is at risk.
        unpenalized: Columns of `exog` that always stay in. `adjust` is "spline" or "linear".
        groups: Columns that enter together.
        weights: A weight for each row.
        strata: Each row's batch. For "cox", each has its own baseline hazard.
        clusters: Each row's subject, for replicates and pairs.
        missing: "raise"; "drop" to leave out incomplete rows; or "impute" to fill the gaps of
            features, at `predict` too. Rows that lack a covariate are then left out.
        positive: Of two classes, the one whose odds are modelled. By default it sorts last.
        normalize: "log_cpm" turns raw counts into log2(1 + counts per million), and "clr" turns
            counts or shares of a whole into centred log-ratios. `predict` does the same.
        treatment: Each row's arm, or the name of that column. Any feature may modify its effect.
        cause: For "cox", the kind of event of interest, if `status` holds several.
        prior: Each feature's relative prior odds, by its name or in order.
        layer: The layer of an AnnData to use in place of its X.
        background: With "auto", the findings allow for modules and many tiny effects. False leaves
            both out. With True, or a kinship matrix, the threshold and the needles allow for them.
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
        background: Any = "auto",
        positive: Any = None,
        normalize: str | None = None,
        offset: Any = None,
        trials: Any = None,
        matched: Any = None,
        entry: Any = None,
        layer: str | None = None,
        treatment: Any = None,
        cause: Any = None,
        prior: Any = None,
    ) -> None:
        check_choice("penalty", penalty, ["concave", *PENALTIES])
        study = DesignArguments.among(locals())
        self.design = build_design(endog, exog, study)
        self.spec = LinearSpec(penalty, self._checked_loss(loss))
        self.spec = replace(self.spec, size=self._checked_size(size))
        if penalty == "concave" and self.spec.loss == "squared":
            raise InputError("penalty='concave' has no loss='squared'. Leave loss out.")

    @staticmethod
    def from_summary(
        z: Any,
        ld: Any,
        nobs: int | None = None,
        *,
        reference: int | None = None,
        prior: Any = None,
        background: Any = "auto",
    ) -> SummaryModel:
        """Fine-map one region without its rows.

        Args:
            z: Each variant's z-score, as a vector or a labelled series.
            ld: The variants' correlations, or a panel's genotypes with a row for each person. They
                must count the alleles that z is for. With labels it may have more variants.
            nobs: The people behind the z-scores.
            reference: The people behind the correlations, if those are other people.
            prior: Each variant's relative prior odds, by its name or in order.
            background: False leaves out the modules and the many tiny effects.
        """
        automatic = isinstance(background, str) and background == "auto"
        if not (automatic or isinstance(background, bool)):
            raise InputError("Without rows, background must be 'auto' or False.")
        return SummaryModel(read_region(z, ld, nobs, reference, prior), background is not False)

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
        effort: float = 1.0,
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
            effort: Multiplies the length of the chains behind `findings`.
        """
        options = FitOptions.among(locals())
        model = self._penalised(solver, tol)
        size = self.spec.size if size is None else self._checked_size(size)
        with on_threads(options.n_jobs):
            model = replace(model, design=self._given_background(options))
            if self.spec.penalty == "concave":
                options.refuse_idle_folds()
                return LinearResults.of(fit_concave(model.design, options), self)
            subset = isinstance(model, BestSubset) and model.solve(options, size)
            solved = subset or solve_penalised(model, options)
            fit = describe(model.design, solved, options, size=size, solver=solver, tol=tol)
        return LinearResults.of(fit, self)

    def _penalised(self, solver: str, tol: float) -> Penalised:
        kind = PENALTIES.get(self.spec.penalty, BestSubset)  # the concave search is a subset search
        if check_choice("solver", solver, METHODS) not in kind.solvers:
            able = ", ".join(name for name, other in PENALTIES.items() if solver in other.solvers)
            raise InputError(
                f"solver={solver!r} cannot fit penalty={self.spec.penalty!r}. It fits {able}."
            )
        return kind(self.design, self.spec, solver, check_tol(tol))

    def _checked_size(self, size: Any) -> int | None:
        if size is None:
            return None
        if self.spec.penalty != "subset":
            raise InputError(f"size= is for penalty='subset', not {self.spec.penalty!r}.")
        size = check_count("size", size, least=0)
        groups = len(self.design.starts) - 1
        most = min(groups, self.nobs - len(self.design.nuisance) - 2)
        if size > most:
            raise InputError(
                f"size must be at most {most} with {groups} features or groups and {self.nobs} "
                f"rows, not {size}."
            )
        return size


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
        background: Any = "auto",
        positive: Any = None,
        normalize: str | None = None,
        offset: Any = None,
        trials: Any = None,
        matched: Any = None,
        entry: Any = None,
        layer: str | None = None,
        treatment: Any = None,
        cause: Any = None,
        prior: Any = None,
    ) -> None:
        df = check_count("df", df)
        study = DesignArguments.among(locals())
        self.design = build_design(endog, exog, study)
        self.spec = AdditiveSpec(df, self._checked_loss(loss))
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
        effort: float = 1.0,
    ) -> AdditiveResults:
        """Fit the model. The arguments are those of `SparseLinear.fit`."""
        options = FitOptions.among(locals())
        with on_threads(options.n_jobs):
            model = replace(self._penalised(solver, tol), design=self._given_background(options))
            solved = solve_penalised(model, options)
            fit = describe(model.design, solved, options, solver=solver, tol=tol)
        return AdditiveResults.of(fit, self)

    def _penalised(self, solver: str, tol: float) -> Penalised:
        return Additive(
            self.design, self.spec, check_choice("solver", solver, METHODS), check_tol(tol)
        )
