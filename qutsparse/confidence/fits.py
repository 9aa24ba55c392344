"""The coefficients of the sampler's draws, and what they leave to the background."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..kernels.pool import Terms
from .chains import Posterior

_BLOCK_VALUES = 1 << 20


@dataclass(frozen=True)
class Fits:
    """A few draws at the means of their coefficients, in rotated rows. Draws run along axis 0.

    Attributes:
        places: The rows of the terms' columns that each draw holds, padded with -1.
        variances: The background's variance in each row, over the noise's.
        spread: The columns times the noise's precision, and times the root of their covariance.
        residual: What the terms leave, times the noise's precision.
    """

    places: np.ndarray
    coef: np.ndarray
    variances: np.ndarray
    spread: np.ndarray
    residual: np.ndarray
    noise: np.ndarray


def fits_of(posterior: Posterior, count: int) -> tuple[np.ndarray, Terms, Iterator[Fits]]:
    """The terms of `count` evenly spaced draws, their columns, and the draws a block at a time."""
    problem, draws = posterior.problem, posterior.draws
    assert problem.spectrum is not None
    rows, spectrum = np.linspace(0, len(draws.noise) - 1, count).astype(int), problem.spectrum
    held, data = draws.terms[rows], problem.likelihood()[0]
    terms, y = problem.terms(which := np.unique(held[held >= 0])), spectrum.rotate(problem.y)
    own = np.searchsorted(which, held[held >= 0])
    owner = np.repeat(np.nonzero(held >= 0)[0], terms.size[own])
    within = np.arange(len(owner)) - np.repeat(
        terms.size[own].cumsum() - terms.size[own], terms.size[own]
    )
    slot = np.arange(len(owner)) - np.searchsorted(owner, owner)
    places = np.full((count, slot.max(initial=0) + 1), -1)
    ridge = np.ones((count, slot.max(initial=0) + 1))
    places[owner, slot] = np.repeat(terms.first[own], terms.size[own]) + within
    ridge[owner, slot] = np.repeat(1 / data.scales[draws.scales[rows][held >= 0]], terms.size[own])
    padded = np.vstack([terms.columns, 0 * y[:1]], dtype=float)

    def blocks() -> Iterator[Fits]:
        step = max(1, _BLOCK_VALUES // (places.shape[1] * y.shape[1]))
        for part in (slice(k, k + step) for k in range(0, count, step)):
            variances, columns = spectrum.variances[draws.noise[rows[part]]], padded[places[part]]
            weighted = columns / (1 + variances[:, None])
            gram = weighted @ columns.swapaxes(1, 2) + ridge[part, None] * np.eye(places.shape[1])
            inverse = np.linalg.inv(np.linalg.cholesky(gram))
            spread = inverse @ weighted
            coef = inverse.swapaxes(1, 2) @ (spread @ y.T)
            residual = (y - coef.swapaxes(1, 2) @ columns) / (1 + variances[:, None])
            noise = np.einsum("dki,ki->d", residual, y) / (data.free * spectrum.dimensions.sum())
            yield Fits(places[part], coef, variances, spread, residual, noise)

    return which, terms, blocks()


def background_share(posterior: Posterior) -> float:
    """The median, over the draws, of the background's sum of squares over the response's."""
    problem, shares = posterior.problem, []
    assert problem.spectrum is not None
    dimensions = problem.spectrum.dimensions * problem.dictionary.design.response.free_outputs
    for fits in fits_of(posterior, 64)[2]:
        seen = np.square(fits.residual * fits.variances[:, None]).sum(axis=(1, 2))
        shares.append(seen + fits.noise * (fits.variances / (1 + fits.variances) @ dimensions))
    return min(float(np.median(np.concatenate(shares)) / np.sum(problem.y**2)), 1.0)
