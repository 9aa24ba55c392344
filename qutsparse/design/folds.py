"""Folds and subsamples that keep clusters whole and balance classes, events and batches."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..options import check_count
from .design import Design
from .labels import line_up

DEFAULT_FOLDS = 10
# Two members of a class must stay in every training set, so a class needs three.
_SMALLEST_CLASS = 3


def _stratified_folds(design: Design, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Assign rows, or whole clusters, to random folds that are stratified by class and batch."""
    rows = design.rows
    outcome, _ = design.response.balance()
    unit = np.arange(design.nobs) if design.units is None else design.units
    first_row = np.unique(unit, return_index=True)[1]
    batches = None if design.response.whole_sets else rows.strata
    keys = [key[first_row] for key in (batches, outcome) if key is not None]
    order = np.lexsort([rng.permutation(len(first_row)), *keys])
    fold_of = np.empty(len(order), dtype=np.int64)
    fold_of[order] = (np.arange(len(order)) + rng.integers(n_folds)) % n_folds
    return fold_of[unit]


def _refuse_small_classes(design: Design, least: int, purpose: str) -> None:
    _, counts = design.response.balance()
    if min(counts.values(), default=least) < least:
        tally = ", ".join(f"{label}: {count}" for label, count in counts.items())
        raise InputError(f"{purpose} needs at least {least} rows of each class; found {tally}.")


def make_folds(design: Design, folds: Any, seed: int) -> np.ndarray:
    """The fold of each row, from 0. `folds` is a count, one label for each row, or None."""
    _refuse_small_classes(design, _SMALLEST_CLASS, "Cross-validation")
    clusters = design.units
    kind = "matched set" if design.rows.clusters is None else "cluster"
    if folds is None or np.ndim(folds) == 0:
        units = design.nobs if clusters is None else int(clusters.max()) + 1
        count = min(DEFAULT_FOLDS, units) if folds is None else check_count("folds", folds, 2)
        if count > units:
            kind = "row" if clusters is None else kind
            raise InputError(f"Cannot make {count} folds from {units} {kind}s.")
        return _stratified_folds(design, count, np.random.default_rng([seed, count]))
    if isinstance(folds, pd.Series) and design.rows.indexed:
        folds = folds.iloc[line_up(folds.index, design.rows.index, "folds", "exog", lenient=True)]
    if np.shape(folds) != (design.nobs,):
        raise InputError(
            f"folds must be a count or one label for each of the {design.nobs} rows used, not an "
            f"array of shape {np.shape(folds)}."
        )
    codes = pd.factorize(np.asarray(folds), sort=True)[0]
    if codes.min() < 0 or codes.max() < 1:
        raise InputError("folds must give every row a label, and hold at least two labels.")
    if clusters is not None and (pd.Series(codes).groupby(clusters).nunique() > 1).any():
        raise InputError(f"folds splits a {kind}. All rows of a {kind} must share one fold.")
    return codes.astype(np.int64)


def halves(design: Design, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows of two complementary random halves."""
    _refuse_small_classes(design, 2 * (_SMALLEST_CLASS - 1), "Subsampling")
    fold_of = _stratified_folds(design, 2, rng)
    return np.flatnonzero(fold_of == 0), np.flatnonzero(fold_of == 1)


def mean_over_folds(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean along the first axis, and its standard error."""
    mean = np.average(values, 0, weights)
    return mean, np.sqrt(np.average((values - mean) ** 2, 0, weights) / (len(weights) - 1))
