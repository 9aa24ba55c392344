"""What a fit of summary statistics found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..options import check_fdr
from ..thresholds.quantile import TIE, Threshold
from .confidence import Confidence


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FineMapped:
    """The variants of one region.

    Attributes:
        threshold: The absolute z that the strongest variant must pass.
        nobs: The people behind the z-scores. `reference` are those behind the LD, if that is known.
        mismatch: The share of the z-scores' variance that does not follow the LD.
        notes: What deserved a look in the data.
    """

    confidence: Confidence
    z: np.ndarray
    p_adjusted: np.ndarray
    consistent: np.ndarray
    threshold: Threshold
    nobs: int
    reference: int | None
    mismatch: float
    sites: pd.DataFrame | None
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return (self.threshold.observed or 0) > self.threshold.lam * (1 + TIE)

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each credible set: `members`, of which one matters with this `probability`."""
        return self._located(self.confidence.frame(range(self.confidence.found)))

    def discoveries(self, fdr: float = 0.1) -> pd.DataFrame:
        """As `findings`, with as many and as narrow sets as keep the false share within `fdr`."""
        check_fdr(fdr)
        return self._located(self.confidence.discoveries(fdr))

    @property
    def needles(self) -> list[Any]:
        """Each finding's likeliest variant. With signal but no finding, the likeliest of all."""
        confidence = self.confidence
        if confidence.found or not self.passed:
            return self.findings.index.tolist()
        return [confidence.names[confidence.probability.argmax()]]

    @property
    def features(self) -> pd.DataFrame:
        """A row for each variant. One that is not `consistent` with its neighbours was left out."""
        confidence = self.confidence
        names = pd.Index(confidence.names, name="feature")
        roles = np.full(len(names), "", object)
        for k in range(confidence.found):
            roles[confidence.sets[k]] = "stand-in"
        roles[names.isin(self.needles)] = "needle"
        columns = {"probability": confidence.probability, "z": self.z}
        columns |= {"p_adjusted": self.p_adjusted, "role": roles, "consistent": self.consistent}
        return self._located(pd.DataFrame(columns, names))

    @property
    def background_share(self) -> float:
        """The share of the trait's variance that the region's modules and tiny effects carry."""
        return self.confidence.background_share

    def _located(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.sites is None:
            return frame
        sites = self.sites.reindex(frame.index).drop(columns="other_allele", errors="ignore")
        return pd.concat([sites, frame], axis=1)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.confidence.found} found in {len(self.z)} variants>"
