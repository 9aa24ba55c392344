"""Which chromosomes the background must leave out, so that their variants do not compete with it.

A background made of a variant's own neighbours takes up that variant's effect (Yang et al. 2014).
But a chromosome's tiny effects, once left out, add up to false needles. So it must first show a
needle against the whole background.
"""

import numpy as np
from scipy.sparse import csr_array

from ..options import FitOptions
from .chains import Posterior, sample
from .problem import Problem

_MOST_LEFT_OUT = 0.5  # of the variants, so that the rest still show how the rows are related


def sample_with_background(
    problem: Problem, options: FitOptions, level: float, interest: np.ndarray | None = None
) -> tuple[Posterior, np.ndarray | None]:
    """The posterior given a background, and flags for any columns that it leaves out."""
    posterior = sample(problem.with_background(), options, interest)
    if (foreground := _foreground(posterior, level)) is not None:
        posterior = sample(problem.with_background(foreground), options, interest)
    return posterior, foreground


def _foreground(posterior: Posterior, level: float) -> np.ndarray | None:
    """Flags for the columns of each chromosome that has a needle with this probability, if any has.

    The background of `posterior` is made of every chromosome.
    """
    units = posterior.problem.dictionary.units
    design = units.design
    if design.kinship is not None or (chromosomes := design.chromosomes) is None:
        return None
    sizes, count = np.bincount(chromosomes), len(units)
    lies_on = csr_array(
        (np.ones(count), chromosomes[units.first], np.arange(count + 1)), (count, len(sizes))
    )
    needles = (posterior.visits @ lies_on).toarray()
    chances = (needles > 0).mean(axis=0)
    order = np.lexsort((-needles.mean(axis=0), -chances))
    room = sizes[order].cumsum() <= max(_MOST_LEFT_OUT * sizes.sum(), sizes[order[0]])
    flags = np.isin(chromosomes, order[room & (chances[order] >= level)])
    return flags if flags.any() and design.matrix.squares[~flags].any() else None
