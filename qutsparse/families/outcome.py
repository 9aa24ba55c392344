"""A response as data: how it is read, checked, labelled and cut into rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..values import as_numbers


@dataclass(frozen=True)
class Outcome(ABC):
    """A response with its rows' weights.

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
    rows_per_batch: ClassVar = 8  # with fewer, the batches' effects cannot be estimated
    whole_sets: ClassVar = False  # whether folds must keep each of the `sets` together

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        """Read the response, and give its rows equal weights.

        Missing values come back as NaN, for the caller to refuse or drop.
        """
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
        """A copy that can name and predict the response, but holds no row and no label of a set."""
        return replace(self.take(np.zeros(0, int)), levels=())

    def with_positive(self, positive: Any, endog: pd.Series) -> Self:
        """The response with `positive` as the second of two classes. `endog` is it as given."""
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
        """Whether rows are (start, stop] intervals, of which a long survivor may have more."""
        return "entry" in self.extras

    def balance(self) -> tuple[np.ndarray | None, dict[Any, int]]:
        """A label for each row by which folds are stratified, or None; and counts by name.

        The counts are of the rows that a fit cannot do without, such as events or a class's
        members.
        """
        return None, {}
