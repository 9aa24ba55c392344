"""What the families of class labels share. Classes are sorted by label, unless one is chosen."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..errors import InputError, warn_of_data
from ..values import label_codes, sorted_labels
from ..wording import listed, plain
from .base import Response

_SMALLEST_CLASS = 2  # one member of a class can always be explained by some feature
_CLASSES_LISTED = 8  # in an error message, the rarest ones
SMALLEST_CHANCE = 1e-15  # a confident mistake then costs much, but not infinitely much


class Classes(Response):
    """A response whose `values` are positions in `classes`."""

    ratio_name = "odds ratio"

    @classmethod
    def read(cls, name: Any, endog: pd.Series, extras: dict[str, pd.Series]) -> Self:
        classes = sorted_labels(endog)
        if np.inf in classes or -np.inf in classes:
            raise InputError(f"The response {name!r} has an infinite value, which is no class.")
        return cls(name, label_codes(endog, classes), np.ones(len(endog)), classes)

    def check(self) -> None:
        counts = np.bincount(self.values.astype(int), minlength=len(self.classes))
        order = np.argsort(counts, kind="stable")[:_CLASSES_LISTED]
        tally = ", ".join(f"{self.classes[k]!r}: {counts[k]}" for k in sorted(order))
        if len(counts) < 2:
            raise InputError(f"The response has only one class ({tally}). At least two are needed.")
        if counts.min() < _SMALLEST_CLASS:
            raise InputError(
                f"Each class needs at least {_SMALLEST_CLASS} rows. The smallest have {tally}."
            )

    def without_empty_classes(self) -> Self:
        present, codes = np.unique(self.values, return_inverse=True)
        classes = tuple(self.classes[int(code)] for code in present)
        return replace(self, values=codes.astype(float), classes=classes)

    def with_positive(self, positive: Any, endog: pd.Series) -> Self:
        if len(self.classes) != 2:
            return super().with_positive(positive, endog)
        if positive is None:
            declared = endog.cat.categories if isinstance(endog.dtype, pd.CategoricalDtype) else ()
            order = tuple(one for one in map(plain, declared) if one in self.classes)
            if order == self.classes[::-1]:
                warn_of_data(
                    f"The positive class is {self.classes[1]!r}, which sorts last, though the "
                    f"levels put {self.classes[0]!r} last. Every sign follows from that. Choose "
                    f"with positive={self.classes[0]!r} or positive={self.classes[1]!r}."
                )
            return self
        code = label_codes(pd.Series([positive]), self.classes)[0] if np.isscalar(positive) else -1
        if code not in (0, 1):
            raise InputError(
                f"positive={positive!r} is not a class. They are {listed(self.classes)}."
            )
        return self if code else replace(self, values=1 - self.values, classes=self.classes[::-1])

    def label(self, codes: np.ndarray) -> np.ndarray:
        return pd.Series(self.classes).to_numpy()[codes.astype(int)]

    def balance(self) -> tuple[np.ndarray | None, dict[Any, int]]:
        return self.values, pd.Series(self.labels).value_counts().to_dict()

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=0)

    def scores_of(self, means: np.ndarray) -> np.ndarray:
        if means.min() < 0:
            raise InputError("its predictions are negative, so not probabilities.")
        return np.log(np.maximum(means, SMALLEST_CHANCE))

    def predict(self, scores: np.ndarray, which: str) -> tuple[np.ndarray, Any]:
        chances = self.mean(scores)
        return self.label(chances.argmax(axis=0)) if which == "class" else chances, None

    def ranking(self, scores: np.ndarray) -> dict[str, float]:
        """The area under the ROC curve, as the mean of each class against the rest."""
        from sklearn.metrics import roc_auc_score

        if not np.ptp(self.values):
            return {"auc": np.nan}
        keys = self.mean(scores) if len(scores) > 1 else np.vstack([-scores, scores])
        pairs = ((self.values == k, keys[int(k)]) for k in np.unique(self.values))
        return {"auc": np.mean([roc_auc_score(*own, sample_weight=self.weights) for own in pairs])}
