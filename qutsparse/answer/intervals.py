"""Unshrunk estimates, with intervals that allow for a needle's having been selected.

A needle is reported only if its z value clears a hurdle, so it is normal with the middle cut out.
Inverting that law gives an interval that covers in 95% of the samples which select the needle
(Zhong and Prentice 2008; Lee, Sun, Sun and Taylor 2016). It is joined with the usual interval.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri, log_ndtr, stdtrit

from ..design.covariates import extended
from ..design.design import Design
from ..matrix.scaling import standardize
from ..results.effects import Effect, LinearEffect, SplineEffect
from ..results.estimates import Estimates
from ..wording import listed
from .refits import Refit, refit

_TAIL = 0.025
# Where the search has not judged a needle's shape, it is curved if its bend passes this test.
_BEND_LEVEL, _BEND_DOF = 0.01, 3
_OVERDISPERSED = 0.01  # the level of the test that warns of it
_HALVINGS = 50
CURVED, UNBOUNDED, CROWDED = "curved", "not bounded by the data", "too many needles"


@dataclass(frozen=True)
class Chosen:
    """A fit's `effect` of the design's columns `used`, with its table of needles."""

    used: np.ndarray
    effect: Effect
    table: pd.DataFrame
    by_threshold: bool
    alpha: float


def estimate(design: Design, chosen: Chosen) -> Estimates:
    """Needles are adjusted for the covariates as the fit was. Covariates are refitted as lines."""
    used, contrasts = chosen.used, design.response.free_outputs
    lines = design.covariate_values.copy()
    scale = np.append(design.scale[used], standardize(lines, design.weights)[1])
    columns = np.append(design.columns[used], design.covariate_columns)
    figures = np.full((3, contrasts, len(columns)), np.nan)
    notes = np.full((contrasts, len(columns)), CROWDED, dtype=object)
    cautions: list[str] = []
    if 2 * len(used) + len(design.nuisance) < design.nobs - 1 or not len(used):
        values, count = design.matrix[used], len(used)
        curved, bends = _bends(design, chosen, values)
        bounded = np.ones(notes.shape, bool)
        if count:
            fit = refit(design, values, np.vstack([design.nuisance, bends]))
            figures[..., :count] = _selected(design, chosen, fit).reshape(3, contrasts, -1)
            bounded[:, :count] = fit.bounded.reshape(contrasts, -1)
        if len(lines):
            rest = np.vstack([design.with_batches(lines[:0]), values, bends])
            fit = refit(design, lines, rest)
            reach = stdtrit(fit.dof, 1 - _TAIL) * np.sqrt(fit.covariance.diagonal())
            figures[..., count:] = np.reshape(
                fit.coef + np.c_[[0, -1, 1]] * reach, (3, contrasts, -1)
            )
            bounded[:, count:] = fit.bounded.reshape(contrasts, -1)
            cautions += _overdispersion(design, fit)
        notes[:] = np.where(bounded, "", UNBOUNDED)
        notes[:, np.flatnonzero(curved)] = CURVED
    else:
        cautions.append(
            f"The {len(used)} columns of the needles are too many to refit without shrinkage on "
            f"{design.nobs} rows, so there are no estimates. See params."
        )
    figures[:, notes != ""] = np.nan
    table = _frame(design, chosen, columns, figures / np.where(scale > 0, scale, 1), notes)
    if len(loose := table.index[table["note"] == UNBOUNDED].unique()):
        cautions.append(
            f"The data do not bound the effect of {listed(loose)}, so it has no estimate. Either "
            "there is separation, in which the outcome follows it without exception, or it "
            "repeats other columns, the batches or the matching."
        )
    return Estimates(table, tuple(cautions))


def _bends(design: Design, chosen: Chosen, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flags for the columns of the curved needles, and what their curves add to the lines."""
    effect, owners, weights = chosen.effect, design.features[chosen.used], design.weights
    curved = np.zeros(len(owners), bool)
    if isinstance(effect, LinearEffect) or not len(owners):
        return curved, values[:0]
    whole = effect.values(values)

    def part_of(own: np.ndarray) -> np.ndarray:
        """It is scaled so that the rounding error of a straight part cannot pass for a bend."""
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
    """The features whose bend the likelihood needs, beside all the others."""
    terms = np.vstack([lines, *parts.values()])
    response = design.response.working(terms).standardised()[0]
    full = max(response.fit(terms, response.ridge + 1e-8).deviance, 1e-12)
    unit = response.misfit_unit(max(design.nobs - 1 - len(terms), 1))
    for feature in (feature for feature, own in parts.items() if len(own)):
        others = np.vstack([lines, *(own for f, own in parts.items() if f != feature)])
        gain = unit * response.misfit(response.fit(others, response.ridge + 1e-8).deviance, full)
        if gain > chdtri(dof * response.free_outputs, _BEND_LEVEL):
            yield feature


