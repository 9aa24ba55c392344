"""The parts of an answer that a fit works out when it is first asked."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of
from ..kernels.threads import on_threads
from .confidence import Association, Confidence, Marginal
from .estimates import Estimates
from .incidence import Competitor
from .modules import Module
from .predictor import Average, Predictor
from .treatment import Modification

# For a model that an earlier release saved, by whether it has findings.
_NEED_A_NEW_FIT = {
    False: "This model was saved before findings existed. Findings, features, effects, the "
    "background and the averaged prediction need a new fit.",
    True: "This model was saved before modules existed. Modules, curves, the volcano plot and "
    "validation need a new fit.",
}


@dataclass
class Answers:
    """What is worked out on first use, and then kept. `pending` has a method that gives each."""

    confidence: Confidence | None = None
    association: Association | None = None
    average: Average | None = None
    pending: Any = None
    estimates: Estimates | None = None
    modules: list[Module] | None = None
    marginal: Marginal | None = None
    covariates_only: Predictor | None = None
    modification: Modification | None = None
    changing_hazards: pd.DataFrame | None = None
    competitors: list[Competitor] | None = None

    def has(self, name: str) -> bool:
        """False for a model that an earlier release saved without it."""
        return self.pending is not None or getattr(self, name) is not None

    def get(self, name: str) -> Any:
        if getattr(self, name) is None:
            if self.pending is None:
                raise InputError(_NEED_A_NEW_FIT[self.available])
            with on_threads(self.pending.options.n_jobs):
                value = getattr(self.pending, name)()
                setattr(self, name, value)
            warn_of(filter(None, [getattr(value, "caution", None)]))
        return getattr(self, name)

    @property
    def available(self) -> bool:
        return self.has("confidence")

    def without_rows(self) -> "Answers":
        self.complete()
        average = self.average and Average(self.average.predictor, np.empty((0, 0)))
        competitors = self.competitors and [own.without_rows() for own in self.competitors]
        return replace(self, average=average, competitors=competitors, pending=None)

    def complete(self) -> None:
        """Work out every part that is still pending."""
        if self.pending:
            for own in fields(self):
                self.get(own.name)
