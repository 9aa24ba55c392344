"""What the solvers and the sampler need of a family: its deviance, with two derivatives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ..kernels.losses import Target, address, deviance_gradient, hessian_product
from .jacobian import Jacobian
from .newton import FAINT_RIDGE, GlmFit, fit_by_newton
from .outcome import Outcome

SMALLEST_VARIANCE = 1e-10  # keeps the working residual of a badly misfitted row finite


class Likelihood(Outcome):
    """The deviance of a response, as a function of its scores (the linear predictors).

    Scores `eta` and gradients are outputs x n. The defaults are for one score in each row.
    """

    # The deviance and its Hessian, in Numba's subset of Python; see `kernels.losses`.
    functions: ClassVar[tuple[Callable[..., float], Callable[..., float]]]
    least_squares: ClassVar = False
    has_intercept: ClassVar = True
    losses: ClassVar[dict[str, str]] = {"sqrt": "likelihood"}  # what each `loss=` stands for
    ridge: ClassVar = 0.05  # a prior with sd 4.5, which keeps separated coefficients finite

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The `y` and `layout` that `functions` read."""
        return np.array([self.values], dtype=float), np.zeros(0, np.int64)

    @property
    def outputs(self) -> int:
        return 1

    @property
    def free_outputs(self) -> int:
        """The number of outputs, less one for class scores, which can all shift together."""
        return max(self.outputs - 1, 1)

    @property
    def target(self) -> Target:
        """The response in the form that kernels take."""
        y, layout = self.arrays
        deviance, hessian = self.functions
        addresses = address(deviance, 2), address(hessian, 3)
        return Target(y, self.weights, layout, *addresses, self.least_squares)

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        """The deviance, and minus the gradient of half of it, which is w * (y - mean)."""
        gradient = np.empty(eta.shape)
        return deviance_gradient(self.target, np.ascontiguousarray(eta), gradient), gradient

    def deviance(self, eta: np.ndarray) -> float:
        return self.evaluate(eta)[0]

    def curved(self, eta: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The Hessian of half the deviance times each row of `vectors`."""
        products = np.empty(vectors.shape)
        hessian_product(self.target, eta, np.ascontiguousarray(vectors), products)
        return products

    def gram(self, eta: np.ndarray, left: Jacobian, right: Jacobian) -> np.ndarray:
        """The Hessian of half the deviance between two sets of directions."""
        products = self.curved(eta, left.rows) @ right.rows.T
        return products[left.source[:, None], right.source] * left.mixing * right.mixing.T

    def own_grams(self, eta: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """The Hessian within each candidate's terms, which are given as candidates x terms x n."""
        each = (Jacobian.of(own, self.outputs) for own in terms)
        return np.array([self.gram(eta, own, own) for own in each])

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Write a Newton step as least squares, for `rows` that each act on one of `outputs`.

        With the Hessian factored as A'A, this gives A x for each row x, and r with A'r = gradient.
        """
        diagonal = self.curved(eta, np.ones(eta.shape))[0]
        root = np.sqrt(np.maximum(diagonal, SMALLEST_VARIANCE * self.weights))
        return rows * root, gradient[0] / root

    def fit(self, columns: np.ndarray, ridge: float = FAINT_RIDGE, offset: Any = 0.0) -> GlmFit:
        """Minimise deviance + ridge * |coef|^2 over an intercept and the rows of `columns`."""
        return fit_by_newton(self, columns, ridge, offset)

    def null_gradient(self, nuisance: np.ndarray) -> np.ndarray:
        """Minus the gradient of `loss` at the fit with the unpenalised columns alone."""
        return self.fit(nuisance).gradient

    def tempered(
        self, base: np.ndarray, direction: np.ndarray, noise_rows: float, most: float
    ) -> tuple[np.ndarray, float]:
        """Fit the scores `intercepts + base + t * direction`. Returns the intercepts and t.

        The calibration slope t lies between 0 and `most`, and minimises

            deviance + 2 t min(noise_rows / n, 1) (direction . the gradient at `base`).

        The penalty acts as if `noise_rows` of the rows had an outcome drawn at `base`, whatever
        their direction says. That keeps t finite when the direction separates the classes.
        """
        from scipy.optimize import minimize_scalar

        n = len(self.weights)
        penalty = 2 * min(noise_rows / n, 1) * np.vdot(direction, self.evaluate(base)[1])

        def at(multiple: float) -> GlmFit:
            return self.fit(np.empty((0, n)), offset=base + multiple * direction)

        best = minimize_scalar(
            lambda multiple: at(multiple).deviance + penalty * multiple,
            bounds=(0, most),
            options={"xatol": 1e-4 * most},
        ).x
        return at(best).intercept, float(best)

    def loss(self, deviance: float) -> float:
        """The loss that the penalty is added to. Its null gradient needs no noise level."""
        return deviance / 2

    def less(self, center: float) -> Self:
        """The response whose scores are lower by the centre that `standardised` gives."""
        return self

    def standardised(self) -> tuple[Self, float, float]:
        """The response free of its units, and the centre and scale that take scores back."""
        return self, 0.0, 1.0

    def misfit(self, deviance: float, reference: float, power: float = 1.0) -> float:
        """How much worse one deviance is than another: `(deviance - reference) * power`.

        The likelihood is raised to `power`, which is the effective sample size over n.
        """
        return (deviance - reference) * power

    def misfit_unit(self, spare: Any) -> Any:
        """The factor that turns `misfit` into a chi-square, at `spare` degrees of freedom."""
        return 1.0

    def dispersion(self, deviance: float, spare: float) -> float:
        """The estimated dispersion, which divides a change in deviance to give a chi-square."""
        return 1.0
