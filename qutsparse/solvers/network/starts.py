"""Where descent starts: at random, or at given weights."""

from itertools import pairwise

import numpy as np

from ...kernels.activation import activate
from .proximal import Iterate, Layers, NetworkProblem


def null_head(problem: NetworkProblem) -> np.ndarray:
    """The coefficients of `problem.nuisance` in the fit that has no features."""
    fit = problem.response.fit(problem.nuisance[1:])
    return np.column_stack([fit.intercept, fit.coef])


def random_start(
    problem: NetworkProblem,
    groups: np.ndarray,
    hidden: tuple[int, ...],
    head: np.ndarray,
    rng: np.random.Generator,
    sign: float | None = None,
) -> Iterate:
    """A dense network whose output is smaller than the response.

    A lone neuron's output weight cannot change sign, so `sign` lets the starts try both.
    """
    columns = len(problem.columns(groups)[0])
    size = np.sqrt(problem.response.dispersion(problem.response.values.var(), 1))
    first = rng.standard_normal((hidden[0], columns)) * (0.5 * size / np.sqrt(columns))
    later = [rng.standard_normal((b, a)) for a, b in pairwise([*hidden, len(head)])]
    if sign is not None:
        later[-1][0, 0] = sign * abs(later[-1][0, 0])
    heads = [rng.uniform(0.3, 0.7, width) for width in hidden]
    return Iterate(problem, groups, list(zip([first, *later], [*heads, head], strict=True)))


def given_start(problem: NetworkProblem, layers: Layers, head: np.ndarray) -> Iterate:
    """The nearest feasible network to plain (weights, biases) on all the columns."""
    live = problem.norms(layers[0][0], problem.starts).any(axis=0)
    groups = np.flatnonzero(live) if live.any() else np.zeros(1, dtype=np.int64)
    columns = problem.columns(groups)[0]
    values = problem.matrix[columns]
    moved: Layers = []
    for k, (weights, biases) in enumerate(layers):
        if k == 0:
            weights = weights[:, columns]
        else:
            norms = np.linalg.norm(weights, axis=1, keepdims=True)
            weights = weights / np.where(norms > 0, norms, 1)
        if k == len(layers) - 1:
            return Iterate(problem, groups, [*moved, (weights, head)])
        inputs = weights @ values
        low = inputs.min(axis=1)
        width = np.ptp(inputs, axis=1)
        share = np.clip((problem.side * biases - low) / np.where(width > 0, width, 1), 0, 1)
        share[width == 0] = 0.5
        values = activate(inputs + problem.side * (low + share * width)[:, None], problem.relu)[0]
        moved.append((weights, share))
    raise ValueError("A network needs at least one layer.")
