"""A support vector machine's kernels, as a fit keeps them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..design.containers import as_table
from ..errors import InputError
from ..kernels.svm_gram import Gram, KernelFunction

# The numbers that each kind of kernel takes.
SETTINGS = {
    "linear": (),
    "polynomial": ("gamma", "degree", "coef0"),
    "gaussian": ("gamma",),
    "precomputed": (),
}


@dataclass(frozen=True)
class Kernel:
    """A kernel of the standardised columns at the positions `columns`; None means all of them."""

    name: str
    group: Any
    kind: str
    gamma: float
    degree: int
    coef0: float
    columns: np.ndarray | None

    def settings(self) -> dict[str, Any]:
        """Its kind and numbers, with its name if that says more."""
        named = {} if self.name == self.kind else {"name": self.name}
        numbers = {key: getattr(self, key) for key in SETTINGS[self.kind]}
        return {"kernel": self.kind} | named | numbers

    def between(self, left: np.ndarray, right: np.ndarray) -> Gram:
        """The kernel matrix of two sets of examples, each with one example to a row."""
        if self.columns is not None:
            left = left[:, self.columns]
            right = right[:, self.columns]
        return KernelFunction(self.kind, self.gamma, self.degree, self.coef0).between(left, right)


def number_groups(kernels: tuple[Kernel, ...]) -> np.ndarray:
    """Each kernel's group, from 0. A kernel with none is a group of its own."""
    codes = pd.factorize(pd.Series([kernel.group for kernel in kernels], dtype=object))[0]
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def matrices_in(exog: Any, count: int | None = None) -> list[Any]:
    """The precomputed matrices in `exog`: one, a list of them, or a stack along the first axis."""
    if isinstance(exog, list | tuple):
        several = len(exog) > 0 and np.ndim(exog[0]) == 2
    else:
        several = getattr(exog, "ndim", 2) == 3
    matrices = list(exog) if several else [exog]
    if count is not None and len(matrices) != count:
        raise InputError(
            f"There are {count} precomputed kernels, so exog must hold {count} matrices, not "
            f"{len(matrices)}."
        )
    if several and len(heights := {len(as_table(matrix).index) for matrix in matrices}) > 1:
        raise InputError(f"The precomputed kernels differ in their rows: {sorted(heights)}.")
    return matrices
