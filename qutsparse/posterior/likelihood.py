"""The chain for every other family, whose own likelihood judges each move."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax

from .chain import Chain, Fit, Sweep
from .kernels.background import Point, Prior, evaluate, move_background
from .kernels.laplace import Laplace
from .kernels.likelihood import Tuning, Workspace, exchange_terms
from .kernels.scores import Coefficients, Scores
from .kernels.shear import Sharing, Shear
from .kernels.slots import Record
from .problem import Problem

MOST_AXES = 192  # each step costs this many products with the rows
_COVARIATE_VARIANCE = 20.0  # of a standardised covariate's coefficient, as in the search
_ACCEPTANCE = 0.75  # the warm-up tunes the leapfrog step to this acceptance rate
# A sweep has fewer steps beyond `_MANY_ROWS` rows, or if rows * classes^2 is above `_COSTLY_STEP`.
_MANY_ROWS = 4000
_COSTLY_STEP = 30_000
_LEARNING_RATE = 0.3  # of the corrections to the proposals, during the warm-up
_LEAST_INFORMATION = 0.05  # of the null model's; where classes separate there is none at the mode


@dataclass(frozen=True)
class Rows:
    """The data and the background's prior, in the form that the chains share.

    Attributes:
        columns: Each of the dictionary's columns as its coordinates along the axes, followed by
            its residual from them in each row.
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
            target=replace(response, weights=response.weights * problem.power).target,
            offset=response.fit(nuisance, response.ridge).scores(nuisance),
            contrasts=contrasts_of(response.outputs),
            row_scales=unit / features.root,
            axes=axes,
        )
        columns = np.hstack([along, problem.dictionary.columns - along @ axes])
        return cls(scores, Prior(np.exp(background.log_prior), variances), columns)


def contrasts_of(outputs: int) -> np.ndarray:
    """Orthonormal contrasts of the classes' scores, whose common level has no effect."""
    return helmert(outputs) if outputs > 1 else np.ones((1, 1))


def unit_of(problem: Problem) -> float:
    """The sigma of a likelihood: 1 / sqrt(a row's information under the covariates alone).

    The information is estimated by the gradient's mean square. If the family's variance is right,
    sigma is the sd of the working response, which is 2 for two equal classes.
    """
    values = problem.free_rows * problem.response.free_outputs
    return math.sqrt(values / max(np.square(problem.residual).sum(), 1e-12))


class LikelihoodChain(Chain):
    """The coefficients are part of the state, and terms are exchanged by reversible jumps.

    Attributes:
        axis_coef: The coefficients of the background's axes and then of the covariates', as free
            outputs x axes.
        information: The information in one row, as the proposals assume it.
        step_size: The length of a leapfrog step.
        corrections: What the warm-up has learned to add to each term's approximate log Bayes
            factor.
    """

    least_thinning = 4

    def __init__(self, problem: Problem, rows: Rows, stream: np.ndarray) -> None:
        super().__init__(problem, stream)
        self.scores = rows.scores
        self.prior = rows.prior
        self.values = rows.columns
        self.responses = np.empty((0, rows.columns.shape[1]))
        self.step_size = 0.5
        self.information = float(problem.power)
        self.corrections = np.zeros(len(problem.dictionary))
        self._shears = (
            Shear.allocate(problem.widest, problem.most_columns, self.scores),
            Shear.allocate(problem.widest, problem.most_columns, self.scores),
        )
        self._laplace = Laplace.allocate(len(self._shears[0].coef), self.scores.offset.shape)
        self._start_at_mode()
        self._start_background(np.random.default_rng(stream))

    @staticmethod
    def workspace_bytes(problem: Problem) -> int:
        """Two shears and the Laplace fit each hold the Jacobian of the widest term."""
        coefficients = problem.widest * problem.response.free_outputs
        return 3 * 8 * coefficients * problem.residual.size

    @property
    def thinning(self) -> int:
        classes, rows = self.scores.offset.shape
        cost = max(rows / _MANY_ROWS, rows * classes**2 / _COSTLY_STEP, 1)
        return max(round(super().thinning / cost), 1)

    def _start_at_mode(self) -> None:
        """Start the terms and the covariates at a ridge fit, with no background."""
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
        self.axis_coef = np.zeros((len(scores.contrasts), len(scores.axes)))
        self.axis_coef[:, -len(fixed) :] = coef[:, len(terms) :] * root_n + shift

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
        self.axis_coef[:, :rank] = rng.normal(shrinkage * working, np.sqrt(shrinkage * noise))
        self.point = self._point()
        evaluate(self.scores, self.point)
        self._update_precisions()

    def _point(self) -> Point:
        of_terms = self.coef.T @ self.problem.dictionary.columns[self.columns]
        return Point.at(self.scores, of_terms, self.axis_coef)

    def _update_precisions(self) -> None:
        """Set the normal approximation's precisions, for the current h and information."""
        variances = self.prior.variances[self.h_index]
        self.kept = 1 / (1 + self.information * variances)
        self.prior_precisions = 1 / np.where(variances > 0, variances, np.inf)
        self._precisions = np.full(self.values.shape[1], self.information, np.float32)
        self._precisions[: len(variances)] *= self.kept

    @property
    def precisions(self) -> np.ndarray:
        """The working response's precisions along the axes, and then in the rest of the rows."""
        return self._precisions

    def exchange(self, sweep: Sweep, record: Record) -> None:
        outputs = len(self.axis_coef)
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
        workspace = Workspace(
            shears=self._shears,
            laplace=self._laplace,
            term_precisions=np.empty(len(coef)),
            slopes=np.empty((outputs, width)),
        )
        exchange_terms(
            self.scores,
            sharing,
            Coefficients(coef, self.axis_coef, self.point.eta),
            Tuning(self.corrections, _LEARNING_RATE * self.adapting),
            sweep.pool,
            self.slots,
            sweep.products,
            sweep.fit,
            workspace,
            record,
            self.stream,
        )
        self.coef = coef[: sweep.fit.size[0]]

    def update_parameters(self, sweep: Sweep) -> Fit:
        old_h_index = self.h_index
        self.point = self._point()
        self.h_index, accepted = move_background(
            self.scores,
            self.prior,
            self.h_index,
            self.information,
            self.step_size,
            self.axis_coef,
            self.point,
            np.empty_like(self.axis_coef),
            self.moves,
            self.stream,
        )
        if self.adapting:
            self._adapt(accepted)
        if self.adapting or self.h_index != old_h_index:
            self._update_precisions()
        background = self.axis_coef.T[: len(self.problem.background.axes)].copy()
        squares = float(np.vdot(background, background))
        return Fit(self.columns, self.coef, self.h_index, background, squares, self.point.gradient)

    def _adapt(self, accepted: bool) -> None:
        """Tune the step size, and move the information towards the gradient's mean square."""
        self.step_size = min(self.step_size * math.exp(accepted - _ACCEPTANCE), 0.5)
        observed = float(np.mean(self.point.gradient**2)) / self.problem.power
        observed = max(observed, _LEAST_INFORMATION * self.problem.power)
        self.information = self.information**0.7 * observed**0.3

    def working_response(self) -> np.ndarray:
        """The working response of iteratively reweighted least squares, laid out as `values`."""
        axes = self.scores.axes
        fitted = self.point.of_terms + self.axis_coef @ axes
        working = fitted + self.point.gradient / self.information
        along = working @ axes.T
        return np.hstack([along, working - along @ axes])
