"""The default method, from the threshold to the reported needles. Start at `find_needles`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..design.design import Design
from ..design.suspects import refuse_wide_group
from ..families import Response
from ..kernels.threads import thread_count
from ..options import FitOptions
from ..progress import progress_bar
from ..thresholds.nulls import Screen, noise_gradient
from ..thresholds.quantile import Threshold
from .calibration import Calibrator
from .charges import Charges
from .evidence import Verified, stands_alone, verify
from .haystack import Haystack
from .local import grow, prune
from .model import Candidate, Fit, polish, refit
from .subsets import Starts, best_subsets

# The search is repeated if a lower overdispersion multiplies the Fisher information by this much.
_LEAST_INFORMATION_RATIO = 1.1


@dataclass(frozen=True)
class Verdict:
    """The result of the search: the fit to report, and how it was reached.

    Attributes:
        strengths: For each needle's group, sqrt(its gain in chi-square / its charge).
        starts: The record of the search for the best linear set.
        charges: The objective, with the response that `fit` is fitted to.
        threshold: The simulated threshold, or None if `lam` was given.
        selecting: The objective with the working likelihood that chose the needles, which for
            counts and trials allows for overdispersion.
    """

    fit: Fit
    objective: float
    strengths: dict[int, float]
    starts: Starts
    charges: Charges
    lam: float
    threshold: Threshold | None
    selecting: Charges


def find_needles(
    hay: Haystack, options: FitOptions, starts: int | None = None, given: Candidate | None = None
) -> Verdict:
    """Search for the needles at the charges that the threshold sets, or that `options.lam` does.

    If the first verdict's residuals show a smaller effective sample size, the search starts again
    at higher charges. That verdict does not depend on `starts`, and each later one has a lower
    objective, so more starts never end in a worse fit. `given` is a further model to start from.
    """
    calibrator = calibrate(hay, options)
    with progress_bar(None, "Search", options.progress) as bar:
        hay.on_step = bar.update
        verdicts = _search(calibrator, calibrator.charges(), starts, given)
        first = next(verdicts)
        if higher := calibrator.review(first.charges, first.fit, first.strengths):
            verdicts = _search(calibrator, higher, starts, first.fit.model)
        best = [first, *verdicts][-1]
        return in_own_family(best)


def in_own_family(verdict: Verdict) -> Verdict:
    """Refit the model that a working likelihood chose, in the family that the user asked for."""
    hay = verdict.charges.hay
    if hay.given.response is hay.design.response:
        return verdict
    response = hay.given.response.estimated(verdict.fit.regressors)
    standardised, _, _ = response.standardised()
    hay = hay.with_response(standardised)
    charges = replace(verdict.charges, hay=hay)
    return replace(verdict, fit=polish(hay, verdict.fit.model), charges=charges)


def calibrate(hay: Haystack, options: FitOptions) -> Calibrator:
    """Simulate the threshold, unless `options.lam` takes its place."""
    pilot = partial(_pilot, hay)
    noise = noise_gradient(hay.design, options, pilot) if options.lam is None else None
    return Calibrator(hay, options, noise)


def screen(design: Design, most_neurons: int, relu: bool, options: FitOptions) -> Screen:
    """The statistic and its null law, as `calibrate` would simulate the threshold from them."""
    hay = Haystack(design, most_neurons, relu, thread_count(options.n_jobs))
    pilot = partial(_pilot, hay)
    return Screen.of(hay.design, hay.adjusted, hay.norm(options.alpha), options, pilot)


def _pilot(hay: Haystack, design: Design, options: FitOptions) -> np.ndarray:
    """The regressors that a pilot search finds on `design`, without the unpenalised columns."""
    other = Haystack(design, hay.most_neurons, hay.relu, hay.threads)
    calibrator = Calibrator(other, options)
    fit = next(_search(calibrator, calibrator.charges(), None, None)).fit
    return fit.state.jacobian[len(other.fixed) :]


def _search(
    calibrator: Calibrator, charges: Charges, starts: int | None, given: Candidate | None
) -> Iterator[Verdict]:
    """Yield verdicts with ever lower objectives. The steps are numbered as in docs/method.md."""
    hay = charges.hay
    null = calibrator.null_fit
    best: float | None = None
    # Step 1: find the best linear sets.
    linear = best_subsets(charges, null, starts)
    for columns in linear.records:
        start = refit(hay, null.model.with_groups(hay, columns))
        if best is not None and charges.objective(start) >= best:
            continue
        # Steps 2 and 3: grow and prune.
        pruned = _grow_and_prune(charges, start, linear, given)
        given = None  # it is tried once, beside the first set
        # Step 4: verify on ranks, and search again if the noise calls for it.
        found = verify(charges, pruned, calibrator.passes)
        found = _without_outliers(calibrator, charges, found)
        found = _with_less_overdispersion(calibrator, charges, found)
        # Step 5: decide what to report.
        model, strengths = _decide(calibrator, charges, found)
        # Step 6: refit on the needles.
        fit = polish(hay, model)
        if best is None or charges.objective(fit) < best:
            best = charges.objective(fit)
            yield Verdict(
                fit=fit,
                objective=best,
                strengths=strengths,
                starts=linear,
                charges=charges,
                lam=calibrator.lam,
                threshold=calibrator.threshold,
                selecting=charges,
            )


def _grow_and_prune(charges: Charges, start: Fit, linear: Starts, given: Candidate | None) -> Fit:
    """Grow and prune from `start` and from `given`. Returns the best result, or `start` itself."""
    hay = charges.hay
    seeds = [start]
    if linear.searched and not hay.most_neurons:
        return start
    if given is not None and given.neurons:
        seeds.append(prune(charges, refit(hay, given)))
    grown = (prune(charges, grow(charges.exploring(), seed)) for seed in seeds)
    return min([start, *grown], key=charges.objective)


def _without_outliers(calibrator: Calibrator, charges: Charges, found: Verified) -> Verified:
    """With heavy tails, a second search with the outliers pulled in may find more."""
    if (response := charges.hay.response.without_outliers(found.fit.state.eta)) is None:
        return found
    other = _search_again(calibrator, charges, found, response)
    return other if len(other.strengths) > len(found.strengths) else found


def _with_less_overdispersion(
    calibrator: Calibrator, charges: Charges, found: Verified
) -> Verified:
    """Estimate the overdispersion given the needles, and search again for as long as it falls.

    Until they are found, needles make counts look overdispersed, which hides the weaker ones.
    """
    response = charges.hay.response
    eta = found.fit.state.eta
    while found.strengths and (before := response.variances(eta)) is not None:
        response = response.working(found.fit.regressors)
        after = response.variances(eta)
        if after is None or after.sum() < _LEAST_INFORMATION_RATIO * before.sum():
            break
        found = _search_again(calibrator, charges, found, response)
        eta = found.fit.state.eta
    return found


def _search_again(
    calibrator: Calibrator, charges: Charges, found: Verified, response: Response
) -> Verified:
    """Take steps 1 to 4 with another form of the response, also starting from the `found` model."""
    hay = charges.hay.with_response(response)
    null = refit(hay, Candidate.empty(hay))
    charges = replace(charges, hay=hay, null_deviance=null.deviance)
    linear = best_subsets(charges, null, None)
    start = refit(hay, null.model.with_groups(hay, linear.records[-1]))
    pruned = _grow_and_prune(charges, start, linear, found.fit.model)
    return verify(charges, pruned, calibrator.passes)


def _decide(
    calibrator: Calibrator, charges: Charges, found: Verified
) -> tuple[Candidate, dict[int, float]]:
    """The model to report, and the strengths of its needles.

    If a feature passed the threshold, that is the model found, or else that feature alone. If none
    passed, the model is reported only if it is too good for chance as a whole.
    """
    null = calibrator.null_fit
    model = found.fit.model
    leader, strength = calibrator.leader()
    if strength > 1 and not model.groups:
        if charges.hay.dofs[leader] > charges.most_parameters:
            refuse_wide_group(charges.hay.design, leader)
        return null.model.with_groups(charges.hay, np.array([leader])), {leader: strength}
    if strength <= 1 and model.groups and not stands_alone(charges, found.fit, null):
        return null.model, {}
    return model, found.strengths


def limits_of(verdict: Verdict) -> Iterator[str]:
    """The limits of the search that a verdict sits at, in words for the user."""
    charges = verdict.charges
    hay = verdict.charges.hay
    model = verdict.fit.model
    starts = verdict.starts
    other_dofs = np.delete(hay.dofs, model.groups)
    room = charges.most_parameters - charges.parameters(model)
    if model.groups and len(other_dofs) and other_dofs.min() > room:
        yield (
            f"The fit is as large as the search allows for {hay.n} rows. Needles may be missing, "
            "and others may stand in for them."
        )
    if model.neurons > 0 and model.neurons == hay.most_neurons:
        yield (
            f"The fit uses all {model.neurons} neurons that the search allows, so bends and "
            "needles may be missing."
        )
    is_best_linear_set = not model.neurons and sorted(model.groups) == list(starts.records[-1])
    if starts.lone and model.groups and is_best_linear_set:
        yield (
            f"Only one of {starts.tried} starts reached the best set of needles. Other sets fit "
            "about as well, and a better one may exist."
        )
