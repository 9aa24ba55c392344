"""From the charges to the needles: search, verify, and decide whether to report anything."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .charges import Charges
from .climb import climb, prune
from .evidence import Passes, stands_alone, verify
from .haystack import Haystack
from .model import Fit, Model, polish, refit
from .outliers import calmed
from .subsets import Starts, best_subsets


@dataclass(frozen=True)
class Finding:
    """`strengths` holds each group's evidence as a multiple of its charge, on a root scale."""

    fit: Fit
    objective: float
    strengths: dict[int, float]
    starts: Starts
    limits: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    """`leader` is the group with the largest statistic, and that statistic over the threshold."""

    hay: Haystack
    charges: Charges
    null: Fit
    leader: tuple[int, float]
    alpha: float
    passes: Passes

    def findings(self, starts: int | None, given: Model | None) -> Iterator[Finding]:
        """Finished fits, each better than the last. The first does not depend on `starts`.

        More starts only add to this sequence, so they never end in a worse objective.
        """
        hay, linear, best = self.hay, self._linear_starts(starts), None
        for columns in linear.records:
            start = refit(hay, self.null.model.with_groups(hay, columns))
            if best is None or self.charges.objective(start) < best.objective:
                found = self._finish(start, linear, given if best is None else None)
                if best is None or found.objective < best.objective:
                    yield (best := found)

    def _linear_starts(self, starts: int | None) -> Starts:
        hay = self.hay
        if not self._by_subsets:
            return Starts([np.zeros(0, np.int64)], 1, 1)
        residual = self.null.state.gradient[0] / hay.target.weights
        return best_subsets(hay, self.charges, residual, starts)

    def _finish(self, start: Fit, linear: Starts, given: Model | None) -> Finding:
        hay, charges, null, leader = self.hay, self.charges, self.null, self.leader
        fit, strengths = self._improve(start, given)
        if (calm := calmed(hay, fit)) is not None:
            other, more = self._without_outliers(calm, fit.model)
            fit, strengths = (other, more) if len(more) > len(strengths) else (fit, strengths)
        model = fit.model
        if leader[1] > 1 and not model.groups:
            model, strengths = null.model.with_groups(hay, np.array(leader[:1])), dict([leader])
        elif (
            leader[1] <= 1
            and model.groups
            and not stands_alone(hay, charges, fit, null, self.alpha)
        ):
            model, strengths = null.model, {}
        fit = polish(hay, model)
        return Finding(fit, charges.objective(fit), strengths, linear, self._limits(model, linear))

    def _limits(self, model: Model, linear: Starts) -> tuple[str, ...]:
        """The limits of the search that `model` sits at, in words for the user."""
        hay, charges, limits = self.hay, self.charges, []
        others = np.delete(hay.dofs, model.groups)
        room = charges.most_parameters - charges.parameters(model)
        if model.groups and len(others) and others.min() > room:
            limits.append(
                f"The fit is as large as the search allows for {hay.n} rows. Needles may be "
                "missing, and others may stand in for them."
            )
        if model.neurons == hay.most_neurons > 0:
            limits.append(
                f"The fit uses all {model.neurons} neurons that the search allows, so bends and "
                "needles may be missing."
            )
        if (
            linear.lone
            and not model.neurons
            and sorted(model.groups) == list(linear.records[-1]) != []
        ):
            limits.append(
                f"Only one of {linear.tried} starts reached the best set of needles. Other sets "
                "fit about as well, and a better one may exist."
            )
        return tuple(limits)

    @property
    def _by_subsets(self) -> bool:
        return self.hay.gaussian and not self.hay.grouped

    def _improve(self, start: Fit, given: Model | None) -> tuple[Fit, dict[int, float]]:
        """The best of a linear start and the climbs from it and from `given`, verified."""
        hay, charges, rivals = self.hay, self.charges, [start]
        if hay.most_neurons or not self._by_subsets:
            rivals.append(climb(hay, charges, start))
        if given is not None and given.neurons:
            rivals.append(climb(hay, charges, prune(hay, charges, refit(hay, given))))
        return verify(hay, charges, min(rivals, key=charges.objective), self.passes)

    def _without_outliers(self, calm: Haystack, found: Model) -> tuple[Fit, dict[int, float]]:
        null = refit(calm, self.null.model)
        charges = replace(self.charges, hay=calm, null_deviance=null.deviance)
        search = replace(self, hay=calm, charges=charges, null=null)
        columns = search._linear_starts(None).records[-1]
        return search._improve(refit(calm, null.model.with_groups(calm, columns)), found)
