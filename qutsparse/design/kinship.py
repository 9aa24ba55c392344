"""The argument `background`, and what a fit makes of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..matrix.bed import Bed
from ..wording import plain
from .labels import as_text, line_up

# These shares of the largest entry and eigenvalue allow for a file's rounding.
_ASYMMETRY = 1e-4
_NEGATIVE = 1e-3
_MOST_CHECKED = 3000  # of more rows than this, evenly spaced ones are checked for definiteness


@dataclass(frozen=True)
class Hidden:
    """An estimated background, as the threshold and the search allow for it.

    Attributes:
        factors: Its strongest directions, which are adjusted for as batches are.
        axes: The weaker ones, orthonormal, along which the noise has `spreads` times its usual sd.
        assessment: The posterior that these came from, so that the findings need no second one.
    """

    factors: np.ndarray
    axes: np.ndarray
    spreads: np.ndarray
    assessment: Any = None

    def take(self, rows: np.ndarray) -> "Hidden":
        """The background of some rows. It drops the axes, which would not be orthonormal there."""
        return Hidden(self.factors[:, rows], self.axes[:0, rows], self.spreads[:0])

    def stretch(self, noise: np.ndarray, power: float) -> np.ndarray:
        """Scale `noise` along each axis by its spread to this `power`.

        A power of 1 gives independent noise the background's covariance, and -1 whitens it again.
        """
        axes = self.axes.astype(noise.dtype)
        change = (self.spreads**power - 1).astype(noise.dtype)
        return noise + (noise @ axes.T * change) @ axes


def setting_of(given: Any) -> bool | str:
    """Read `background` as "auto", False or True. A kinship matrix means True."""
    if given is None or isinstance(given, str):
        return "auto"
    return bool(given) if isinstance(given, bool | np.bool_) else True


def of_samples_kept(given: Any, calls: Any) -> Any:
    """A kinship without labels for every sample of a .fam, cut to those that `calls` still have.

    GEMMA writes such a kinship. Any other `background`, or other features, leave it as it is.
    """
    if not isinstance(calls, Bed) or len(calls.rows) == calls.whole[0]:
        return given
    everyone = pd.RangeIndex(calls.whole[0])
    axes = given.axes if isinstance(given, pd.DataFrame) else []
    if np.shape(given) != (len(everyone),) * 2 or not all(map(everyone.equals, axes)):
        return given
    values = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
    return values[np.ix_(calls.rows, calls.rows)]


def read_kinship(given: Any, index: pd.Index, indexed: bool, kept: np.ndarray) -> np.ndarray | None:
    """The kinship of the rows `kept`, or None if `given` is only a setting."""
    if given is None or isinstance(given, bool | np.bool_):
        return None
    if isinstance(given, str) and given == "auto":
        return None
    if len(shape := np.shape(given)) != 2:
        raise InputError(
            "background must be 'auto', True, False or a kinship matrix with a row and a column "
            f"for each sample, not {f'an array of shape {shape}' if shape else repr(given)}."
        )
    if shape[0] != shape[1]:
        raise InputError(
            f"The kinship must be square, but it has {shape[0]} rows and {shape[1]} columns."
        )
    rows, columns = _places(given, index, indexed)
    try:
        values = np.asarray(given.toarray() if hasattr(given, "toarray") else given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The kinship must hold numbers: {error}.") from None
    kinship = values[np.ix_(rows[kept], columns[kept])]
    labels = index[kept]
    _check(kinship, labels)
    kinship /= kinship.diagonal().max()
    return kinship


def _places(given: Any, index: pd.Index, indexed: bool) -> list[np.ndarray]:
    """Where each sample is among the kinship's rows, and among its columns."""
    axes = [given.index, given.columns] if isinstance(given, pd.DataFrame) else []
    named = [axis for axis in axes if not axis.equals(pd.RangeIndex(len(axis)))]
    if not named or not indexed:
        if (size := np.shape(given)[0]) != len(index):
            raise InputError(f"The kinship has {size} rows, but the data have {len(index)}.")
        if not named:
            return [np.arange(size)] * 2
    # Both axes were labelled on purpose, so even numbers in another order are labels.
    wanted = as_text(index if indexed else named[0])
    return [
        line_up(as_text(own), wanted, "the kinship", "the data") for own in (named[0], named[-1])
    ]


def _check(kinship: np.ndarray, labels: pd.Index) -> None:
    def pair(a: Any, b: Any) -> str:
        return f"{kinship[a, b]:g} in row {plain(labels[a])!r}, column {plain(labels[b])!r}"

    for a, row in enumerate(kinship):
        if not (finite := np.isfinite(row)).all():
            raise InputError(f"The kinship must be finite, but it has {pair(a, finite.argmin())}.")
    if not (largest := max(kinship.max(), -kinship.min())):
        raise InputError("The kinship is zero everywhere. Leave background out.")
    for a, row in enumerate(kinship):
        if (gaps := np.abs(row - kinship[:, a])).max() > _ASYMMETRY * largest:
            b = int(gaps.argmax())
            raise InputError(
                f"The kinship must be symmetric, but it has {pair(a, b)} and {pair(b, a)}."
            )
    step = 1 + (len(kinship) - 1) // _MOST_CHECKED
    values = np.linalg.eigvalsh(kinship[::step, ::step])
    if values[0] < -_NEGATIVE * values[-1] or kinship.diagonal().max() <= 0:
        raise InputError(
            f"The kinship must be positive semi-definite, but it has the eigenvalue "
            f"{values[0]:.3g} beside a largest of {values[-1]:.3g}. Is it a matrix of distances?"
        )
