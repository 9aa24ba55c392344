"""The chain for every other family, whose own likelihood judges each move."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import helmert

from ..kernels.losses import Target, deviance_gradient
from .chain import Chain, Fit
from .kernels.likelihood import Tuning, exchange_terms
from .kernels.shear import Coefficients, Scores
from .kernels.slots import Pool, Record, Slots
from .problem import Problem

MOST_AXES = 192  # each step costs this many products with the rows
_COVARIATE_VARIANCE = (
    20.0  # of a standardised covariate's coefficient, as the search's ridge has it
)
_LEAPFROGS = 4
_ACCEPTANCE = 0.75  # the length of a leapfrog is tuned to this during the warm-up
_RESIZES = 2
_COSTLY_STEP = 30_000
_LEARNING_RATE = 0.3
_LEAST_INFORMATION = 0.05  # of the null model's; where classes separate there is none at the mode


@dataclass(frozen=True)
class Rows:
    """What the chains share. A sum of terms s has the scores `offset + contrasts' s * row_scales`.

    The unit of s is the noise of a row under the covariates alone, as in least squares.

    Attributes:
        axes: The background's axes, followed by the covariates'.
        variances: The prior variance along each axis, for each value of h.
        columns: The dictionary's columns along the axes, followed by what those leave of them.
    """

    target: Target
    offset: np.ndarray
    contrasts: np.ndarray
    row_scales: np.ndarray
    axes: np.ndarray
    variances: np.ndarray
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
        return cls(
            target=replace(response, weights=response.weights * problem.worth).target,
            offset=response.fit(nuisance, response.ridge).scores(nuisance),
            contrasts=contrasts_of(response.outputs),
            row_scales=unit / features.root,
            axes=axes,
            variances=variances,
            columns=np.hstack([along, problem.dictionary.columns - along @ axes]),
        )


def contrasts_of(outputs: int) -> np.ndarray:
    """Orthonormal rows. The scores of several classes can all shift together, to no effect."""
    return helmert(outputs) if outputs > 1 else np.ones((1, 1))


def unit_of(problem: Problem) -> float:
    """The sd of a row's working response under the covariates alone."""
    values = problem.free_rows * problem.response.free_outputs
    return math.sqrt(values / max(np.square(problem.residual).sum(), 1e-12))


