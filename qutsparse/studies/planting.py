"""A scenario that plants a known signal in the user's own features."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..baselines.sample import Sample
from ..design.containers import as_table
from ..design.design import FEWEST_ROWS
from ..design.groups import locate_covariates
from ..errors import InputError
from ..families import FAMILIES
from ..memory import require
from ..options import check_choice, check_count, check_positive
from .rows import Pilot

_CURVES = (np.abs, lambda z: np.maximum(z, 0), lambda z: np.tanh(2 * z), lambda z: z)
_SIZES = (0.6, 1.4)  # the range of a needle's effect, as multiples of `size`
_R_SQUARED = 0.7


@dataclass(frozen=True, eq=False)
class Planted:
    """A recipe for samples with the same features: call it with a seed or a NumPy generator.

    `candidates` are the positions of the columns that can hold a needle. With `n`, each sample
    has that many rows: some of those of `X`, or all of them and more that the `pilot` makes.
    """

    name: str
    X: Any
    candidates: np.ndarray
    needles: int
    r_squared: float
    size: float
    curved: bool
    family: str
    arguments: dict[str, Any]
    n: int | None = None
    pilot: Pilot | None = None

    def __call__(self, seed: int | np.random.Generator = 0) -> Sample:
        rng = np.random.default_rng(seed)
        table = as_table(self._features(rng))
        candidates = self.candidates
        if self.n is not None and self.pilot is None:  # a rare feature may be absent from few rows
            candidates = candidates[np.ptp(table.numbers(candidates), axis=1) > 0]
        columns = rng.choice(candidates, self.needles, replace=False)
        terms = _standardised(table.numbers(columns))
        for place, z in enumerate(terms if self.curved else ()):
            bent = _CURVES[place % len(_CURVES)](z)
            # A column with two equally common values has no curve, so its line stays.
            if np.ptp(bent) > 1e-9:
                terms[place] = _standardised(bent[None])[0]
        sizes = rng.choice([-1, 1], self.needles) * rng.uniform(*_SIZES, self.needles)
        score = self.size * sizes @ terms
        noise_sd = score.std() * math.sqrt(1 / self.r_squared - 1) if self.needles else 1.0
        noise = noise_sd * rng.standard_normal(len(score))
        y, outcome = FAMILIES[self.family].draw(rng, score, noise)
        return Sample(y, table.data, columns, arguments=self.arguments | outcome)

    def _features(self, rng: np.random.Generator) -> Any:
        table = as_table(self.X)
        count = len(table.index)
        if self.n is None:
            return self.X.copy()
        if self.pilot is None:
            return table.take(np.sort(rng.choice(count, self.n, replace=False))).data
        new, parents = self.pilot.rows(self.n - count, rng)
        values = np.vstack([table.numbers(self.candidates).T, new])
        X = table.take(np.append(np.arange(count), parents)).data
        if not isinstance(X, pd.DataFrame):
            X = np.array(X.toarray() if table.sparse else X, float)
            X[:, self.candidates] = values
            return X
        made = pd.DataFrame(values, columns=X.columns[self.candidates])
        others = X.drop(columns=made.columns).reset_index(drop=True)
        return pd.concat([others, made], axis=1)[X.columns]


def planted(
    exog: Any,
    needles: int = 3,
    r_squared: float | None = None,
    *,
    curved: bool = False,
    family: str = "gaussian",
    size: float = 1.0,
    unpenalized: Any = None,
    name: str = "planted",
    n: int | None = None,
) -> Planted:
    """A scenario that makes a response from a few columns of `exog`, chosen afresh in each run.

    Each needle is standardised, and gets a random sign and a size from 0.6 to 1.4 times `size`.
    Their sum is the mean, its log, the log odds or the log relative hazard.

    Args:
        exog: The features. Needles go in the numeric columns that vary.
        needles: How many to plant. With none, the study measures false alarms.
        r_squared: The share of a numeric response's variance that they explain; 0.7 by default.
        curved: Whether they act as abs(z), max(z, 0), tanh(2z) and z in turn, and not as lines.
        family: Any of the models' own. "multinomial" has three classes and "ordinal" four.
        size: Sets the strength of the signal for every family but the Gaussian.
        unpenalized: Covariates, which hold no needle and which the methods adjust for.
        name: The start of the scenario's label.
        n: The rows of each sample, if not those of `exog`. Further rows have its correlations.
    """
    needles = check_count("needles", needles, least=0)
    size = check_positive("size", size)
    numeric = FAMILIES[check_choice("family", family, FAMILIES)].planted_by == "r_squared"
    if r_squared is not None and not numeric:
        raise InputError(f"r_squared is for a numeric response. For family={family!r}, use size=.")
    share = _R_SQUARED if r_squared is None else check_positive("r_squared", r_squared)
    if share > 1:
        raise InputError(f"r_squared is a share of the variance, so at most 1, not {r_squared}.")
    table = as_table(exog)
    covariates = np.isin(np.arange(len(table.names)), locate_covariates(unpenalized, table))
    places = np.flatnonzero(table.numeric & ~covariates)
    blocks = map(table.numbers, np.array_split(places, 1 + len(places) * len(table.index) // 10**7))
    with np.errstate(invalid="ignore"):
        ranges = np.concatenate([np.ptp(block, axis=1) for block in blocks])
    if len(gaps := places[~np.isfinite(ranges)]):
        raise InputError(
            f"The column {table.names[gaps[0]]!r} has a missing or infinite value. Fill it in, or "
            "leave out the row or the column."
        )
    candidates = places[ranges > 0]
    if needles > len(candidates):
        raise InputError(
            f"Cannot plant {needles} needles: exog has {len(candidates)} numeric columns that vary."
        )
    label = f"{name}({needles}, {share:g})" if numeric and needles else f"{name}({needles})"
    if curved:
        label += " curved"
    if not numeric:
        label += f" {family}"
    if size != 1:
        label += f" size={size:g}"
    arguments = {"unpenalized": covariates} if covariates.any() else {}
    scenario = Planted(
        label, table.data, candidates, needles, share, size, curved, family, arguments
    )
    if n is None:
        return scenario
    n = check_count("n", n, FEWEST_ROWS)
    if n <= len(table.index):
        return replace(scenario, name=f"{label} n={n}", n=n)
    require(24 * n * len(table.names), f"Samples of {n:,} x {len(table.names):,} values")
    pilot = Pilot.of(table.numbers(candidates).T)
    independent = arguments | {"clusters": False}  # rows with one parent are no replicates
    return replace(scenario, name=f"{label} n={n}", n=n, pilot=pilot, arguments=independent)


def _standardised(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
