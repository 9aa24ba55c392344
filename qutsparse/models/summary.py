"""The linear model of a region's summary statistics, and its results."""

import os
from dataclasses import dataclass
from typing import IO, Any

from ..errors import InputError
from ..fitted.finemapped import FineMapped
from ..genetics.finemapping import finemap
from ..genetics.region import Region
from ..kernels.threads import on_threads
from ..options import FitOptions


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SummaryResults(FineMapped):
    __doc__ = FineMapped.__doc__

    def summary(self) -> Any:
        """A statsmodels `Summary` that leads with the answer in sentences."""
        from ..results.finemapping import summarise_region

        return summarise_region(self)

    def plot(self, kind: str | None = None) -> Any:
        """A matplotlib figure: "findings", which is the default, or "null"."""
        from ..results.plots.null import plot_null
        from ..results.plots.region import plot_region

        if kind not in (None, "findings", "null"):
            raise InputError(f"This fit has no plot {kind!r}. It has 'findings', 'null'.")
        return plot_null(self.threshold, self.passed) if kind == "null" else plot_region(self)

    def save(self, path: str | os.PathLike[str] | IO[bytes], *, remove_data: bool = True) -> None:
        """Write a file for `qutsparse.load`. It holds the z-scores, and never the LD or a panel."""
        from ..storage import archive

        archive.write(self, path)


@dataclass(frozen=True, eq=False, repr=False)
class SummaryModel:
    """What `SparseLinear.from_summary` gives."""

    region: Region
    background: bool

    def fit(
        self,
        *,
        alpha: float = 0.05,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        draws: int | None = None,
        effort: float = 1.0,
    ) -> SummaryResults:
        """The arguments are those of `SparseLinear.fit`."""
        options = FitOptions.checked(
            alpha=alpha,
            seed=seed,
            n_jobs=n_jobs,
            progress=progress,
            null="gaussian",
            draws=draws,
            effort=effort,
        )
        with on_threads(options.n_jobs):
            return SummaryResults(**vars(finemap(self.region, self.background, options)))

    def __repr__(self) -> str:
        return f"<SummaryModel: {len(self.region.z)} variants in {self.region.nobs} people>"
