"""Adjust for interactions of covariates, such as sex times age, where the data show them.

A feature that is correlated with such a product would otherwise be credited with its effect. A
product is kept if it is associated with the response, or with any feature: the double selection of
Belloni, Chernozhukov and Hansen (2014). The second test holds even where strong needles hide the
first association.
"""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..wording import listed
from .design import Design

_LEVEL = 0.01  # family-wise, for each of the two tests
_ROWS_PER_PRODUCT = 15  # so that the products leave most of the rows to select with
_MOST_CANDIDATES = 300  # products of three are offered only if they keep within this
_MOST_VALUES = 1 << 25  # candidates times rows, to bound the memory
_NOTHING_LEFT = 1e-8  # a residual variance below this counts as zero


@dataclass(frozen=True)
class _Factor:
    """A coded column of the covariate `owner`, or the indicator of a batch."""

    owner: str
    values: np.ndarray
    two_valued: bool


def with_products(design: Design) -> Design:
    """Add products of covariates to the unpenalised columns, by forward selection.

    With `adjust="linear"` none is added.
    """
    if design.adjust == "linear":
        return design
    candidates = _candidates(_factors(design))
    if not candidates:
        return design
    candidates = candidates[: max(_MOST_CANDIDATES, _MOST_VALUES // design.nobs)]
    values = np.array([np.prod([one.values for one in own], axis=0) for own in candidates])
    closest = _closest_features(design, _residuals(design, values))
    chosen: list[int] = []
    while len(chosen) < design.nobs // _ROWS_PER_PRODUCT:
        residuals = _residuals(design, values)
        with_response = _test_with_response(design, residuals)
        with_features = _test_with_features(design, residuals, closest)
        strengths = np.maximum(with_response, with_features)
        if strengths.max() < 1:
            break
        chosen.append(int(strengths.argmax()))
        design = replace(design, products=values[chosen])
    if not chosen:
        return design
    names = dict.fromkeys(" x ".join(one.owner for one in candidates[k]) for k in chosen)
    remark = (
        f"Adjusted for {listed(names)} too, which the response or some features follow. "
        "Predictions average over such products, as they do over batches."
    )
    return design.but(remarks=(*design.remarks, remark))


def _factors(design: Design) -> list[_Factor]:
    coding = design.coding
    own = ~np.isin(design.covariate_columns, coding.arm_columns)  # their products are modifiers
    owners = [str(coding.names[j]) for j in coding.feature_of[design.covariate_columns[own]]]
    columns = list(design.covariate_values[own])
    if (strata := design.rows.strata) is not None and design.fits_batches and columns:
        columns += [1.0 * (strata == batch) for batch in range(strata.max() + 1)]
        owners += ["batch"] * (strata.max() + 1)
    return [
        _Factor(owner, (values - values.mean()) / values.std(), len(np.unique(values)) == 2)
        for owner, values in zip(owners, columns, strict=True)
        if np.ptp(values)
    ]


def _candidates(factors: list[_Factor]) -> list[tuple[_Factor, ...]]:
    """Products of two or three columns that involve two covariates or more."""

    def is_new(product: tuple[_Factor, ...]) -> bool:
        owners = [one.owner for one in product]
        repeats_a_level = any(one.two_valued and owners.count(one.owner) > 1 for one in product)
        return len(set(owners)) > 1 and not repeats_a_level

    pairs: list[tuple[_Factor, ...]] = list(
        filter(is_new, combinations_with_replacement(factors, 2))
    )
    if len(pairs) > _MOST_CANDIDATES:
        return pairs
    triples = list(filter(is_new, combinations_with_replacement(factors, 3)))
    return [*pairs, *triples] if len(pairs) + len(triples) <= _MOST_CANDIDATES else pairs


def _residuals(design: Design, values: np.ndarray) -> np.ndarray:
    """The residuals of each row of `values` on the unpenalised columns, with sd 1 or all zeros."""
    weights = design.weights
    residuals = values - np.average(values, 1, weights)[:, None]
    residuals -= (residuals * weights) @ design.nuisance.T @ design.nuisance / (design.nobs - 1)
    variances = residuals**2 @ weights / design.nobs
    return residuals / np.sqrt(np.where(variances > _NOTHING_LEFT, variances, np.inf))[:, None]


def _test_with_response(design: Design, residuals: np.ndarray) -> np.ndarray:
    """Each product's score statistic for the response, over its Bonferroni critical value."""
    gradient = design.response.null_gradient(design.nuisance)
    variances = np.maximum((gradient**2 / design.weights).mean(axis=1), 1e-300)
    statistics = ((residuals @ gradient.T) ** 2 / variances).max(axis=1) / design.nobs
    return statistics / chdtri(1, _LEVEL / (len(residuals) * len(gradient)))


def _closest_features(design: Design, residuals: np.ndarray) -> np.ndarray:
    """For each product, the values of the feature that is most correlated with it."""
    products = design.matrix.products((residuals * design.weights).astype(np.float32))
    return design.matrix[np.abs(products).argmax(axis=0)]


def _test_with_features(design: Design, residuals: np.ndarray, closest: np.ndarray) -> np.ndarray:
    """Each product's statistic for its closest feature, over its Bonferroni critical value.

    The statistic is the residual degrees of freedom times r^2. Of Pearson's and Spearman's r^2 it
    takes the smaller, so that no single row decides.
    """
    own = _residuals(design, closest)
    pearson = (residuals * own) @ design.weights / design.nobs
    ranks = [pd.DataFrame(values.T.round(9)).rank() for values in (residuals, own)]
    with np.errstate(invalid="ignore", divide="ignore"):
        spearman = ranks[0].corrwith(ranks[1]).fillna(0).to_numpy()
    statistics = (design.nobs - len(design.nuisance)) * np.minimum(pearson**2, spearman**2)
    return statistics / chdtri(1, _LEVEL / (len(residuals) * len(design.matrix)))
