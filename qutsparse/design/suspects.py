"""Notice what is valid but probably not meant. Each check gives sentences and changes no data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..errors import InputError
from ..families import Response
from ..matrix.base import Matrix
from ..matrix.dense import Dense
from ..matrix.scaling import standardize
from ..wording import listed
from .coding import Categories, Coding
from .design import Design

# What people and programs write for "not measured".
_CODES = [sign * (10.0**digits - 1) for digits in range(2, 10) for sign in (-1, 1)]
_CODES += [-9.0, -88.0, -888.0, -8888.0, 888.0, 8888.0, -99.9, -999.9, 999.9, -9999.9, -32768.0]
_MOST_NAMED = 3
_FEWEST_COUNTED, _LEAST_COUNT, _UNEVEN_LIBRARIES = 20, 10, 1.5
_DROPPED_SHARE = 0.25
_LIGHTEST_REST = 1e-5  # of one row's weight; single precision sees nothing of lighter rows
_FEWEST_BATCHES, _ROWS_PER_BATCH, _ROUGH = 6, 3, 1e-3
_FEWEST_SUBJECTS, _ROWS_PER_SUBJECT = 20, 4
_SEPARATED = 1e-3  # of the deviance


def coded_response(response: Response, index: pd.Index) -> Iterator[str]:
    if (labels := response.labels).dtype.kind in "iuf":
        yield from missing_codes(Dense(labels[None]), lambda _: response.name, index)


def coded_columns(
    values: Matrix, columns: np.ndarray, coding: Coding, index: pd.Index
) -> Iterator[str]:
    return missing_codes(values, lambda j: coding.labels[columns[j]], index)


def missing_codes(values: Matrix, names: Any, index: pd.Index) -> Iterator[str]:
    """Columns whose least or greatest value is a usual code, and unlike their other values.

    `names` gives a column's name from its position.
    """
    if not values.size:
        return
    ends = values.ends()
    for code in np.intersect1d(ends, _CODES):
        # Among thousands of counts, some largest value is 99 by chance, as others are 98 and 101.
        usual = np.count_nonzero((np.abs(ends / code - 1) < 0.2) & (ends != code)) > 1
        found = [
            (names(j), index[values[j] == code])
            for j in np.flatnonzero((ends == code).any(axis=0))
            if _stands_apart(values[j], code, bool(usual))
        ]
        if found:
            each = [f"{name!r} (rows {listed(rows, 5)})" for name, rows in found[:_MOST_NAMED]]
            more = f" and {len(found) - len(each):,} more columns" * (len(found) > len(each))
            yield (
                f"The value {code:.10g} in {', '.join(each)}{more} is unlike the other values, and "
                "is often a code for missing. It is used as a number. To mark it as missing, "
                f"replace it with NaN (NA in R), or read the file with --na={code:.10g}."
            )


def _stands_apart(column: np.ndarray, code: float, usual: bool) -> bool:
    others = column[~np.isin(column, _CODES)]
    if len(others) < 2 or not np.ptp(others) or (usual and np.sum(column == code) < 3):
        return False
    gap = max(others.min() - code, code - others.max())
    fractional = np.mean(others == others.round()) < 0.05
    repeated = np.sum(column == code) > 1
    return bool(
        gap > np.ptp(others) or code < 0 <= others.min() or (fractional and (repeated or not usual))
    )


def raw_counts(values: Matrix, columns: np.ndarray) -> Iterator[str]:
    """Many `columns` of counts, whose totals differ between the rows far more than by chance."""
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
        remedy = " missing='impute' keeps those that lack only features or covariates."
        yield (
            f"Only {rows - incomplete:,} of {rows:,} rows are complete, and the other "
            f"{incomplete:,} are left out.{remedy * fillable}"
        )


def subject_columns(coding: Coding, rows: int) -> dict[int, Categories]:
    """The factors with only a few rows to a label."""
    least = max(_FEWEST_SUBJECTS, rows / _ROWS_PER_SUBJECT)
    factors = {place: own for place, own in coding.special.items() if isinstance(own, Categories)}
    return {place: own for place, own in factors.items() if len(own.levels) >= least}


def about_subjects(own: Categories, rows: int, left_out: bool) -> str:
    return (
        f"Column {own.name!r} has {len(own.levels):,} labels in {rows:,} rows, like a column of "
        f"subjects{', and is left out' * left_out}. For replicates give clusters={own.name!r}, and "
        "for rows compared within a subject give strata=."
    )


def coded_batches(design: Design) -> Iterator[str]:
    """Covariates in whole numbers that count from 1, or whose levels matter beyond their curve."""
    covariates, coding = design.covariates, design.coding
    for column, x, terms in zip(
        covariates.columns, design.covariate_values, covariates.terms, strict=True
    ):
        levels, codes = np.unique(x, return_inverse=True)
        few = terms + 1 < len(levels) <= len(x) / _ROWS_PER_BATCH
        if not few or (levels != levels.round()).any():
            continue
        counts = np.bincount(codes)
        counted = levels[0] in (0, 1) and np.ptp(levels) + 1 == len(levels) >= _FEWEST_BATCHES
        if (counted and counts.max() <= 2 * counts.min()) or _differ(design, codes, terms):
            name = coding.labels[column]
            yield (
                f"The covariate {name!r} has {len(levels)} whole values, and is adjusted for by a "
                f"curve through them. If they are codes of batches, give strata={name!r} instead, "
                "or make it categorical."
            )


def _differ(design: Design, codes: np.ndarray, terms: int) -> bool:
    """The F test that the levels explain what the covariates leave."""
    left = design.response.null_gradient(design.nuisance) / np.sqrt(design.weights)
    counts, total = np.bincount(codes), np.sum(left**2)
    between = sum(np.sum(np.bincount(codes, own) ** 2 / counts) for own in left)
    extra = (len(counts) - 1 - terms) * design.response.free_outputs
    spare = (design.nobs - 1 - len(design.nuisance)) * design.response.free_outputs - extra
    ratio = between / extra * spare / max(total - between, 1e-300)
    return bool(spare > 0 and fdtrc(extra, spare, ratio) < _ROUGH)


CONFOUNDED = (
    "The covariates or batches alone separate the classes, so they and the outcome cannot be told "
    "apart, and no feature can add to them."
)


def confounding(design: Design) -> Iterator[str]:
    response, nuisance = design.response, design.nuisance
    if not (response.classes and len(nuisance)):
        return
    if response.fit(nuisance, 1e-8).deviance < _SEPARATED * response.fit(nuisance[:0]).deviance:
        yield CONFOUNDED


def leaks(design: Design) -> Iterator[str]:
    y = design.response.values[None].copy()
    standardize(y, design.weights)
    correlation = design.matrix.products(y * design.weights)[:, 0] / (design.nobs - 1)
    if len(copies := design.features[np.abs(correlation) > 1 - 1e-12]):
        yield (
            f"The response is an exact copy or rescaling of "
            f"{listed(design.coding.names[j] for j in copies)}. If that is the response itself, "
            "drop it from the features."
        )


def refuse_lone_weight(design: Design) -> None:
    weights = design.weights
    heaviest = weights.argmax()
    if (rest := np.delete(weights, heaviest).sum() / weights[heaviest]) < _LIGHTEST_REST:
        raise InputError(
            f"The weight of row {listed([design.rows.index[heaviest]])} is {1 / rest:.0e} times "
            "that of all the others together, so they would count for nothing. Check the scale of "
            "the weights."
        )
