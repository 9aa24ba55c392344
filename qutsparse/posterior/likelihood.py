"""The chain for every other family, whose own likelihood judges each move."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax

from .chain import Chain, Fit, Sweep
from .kernels.background import Point, Prior, evaluate, move_background
from .kernels.laplace import Laplace
from .kernels.likelihood import Room, Tuning, exchange_terms
from .kernels.scores import Coefficients, Scores
from .kernels.shear import Sharing, Shear
from .kernels.slots import Record
from .problem import Problem

MOST_AXES = 192  # each step costs this many products with the rows
_COVARIATE_VARIANCE = 20.0  # of a standardised covariate's coefficient, as in the search
_ACCEPTANCE = 0.75  # the length of a leapfrog is tuned to this during the warm-up
# With more rows than the first, or more rows times the square of the classes than the second, a
# sweep has fewer steps.
_MANY_ROWS = 4000
_COSTLY_STEP = 30_000
_LEARNING_RATE = 0.3
_LEAST_INFORMATION = 0.05  # of the null model's; where classes separate there is none at the mode


@dataclass(frozen=True)
class Rows:
    """What the chains share.

    Attributes:
        columns: The dictionary's columns along the axes, followed by what those leave of them.
    """

    scores: Scores
    prior: Prior
    columns: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Rows":
        features = problem.dictionary.features
        response = problem.response
        background = problem.background
        nuisance = features.design.nuisance
        unit = unit_of(problem)
        axes = np.vstack([background.axes, features.fixed], dtype=np.float32)
        vague = _COVARIATE_VARIANCE * len(features.root) / unit**2
        variances = np.full((len(background.sizes), len(axes)), vague)
        variances[:, : len(background.axes)] = np.outer(background.sizes, background.eigenvalues)
        along = problem.dictionary.columns @ axes.T
        scores = Scores(
            target=replace(response, weights=response.weights * problem.worth).target,
            offset=response.fit(nuisance, response.ridge).scores(nuisance),
            contrasts=contrasts_of(response.outputs),
            row_scales=unit / features.root,
            axes=axes,
        )
        columns = np.hstack([along, problem.dictionary.columns - along @ axes])
        return cls(scores, Prior(np.exp(background.log_prior), variances), columns)


def contrasts_of(outputs: int) -> np.ndarray:
    """Orthonormal rows. The scores of several classes can all shift together, to no effect."""
    return helmert(outputs) if outputs > 1 else np.ones((1, 1))


def unit_of(problem: Problem) -> float:
    """The sd of a row's working response under the covariates alone."""
    values = problem.free_rows * problem.response.free_outputs
    return math.sqrt(values / max(np.square(problem.residual).sum(), 1e-12))


