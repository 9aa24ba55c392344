"""How sure a fit is. Arrays have an entry for each feature or group that can be selected."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

LEVEL = 0.95  # a finding's least probability
PURITY = 0.5  # the least absolute correlation between two members of a credible set
UNSETTLED = 0.05  # chains disagree if a probability has a larger standard error
# In choosing discoveries, a true set of k features counts 1 + _NARROWNESS / k.
_NARROWNESS = 0.25


@dataclass(frozen=True)
class Start:
    """The design's columns that the search found, and neurons softplus(weights . x + biases)."""

    columns: np.ndarray
    weights: np.ndarray
    biases: np.ndarray


@dataclass(frozen=True)
class Sets:
    """The credible sets. Set k has the `members` from `starts[k]`, likeliest first.

    Only a file of version 0.2.0 has a second probability, `given_background`.
    """

    members: np.ndarray
    starts: np.ndarray
    probability: np.ndarray
    lower_bound: np.ndarray
    purity: np.ndarray
    given_background: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.probability)

    def __getitem__(self, k: int) -> np.ndarray:
        return self.members[self.starts[k] : self.starts[k + 1]]


@dataclass(frozen=True)
class Association:
    """Each feature's statistic alone, with its family-wise p-value and its q-value."""

    statistic: np.ndarray
    p_adjusted: np.ndarray
    q_value: np.ndarray


@dataclass(frozen=True)
class Marginal:
    """Each column of `exog` alone, given the covariates. `spread` is its sd.

    Of several classes, `classes` holds the place of the one that the figures are for.
    """

    estimate: np.ndarray
    std_error: np.ndarray
    p_value: np.ndarray
    spread: np.ndarray
    classes: np.ndarray | None


@dataclass(frozen=True)
class Confidence:
    """The posterior's summaries. The first `found` of `sets` are the findings.

    Attributes:
        names: Those of the features, or with `groups=` of the groups.
        of_feature: Each column of `exog`'s place among them, or -1 if it has none.
        probability: Each one's posterior inclusion probability.
        errors: Its Monte Carlo standard error, from the spread between the halves of the chains.
        acceptance: The share of each of the sampler's moves that was accepted.
    """

    names: tuple[Any, ...]
    of_feature: np.ndarray
    probability: np.ndarray
    errors: np.ndarray
    sets: Sets
    found: int
    background_share: float
    acceptance: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of_nothing(cls) -> "Confidence":
        nothing = np.zeros(0)
        sets = Sets(np.zeros(0, int), np.zeros(1, int), nothing, nothing, nothing)
        return cls((), np.zeros(0, int), nothing, nothing, sets, 0, 0.0)

    @property
    def caution(self) -> str | None:
        if (error := self.errors.max(initial=0)) <= UNSETTLED:
            return None
        return (
            "The chains behind the findings disagree: the probability of "
            f"{self.names[self.errors.argmax()]} has a standard error of {error:.2f}. Findings "
            "allow for such errors, so some may be missing. Fit again with effort=10, and if this "
            "warning stays, treat the probabilities as rough."
        )

    def without_sets(self) -> "Confidence":
        return replace(self, sets=self.of_nothing().sets, found=0)

    def frame(self, chosen: Any) -> pd.DataFrame:
        """The sets at these positions."""
        sets = self.sets
        chosen = np.array(chosen, dtype=int)
        members = [[self.names[j] for j in sets[k]] for k in chosen]
        columns = {
            "members": pd.Series(members, dtype=object).to_numpy(),
            "probability": sets.probability[chosen],
            "purity": sets.purity[chosen],
        }
        if sets.given_background is not None:
            columns["probability_given_background"] = sets.given_background[chosen]
        return pd.DataFrame(columns, pd.Index([names[0] for names in members], name="feature"))

    def discoveries(self, fdr: float) -> pd.DataFrame:
        """The best disjoint sets whose expected false share is at most `fdr`.

        An integer program maximises the expected number of true sets, with a bonus for narrow ones,
        as in Spector and Janson's BLiP. Each set's probability is taken at its lower bound.
        """
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import csc_array

        sets = self.sets
        if not len(sets):
            return self.frame([])
        members = csc_array((np.ones(len(sets.members)), sets.members, sets.starts))
        disjoint = LinearConstraint(members, ub=1)
        within_fdr = LinearConstraint(1 - sets.lower_bound - fdr, ub=0)
        gains = sets.lower_bound * (1 + _NARROWNESS / np.diff(sets.starts))
        best = milp(-gains, constraints=[disjoint, within_fdr], integrality=1, bounds=Bounds(0, 1))
        chosen = np.flatnonzero(best.x > 0.5)
        order = np.lexsort((-sets.probability[chosen], np.diff(sets.starts)[chosen]))
        return self.frame(chosen[order])
