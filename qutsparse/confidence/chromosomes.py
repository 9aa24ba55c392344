"""Which chromosomes the background must leave out, so that their variants do not compete with it.

A background made of a variant's own neighbours takes up that variant's effect (Yang et al. 2014).
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtri

from .chains import Posterior
from .problem import Problem

_BLOCK_VALUES = 1 << 22
_MOST_LEFT_OUT = 0.5  # of the variants, so that the rest still show how the rows are related


def foreground_of(posterior: Posterior, alpha: float) -> np.ndarray | None:
    """Flags for the columns of each chromosome that has a needle given the others, if any has.

    A chromosome's own tiny effects raise all its statistics, so the level rises with their median
    (Devlin and Roeder 1999). The background of `posterior` is made of every chromosome.
    """
    problem, design = posterior.problem, posterior.problem.dictionary.design
    if design.kinship is not None or (chromosomes := design.chromosomes) is None:
        return None
    variances = np.expm1(posterior.log_variances)
    sizes = np.bincount(chromosomes)
    found, dof = statistics(problem, variances, chromosomes), design.response.free_outputs
    best, every = np.array([own.max() for own in found]), np.concatenate(found)
    usual = np.median(every[every > 0]) / chdtri(dof, 0.5)
    order = np.argsort(-best, kind="stable")
    room = sizes[order].cumsum() <= max(_MOST_LEFT_OUT * sizes.sum(), sizes[order[0]])
    level = max(usual, 1) * chdtri(dof, alpha / sizes.sum())
    flags = np.isin(chromosomes, order[room & (best[order] > level)])
    return flags if flags.any() and design.matrix.squares[~flags].any() else None


def statistics(
    problem: Problem, variances: np.ndarray, chromosomes: np.ndarray
) -> list[np.ndarray]:
    """Each chromosome's chi-squares in a mixed model whose kinship is that of the others.

    `variances` are the whole background's in each rotated row, over the noise's.
    """
    dictionary, spectrum, y = problem.dictionary, problem.spectrum, problem.y
    assert spectrum is not None
    matrix, root, rank = dictionary.design.matrix, dictionary.root, len(spectrum.axes)
    size = variances @ spectrum.dimensions / (spectrum.eigenvalues @ spectrum.dimensions)
    # What the axes leave of the rows has the same variance in every direction.
    along, outside = y @ spectrum.axes.T, 1 / (1 + size * spectrum.rest)
    rest = y - along @ spectrum.axes
    vectors = (np.vstack([spectrum.axes, dictionary.fixed, rest]) * root).astype(np.float32)
    values = (len(root) - len(dictionary.fixed)) * dictionary.design.response.free_outputs
    found = []
    for chromosome in range(chromosomes.max() + 1):
        columns = np.flatnonzero(chromosomes == chromosome)
        products, squares = np.empty((len(columns), len(vectors))), np.empty(len(columns))
        step = max(1, _BLOCK_VALUES // len(root))
        for own in (slice(k, k + step) for k in range(0, len(columns), step)):
            block = matrix.block(columns[own])
            products[own], squares[own] = block @ vectors.T, block**2 @ (root**2).astype(np.float32)
        x, fixed, crossed = np.split(products, [rank, len(vectors) - len(y)], axis=1)
        others = np.diag(spectrum.values * (1 + 1e-4)) - x.T @ x
        factor = np.linalg.cholesky(np.eye(rank) + size * others)
        solved, target = (solve_triangular(factor, a.T, lower=True) for a in (x, along))
        left = squares - np.square(x).sum(axis=1) - np.square(fixed).sum(axis=1)
        spread = np.square(solved).sum(axis=0) + outside * left.clip(0) + 1e-4 * squares + 1e-300
        noise = (np.sum(target**2) + outside * np.sum(rest**2)) / values
        found.append(np.square(solved.T @ target + outside * crossed).sum(axis=1) / spread / noise)
    return found