class LikelihoodChain(Chain):
    """`hidden` holds the coefficients of the axes, as free outputs x axes."""

    least_thinning = 4

    def __init__(self, problem: Problem, rows: Rows, stream: np.ndarray) -> None:
        super().__init__(problem, stream)
        self.scores = rows.scores
        self.prior = rows.prior
        self.values = rows.columns
        self.responses = np.empty((0, rows.columns.shape[1]))
        self.leap = 0.5
        self.information = float(problem.worth)
        self.corrections = np.zeros(len(problem.dictionary))
        self._shears = (
            Shear.room(problem.widest, problem.most_columns, self.scores),
            Shear.room(problem.widest, problem.most_columns, self.scores),
        )
        self._laplace = Laplace.room(len(self._shears[0].coef), self.scores.offset.shape)
        self._start_at_mode()
        self._start_background(np.random.default_rng(stream))

    @property
    def thinning(self) -> int:
        classes, rows = self.scores.offset.shape
        cost = max(rows / _MANY_ROWS, rows * classes**2 / _COSTLY_STEP, 1)
        return max(round(super().thinning / cost), 1)

    def _start_at_mode(self) -> None:
        scores = self.scores
        features = self.problem.dictionary.features
        root_n = len(scores.row_scales) ** 0.5
        terms = self.problem.dictionary.columns[self.columns] * scores.row_scales
        fixed = features.fixed * scores.row_scales * root_n
        ridge = 1 / self.problem.scales.values[-1]
        mode = self.problem.response.fit(np.vstack([terms, fixed]), ridge, scores.offset)
        coef = scores.contrasts @ mode.coef
        self.coef = coef.T[: len(terms)].copy()
        shift = np.outer(
            scores.contrasts @ mode.intercept, features.fixed @ (1 / scores.row_scales)
        )
        self.hidden = np.zeros((len(scores.contrasts), len(scores.axes)))
        self.hidden[:, -len(fixed) :] = coef[:, len(terms) :] * root_n + shift

    def _start_background(self, rng: np.random.Generator) -> None:
        """Draw h and the background as least squares would, from the working response."""
        rank = len(self.problem.background.axes)
        self.point = self._point()
        evaluate(self.scores, self.point)
        noise = 1 / self.information
        working = self.point.slope[:, :rank] * noise
        totals = self.prior.variances[:, None, :rank] + noise
        log_marginal = -np.sum(working**2 / totals + np.log(totals), axis=(1, 2)) / 2
        chances = softmax(log_marginal + self.problem.background.log_prior)
        self.h_index = int(rng.choice(len(chances), p=chances))
        shrinkage = 1 - noise / totals[self.h_index]
        self.hidden[:, :rank] = rng.normal(shrinkage * working, np.sqrt(shrinkage * noise))
        self.point = self._point()
        evaluate(self.scores, self.point)
        self._share()

    def _point(self) -> Point:
        of_terms = self.coef.T @ self.problem.dictionary.columns[self.columns]
        return Point.at(self.scores, of_terms, self.hidden)

    def _share(self) -> None:
        """How a column shares with the background, at this h and this information."""
        variances = self.prior.variances[self.h_index]
        self.kept = 1 / (1 + self.information * variances)
        self.prior_precisions = 1 / np.where(variances > 0, variances, np.inf)
        self._precisions = np.full(self.values.shape[1], self.information, np.float32)
        self._precisions[: len(variances)] *= self.kept

    @property
    def precisions(self) -> np.ndarray:
        """Those of the working response along the axes, and then in the rest of the rows."""
        return self._precisions

    def exchange(self, sweep: Sweep, record: Record) -> None:
        outputs = len(self.hidden)
        width = len(sweep.fit.left)
        sharing = Sharing(
            information=self.information,
            kept=self.kept,
            prior_precisions=self.prior_precisions,
            in_rows=np.empty((width, len(self.scores.row_scales)), np.float32),
            known=np.zeros(width, bool),
            vector=np.empty_like(self.precisions),
        )
        coef = np.empty((len(sweep.fit.columns), outputs))
        coef[: len(self.coef)] = self.coef
        exchange_terms(
            self.scores,
            sharing,
            Coefficients(coef, self.hidden, self.point.eta),
            Tuning(self.corrections, _LEARNING_RATE * self.adapting),
            sweep.pool,
            self.slots,
            sweep.products,
            sweep.fit,
            Room(self._shears, self._laplace, np.empty(len(coef)), np.empty((outputs, width))),
            record,
            self.stream,
        )
        self.coef = coef[: sweep.fit.size[0]]

    def update_parameters(self, sweep: Sweep) -> Fit:
        given = self.h_index
        self.point = self._point()
        self.h_index, accepted = move_background(
            self.scores,
            self.prior,
            self.h_index,
            self.information,
            self.leap,
            self.hidden,
            self.point,
            np.empty_like(self.hidden),
            self.moves,
            self.stream,
        )
        if self.adapting:
            self._adapt(accepted)
        if self.adapting or self.h_index != given:
            self._share()
        hidden = self.hidden.T[: len(self.problem.background.axes)].copy()
        squares = float(np.vdot(hidden, hidden))
        return Fit(self.columns, self.coef, self.h_index, hidden, squares, self.point.gradient)

    def _adapt(self, accepted: bool) -> None:
        self.leap = min(self.leap * math.exp(accepted - _ACCEPTANCE), 0.5)
        shown = float(np.mean(self.point.gradient**2)) / self.problem.worth
        shown = max(shown, _LEAST_INFORMATION * self.problem.worth)
        self.information = self.information**0.7 * shown**0.3

    def working_response(self) -> np.ndarray:
        """That of iteratively reweighted least squares."""
        axes = self.scores.axes
        working = self.point.of_terms + self.hidden @ axes + self.point.gradient / self.information
        along = working @ axes.T
        return np.hstack([along, working - along @ axes])
