"""From a solved model to what is reported of it, for all three selecting models."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..answer.benefit import modified
from ..answer.chosen import Chosen
from ..design.design import Design
from ..errors import check_outcome, warn_of
from ..fitted.answers import Answers
from ..fitted.dependence import thinned
from ..fitted.effects import Effect, LinearEffect, importance, quartiles
from ..fitted.predictor import Average, Predictor
from ..fitted.selection import InSample, NetworkDetails, PenaltyDetails, SelectedFit
from ..matrix.scaling import standardize
from ..options import FitOptions
from ..solvers.stand_ins import find_stand_ins
from ..thresholds.quantile import Threshold
from .answers import Pending, Question

# A needle has a direction when its average slope gives at least this share of its importance,
# and its curve, averaged over at most this many rows, goes the same way from end to end.
_ONE_WAY_SHARE = 0.3
_MOST_AVERAGED = 500
# A fit nearly interpolates if it passes both limits. With few parameters, the noise is just small.
_NEARLY_EXACT = 0.01  # it leaves less than this share of the deviance
_MANY_PARAMETERS = 1 / 3  # it has more than this many parameters for each row


@dataclass(frozen=True)
class Score:
    """The score `intercept + gamma @ design.nuisance + effect(design.matrix[used])`."""

    used: np.ndarray
    effect: Effect
    intercept: np.ndarray
    gamma: np.ndarray

    def values(self, design: Design) -> np.ndarray:
        scores = self.intercept[:, None] + self.gamma @ design.nuisance
        return scores + self.effect.values(design.matrix[self.used])

    def predictor(self, design: Design) -> Predictor:
        """Batches and hidden factors are left out, so predictions are for their average."""
        gamma = design.covariate_coef(self.gamma)
        return Predictor(design.inputs(self.used), self.effect, self.intercept, gamma)


@dataclass(frozen=True)
class Solved:
    """What a solver found, before it is described.

    Attributes:
        columns: Further columns for the table, each a mapping from a feature's position in `exog`.
        limits: Warnings that the fit sits at a limit of the search.
    """

    score: Score
    objective: float
    converged: bool
    lam: float
    threshold: Threshold | None
    details: NetworkDetails | PenaltyDetails
    question: Question
    columns: Mapping[str, Mapping[int, Any]] = field(default_factory=dict)
    limits: Iterable[str] = ()


def describe(design: Design, solved: Solved, options: FitOptions, **arguments: Any) -> SelectedFit:
    """Build the results of a solved model: its table, slopes, residuals and pending answers.

    `arguments` are those of the model's `fit` that are not in `options`.
    """
    check_outcome(solved.objective, solved.converged)
    response = design.response
    score = solved.score
    weights = design.weights
    n = design.nobs
    predictor = score.predictor(design)
    used = design.matrix[score.used]
    whole = score.values(design)
    covariate_terms = len(design.covariates.rotation)
    scores = (
        predictor.offset[:, None] + predictor.covariate_coef @ design.nuisance[:covariate_terms]
    )
    scores += score.effect.values(used)

    columns = np.append(design.columns[score.used], design.covariate_columns)
    slopes = np.zeros((len(scores), design.coding.offsets[-1]))
    slopes[:, columns], means = slopes_and_means(design, score)
    table = _table(design, solved, slopes)
    chosen = Chosen(score.used, score.effect, table, solved.threshold is not None, options.alpha)
    plain = Average(predictor, scores)
    pending = Pending(design, solved.question, options, solved.threshold, plain, whole, chosen)
    if pending.leading is not None:
        by_arm, whole = modified(pending.leading, whole)
        predictor = replace(predictor, by_arm=by_arm)
        scores = scores + by_arm.scores(design.held_out())

    response = response.at(whole)
    residuals = response.residuals(scores)
    deviance = response.deviance(whole)
    null_deviance = response.fit(design.nuisance[:0]).deviance
    cautions = (*_interpolation(design, score.effect.parameters, deviance), *solved.limits)
    warn_of(cautions)
    return SelectedFit(
        response=response,
        rows=design.rows,
        objective=float(solved.objective),
        converged=bool(solved.converged),
        fit_arguments=arguments,
        options=options,
        lam=solved.lam,
        threshold=solved.threshold,
        selection=table,
        n_features=int(np.count_nonzero(np.bincount(design.features))),
        predictor=predictor,
        in_sample=InSample(
            used_values=used,
            scores=scores,
            residuals=residuals,
            deviance=deviance,
            null_deviance=null_deviance,
            within=whole if len(design.nuisance) > covariate_terms else None,
        ),
        slopes=slopes,
        intercepts=scores @ weights / n - slopes[:, columns] @ means,
        details=solved.details,
        cautions=cautions,
        answers=Answers(pending=pending),
        background=design.background is True,
        notes=(*design.notes, *_left_out(design)),
        remarks=design.remarks,
    )


def _left_out(design: Design) -> Iterable[str]:
    """A note on the chromosomes that the background leaves out, if there are any."""
    if design.foreground is not None and (sites := design.coding.sites) is not None:
        names = pd.Index(design.coding.names)[design.features[design.foreground]]
        own = sites["chromosome"].reindex(names).dropna().unique()
        yield (
            f"The background leaves out chromosome{'s' * (len(own) > 1)} {', '.join(own)}, so "
            "that a variant does not compete with its own neighbours."
        )


def slopes_and_means(design: Design, score: Score) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and means of the used columns and then the covariates, in the user's units.

    A spline covariate's slope is that of the line refitted in its place, with the rest of the score
    held. Its average derivative would not do: the ends, where rows are few, can even turn its sign.
    """
    covariates = design.covariates
    response = design.response
    used = score.used
    lines = design.covariate_values.copy()
    means, scales = standardize(lines, design.weights)
    own = np.zeros((len(score.gamma), len(lines)))
    gamma = score.predictor(design).covariate_coef
    whole = score.values(design) if (covariates.terms > 1).any() else None
    for j, part in enumerate(covariates.parts(design.covariate_values, gamma)):
        if covariates.terms[j] == 1:
            own[:, j] = part @ (lines[j] * design.weights) / (design.nobs - 1)
        else:
            rests = (whole - part).reshape(-1, response.outputs, design.nobs)
            own[:, j] = np.ravel([response.fit(lines[[j]], offset=rest).coef for rest in rests])
    slopes = _mean_slopes(design, score) / design.scale[used]
    return np.hstack([slopes, own / scales]), np.append(design.center[used], means)


