"""Which needles are curved, and what their curves add to their lines."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri

from ..design.covariates import extended
from ..design.design import Design
from ..fitted.effects import Effect, LinearEffect, SplineEffect
from .chosen import Chosen

# Where the search has not judged a needle's shape, it is curved if its bend passes this test.
_BEND_LEVEL = 0.01
_BEND_DOF = 3


def bends_of(design: Design, chosen: Chosen, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flags for the columns of the curved needles, and what their curves add to the lines."""
    effect = chosen.effect
    owners = design.features[chosen.used]
    weights = design.weights
    curved = np.zeros(len(owners), bool)
    if isinstance(effect, LinearEffect) or not len(owners):
        return curved, values[:0]
    whole = effect.values(values)

    def part_of(own: np.ndarray) -> np.ndarray:
        """The part of the score that these columns give.

        It is scaled so that the rounding error of a straight part cannot pass for a bend.
        """
        part = whole - effect.values(values * ~own[:, None])
        return 1e-3 * part / (part.std(axis=1).max() or 1.0)

    parts = {feature: part_of(owners == feature) for feature in np.unique(owners)}
    if "shape" in chosen.table:
        shapes = chosen.table["shape"]
        bent = [f for f in parts if shapes.loc[[design.coding.names[f]]].item() == "nonlinear"]
    else:
        lines = extended(design.nuisance, values, weights)
        own = {f: extended(lines, part, weights)[len(lines) :] for f, part in parts.items()}
        bent = list(_significant(design, lines, own, _bend_dof(effect)))
    curved = np.isin(owners, bent)
    every = np.vstack([*(parts[f] for f in bent), part_of(curved)])
    lines = extended(values[:0], values[curved], weights)
    return curved, extended(lines, every, weights)[len(lines) :]


def _bend_dof(effect: Effect) -> int:
    return max(effect.coef.shape[2] - 1, 1) if isinstance(effect, SplineEffect) else _BEND_DOF


def _significant(
    design: Design, lines: np.ndarray, parts: dict[int, np.ndarray], dof: int
) -> Iterator[int]:
    """The features whose bend passes a likelihood ratio test, given all the other terms."""
    terms = np.vstack([lines, *parts.values()])
    response = design.response.working(terms).standardised()[0]
    full = max(response.fit(terms, response.ridge + 1e-8).deviance, 1e-12)
    unit = response.misfit_unit(max(design.nobs - 1 - len(terms), 1))
    for feature in (feature for feature, own in parts.items() if len(own)):
        others = np.vstack([lines, *(own for f, own in parts.items() if f != feature)])
        gain = unit * response.misfit(response.fit(others, response.ridge + 1e-8).deviance, full)
        if gain > chdtri(dof * response.free_outputs, _BEND_LEVEL):
            yield feature
