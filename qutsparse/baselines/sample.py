"""What a method of the user's own is given, and what it may return, here and in a study."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError


@dataclass(frozen=True)
class Sample:
    """What a scenario returns and a method receives.

    Attributes
    ----------
    y, X
        The response and the features (an array or a data frame).
    support
        The true needles. Give names, column positions or a mask; it is kept as a mask.
    X_new, truth_new
        New points and the noiseless truth there: the mean, the rate at no offset, the class
        probabilities, or the log relative hazard. Without them there is no prediction error.
    arguments
        Further arguments for the model, such as `family`, `status`, `unpenalized` or `strata`.
    layers
        The true network as (weights, biases) per layer, where the truth is a network.
    seed
        A seed for the method's own randomness. The runner sets it.
    """

    y: Any
    X: Any
    support: Any = ()
    X_new: Any = None
    truth_new: Any = None
    arguments: dict[str, Any] = field(default_factory=dict)
    layers: list[tuple[np.ndarray, np.ndarray]] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "support", self._mask(self.support))

    @property
    def needles(self) -> list[str]:
        """The names of the true needles."""
        names = self._names()
        return [names[j] for j in np.flatnonzero(self.support)]

    def _names(self) -> list[str]:
        if hasattr(self.X, "columns"):
            return [str(name) for name in self.X.columns]
        return [f"x{j + 1}" for j in range(self.X.shape[1])]

    def _mask(self, columns: Any) -> np.ndarray:
        """One boolean per column, from names, positions or a mask."""
        width = self.X.shape[1]
        chosen = np.atleast_1d(list(columns) if isinstance(columns, set) else columns)
        if chosen.dtype == bool and chosen.shape == (width,):
            return chosen
        if chosen.dtype.kind in "UO" and set(chosen) <= set(self._names()):
            return np.isin(self._names(), chosen)
        positions = chosen.dtype.kind in "iu" and len(set(chosen.flat)) == chosen.size
        if not chosen.size or (positions and chosen.min() >= 0 and chosen.max() < width):
            return np.isin(np.arange(width), chosen)
        raise InputError(
            f"Expected names of columns, distinct positions below {width} or {width} booleans, "
            f"but got {str(columns)[:80]}."
        )


@dataclass(frozen=True)
class Selection:
    """A method's answer: names, positions or a mask, and predictions at `sample.X_new`."""

    support: Any
    predictions: Any = None


def as_selection(answer: Any, sample: Sample) -> Selection:
    """Read a results object, a fitted scikit-learn estimator or a bare set of columns."""
    if isinstance(answer, Selection):
        return answer
    if hasattr(answer, "support"):
        support = answer.support
    elif hasattr(answer, "get_support"):
        support = answer.get_support()
    elif hasattr(answer, "coef_"):
        support = np.atleast_2d(answer.coef_ != 0).any(axis=0)
    else:
        return Selection(answer)
    predict = getattr(answer, "predict_proba", None) or getattr(answer, "predict", None)
    if predict is None or sample.X_new is None:
        return Selection(support)
    response = getattr(answer, "response", None)
    has_offset = "offset" in getattr(response, "extras", ())
    rates = {"offset": 0.0} if has_offset else {}
    return Selection(support, predict(sample.X_new, **rates))
