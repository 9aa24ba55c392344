"""From a design and the search's needles to the problem that the posterior solves."""

from dataclasses import replace

import numpy as np

from ..fitted.confidence import Start
from ..kernels.activation import activate
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..posterior.likelihood import MOST_AXES
from ..posterior.problem import Problem
from ..search.haystack import MOST_NEURONS, Haystack
from ..terms.background import Background
from ..terms.base import Terms
from ..terms.dictionary import Dictionary
from ..terms.features import Features
from ..terms.interactions import Neurons, Products, neuron_terms
from ..terms.modules import module_terms
from ..terms.single import single_terms
from ..terms.units import Units
from .modifiers import modifier_terms
from .noise import effective_fraction, relative_precisions
from .pairs import promising_pairs
from .shortlist import shortlist


def offer(
    units: Units, start: Start, curves: bool, interactions: bool, options: FitOptions
) -> Problem:
    """Assemble the terms, the background and the rows' weights. None of them depends on alpha."""
    design = units.design
    hay = Haystack(design, MOST_NEURONS * curves, False, thread_count(options.n_jobs))

    # What has been found so far: the search's lines and neurons, and any clear products.
    needles = np.unique(units.of_column(start.columns))
    lines = design.matrix[start.columns]
    neurons = activate(start.weights @ lines + start.biases[:, None], False)[0]
    found = np.vstack([lines, neurons])
    pairs = np.zeros((0, 2), np.int64)
    if interactions:
        scanned = promising_pairs(hay, start.columns, found)
        pairs = scanned.offered
        found = np.vstack([found, scanned.clear])

    # Each row's precision.
    plain = Features(units, np.sqrt(design.precisions))
    factors = relative_precisions(plain, hay.response, found)
    features = plain.with_root(plain.root * np.sqrt(factors))
    response = replace(hay.response, weights=design.weights * factors)
    residual = response.fit(design.nuisance).gradient / features.root

    # The power to which the likelihood is raised.
    known = np.vstack([design.nuisance, found])
    response = response.working(known)
    fit = response.fit(known, response.ridge + 1e-8)
    dispersion = response.pearson(fit.scores(known), design.nobs - 1 - len(known)) or 1.0
    fraction = effective_fraction(hay, fit.gradient / np.sqrt(factors), options)
    power = fraction / max(dispersion, 1.0)

    # The background and the candidate terms.
    background = _background(features)
    listed = shortlist(features, background, hay, residual, found, needles)
    kinds = single_terms(features, listed.lined, listed.curved)
    kinds += neuron_terms(features, start)
    kinds.append(Products.of(features, pairs))
    if design.background is not False:
        kinds += module_terms(features, background, listed.lined, listed.seeds)
    if design.coding.arms is not None:
        kinds += modifier_terms(features, fit.gradient)
    dictionary = Dictionary(features, kinds)

    if not response.least_squares:
        background = background.truncated(MOST_AXES)
    first = _first_terms(dictionary, kinds, listed.lined, needles)
    return Problem(dictionary, background, response, residual, power, first)


def _background(features: Features) -> Background:
    design = features.design
    if design.kinship is not None:
        return Background.of_kinship(features, design.kinship)
    if design.background is False:
        return Background.none(features)
    return Background.of_features(features)


def _first_terms(
    dictionary: Dictionary, kinds: list[Terms], lined: np.ndarray, needles: np.ndarray
) -> np.ndarray:
    """The terms that the chains start from: the search's neurons, and its other needles' lines."""
    neurons = [dictionary.first_term(kind) for kind in kinds if isinstance(kind, Neurons)]
    straight = np.setdiff1d(needles, dictionary.members[neurons].indices)
    return np.append(neurons, np.searchsorted(lined, straight)).astype(np.int64)