class LikelihoodChain(Chain):
    """`hidden` holds the coefficients of the axes, as axes x free outputs."""

    least_thinning = 4

    def __init__(self, problem: Problem, rows: Rows, rng: np.random.Generator) -> None:
        super().__init__(problem, rng)
        self.rows = rows
        self.leap = 0.5
        self.information = problem.worth
        self.corrections = np.zeros(len(problem.dictionary))
        self._start_at_mode()
        self._start_background()
        self._update_scales()

    @property
    def thinning(self) -> int:
        """A step costs the rows times the square of the classes. With many, there are fewer."""
        cost = self.rows.offset.size * len(self.rows.offset) / _COSTLY_STEP
        return max(round(super().thinning / max(cost, 1)), 1)

    def _start_at_mode(self) -> None:
        rows = self.rows
        features = self.problem.dictionary.features
        terms = self.problem.dictionary.columns[self.columns] * rows.row_scales
        fixed = features.fixed * rows.row_scales * len(rows.row_scales) ** 0.5
        ridge = 1 / self.problem.scales.values[-1]
        mode = self.problem.response.fit(np.vstack([terms, fixed]), ridge, rows.offset)
        coef = (rows.contrasts @ mode.coef).T
        self.coef = coef[: len(terms)]
        shift = np.outer(features.fixed @ (1 / rows.row_scales), rows.contrasts @ mode.intercept)
        self.hidden = np.zeros((len(rows.axes), len(rows.contrasts)))
        self.hidden[-len(fixed) :] = coef[len(terms) :] * len(rows.row_scales) ** 0.5 + shift

    def _start_background(self) -> None:
        """Draw h and the background as least squares would, from the working response."""
        rank = len(self.problem.background.axes)
        gradient = self._log_likelihood(self._of_terms(), self.hidden)[1]
        noise = 1 / self.information
        working = self.rows.axes[:rank] @ gradient.T * noise
        totals = self.rows.variances[:, :rank, None] + noise
        log_marginal = -np.sum(working**2 / totals + np.log(totals), axis=(1, 2)) / 2
        self.h_index = int(self.draw(log_marginal + self.problem.background.log_prior))
        shrinkage = 1 - noise / totals[self.h_index]
        self.hidden[:rank] = self.rng.normal(shrinkage * working, np.sqrt(shrinkage * noise))

    # The scores

    def _of_terms(self) -> np.ndarray:
        return self.coef.T @ self.problem.dictionary.columns[self.columns]

    def _eta(self, of_terms: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        total = of_terms + hidden.T.astype(np.float32) @ self.rows.axes
        return self.rows.offset + self.rows.contrasts.T @ total * self.rows.row_scales

    def _log_likelihood(self, of_terms: np.ndarray, hidden: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood, and its gradient in the sum of the terms."""
        eta = self._eta(of_terms, hidden)
        gradient = np.empty_like(eta)
        deviance = deviance_gradient(self.rows.target, eta, gradient)
        return -deviance / 2, self.rows.contrasts @ gradient * self.rows.row_scales

    @property
    def _precisions(self) -> np.ndarray:
        """Those of the working response along the axes, and then in the rest of the rows."""
        along_axes = 1 / (1 / self.information + self.rows.variances[self.h_index])
        return np.append(along_axes, np.full(len(self.rows.row_scales), self.information))

    # The moves

    def exchange(self, offered: np.ndarray, pool: Pool, slots: Slots, record: Record) -> None:
        rows = self.rows
        columns = rows.columns[self.problem.dictionary.columns_of(offered)]
        precisions = self._precisions
        fit = self.regression(columns * np.sqrt(precisions, dtype=np.float32), 0, pool)
        variances = rows.variances[self.h_index]
        scores = Scores(
            target=rows.target,
            contrasts=rows.contrasts,
            row_scales=rows.row_scales,
            columns=columns,
            axes=rows.axes,
            information=self.information,
            precisions=precisions,
            prior_precisions=1 / np.where(variances > 0, variances, np.inf),
        )
        coef = np.zeros((len(fit.columns), len(rows.contrasts)))
        coef[: len(self.coef)] = self.coef
        state = Coefficients(coef, self.hidden, self._eta(self._of_terms(), self.hidden))
        tuning = Tuning(self.corrections[offered], _LEARNING_RATE * self.adapting)
        exchange_terms(pool, slots, fit, scores, state, tuning, self.thinning, record, self.rng)
        self.coef = coef[: fit.size[0]]
        self.corrections[offered] = tuning.corrections

    def update_parameters(self) -> None:
        of_terms = self._of_terms()
        with np.errstate(over="ignore", invalid="ignore"):
            accepted = self._hamiltonian_step(of_terms)
            for from_prior in (True, False) * _RESIZES:
                self._resize_background(of_terms, from_prior)
        if self.adapting:
            self.leap = min(self.leap * math.exp(accepted - _ACCEPTANCE), 0.5)
            shown = (
                np.mean(self._log_likelihood(of_terms, self.hidden)[1] ** 2) / self.problem.worth
            )
            shown = max(shown, _LEAST_INFORMATION * self.problem.worth)
            self.information = self.information**0.7 * shown**0.3

    def _accept(self, move: str, log_ratio: float) -> bool:
        accepted = bool(-self.rng.exponential() < log_ratio)
        self.moves[move] += (1, accepted)
        return accepted

    def _hamiltonian_step(self, of_terms: np.ndarray) -> bool:
        """Hamiltonian Monte Carlo for the background and the covariates (Neal 2011).

        The position is each coefficient over its approximate posterior sd.
        """
        variances = self.rows.variances[self.h_index, :, None]
        prior = 1 / (1 + self.information * variances)
        spread = np.sqrt(variances * prior)

        def log_posterior(position: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._log_likelihood(of_terms, position * spread)
            slope = self.rows.axes @ gradient.T.astype(np.float32) * spread
            return value - np.sum(prior * position**2) / 2, slope - prior * position

        position = self.hidden / np.where(spread > 0, spread, 1)
        momentum = self.rng.standard_normal(position.shape) * (spread > 0)
        leap = self.leap * self.rng.uniform(0.5, 1.2)
        value, slope = log_posterior(position)
        before = value - np.sum(momentum**2) / 2
        for _ in range(_LEAPFROGS):
            momentum += leap / 2 * slope
            position += leap * momentum
            value, slope = log_posterior(position)
            momentum += leap / 2 * slope
        if accepted := self._accept("background", value - np.sum(momentum**2) / 2 - before):
            self.hidden = position * spread
        return accepted

    def _resize_background(self, of_terms: np.ndarray, from_prior: bool) -> None:
        """Move h to a neighbouring value or to a draw from its prior.

        The background keeps its place in its posterior given surrogate data, which are drawn about
        it with the likelihood's precision (Murray and Adams 2010).
        """
        log_prior = self.problem.background.log_prior
        if from_prior:
            size = int(self.draw(log_prior))
        else:
            size = self.h_index + (1 if self.rng.random() < 0.5 else -1)
        if size == self.h_index or not 0 <= size < len(log_prior):
            return
        noise = 1 / self.information
        surrogate = self.hidden + self.rng.normal(0, noise**0.5, self.hidden.shape)

        def given_surrogate(size: int) -> tuple[np.ndarray, np.ndarray, float]:
            """The background's mean and sd, and the log of h's prior times the data's density."""
            variances = self.rows.variances[size, :, None]
            total = variances + noise
            log_density = -np.sum(surrogate**2 / total + np.log(total)) / 2
            log_density += 0.0 if from_prior else log_prior[size]
            shrinkage = variances / total
            return shrinkage * surrogate, np.sqrt(shrinkage * noise), log_density

        mean, spread, before = given_surrogate(self.h_index)
        place = self.rng.standard_normal(mean.shape)
        np.divide(self.hidden - mean, spread, out=place, where=spread > 0)
        mean, spread, after = given_surrogate(size)
        hidden = mean + spread * place
        before += self._log_likelihood(of_terms, self.hidden)[0]
        after += self._log_likelihood(of_terms, hidden)[0]
        if self._accept("resize", after - before):
            self.h_index = size
            self.hidden = hidden

    # What the sampler reads

    def fit(self) -> Fit:
        hidden = self.hidden[: len(self.problem.background.axes)].copy()
        gradient = self._log_likelihood(self._of_terms(), self.hidden)[1].astype(np.float32)
        squares = np.square(hidden).sum()
        return Fit(self.columns, self.coef.copy(), self.h_index, hidden, squares, gradient)

    def as_least_squares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With the working response of iteratively reweighted least squares."""
        of_terms = self._of_terms()
        gradient = self._log_likelihood(of_terms, self.hidden)[1]
        working = of_terms + self.hidden.T @ self.rows.axes + gradient / self.information
        along = working @ self.rows.axes.T
        rotated = np.hstack([along, working - along @ self.rows.axes])
        return self.rows.columns, rotated, self._precisions
