"""The support vector machine: sparsity in examples, and in kernels."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.build import Study, build_design
from ..design.coding import Coding
from ..design.design import Inputs
from ..design.folds import make_folds
from ..design.table import as_table
from ..errors import InputError
from ..kernels.svm_gram import Gram, MixedGram, StoredGram
from ..kernels.threads import serial_blas, thread_count
from ..options import check_choice, check_jobs, check_positive, check_seed
from ..progress import progress_bar
from ..records import record
from ..results.svm import SupportVectorResults
from ..results.svm_decisions import REJECT, DecisionRule
from ..results.svm_kernels import Kernel, matrices_in
from ..solvers.svm.cost import RELATIVE_COSTS, search_cost
from ..solvers.svm.dual import DualOptions
from ..solvers.svm.kernel_learning import KernelPenalty, MarginProblem, Mixture, learn
from ..solvers.svm.losses import LOSSES, MarginLoss
from .base import Model, check_outcome
from .svm_kernels import build_kernels, number_groups, read_entries, read_matrix

# A reject costs a quarter of an error.
_DEFAULT_INTERVAL = (0.25, 0.75)
# A kernel whose centred trace is below this share of its trace is constant but for rounding.
_CONSTANT = 1e-12
# Beyond these, C times the kernel leaves the range in which double precision can find the fit.
_RELATIVE_COST_RANGE = (1e-30, 1e15)


@record("svm_spec")
@dataclass(frozen=True)
class MachineSpec:
    """`exponents` is None unless the kernels' weights are learned.

    With precomputed kernels, `matrices` holds them whole and `examples` names their columns. The
    design's one column is then each row's position in them.
    """

    rule: DecisionRule
    kernels: tuple[Kernel, ...]
    exponents: tuple[float, float] | None
    matrices: tuple[np.ndarray, ...] = ()
    examples: Coding | None = None


@record("support_vector_machine")
class SupportVectorMachine(Model):
    """A classifier that minimises `norm(f)^2 / 2 + C sum_i loss(y_i, f(x_i) + b)`.

    Columns are standardised first. More than two classes get one machine each, against the rest.

    Args:
        endog: The class labels. Of two, the one that sorts last is the positive class.
        exog: The features. With `kernel="precomputed"`, the n x n kernel matrix or a list of them.
        loss: "hinge", "squared_hinge", "asymmetric_hinge", "double_hinge" (which may reject) or
            "truncated_logistic".
        interval: (lo, hi), on the probability of the positive class: the grey zone of the double
            hinge, or where the truncated logistic is exact. Both default to (0.25, 0.75). The
            asymmetric hinge needs its threshold, as (pi0, pi0).
        kernel: "gaussian", "linear", "polynomial", "precomputed", or a dict with that name under
            "kernel" and any of "gamma", "degree", "coef0", "columns", "group" and "name". For a
            list of these, sparse weights are learned.
        gamma: In `exp(-gamma |x - z|^2)` and `(gamma x.z + coef0)^degree`. The default is one
            over the number of the kernel's columns.
        degree: 3 by default.
        coef0: 1 by default.
        groups: A group for each column. Each kernel is then built on each group, and weighted.
        exponents: (a, b), for sparsity among groups of kernels and among single kernels. The
            default is (0.5, 0.5) if there are groups of several kernels, and otherwise (0, 1).
        missing: "raise", or "drop" to leave out incomplete rows.
    """

    spec: MachineSpec

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        loss: str = "hinge",
        interval: Any = None,
        kernel: Any = "gaussian",
        gamma: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        groups: Any = None,
        exponents: Any = None,
        missing: str = "raise",
    ) -> None:
        rule = DecisionRule(check_choice("loss", loss, LOSSES), _check_interval(loss, interval))
        entries = read_entries(kernel, {"gamma": gamma, "degree": degree, "coef0": coef0})
        matrices: tuple[np.ndarray, ...] = ()
        examples = None
        if entries[0]["kernel"] == "precomputed":
            if groups is not None:
                raise InputError("groups= groups features, and a precomputed kernel has none.")
            given = matrices_in(exog, len(entries) if len(entries) > 1 else None)
            entries *= len(given) // len(entries)
            first = as_table(given[0])
            with serial_blas():
                matrices = tuple(read_matrix(matrix, first) for matrix in given)
            examples = Coding(first.names, first.named, {})
            exog = np.arange(len(first.index))
            exog = pd.DataFrame({"row": exog}, first.index) if first.indexed else exog

        table = as_table(exog)
        study = Study(family="multinomial", groups=groups, missing=missing)
        self.design = build_design(endog, table, study)
        if rule.rejects and REJECT in self.design.response.classes:
            raise InputError(f"The double hinge predicts {REJECT!r}, so rename that class.")
        kernels = build_kernels(entries, self.design, table)
        if len(kernels) > 1 or isinstance(kernel, list | tuple):
            exponents = _check_exponents(exponents, kernels)
        elif exponents is not None:
            raise InputError("exponents= is for learning the kernel. Give a list of kernels.")
        self.spec = MachineSpec(rule, kernels, exponents, matrices, examples)

    def fit(
        self,
        *,
        C: float | str | None = None,
        folds: Any = None,
        tol: float = DualOptions.tolerance,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> SupportVectorResults:
        """Fit the machine.

        Args:
            C: The weight of the loss. None or "cv" cross-validates it; `inf` is the hard margin.
            folds: The number of folds (10 by default), or a fold for each row.
            tol: The fit stops when its duality gap is this share of its objective.
            seed: Deals the folds. Nothing else is random.
        """
        cost, seed = _check_cost(C, self.spec.rule.loss), check_seed(seed)
        if cost is not None and folds is not None:
            raise InputError("folds= is for cross-validating C, but C is given.")
        if not check_positive("tol", tol) < 1:
            raise InputError(f"tol is a share of the objective, so it must be below 1, not {tol}.")
        options = DualOptions(tolerance=float(tol), threads=thread_count(check_jobs(n_jobs)))
        arguments: dict[str, Any] = {"C": "cv" if cost is None else cost, "tol": float(tol)}
        search = None
        with serial_blas():
            problem, scales = self._problem(options, cost)
            if cost is None:
                fold_of = self._folds(folds, seed)
                with progress_bar(len(RELATIVE_COSTS), "Choosing C", progress) as bar:
                    found = search_cost(problem, fold_of, bar.update)
                kept = fold_of if np.ndim(folds) else int(fold_of.max()) + 1
                arguments |= {"folds": kept, "seed": seed}
                cost = found.best
                columns = {"loss": found.losses, "standard_error": found.standard_errors}
                search = pd.DataFrame(columns, pd.Index(found.costs, name="C"))
            mixture = learn(problem, cost)
        del problem  # its copy of the features, before the results make theirs
        return self._report(mixture, scales, cost, search, arguments)

    def _positions(self) -> np.ndarray:
        """Where the rows of the design are in the precomputed matrices."""
        return np.rint(self.exog[:, 0]).astype(np.int64)

    def _grams(self) -> list[Gram]:
        if not self.spec.matrices:
            examples = self.design.xt.T
            return [kernel.between(examples, examples) for kernel in self.spec.kernels]
        rows = self._positions()
        whole = np.array_equal(rows, np.arange(len(self.spec.matrices[0])))
        return [StoredGram(kept, None if whole else (rows, rows)) for kept in self.spec.matrices]

    def _problem(
        self, options: DualOptions, cost: float | None
    ) -> tuple[MarginProblem, np.ndarray]:
        """The problem on plain arrays, and the factor that each kernel was multiplied by."""
        spec, response, grams = self.spec, self.design.response, self._grams()
        with np.errstate(over="ignore"):
            sizes = np.array([np.abs(gram.diagonal()).max() for gram in grams])
        if not np.isfinite(sizes * self.nobs).all():
            raise InputError("The kernel overflows. Use a smaller degree or gamma.")
        scales = np.ones(len(grams))
        if cost is None or spec.exponents is not None:
            grams = [gram.stored_within(options.cache_bytes / 2 / len(grams)) for gram in grams]
            spreads = np.array([gram.spread() for gram in grams])
            varies = spreads > _CONSTANT * sizes
            if not varies.any():
                raise InputError("The kernel is constant: it cannot tell any two rows apart.")
            if spec.exponents is not None:
                # Unit trace after centring. The intercept does the centring itself.
                scales = 1 / (self.nobs * np.where(varies, spreads, np.maximum(sizes, 1)))
                grams = [MixedGram([gram], scales[[m]]) for m, gram in enumerate(grams)]
        least, most = np.divide(_RELATIVE_COST_RANGE, (scales * sizes).max() or 1.0)
        if cost is not None and cost != math.inf and not least <= cost <= most:
            raise InputError(
                f"With this kernel C must lie between {least:.0e} and {most:.0e}, not {cost:g}. "
                "For a hard margin give C=inf."
            )
        penalty = KernelPenalty(number_groups(spec.kernels), spec.exponents or (0.0, 1.0))
        loss = MarginLoss(spec.rule.loss, spec.rule.interval)
        return MarginProblem(grams, spec.rule.signs(response), loss, penalty, options), scales

    def _folds(self, folds: Any, seed: int) -> np.ndarray:
        fold_of, response = make_folds(self.design, folds, seed), self.design.response
        for code, label in enumerate(response.classes):
            if np.ptp(fold_of[response.values == code]) == 0:
                raise InputError(f"One fold holds every row of the class {label!r}. Spread them.")
        return fold_of

    def _report(
        self,
        mixture: Mixture,
        scales: np.ndarray,
        cost: float,
        search: pd.DataFrame | None,
        arguments: dict[str, Any],
    ) -> SupportVectorResults:
        check_outcome(mixture.objective, mixture.converged)
        design, spec, machines = self.design, self.spec, mixture.machines
        coefficients = np.array([machine.coefficients for machine in machines])
        offset = np.array([machine.intercept for machine in machines])
        rows = np.flatnonzero(coefficients.any(axis=0))
        kernels = spec.kernels
        if spec.examples is not None:
            centre, vectors = np.zeros(len(rows)), np.empty((len(rows), 0))
            columns = self._positions()[rows]
            inputs = Inputs(spec.examples, columns, centre, centre + 1, design.covariates)
        else:
            used = np.zeros(len(design.xt), dtype=bool)
            for kernel, weight in zip(kernels, mixture.weights, strict=True):
                used[slice(None) if kernel.columns is None else kernel.columns] |= weight > 0
            inputs = design.inputs(np.flatnonzero(used))
            vectors = design.xt.T[np.ix_(rows, used)]
            place = np.cumsum(used) - 1
            kernels = tuple(
                kernel
                if kernel.columns is None
                else replace(kernel, columns=place[kernel.columns[used[kernel.columns]]])
                for kernel in kernels
            )
        return SupportVectorResults(
            model=self,
            response=design.response,
            rows=design.rows,
            objective=float(mixture.objective),
            converged=bool(mixture.converged),
            gap=float(mixture.gap),
            C=float(cost),
            cv=search,
            fit_arguments=arguments,
            rule=spec.rule,
            kernels=kernels,
            exponents=spec.exponents,
            weights=mixture.weights,
            scales=scales,
            norms=mixture.norms,
            inputs=inputs,
            support_rows=rows,
            vectors=vectors,
            coefficients=coefficients[:, rows],
            offset=offset,
            scores=np.array([machine.score for machine in machines]) + offset[:, None],
        )


def _pair(name: str, value: Any) -> tuple[float, float]:
    try:
        first, second = np.asarray(value, dtype=float).reshape(2)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a pair of numbers, not {value!r}.") from None
    return float(first), float(second)


def _check_interval(loss: str, interval: Any) -> tuple[float, float]:
    if interval is None:
        if loss == "asymmetric_hinge":
            raise InputError("The asymmetric hinge needs its threshold: interval=(pi0, pi0).")
        return (0.5, 0.5) if loss in ("hinge", "squared_hinge") else _DEFAULT_INTERVAL
    lo, hi = _pair("interval", interval)
    if lo > hi:
        raise InputError(f"interval is out of order: ({lo:g}, {hi:g}) needs lo <= hi.")
    if not 0 < lo <= hi < 1:
        raise InputError(f"interval must lie strictly between 0 and 1, not ({lo:g}, {hi:g}).")
    if loss in ("hinge", "squared_hinge") and (lo, hi) != (0.5, 0.5):
        raise InputError(
            f"loss={loss!r} has no interval. Use 'asymmetric_hinge' for another threshold, or "
            "'double_hinge' for a grey zone."
        )
    if loss == "asymmetric_hinge" and lo != hi:
        raise InputError(
            f"The asymmetric hinge has one threshold, so interval is (pi0, pi0), not ({lo:g}, "
            f"{hi:g}). For a grey zone use loss='double_hinge'."
        )
    if loss == "truncated_logistic" and lo == hi:
        raise InputError(
            "The truncated logistic needs an interval with lo < hi; otherwise a constant fits "
            "best. For one threshold use loss='asymmetric_hinge'."
        )
    return lo, hi


def _check_exponents(exponents: Any, kernels: tuple[Kernel, ...]) -> tuple[float, float]:
    if exponents is None:
        return (0.5, 0.5) if 1 < number_groups(kernels).max() + 1 < len(kernels) else (0.0, 1.0)
    a, b = _pair("exponents", exponents)
    if not (0 <= a <= 1 and 0 <= b <= 1):
        raise InputError(f"Both exponents must lie between 0 and 1, not ({a:g}, {b:g}).")
    return a, b


def _check_cost(cost: Any, loss: str) -> float | None:
    """The cost as a number, or None to cross-validate it."""
    if cost is None or isinstance(cost, str):
        if cost not in (None, "cv"):
            raise InputError(f"C must be a positive number, 'cv' or None, not {cost!r}.")
        return None
    if isinstance(cost, float | np.floating) and cost == math.inf:
        if loss in ("double_hinge", "truncated_logistic"):
            raise InputError(f"A hard margin (C=inf) leaves no grey zone for {loss!r} to find.")
        return math.inf
    return check_positive("C", cost)
