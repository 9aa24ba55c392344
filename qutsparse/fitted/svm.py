"""The results of a support vector machine."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from ..kernels.svm_gram import MixedGram
from ..options import check_choice
from .base import Fitted
from .svm_decisions import REJECT, DecisionRule
from .svm_kernels import Kernel, matrices_in


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FittedMachine(Fitted):
    """A fit's support vectors, kernel weights and predictions.

    The score is `offset + coefficients @ sum_m weights_m scales_m K_m(vectors, x)`, with one row
    for two classes and otherwise a row for each class.

    Attributes:
        gap: The duality gap, which bounds how far `objective` is above the minimum.
        cv: The held-out loss and its standard error at each C tried, or None if C was given.
        exponents: Those of kernel learning, or None for a single kernel.
        scales: The factors that give learned kernels unit trace.
        norms: The norm of each kernel's part of the score.
        support_rows: The positions of the support vectors among the rows of the fit.
        vectors: Their standardised columns, one vector to a row.
        scores: The score of each row of the fit.
        kept_rates: The rates of errors and of rejects, if the rows were left out. `response` and
            `scores` are then those of the support vectors alone.
    """

    gap: float
    C: float
    cv: pd.DataFrame | None
    rule: DecisionRule
    kernels: tuple[Kernel, ...]
    exponents: tuple[float, float] | None
    weights: np.ndarray
    scales: np.ndarray
    norms: np.ndarray
    inputs: Inputs
    support_rows: np.ndarray
    vectors: np.ndarray
    coefficients: np.ndarray
    offset: np.ndarray
    scores: np.ndarray
    kept_rates: tuple[float, float] | None = None

    def without_rows(self) -> Self:
        """The fit with only its support vectors, which are numbered in place of their names."""
        if self.rows is None:
            return self
        return replace(
            super().without_rows(),
            response=self.response.take(self.support_rows),
            inputs=self._unnamed_inputs(),
            support_rows=np.arange(self.n_support),
            scores=self.scores[:, self.support_rows],
            kept_rates=(self.error_rate, self.reject_rate),
        )

    def _unnamed_inputs(self) -> Inputs:
        """The columns of a precomputed kernel are samples. Only the support vectors' are read."""
        coding = self.inputs.coding
        if self.kernels[0].kind != "precomputed" or not coding.named:
            return self.inputs
        names = [
            name if used else f"unused {j + 1}"
            for j, (name, used) in enumerate(zip(coding.names, self.support, strict=True))
        ]
        return replace(self.inputs, coding=replace(coding, names=tuple(names)))

    @property
    def _support_labels(self) -> pd.Index:
        if self.rows is None:
            return pd.RangeIndex(1, self.n_support + 1)
        return self.rows.index[self.support_rows]

    @property
    def support_vectors(self) -> list[Any]:
        """The labels of the rows that the score is built from, in the data's order."""
        return self._support_labels.tolist()

    @property
    def n_support(self) -> int:
        return len(self.support_rows)

    @property
    def support_share(self) -> float:
        """The share of the rows that are support vectors."""
        return self.n_support / self.nobs

    @property
    def support(self) -> np.ndarray:
        """One boolean for each column of `exog`: whether prediction needs it."""
        return self.inputs.support

    @property
    def table(self) -> pd.DataFrame:
        """One row for each support vector, with its class, coefficient and score."""
        rows = self.support_rows
        names = [f"[{c}]" for c in self.response.classes] if len(self.scores) > 1 else [""]
        columns = {"class": self.response.labels[rows]}
        for kind, values in (("coefficient", self.coefficients), ("score", self.scores[:, rows])):
            columns |= {kind + name: row for name, row in zip(names, values, strict=True)}
        return pd.DataFrame(columns, self._support_labels.to_flat_index().rename("support_vector"))

    @property
    def kernel_weights(self) -> pd.Series:
        """Each kernel's weight, by name. A kernel that was dropped has exactly zero."""
        names = pd.Index([kernel.name for kernel in self.kernels], name="kernel")
        return pd.Series(self.weights, names, name="weight", copy=True)

    @property
    def kernel_table(self) -> pd.DataFrame:
        """Each kernel's group, weight and the norm of its part of the score."""
        table = self.kernel_weights.to_frame().assign(norm=self.norms)
        if any(kernel.group is not None for kernel in self.kernels):
            table.insert(0, "group", [kernel.group for kernel in self.kernels])
        return table

    @property
    def error_rate(self) -> float:
        """The share of the fit's own rows that get a wrong class. A reject is not an error."""
        if self.kept_rates is not None:
            return self.kept_rates[0]
        decided = self.rule.decide(self.scores)
        return float(np.mean((decided >= 0) & (decided != self.response.values)))

    @property
    def reject_rate(self) -> float:
        """The share of the fit's own rows that are rejected."""
        if self.kept_rates is not None:
            return self.kept_rates[1]
        return float(np.mean(self.rule.decide(self.scores) < 0))

    @property
    def params(self) -> Any:
        """With linear kernels, the score's slope in each column, in the user's units."""
        if not self._linear:
            raise AttributeError("Only linear kernels have params. See table for the coefficients.")
        coding = self.inputs.coding
        slopes = np.zeros((len(self.scores), len(coding.labels)))
        slopes[:, self.inputs.columns] = self._slopes()
        labelled = coding.named or len(slopes) > 1
        return self._by_row(slopes, pd.Index(coding.labels) if labelled else None)

    @property
    def intercept(self) -> Any:
        """The score's constant. With linear kernels it goes with `params`, in the user's units."""
        values = self.offset - (self._slopes() @ self.inputs.center if self._linear else 0)
        return pd.Series(values, list(self.response.classes)) if len(values) > 1 else values.item()

    @property
    def fittedvalues(self) -> Any:
        return self.predict()

    @property
    def resid(self) -> Any:
        """A class's indicator less its probability or, lacking one, its decision (reject: 0.5)."""
        observed = self.rule.signs(self.response) > 0
        if self.rule.estimates_probability:
            fitted = self.rule.probabilities(self.scores)
        else:
            decided = self.rule.decide(self.scores)
            positive = np.arange(len(self.response.classes))[-len(observed) :, None]
            fitted = np.where(decided < 0, 0.5, decided == positive)
        return self._by_row(observed - fitted, self._index)

    def predict(self, exog: Any = None, *, which: str | None = None) -> Any:
        """Predict for new rows, or for those of the fit.

        Args:
            exog: A frame with the columns by name, or an array with every column. For a
                precomputed kernel, its values between the new rows and the rows first given.
            which: "class" gives a label, or "reject" in the grey zone of the double hinge.
                "linear" gives the score. "mean" gives the probability of the positive class, or
                of each of many, and "probabilities" always a column for each; only the squared
                hinge and the truncated logistic have them. The latter's are clipped to its
                interval, so an end of it is only a bound. "bounds" gives the columns `lower` and
                `upper`. The default is "mean" where the loss has it, and otherwise "class".
        """
        if which is None:
            which = "mean" if self.rule.estimates_probability else "class"
        check_choice("which", which, ("class", "linear", "mean", "probabilities", "bounds"))
        if exog is None:
            scores = self.scores.copy()
            index = self._index
        else:
            scores, index = self._score(exog)
        classes = self.response.classes
        if which == "linear":
            return self._by_row(scores, index)
        if which == "class":
            decided = self.rule.decide(scores)
            labels = self.response.label(decided)
            if self.rule.rejects:
                labels = np.where(decided < 0, REJECT, labels.astype(object))
            return self._by_row(labels, index)
        if which == "bounds":
            ends = dict(zip(("lower", "upper"), self.rule.bounds(scores), strict=True))
            if len(scores) == 1:
                return pd.DataFrame({name: end[0] for name, end in ends.items()}, index)
            return pd.concat({name: self._by_row(end, index) for name, end in ends.items()}, axis=1)
        chances = self.rule.probabilities(scores)
        if which == "probabilities" and len(chances) == 1:
            chances = np.vstack([1 - chances, chances])
        return self._by_row(chances, index, name=classes[1])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_support} of {self.nobs} rows are support vectors>"

    def _live(self) -> list[tuple[int, Kernel, float]]:
        """The position, kernel and multiplier of each kernel that has weight."""
        factors = self.weights * self.scales
        return [(m, kernel, factors[m]) for m, kernel in enumerate(self.kernels) if factors[m] > 0]

    @property
    def _linear(self) -> bool:
        return all(kernel.kind == "linear" for _, kernel, _ in self._live())

    def _slopes(self) -> np.ndarray:
        factors = np.zeros(self.vectors.shape[1])
        for _, kernel, factor in self._live():
            factors[slice(None) if kernel.columns is None else kernel.columns] += factor
        return self.coefficients @ self.vectors * factors / self.inputs.scale

    def score_at(self, examples: np.ndarray) -> np.ndarray:
        """The scores of standardised examples, laid out as `vectors` is."""
        grams = [kernel.between(examples, self.vectors) for _, kernel, _ in self._live()]
        mixed = MixedGram(grams, np.array([factor for _, _, factor in self._live()]))
        return mixed.times(self.coefficients.T).T + self.offset[:, None]

    def _score(self, exog: Any) -> tuple[np.ndarray, pd.Index | None]:
        if self.kernels[0].kind != "precomputed":
            used, _, index = self.inputs.read(exog)
            return self.score_at(used.T), index
        matrices = matrices_in(exog, len(self.kernels))
        scores = self.offset[:, None]
        for m, _, factor in self._live():
            values, _, index = self.inputs.read(matrices[m])
            scores = scores + factor * self.coefficients @ values
        return scores, index
