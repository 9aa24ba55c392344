"""Fit a support vector machine."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.coding import Coding
from ..design.design import Design
from ..design.folds import make_folds
from ..design.inputs import Inputs
from ..errors import InputError, check_outcome
from ..fitted.svm import FittedMachine
from ..fitted.svm_decisions import DecisionRule
from ..fitted.svm_kernels import Kernel, number_groups
from ..kernels.svm_gram import Gram, MixedGram, StoredGram
from ..options import FitOptions
from ..progress import progress_bar
from ..solvers.svm.cost import RELATIVE_COSTS, search_cost
from ..solvers.svm.dual import DualOptions
from ..solvers.svm.kernel_learning import KernelPenalty, MarginProblem, learn
from ..solvers.svm.losses import MarginLoss

# A kernel whose centred trace is below this share of its trace is constant but for rounding.
_CONSTANT = 1e-12
# Beyond these, C times the kernel leaves the range in which double precision can find the fit.
_RELATIVE_COST_RANGE = (1e-30, 1e15)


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


def fit_machine(
    design: Design, spec: MachineSpec, cost: float | None, options: DualOptions, tuning: FitOptions
) -> FittedMachine:
    """Fit the machine at this `cost`, or at one that is cross-validated on `tuning`'s folds."""
    arguments: dict[str, Any] = {"C": "cv" if cost is None else cost, "tol": options.tolerance}
    problem, scales = _problem(design, spec, options, cost)
    search = None
    if cost is None:
        fold_of = _folds(design, tuning.folds, tuning.seed)
        with progress_bar(len(RELATIVE_COSTS), "Choosing C", tuning.progress) as bar:
            found = search_cost(problem, fold_of, bar.update)
        kept = fold_of if np.ndim(tuning.folds) else int(fold_of.max()) + 1
        arguments |= {"folds": kept, "seed": tuning.seed}
        columns = {"loss": found.losses, "standard_error": found.standard_errors}
        cost = found.best
        search = pd.DataFrame(columns, pd.Index(found.costs, name="C"))
    mixture = learn(problem, cost)
    del problem  # its copy of the features, before the results make theirs
    check_outcome(mixture.objective, mixture.converged)
    coefficients = np.array([machine.coefficients for machine in mixture.machines])
    offset = np.array([machine.intercept for machine in mixture.machines])
    rows = np.flatnonzero(coefficients.any(axis=0))
    inputs, vectors, kernels = _kept(design, spec, mixture.weights, rows)
    return FittedMachine(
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
        scores=np.array([machine.score for machine in mixture.machines]) + offset[:, None],
    )


def _kept(
    design: Design, spec: MachineSpec, weights: np.ndarray, rows: np.ndarray
) -> tuple[Inputs, np.ndarray, tuple[Kernel, ...]]:
    """The columns that prediction needs, the support vectors in them, and the kernels on them."""
    if spec.examples is not None:
        columns = _positions(design)[rows]
        centre = np.zeros(len(rows))
        inputs = Inputs(spec.examples, columns, centre, centre + 1, design.covariates)
        return inputs, np.empty((len(rows), 0)), spec.kernels
    used = np.zeros(len(design.matrix), dtype=bool)
    for kernel, weight in zip(spec.kernels, weights, strict=True):
        used[slice(None) if kernel.columns is None else kernel.columns] |= weight > 0
    place = np.cumsum(used) - 1
    kernels = tuple(
        one if one.columns is None else replace(one, columns=place[one.columns[used[one.columns]]])
        for one in spec.kernels
    )
    return design.inputs(np.flatnonzero(used)), design.matrix[:].T[np.ix_(rows, used)], kernels


def _positions(design: Design) -> np.ndarray:
    """Where the rows of the design are in the precomputed matrices."""
    return np.rint(design.held_out().coded(np.zeros(1, int))[0]).astype(np.int64)


def _grams(design: Design, spec: MachineSpec) -> list[Gram]:
    if not spec.matrices:
        examples = design.matrix[:].T
        return [kernel.between(examples, examples) for kernel in spec.kernels]
    rows = _positions(design)
    whole = np.array_equal(rows, np.arange(len(spec.matrices[0])))
    return [StoredGram(kept, None if whole else (rows, rows)) for kept in spec.matrices]


def _problem(
    design: Design, spec: MachineSpec, options: DualOptions, cost: float | None
) -> tuple[MarginProblem, np.ndarray]:
    """The problem on plain arrays, and the factor that each kernel was multiplied by."""
    response = design.response
    grams = _grams(design, spec)
    with np.errstate(over="ignore"):
        sizes = np.array([np.abs(gram.diagonal()).max() for gram in grams])
    if not np.isfinite(sizes * design.nobs).all():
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
            scales = 1 / (design.nobs * np.where(varies, spreads, np.maximum(sizes, 1)))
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


def _folds(design: Design, folds: Any, seed: int) -> np.ndarray:
    fold_of = make_folds(design, folds, seed)
    response = design.response
    for code, label in enumerate(response.classes):
        if np.ptp(fold_of[response.values == code]) == 0:
            raise InputError(f"One fold holds every row of the class {label!r}. Spread them.")
    return fold_of