def _selected(design: Design, chosen: Chosen, fit: Refit) -> np.ndarray:
    """The needles' estimates and the ends of their intervals."""
    errors = np.sqrt(np.maximum(fit.cautious, 1e-300))
    normal = -stdtrit(np.inf, _TAIL)
    errors *= stdtrit(fit.dof, 1 - _TAIL) / normal
    z, signs = np.abs(fit.coef) / errors, np.where(fit.coef < 0, -1, 1)
    hurdles = z * np.sqrt(_needed_shares(design, chosen, fit))
    ends = [np.minimum(_mean_at(z, hurdles, _TAIL), z - normal), z + normal]
    ends[1] = np.maximum(_mean_at(z, hurdles, 1 - _TAIL), ends[1])
    return np.array([fit.coef, *np.sort(np.array(ends) * signs * errors, axis=0)])


def _needed_shares(design: Design, chosen: Chosen, fit: Refit) -> np.ndarray:
    """The share of each coefficient's chi-square that its needle needed in order to be selected.

    A group had to pass the union bound, and the search's charge or the penalty's shrinkage. Each of
    its coefficients needed only what the others did not supply.
    """
    used, count, shares = chosen.used, len(design.starts) - 1, np.zeros(len(fit.coef))
    groups = np.tile(design.group_of[used], len(fit.coef) // len(used))
    if not chosen.by_threshold and len(np.unique(groups)) == count:
        return shares
    slopes = chosen.effect.slopes(design.matrix[used], design.weights)
    slopes = (slopes[1:] - slopes[0] if len(slopes) > 1 else slopes).ravel()
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        precision, coef = np.linalg.pinv(fit.covariance[np.ix_(own, own)]), fit.coef[own]
        whole = max(coef @ precision @ coef, 1e-300)
        if "strength" in chosen.table:
            name = design.coding.names[design.features[used[own[0]]]]
            part = 1 / max(chosen.table["strength"].loc[[name]].item(), 1)
        else:
            part = np.clip(1 - slopes[own] @ precision @ coef / whole, 0, 1)
        spare = whole - max(part**2 * whole, chdtri(len(own), chosen.alpha / count))
        alone = np.maximum(coef**2 / np.maximum(fit.covariance.diagonal()[own], 1e-300), 1e-300)
        shares[own] = np.clip(1 - spare / alone, 0, 1)
    return shares


def _mean_at(z: np.ndarray, hurdles: np.ndarray, tail: float) -> np.ndarray:
    """The mean at which a unit normal, given that its size is above its hurdle, is above z with
    the chance `tail`. That chance rises with the mean.
    """
    low, high = np.full(len(z), -4.0), z + 4
    for _ in range(_HALVINGS + int(np.log2(high.max()))):
        mean = (low + high) / 2
        selected = np.logaddexp(log_ndtr(mean - hurdles), log_ndtr(-mean - hurdles))
        above = log_ndtr(mean - z) - selected > np.log(tail)
        low, high = np.where(above, low, mean), np.where(above, mean, high)
    return low


def _overdispersion(design: Design, fit: Refit) -> Iterator[str]:
    remedy, rows = design.response.overdispersion_remedy, design.rows
    if not (remedy and fit.pearson) or rows.clusters is not None or rows.weighted:
        return
    if chdtrc(fit.spare, fit.pearson * fit.spare) < _OVERDISPERSED:
        yield (
            f"The response has {fit.pearson:.2g} times the variance that its family allows. "
            "The needles' intervals allow for that, but the covariates' are the family's own, "
            f"and too narrow. {remedy}"
        )


def _frame(
    design: Design, chosen: Chosen, columns: np.ndarray, figures: np.ndarray, notes: np.ndarray
) -> pd.DataFrame:
    """The needles, strongest first, and then the covariates, each with a row for each contrast."""
    coding, response, contrasts = design.coding, design.response, len(notes)
    needles = [coding.names[j] for j in design.features[chosen.used]]
    ranks = chosen.table.index.get_indexer(needles)
    order = np.r_[np.argsort(ranks, kind="stable"), len(ranks) : len(columns)]
    table = dict(zip(("estimate", "low", "high"), figures[..., order].swapaxes(1, 2), strict=True))
    if response.ratio_name:
        with np.errstate(over="ignore"):
            ratios = [np.exp(values) for values in table.values()]
        table |= dict(zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True))
    if response.outputs > 1:
        table = {"class": np.tile(np.array(response.classes[1:], object), len(order))} | table
    table["role"] = np.where(order < len(ranks), "needle", "covariate").repeat(contrasts)
    table["note"] = notes[:, order].T
    labels = [coding.labels[j] for j in columns[order].repeat(contrasts)]
    index = pd.Index(labels, name="term", dtype=object)
    return pd.DataFrame({name: values.ravel() for name, values in table.items()}, index)
