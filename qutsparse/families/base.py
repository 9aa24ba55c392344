"""What every family offers. The defaults are those of a likelihood with one score for each row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..kernels.evidence import Glm
from ..kernels.losses import Target, address, deviance_gradient, hessian_product
from ..values import as_numbers
from .jacobian import Jacobian
from .newton import FAINT_RIDGE, GlmFit, fit_by_newton

SMALLEST_VARIANCE = 1e-10  # keeps the working residual of a badly misfitted row finite


@dataclass(frozen=True)
class Response(ABC):
    """A response with its rows' weights. Scores `eta` and their gradients are outputs x n.

    Attributes:
        values: Numbers, or positions in `classes`.
        extras: The family's further `arguments` and `options`, each with a value for every row.
        levels: The labels of the `sets`, whose positions are among the extras.
        sources: For an extra that was given as the name of a column, that name.
        parameters: Those of the family's own law, such as cutpoints, once they are estimated.
    """

    name: Any
    values: np.ndarray
    weights: np.ndarray
    classes: tuple[Any, ...] = ()
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    levels: tuple[Any, ...] = ()
    sources: dict[str, Any] = field(default_factory=dict)
    parameters: tuple[float, ...] = ()

    family: ClassVar[str]
    arguments: ClassVar[dict[str, str]] = {}  # those that it needs, each with what it holds
    options: ClassVar[tuple[str, ...]] = ()  # those that it can do without
    # The deviance and its Hessian, in Numba's subset of Python; see `kernels.losses`.
    functions: ClassVar[tuple[Callable[..., float], Callable[..., float]]]
    least_squares: ClassVar = False
    has_intercept: ClassVar = True
    losses: ClassVar[dict[str, str]] = {"sqrt": "likelihood"}  # what each `loss=` stands for
    ridge: ClassVar = 0.05  # a prior with sd 4.5, which keeps separated coefficients finite
    rows_per_batch: ClassVar = 8  # with fewer, the batches' effects cannot be estimated
    weight_power: ClassVar = 1.0  # without permutation, the gradient grows as weight ** this
    published_null: ClassVar = "permutation"
    planted_by: ClassVar = "size"  # the argument that sets the strength of a planted signal

    whole_sets: ClassVar = False  # whether folds must keep each of the `sets` together

    score_name: ClassVar[str]
    ratio_name: ClassVar[str | None] = None  # what the exponential of a slope is called
    sets_note: ClassVar[str]
    overdispersion_remedy: ClassVar[str | None] = None
    explained_name: ClassVar = "Deviance explained"
    error_name: ClassVar = "mean deviance"
    residual_names: ClassVar = ("Residual", "Residual")  # as they are, and made nearly normal

    # Reading

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        """With equal weights. Missing values come back as NaN, for the caller to refuse or drop."""
        values = as_numbers(endog, f"The response {name!r}").copy()
        numbers = {key: as_numbers(column, key).copy() for key, column in extras.items()}
        return cls(name, values, np.ones(len(values)), (), numbers)

    @abstractmethod
    def check(self) -> None:
        """Refuse a response that nothing could be learned from."""

    def take(self, rows: Any, weights: np.ndarray | None = None) -> Self:
        extras = {key: values[rows] for key, values in self.extras.items()}
        weights = self.weights[rows] if weights is None else weights
        return replace(self, values=self.values[rows], weights=weights, extras=extras)

    def without_rows(self) -> Self:
        """What names and predicts the response, with no value of it and no label of a set."""
        return replace(self.take(np.zeros(0, int)), levels=())

    def with_positive(self, positive: Any, endog: pd.Series) -> Self:
        """With this as the second of two classes. `endog` is the response as it was given."""
        if positive is not None:
            raise InputError(
                f"positive= is for a response with two classes, not for {self.name!r}."
            )
        return self

    def informative(self) -> tuple[np.ndarray, str]:
        """Flags for the rows that the likelihood can use, and what is wrong with the others."""
        return np.ones(len(self.values), bool), ""

    def without_empty_classes(self) -> Self:
        return self

    @property
    def labels(self) -> np.ndarray:
        """The response as the user gave it."""
        return self.label(self.values)

    def label(self, codes: np.ndarray) -> np.ndarray:
        return codes

    @property
    def status(self) -> np.ndarray | None:
        return self.extras.get("status")

    @property
    def sets(self) -> np.ndarray | None:
        """Each row's set, if the likelihood gives every set a baseline of its own."""
        return None

    @property
    def episodic(self) -> bool:
        """Whether a subject may have more rows for lasting longer."""
        return "entry" in self.extras

    def balance(self) -> tuple[np.ndarray | None, dict[Any, int]]:
        """The kinds of row that folds must share evenly, and the counts that must not run out."""
        return None, {}

    # The loss

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The `y` and `layout` that `functions` read."""
        return np.array([self.values], dtype=float), np.zeros(0, np.int64)

    @property
    def outputs(self) -> int:
        return 1

    @property
    def free_outputs(self) -> int:
        """Class scores can all shift together, so one of them is not free."""
        return max(self.outputs - 1, 1)

    @property
    def target(self) -> Target:
        (y, layout), (deviance, hessian) = self.arrays, self.functions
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
        """For each of the candidates x terms x n, `gram` within `Jacobian.of` its terms."""
        each = (Jacobian.of(own, self.outputs) for own in terms)
        return np.array([self.gram(eta, own, own) for own in each])

    def whiten(
        self, eta: np.ndarray, gradient: np.ndarray, rows: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A Newton step as least squares, for `rows` that each act on one of `outputs`.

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

    def glm(self, fixed: np.ndarray, root: np.ndarray, noise: float) -> Glm | None:
        """What Laplace's approximation to the evidence needs, or None if the evidence is exact."""
        return Glm(self.target, fixed, 1 / root, noise)

    def tempered(
        self, base: np.ndarray, direction: np.ndarray, strays: float, most: float
    ) -> tuple[np.ndarray, float]:
        """The intercepts and the multiple, up to `most`, that best add `direction` to `base`.

        It is as if `strays` of the rows had an outcome drawn at `base`, whatever their direction
        says. That keeps the multiple finite when the direction separates the classes.
        """
        from scipy.optimize import minimize_scalar

        n = len(self.weights)
        price = 2 * min(strays / n, 1) * np.vdot(direction, self.evaluate(base)[1])

        def at(multiple: float) -> GlmFit:
            return self.fit(np.empty((0, n)), offset=base + multiple * direction)

        best = minimize_scalar(
            lambda multiple: at(multiple).deviance + price * multiple,
            bounds=(0, most),
            options={"xatol": 1e-4 * most},
        ).x
        return at(best).intercept, float(best)

    def calibration(self, base: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, float]:
        """The intercepts and slope that turn held-out predictions of the gradient into a score."""
        # Discriminant analysis gives the slope 1 / (the variance left), which errs high.
        left = self.evaluate(base)[1] / self.weights - predicted
        usual = self.free_outputs / np.average((left**2).sum(axis=0), weights=self.weights)
        return self.tempered(base, predicted, 0.5, usual)  # half a stray, as in Jeffreys' prior

    def loss(self, deviance: float) -> float:
        """What the threshold's penalty is added to. Its null gradient needs no noise level."""
        return deviance / 2

    def less(self, center: float) -> Self:
        """The response whose scores are lower by the centre that `standardised` gives."""
        return self

    def standardised(self) -> tuple[Self, float, float]:
        """The response free of its units, and the centre and scale that take scores back."""
        return self, 0.0, 1.0

    def misfit(self, deviance: float, reference: float, worth: float = 1.0) -> float:
        """How much worse one deviance is than another, if each row is `worth` this much of one."""
        return (deviance - reference) * worth

    def misfit_unit(self, spare: Any) -> Any:
        """The chi-square of one unit of `misfit`, with `spare` degrees of freedom left."""
        return 1.0

    def dispersion(self, deviance: float, spare: float) -> float:
        """The deviance that one unit of chi-square is worth."""
        return 1.0

    # The family's own parameters, and noise beyond its law

    def at(self, scores: np.ndarray) -> Self:
        """With the `parameters` that suit these scores best."""
        return self

    def estimated(self, columns: np.ndarray) -> Self:
        """With any `parameters` that the deviance needs, fitted jointly with these columns."""
        return self

    def working(self, columns: np.ndarray) -> "Response":
        """The likelihood for selection, which allows for the noise that these columns leave."""
        return self

    def variances(self, eta: np.ndarray) -> np.ndarray | None:
        """The variance of each row's unweighted gradient, if exposures or trials can set it."""
        return None

    def pearson(self, eta: np.ndarray, spare: float) -> float | None:
        """Pearson's estimate of how many times the `variances` the noise has."""
        if (variances := self.variances(eta)) is None:
            return None
        squares = self.evaluate(eta)[1][0] ** 2 / self.weights
        return float(squares @ (1 / np.maximum(variances, SMALLEST_VARIANCE)) / max(spare, 1))

    # Intervals

    def information(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """The expected Hessian where there is one, as in R's `glm`, and otherwise `gram`."""
        if self.variances(eta) is None:
            return self.gram(eta, jacobian, jacobian)
        return self._informed(eta, jacobian.rows) @ jacobian.rows.T

    def _informed(self, eta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        variances = self.variances(eta)
        return self.curved(eta, rows) if variances is None else rows * (self.weights * variances)

    def leverages(self, eta: np.ndarray, jacobian: Jacobian, inverse: np.ndarray) -> np.ndarray:
        """Each row's part in the trace of `inverse` times the information."""
        return np.einsum("ai,ai->i", inverse @ jacobian.rows, self._informed(eta, jacobian.rows))

    def contributions(self, eta: np.ndarray, jacobian: Jacobian) -> np.ndarray:
        """Each row's own part in the gradient along each direction."""
        return jacobian.written * (jacobian.mixing @ self.evaluate(eta)[1])

    def interval_dof(self, spare: float) -> float:
        """Those of the t law of an estimate, with `spare` degrees of freedom left."""
        return np.inf

    # Outliers and uneven noise, which a response with no scale of its own cannot have

    def resistant(self, residual: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
        """The residuals that a fit with this Jacobian would have, had outliers not dragged it."""
        return residual

    def without_outliers(self, eta: np.ndarray) -> Self | None:
        """The response with its outliers about `eta` pulled in, or None if the tails are light."""
        return None

    def trust(self, columns: np.ndarray) -> np.ndarray:
        """Factors for the weights, which are below 1 for the outliers of a fit on `columns`."""
        return np.ones(len(self.weights))

    def noise_trend(self, noise: np.ndarray, covariates: np.ndarray) -> np.ndarray | None:
        """Each row's scale of `noise` as the covariates set it, or None if it seems constant."""
        return None

    def noise_bands(self, gradient: np.ndarray) -> np.ndarray | None:
        """Bands of the fitted values between which the noise may differ."""
        return None

    def reweighted(self, gradient: np.ndarray) -> Self | None:
        """The residuals under the weights that they bear out, or None if those are in no doubt."""
        return None

    # Prediction

    @abstractmethod
    def mean(self, scores: np.ndarray) -> np.ndarray:
        """Means, relative hazards, or probabilities with a row for every class."""

    @abstractmethod
    def scores_of(self, means: np.ndarray) -> np.ndarray:
        """The inverse of `mean`, for predictions that another method made."""

    def predict(self, scores: np.ndarray, which: str) -> tuple[np.ndarray, Any]:
        """The values that `predict` gives, and a name for them or None."""
        if which != "mean":
            raise InputError(f"which={which!r} needs classes, but the family is {self.family!r}.")
        return self.mean(scores)[0], None

    def survival(
        self, fitted: np.ndarray, scores: np.ndarray, strata: np.ndarray | None, times: np.ndarray
    ) -> np.ndarray:
        """Rows x times, for rows with these `scores` and `sets`, given the fit's own scores."""
        raise NotImplementedError

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Each class's probability in the rows of the fit."""
        return self.mean(scores)

    def held_out_deviance(self, scores: np.ndarray, held: np.ndarray) -> float:
        """The deviance of the rows flagged in `held`, from every row's scores."""
        return self.take(held).deviance(scores[:, held])

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """Measures of how well the scores order the rows."""
        return {}

    def facts(self, scores: np.ndarray) -> list[tuple[str, Any]]:
        """The family's own entries in a summary."""
        return []

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """The response less its fitted mean."""
        return self.evaluate(scores)[1] / self.weights

    def normal_residuals(self, scores: np.ndarray) -> np.ndarray:
        return self.residuals(scores)[0]

    def for_glmnet(self) -> dict[str, Any]:
        """glmnet's nearest `family`, the columns of its `y`, and any `offset` and `strata`."""
        return {"family": self.family, "y": self.values}

    def score_residuals(self, residuals: np.ndarray) -> np.ndarray | None:
        """The residuals in the units of the score, if they have such a form."""
        return None

    # Simulation

    @classmethod
    @abstractmethod
    def draw(cls, rng: np.random.Generator, score: np.ndarray, noise: np.ndarray) -> Any:
        """`(endog, the model's other arguments)` for a true score. Only numbers take `noise`."""

    @staticmethod
    def truth(score: np.ndarray) -> np.ndarray:
        """What a study measures predictions against."""
        return score

    @staticmethod
    def prediction_error(predicted: np.ndarray, truth: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))
