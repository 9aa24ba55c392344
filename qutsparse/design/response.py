"""The response of each family, checked and coded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..records import record
from .coding import as_numbers, label_codes, sorted_labels
from .wording import listed

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")
# One member of a class, or one event, can always be explained by some feature.
_SMALLEST_CLASS = 2


@record("response")
@dataclass(frozen=True)
class Response:
    """`values` holds numbers, positions in `classes`, or survival times with their `status`.

    Classes are sorted by label. With two, the second is the positive one.
    """

    family: str
    name: Any
    values: np.ndarray
    classes: tuple[Any, ...] = ()
    status: np.ndarray | None = None

    @property
    def labels(self) -> np.ndarray:
        """The response as the user gave it."""
        return self.label(self.values) if self.classes else self.values

    def label(self, codes: np.ndarray) -> np.ndarray:
        """The class labels at the given positions."""
        return pd.Series(self.classes).to_numpy()[codes.astype(int)]

    def take(self, rows: np.ndarray) -> "Response":
        status = None if self.status is None else self.status[rows]
        return replace(self, values=self.values[rows], status=status)

    def without_empty_classes(self) -> "Response":
        if not self.classes:
            return self
        present, codes = np.unique(self.values, return_inverse=True)
        classes = tuple(self.classes[int(code)] for code in present)
        return replace(self, values=codes.astype(float), classes=classes)

    def check(self) -> None:
        """Refuse a response that nothing could be learned from."""
        if self.classes:
            self._check_classes()
        elif self.status is not None:
            if self.status.sum() < _SMALLEST_CLASS:
                raise InputError(
                    f"A survival fit needs at least {_SMALLEST_CLASS} events, but status marks "
                    f"{int(self.status.sum())} in {len(self.status)} rows."
                )
            if self.values.min() < 0:
                raise InputError(f"Survival times cannot be negative: {self.values.min():g}.")
            if self.status.all() and np.ptp(self.values) == 0:
                raise InputError("Every row has its event at the same time.")
        elif np.ptp(self.values) <= 4 * np.finfo(float).eps * np.abs(self.values).max():
            raise InputError(
                f"The response {self.name!r} is constant ({self.values[0]:g}), so there is "
                "nothing to explain."
            )

    def _check_classes(self) -> None:
        counts = np.bincount(self.values.astype(int), minlength=len(self.classes))
        order = np.argsort(counts, kind="stable")[:8]
        tally = ", ".join(f"{self.classes[k]!r}: {counts[k]}" for k in sorted(order))
        if len(counts) < 2:
            raise InputError(f"The response has only one class ({tally}). At least two are needed.")
        if self.family == "binomial" and len(counts) > 2:
            raise InputError(
                f"family='binomial' needs two classes, but the response has {len(counts)}: "
                f"{listed(self.classes)}. Use family='multinomial'."
            )
        if counts.min() < _SMALLEST_CLASS:
            raise InputError(
                f"Each class needs at least {_SMALLEST_CLASS} rows. The smallest have {tally}."
            )


def read_response(endog: pd.Series, family: str, status: pd.Series | None) -> Response:
    """Missing values come back as NaN, for the caller to refuse or drop."""
    name = "y" if endog.name is None else str(endog.name)
    if family == "cox" and status is None:
        raise InputError("family='cox' needs status=: 1 for an event, 0 for a censored time.")
    if family != "cox" and status is not None:
        raise InputError(f"status= belongs to family='cox', but the family is {family!r}.")
    if family in ("binomial", "multinomial"):
        classes = sorted_labels(endog)
        if np.inf in classes or -np.inf in classes:
            raise InputError(f"The response {name!r} has an infinite value, which is no class.")
        return Response(family, name, label_codes(endog, classes), classes)
    try:
        values = as_numbers(endog, f"The response {name!r}").copy()
    except InputError as error:
        if family == "cox" or endog.nunique() > len(endog) / 2:
            raise
        raise InputError(f"{error} For classes, use family='binomial' or 'multinomial'.") from None
    if status is None:
        return Response(family, name, values)
    events = as_numbers(status, "status").copy()
    if len(odd := np.setdiff1d(events[~np.isnan(events)], [0, 1])):
        raise InputError(f"status must be 1 for an event and 0 for censoring, not {listed(odd)}.")
    return Response(family, name, values, status=events)
