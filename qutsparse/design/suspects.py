"""Checks for likely mistakes in the data. Each yields warnings or raises an error."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..errors import InputError
from ..families.jacobian import Jacobian
from ..matrix.base import Matrix
from ..matrix.scaling import standardize
from ..wording import listed
from .covariates import extended
from .design import Design

# Raw counts have this many columns, a value this large, and totals whose 95th percentile is this
# many times their 5th.
_FEWEST_COUNTED = 20
_LEAST_COUNT = 10
_UNEVEN_LIBRARIES = 1.5
_DROPPED_SHARE = 0.25  # of the rows; dropping more gets a warning
_LIGHTEST_REST = 1e-5  # of one row's weight; single precision sees nothing of lighter rows
# Codes of batches have this many rows to a level, and this many levels or else this p-value.
_FEWEST_BATCHES = 6
_ROWS_PER_BATCH = 3
_LEVELS_P_VALUE = 1e-3
# An offset is contradicted if its coefficient is this many standard errors from 1, and this far.
_OFFSET_ERRORS = 4
_OFFSET_GAP = 0.25
_SEPARATED = 1e-3  # of the deviance


def raw_counts(values: Matrix, columns: np.ndarray) -> Iterator[str]:
    """Warn if the `columns` look like counts whose library sizes differ widely between rows."""
    some = values[columns[:: 1 + len(columns) // 200]]
    if len(columns) < _FEWEST_COUNTED or some.min() < 0 or (some != some.round()).any():
        return
    if some.max() < _LEAST_COUNT:  # genotypes and scores
        return
    # The halves agree only if the columns share a depth, and not if one large column varies.
    sides = np.zeros((2, len(values)))
    sides[np.arange(len(columns)) % 2, columns] = 1
    halves = np.log1p(values.combined(sides))
    low, high = np.quantile(np.expm1(halves).sum(axis=0), [0.05, 0.95])
    if (
        high > _UNEVEN_LIBRARIES * low
        and halves.std(axis=1).all()
        and np.corrcoef(halves)[0, 1] > 0.8
    ):
        yield (
            f"The features look like raw counts, and the rows' totals range from about {low:,.0f} "
            f"to {high:,.0f}. If those are library sizes, give normalize='log_cpm'."
        )


def many_dropped(incomplete: int, rows: int, fillable: bool) -> Iterator[str]:
    if incomplete > _DROPPED_SHARE * rows:
        remedy = " missing='impute' keeps those that lack only features."
        yield (
            f"Only {rows - incomplete:,} of {rows:,} rows are complete, and the other "
            f"{incomplete:,} are left out.{remedy * fillable}"
        )


def coded_batches(design: Design) -> Iterator[str]:
    """Warn of a numeric covariate that seems to hold codes of batches.

    Its values are whole numbers that count up from 0 or 1 in groups of similar size, or its levels
    explain more than its fitted curve does.
    """
    covariates = design.covariates
    coding = design.coding
    for column, x, terms in zip(
        covariates.columns, design.covariate_values, covariates.terms, strict=True
    ):
        levels, codes = np.unique(x, return_inverse=True)
        few = terms + 1 < len(levels) <= len(x) / _ROWS_PER_BATCH
        if not few or (levels != levels.round()).any():
            continue
        counts = np.bincount(codes)
        consecutive = levels[0] in (0, 1) and np.ptp(levels) + 1 == len(levels)
        balanced = counts.max() <= 2 * counts.min()
        numbered = consecutive and balanced and len(levels) >= _FEWEST_BATCHES
        if numbered or _levels_matter(design, codes, terms):
            name = coding.labels[column]
            yield (
                f"The covariate {name!r} has {len(levels)} whole values, and is adjusted for by a "
                f"curve through them. If they are codes of batches, give strata={name!r} instead, "
                "or make it categorical."
            )


def _levels_matter(design: Design, codes: np.ndarray, terms: int) -> bool:
    """Whether the levels `codes` explain the null model's residuals, by an F test.

    The covariate's curve has already taken `terms` of their degrees of freedom.
    """
    residuals = design.response.null_gradient(design.nuisance) / np.sqrt(design.weights)
    counts = np.bincount(codes)
    total = np.sum(residuals**2)
    between = sum(np.sum(np.bincount(codes, own) ** 2 / counts) for own in residuals)
    outputs = design.response.free_outputs
    df_between = (len(counts) - 1 - terms) * outputs
    df_within = (design.nobs - 1 - len(design.nuisance)) * outputs - df_between
    f_statistic = between / df_between * df_within / max(total - between, 1e-300)
    return bool(df_within > 0 and fdtrc(df_between, df_within, f_statistic) < _LEVELS_P_VALUE)


CONFOUNDED = (
    "The covariates or batches alone separate the classes, so they and the outcome cannot be told "
    "apart, and no feature can add to them."
)


def confounding(design: Design) -> Iterator[str]:
    """Warn if the unpenalised columns alone separate the classes."""
    response = design.response
    nuisance = design.nuisance
    if not (response.classes and len(nuisance)):
        return
    deviance = response.fit(nuisance, 1e-8).deviance
    null_deviance = response.fit(nuisance[:0]).deviance
    if deviance < _SEPARATED * null_deviance:
        yield CONFOUNDED


def leaks(design: Design) -> Iterator[str]:
    """Warn of features that are perfectly correlated with the response."""
    y = design.response.values[None].copy()
    standardize(y, design.weights)
    correlation = design.matrix.products(y * design.weights)[:, 0] / (design.nobs - 1)
    if len(copies := design.features[np.abs(correlation) > 1 - 1e-12]):
        yield (
            f"The response is an exact copy or rescaling of "
            f"{listed(design.coding.names[j] for j in copies)}. If that is the response itself, "
            "drop it from the features."
        )


def contradicted_offset(design: Design) -> Iterator[str]:
    """Warn if the offset, fitted as a covariate, gets a coefficient far from 1."""
    offset = design.response.extras.get("offset")
    if offset is None:
        return
    own = extended(design.nuisance, offset[None], design.weights)
    if len(own) == len(design.nuisance):
        return
    response = replace(design.response, extras={}).working(own)
    fit = response.fit(own)
    scores = fit.scores(own)
    jacobian = Jacobian.of(np.vstack([np.ones(design.nobs), own]), 1)
    variance = np.linalg.pinv(response.information(scores, jacobian))[-1, -1]
    dispersion = response.pearson(scores, design.nobs - 1 - len(own)) or 1
    variance *= max(dispersion, 1)
    unit = np.average(own[-1] * offset, weights=design.weights)
    slope = fit.coef[0, -1] / unit
    if abs(slope - 1) > max(_OFFSET_GAP, _OFFSET_ERRORS * np.sqrt(variance) / abs(unit)):
        yield (
            f"The counts contradict the offset: its coefficient is held at 1, but they give it "
            f"{slope:.2f}. offset= must be the natural log of the exposure. If it is, the counts "
            "are not in proportion to the exposure, so make it a covariate instead."
        )


def refuse_constant_batches(design: Design) -> None:
    strata = design.rows.strata
    if (
        strata is not None
        and pd.Series(design.response.values).groupby(strata).nunique().max() == 1
    ):
        raise InputError(
            "Rows are compared within the batches of strata=, but the response varies within none "
            "of them. If they are replicates of a subject, use clusters=. Otherwise the batches "
            "cannot be told from the response."
        )


def refuse_wide_group(design: Design, group: int) -> NoReturn:
    """Refuse a factor or a group that the response follows, but that is too wide to fit."""
    first, end = design.starts[group : group + 2]
    if design.group_names is None:
        name = design.coding.names[design.features[first]]
        remedy = "Merge its labels or drop it. If they name subjects or batches, give it as "
        remedy += "clusters= or strata=."
    else:
        name = design.group_names[group]
        remedy = "Split it into smaller groups."
    raise InputError(
        f"The response follows {name!r}, but that takes {end - first:,} parameters, which is too "
        f"many for {design.nobs:,} rows. {remedy}"
    )


def refuse_lone_weight(design: Design) -> None:
    weights = design.weights
    heaviest = weights.argmax()
    rest = np.delete(weights, heaviest).sum() / weights[heaviest]
    if rest < _LIGHTEST_REST:
        raise InputError(
            f"The weight of row {listed([design.rows.index[heaviest]])} is {1 / rest:.0e} times "
            "that of all the others together, so they would count for nothing. Check the scale of "
            "the weights."
        )
