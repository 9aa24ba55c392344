"""Choose a support vector machine's C by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...kernels.svm_gram import MixedGram
from .kernel_learning import MarginProblem, learn

# C times the examples' variance in the kernel's space: from nearly a constant to a hard margin.
RELATIVE_COSTS = 10.0 ** np.arange(-2, 4.1, 0.5)
# Larger costs are slower, so the search ends after this many in a row that are worse than the best.
PATIENCE = 3
FLAT = 0.05  # a loss within this share of the best is no worse
# Held-out losses differ by far more than a fit at this gap is off.
SEARCH_TOLERANCE = 1e-4


@dataclass(frozen=True)
class CostSearch:
    """The mean held-out loss at each cost that was tried, and its standard error over folds."""

    costs: np.ndarray
    losses: np.ndarray
    standard_errors: np.ndarray

    @property
    def best(self) -> float:
        return float(self.costs[np.argmin(self.losses)])


def search_cost(
    problem: MarginProblem, folds: np.ndarray, done: Callable[[], object]
) -> CostSearch:
    """Walk up the costs, each fold starting from its last fit. `done` is called after each cost.

    The criterion is the machine's own loss. An error rate would say nothing of the probabilities
    or the grey zone that some of the losses are for.
    """
    count = folds.max() + 1
    costs = RELATIVE_COSTS / np.mean([gram.spread() for gram in problem.grams])
    tolerance = max(problem.options.tolerance, SEARCH_TOLERANCE)
    problem = replace(problem, options=replace(problem.options, tolerance=tolerance))
    starts: list[np.ndarray | None] = [None] * count
    losses = np.zeros((len(costs), count))
    for step, cost in enumerate(costs):
        for fold in range(count):
            train = np.flatnonzero(folds != fold)
            test = np.flatnonzero(folds == fold)
            start = starts[fold]
            fit = learn(problem.take(train), cost, None if start is None else cost * start)
            coefficients = np.array([machine.coefficients for machine in fit.machines])
            starts[fold] = coefficients / cost
            scores = MixedGram(problem.grams, fit.weights).take(test, train).times(coefficients.T)
            scores += [machine.intercept for machine in fit.machines]
            losses[step, fold] = problem.loss.value(problem.signs[:, test], scores.T).mean()
        done()
        means = losses[: step + 1].mean(axis=1)
        # While C is too small to fit anything the loss is flat, so only a worse one counts.
        level = np.flatnonzero(means <= means.min() * (1 + FLAT))
        if step - level[-1] >= PATIENCE:
            break
    errors = losses[: len(means)].std(axis=1, ddof=1) / np.sqrt(count)
    return CostSearch(costs[: len(means)], means, errors)
