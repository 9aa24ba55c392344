"""The support vector machine: sparsity in examples, and in kernels."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..design.coding import Coding
from ..design.containers import as_table
from ..errors import InputError
from ..fitted.svm_decisions import REJECT, DecisionRule
from ..fitted.svm_kernels import Kernel, matrices_in, number_groups
from ..fitting.svm import MachineSpec, fit_machine
from ..kernels.threads import serial_blas, thread_count
from ..options import FitOptions, check_choice, check_jobs, check_positive, check_seed, check_tol
from ..solvers.svm.dual import DualOptions
from ..solvers.svm.losses import LOSSES
from .base import Model
from .results import SupportVectorResults
from .svm_kernels import build_kernels, read_entries, read_matrix

# A reject costs a quarter of an error.
_DEFAULT_INTERVAL = (0.25, 0.75)


class SupportVectorMachine(Model):
    """A classifier that minimises `norm(f)^2 / 2 + C sum_i loss(y_i, f(x_i) + b)`.

    Columns are standardised first. More than two classes get one machine each, against the rest.

    Args:
        endog: The class labels.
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
        missing: "raise"; "drop" to leave out incomplete rows; or "impute" to put the mean of the
            fitted rows in the gaps of features, at `predict` too.
        positive: Of two classes, the one whose odds are modelled. By default it sorts last.
        normalize: "log_cpm" turns raw counts into log2(1 + counts per million), at `predict` too.
        layer: The layer of an AnnData to use in place of its X.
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
        positive: Any = None,
        normalize: str | None = None,
        layer: str | None = None,
    ) -> None:
        rule = DecisionRule(check_choice("loss", loss, LOSSES), _check_interval(loss, interval))
        entries = read_entries(kernel, {"gamma": gamma, "degree": degree, "coef0": coef0})
        matrices: tuple[np.ndarray, ...] = ()
        examples = None
        if entries[0]["kernel"] == "precomputed":
            if groups is not None:
                raise InputError("groups= groups features, and a precomputed kernel has none.")
            if normalize is not None:
                raise InputError("normalize= is for features, and a precomputed kernel has none.")
            given = matrices_in(exog, len(entries) if len(entries) > 1 else None)
            entries *= len(given) // len(entries)
            first = as_table(given[0])
            with serial_blas():
                matrices = tuple(read_matrix(matrix, first) for matrix in given)
            examples = Coding(first.names, first.named, {})
            exog = np.arange(len(first.index))
            exog = pd.DataFrame({"row": exog}, first.index) if first.indexed else exog

        table = as_table(exog, layer=layer)
        study = DesignArguments.among(locals() | {"family": "multinomial", "clusters": False})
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
        cost = _check_cost(C, self.spec.rule.loss)
        seed = check_seed(seed)
        if cost is not None and folds is not None:
            raise InputError("folds= is for cross-validating C, but C is given.")
        options = DualOptions(tolerance=check_tol(tol), threads=thread_count(check_jobs(n_jobs)))
        tuning = FitOptions(seed=seed, progress=progress, folds=folds)
        with serial_blas():
            fit = fit_machine(self.design, self.spec, cost, options, tuning)
        return SupportVectorResults.of(fit, self)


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
