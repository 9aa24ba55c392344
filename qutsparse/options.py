"""Checks on arguments other than the data, and the options that every selecting fit shares."""

import math
import numbers
import secrets
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .errors import InputError

# With fewer simulated values than this beyond the quantile, the threshold is mostly noise.
FEWEST_TAIL_DRAWS = 5
_MOST_DRAWS = 100_000_000


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_count(name: str, value: Any, least: int = 1) -> int:
    """A whole number of at least `least`. 20.0 counts as 20."""
    if not is_number(value) or value != int(value) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    if not is_number(value) or value < 0 or (value == 0 and not or_zero):
        kind = "zero or a positive number" if or_zero else "a positive number"
        raise InputError(f"{name} must be {kind}, not {value!r}.")
    return float(value)


def check_tol(tol: Any) -> float:
    if check_positive("tol", tol) >= 1:
        raise InputError(f"tol is a share of the objective, so it must be below 1, not {tol}.")
    return float(tol)


def check_hidden(hidden: Any) -> tuple[int, ...]:
    widths = tuple(hidden) if isinstance(hidden, list | tuple | np.ndarray) else (hidden,)
    if not widths:
        raise InputError("hidden needs at least one width. For a linear model use SparseLinear.")
    return tuple(check_count("Each width in hidden", width) for width in widths)


def check_fdr(fdr: Any) -> None:
    if not is_number(fdr) or not 0 < fdr < 1:
        raise InputError(
            f"fdr is a share of false sets, so it must lie between 0 and 1, not {fdr!r}."
        )


def check_seed(seed: Any) -> int:
    """The seed to use and report. None draws a fresh one."""
    return secrets.randbelow(2**31) if seed is None else check_count("seed", seed, least=0)


def check_jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and (not is_number(n_jobs) or n_jobs != int(n_jobs) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)


@dataclass(frozen=True)
class FitOptions:
    """The arguments of `fit` that the selecting models share. Build it with `checked`."""

    alpha: float = 0.05
    lam: float | str | None = None
    seed: int = 0
    n_jobs: int | None = None
    progress: bool | None = None
    null: str = "permutation"
    draws: int | None = None
    folds: Any = None
    effort: float = 1.0

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> "FitOptions":
        """Pick these options out of the arguments of a model's `fit`, and check them."""
        return cls.checked(**{own.name: arguments[own.name] for own in fields(cls)})

    @classmethod
    def checked(cls, **given: Any) -> "FitOptions":
        alpha, lam, seed, n_jobs, progress, null, draws, folds, effort = vars(cls(**given)).values()
        if not is_number(alpha) or not 0 < alpha < 1:
            raise InputError(
                f"alpha is the chance of a false alarm, so it must lie between 0 and 1, not "
                f"{alpha!r}. To set the penalty, use lam."
            )
        if isinstance(lam, str):
            if lam != "cv":
                raise InputError(f"lam must be a number, 'cv' or None, not {lam!r}.")
        elif lam is not None:
            lam = check_positive("lam", lam, or_zero=True)
        least = math.ceil(FEWEST_TAIL_DRAWS / alpha)
        if least > _MOST_DRAWS:
            raise InputError(f"alpha={alpha} is too small to simulate: it needs {least:,} draws.")
        if draws is not None:
            draws = check_count(f"At alpha={alpha}, draws", draws, least)
            if draws > _MOST_DRAWS:
                raise InputError(f"draws must be at most {_MOST_DRAWS:,}, not {draws:,}.")
        if hasattr(folds, "iloc"):  # its labels say which row has which fold
            folds = folds.squeeze().copy()
        elif folds is not None:
            folds = np.array(folds) if np.ndim(folds) else check_count("folds", folds, 2)
        check_choice("null", null, ("permutation", "gaussian"))
        shown = None if progress is None else bool(progress)
        seed = check_seed(seed)
        n_jobs = check_jobs(n_jobs)
        effort = check_positive("effort", effort)
        return cls(float(alpha), lam, seed, n_jobs, shown, null, draws, folds, effort)

    def refuse_idle_folds(self) -> None:
        """Raise if `folds` was given although nothing is cross-validated."""
        if self.folds is not None and self.lam != "cv":
            raise InputError("folds= is for lam='cv'. The threshold needs no cross-validation.")