def _mean_slopes(design: Design, score: Score) -> np.ndarray:
    """Each used column's mean slope between its quartiles, in the fit's own predictions.

    The mean of the derivative would not do: a feature with two values has no data between them.
    """
    effect = score.effect
    values = design.matrix[score.used]
    slopes = effect.slopes(values, design.weights).copy()
    if isinstance(effect, LinearEffect):
        return slopes
    rows = thinned(design.nobs, _MOST_AVERAGED)
    weights = design.weights[rows] / design.weights[rows].sum()
    features = design.features[score.used]
    for place, column in enumerate(values):
        held = values[:, rows]
        own = features == features[place]
        held[own] = values[own].min(axis=1, keepdims=True)
        means = []
        ends = quartiles(column)
        for end in ends:
            held[place] = end
            means.append(effect.values(held) @ weights)
        slopes[:, place] = (means[1] - means[0]) / (np.ptp(ends) or 1.0)
    return slopes


def _interpolation(design: Design, count: int, deviance: float) -> Iterable[str]:
    rows = (design.nobs - len(design.nuisance)) * design.response.free_outputs
    many = count > _MANY_PARAMETERS * rows
    if many and deviance < _NEARLY_EXACT * design.response.fit(design.nuisance).deviance:
        yield (
            f"The fit nearly interpolates its {design.nobs} rows, with {count} parameters. That "
            "many can fit noise as well, so its needles may be false. Check it on held-out rows."
        )


def _rise(effect: Effect, values: np.ndarray, own: np.ndarray, weights: np.ndarray) -> float:
    """How much the mean effect rises from a column's least value to its greatest.

    The rows of a skewed column crowd at one end, whose slope need not be that of the whole curve.
    """
    if isinstance(effect, LinearEffect):
        return float(effect.coef[0, own[0]])
    rows = slice(None, None, 1 + len(weights) // _MOST_AVERAGED)
    low = values[:, rows].copy()
    high = values[:, rows].copy()
    low[own] = values[own].min()
    high[own] = values[own].max()
    return float((effect.values(high) - effect.values(low))[0] @ weights[rows])


def _table(design: Design, solved: Solved, slopes: np.ndarray) -> pd.DataFrame:
    used = solved.score.used
    effect = solved.score.effect
    names = design.coding.names
    values = design.matrix[used]
    owners = design.features[used]
    rows = []
    others = find_stand_ins(design, used, effect.values)
    for feature, own in pd.Series(owners).groupby(owners).indices.items():
        first = used[own[0]]
        size = importance(effect, values, own, design.weights)
        single = len(slopes) == 1 and np.diff(design.coding.offsets[feature : feature + 2]) == 1
        slope = slopes[0, design.columns[first]] if single else np.nan
        one_way = abs(slope) * design.scale[first] > _ONE_WAY_SHARE * size
        one_way = one_way and np.sign(slope) * _rise(effect, values, own, design.weights) > 0
        stand_ins = design.features[others[own[0]] if len(own) == 1 else []]
        row = {"importance": size, "slope": slope}
        row["direction"] = ("+" if slope > 0 else "-") if one_way else "mixed"
        if design.group_names is not None:
            row["group"] = design.group_names[design.group_of[first]]
        row |= {column: entries[feature] for column, entries in solved.columns.items()}
        row["stand_ins"] = list(dict.fromkeys(names[j] for j in stand_ins if j not in owners))
        rows.append((names[feature], row))
    rows.sort(key=lambda pair: -pair[1]["importance"])
    grouped = ["group"] if design.group_names is not None else []
    table = pd.DataFrame(
        [row for _, row in rows],
        index=pd.Index([name for name, _ in rows], name="needle"),
        columns=[*grouped, "importance", "direction", "slope", *solved.columns, "stand_ins"],
    )
    return design.coding.located(table)
