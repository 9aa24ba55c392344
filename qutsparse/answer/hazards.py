"""What a survival fit adds: the check of proportional hazards, and the models of other causes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from ..design.design import Design
from ..design.inputs import Inputs
from ..fitted.effects import LinearEffect
from ..fitted.incidence import Competitor
from ..fitted.predictor import Predictor
from ..fitted.survival import life_table
from ..matrix.dense import Dense
from ..matrix.ranks import on_ranks
from ..matrix.scaling import standardize
from ..search.haystack import largest
from .chosen import Chosen

_MOST_TESTED = 500  # the columns with the largest scores; no other could pass
_EVENTS_PER_NEEDLE = 5  # with fewer, the needles enter a refit as their one score, or not at all
_RIDGE_MATTERS = 0.1  # the ridge is kept if it moves a coefficient by more, as under separation


def changing_hazards(design: Design, chosen: Chosen, alpha: float) -> pd.DataFrame:
    """The features and covariates whose hazard ratio changes with time, at a family-wise level.

    Each has the score test of its product with the rank of time (Grambsch and Therneau 1994), given
    the needles and covariates. The variance is the sandwich's, and the level is Bonferroni's. `z`
    is positive if the ratio rises.
    """
    response: Any = design.response
    needles = design.matrix[chosen.used]
    known = [design.nuisance, chosen.effect.values(needles)]
    if _EVENTS_PER_NEEDLE * len(needles) <= response.status.sum():
        known.append(needles)
    columns = np.vstack(known)
    columns -= columns.mean(axis=1, keepdims=True)
    residuals = response.residuals_in_time(response.fit(columns, response.ridge).scores(columns))

    ranked = on_ranks(design.matrix, design.weights)
    tested = largest(np.abs(ranked.products(residuals[None])[:, 0]), _MOST_TESTED)
    covariates = design.covariate_values.copy()
    standardize(covariates, design.weights)
    values = np.vstack([ranked[tested], on_ranks(Dense(covariates), design.weights)[:]])
    units = np.arange(design.nobs) if design.units is None else design.units
    parts = values @ csr_array((residuals, (np.arange(design.nobs), units)))
    z = parts.sum(axis=1) / np.sqrt(np.maximum(np.square(parts).sum(axis=1), 1e-300))

    count = np.count_nonzero(design.matrix.squares) + len(covariates)
    coded = np.append(design.columns[tested], design.covariate_columns)
    names = pd.Index([design.coding.labels[j] for j in coded], name="term", dtype=object)
    table = pd.DataFrame({"z": z, "p_adjusted": 2 * ndtr(-np.abs(z)) * count}, names)
    return table[table["p_adjusted"] <= alpha].sort_values("p_adjusted", kind="stable")


def competitors(design: Design, chosen: Chosen) -> list[Competitor]:
    """Each other cause has its own Cox model, on the covariates and the needles' lines."""
    found = []
    response: Any = design.response
    for other in response.other_causes():
        affordable = _EVENTS_PER_NEEDLE * len(chosen.used) <= other.status.sum()
        used = chosen.used if affordable else chosen.used[:0]
        needles = design.matrix[used]
        columns = np.vstack([design.nuisance, needles])
        fit = other.fit(columns, other.ridge)
        unshrunk = other.fit(columns)
        if np.allclose(unshrunk.coef, fit.coef, rtol=_RIDGE_MATTERS, atol=_RIDGE_MATTERS):
            fit = unshrunk
        gamma, coef = np.hsplit(fit.coef, [len(design.nuisance)])
        inputs: Inputs = design.inputs(used)
        predictor = Predictor(inputs, LinearEffect(coef), np.zeros(1), design.covariate_coef(gamma))
        scores = predictor.scores(design.held_out())[0]
        found.append(Competitor(predictor, life_table(other, scores), scores))
    return found
