"""The default method, from the threshold to the verdict."""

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

_WORTH_ANOTHER_SEARCH = 1.1  # times the information in the rows


@dataclass(frozen=True)
class Verdict:
    """The fit to report, the strength of each of its groups, and the starts that led to it.

    `selecting` are the `charges` with the working likelihood that chose the needles.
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
    """Search at the charges that the threshold sets, or that `options.lam` does.

    The review sees only the first verdict, which does not depend on `starts`. More starts then
    only add to a sequence of ever better verdicts, so they never end in a worse objective.
    """
    calibrator = calibrate(hay, options)
    with progress_bar(None, "Search", options.progress) as bar:
        hay.on_step = bar.update
        verdicts = _search(calibrator, calibrator.charges(), starts, given)
        first = next(verdicts)
        if higher := calibrator.review(first.charges, first.fit, first.strengths):
            verdicts = _search(calibrator, higher, starts, first.fit.model)
        return in_own_family([first, *verdicts][-1])


def in_own_family(verdict: Verdict) -> Verdict:
    """The model that a working likelihood chose, fitted by the one that the user asked for."""
    hay = verdict.charges.hay
    if hay.given.response is hay.design.response:
        return verdict
    own = hay.given.response.estimated(verdict.fit.state.jacobian[1:])
    hay = hay.with_response(own.standardised()[0])
    charges = replace(verdict.charges, hay=hay)
    return replace(verdict, fit=polish(hay, verdict.fit.model), charges=charges)


def calibrate(hay: Haystack, options: FitOptions) -> Calibrator:
    """Simulate the threshold, unless `options.lam` takes its place."""
    pilot = partial(_pilot, hay)
    noise = noise_gradient(hay.design, options, pilot) if options.lam is None else None
    return Calibrator(hay, options, noise)


def screen(design: Design, most_neurons: int, relu: bool, options: FitOptions) -> Screen:
    """What `calibrate` simulates the threshold from."""
    hay = Haystack(design, most_neurons, relu, thread_count(options.n_jobs))
    pilot = partial(_pilot, hay)
    return Screen.of(hay.design, hay.adjusted, hay.norm(options.alpha), options, pilot)


def _pilot(hay: Haystack, design: Design, options: FitOptions) -> np.ndarray:
    other = Haystack(design, hay.most_neurons, hay.relu, hay.threads)
    calibrator = Calibrator(other, options)
    fit = next(_search(calibrator, calibrator.charges(), None, None)).fit
    return fit.state.jacobian[len(other.fixed) :]


def _search(
    calibrator: Calibrator, charges: Charges, starts: int | None, given: Candidate | None
) -> Iterator[Verdict]:
    """Verdicts, each better than the last. The numbers are those of the steps in the manual."""
    hay = charges.hay
    null = calibrator.null_fit
    best: float | None = None
    linear = best_subsets(charges, null, starts)  # 1
    for columns in linear.records:
        start = refit(hay, null.model.with_groups(hay, columns))
        if best is not None and charges.objective(start) >= best:
            continue
        found = verify(charges, _improve(charges, start, linear, given), calibrator.passes)  # 2-4
        found = _with_less_noise(calibrator, charges, _without_outliers(calibrator, charges, found))
        model, strengths = _decide(calibrator, charges, found)  # 5
        fit, given = polish(hay, model), None  # 6
        if best is None or charges.objective(fit) < best:
            best = charges.objective(fit)
            threshold = calibrator.threshold
            yield Verdict(fit, best, strengths, linear, charges, calibrator.lam, threshold, charges)


def _improve(charges: Charges, start: Fit, linear: Starts, given: Candidate | None) -> Fit:
    """The best of a linear start, and of what growing and pruning make of it and of `given`."""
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
    other = _again(calibrator, charges, found, response)
    return other if len(other.strengths) > len(found.strengths) else found


def _with_less_noise(calibrator: Calibrator, charges: Charges, found: Verified) -> Verified:
    """Until they are found, needles make counts look overdispersed, which hides the weaker ones."""
    response = charges.hay.response
    eta = found.fit.state.eta
    while found.strengths and (before := response.variances(eta)) is not None:
        response = response.working(found.fit.state.jacobian[1:])
        after = response.variances(eta)
        if after is None or after.sum() < _WORTH_ANOTHER_SEARCH * before.sum():
            break
        found = _again(calibrator, charges, found, response)
        eta = found.fit.state.eta
    return found


def _again(
    calibrator: Calibrator, charges: Charges, found: Verified, response: Response
) -> Verified:
    hay = charges.hay.with_response(response)
    null = refit(hay, Candidate.empty(hay))
    charges = replace(charges, hay=hay, null_deviance=null.deviance)
    linear = best_subsets(charges, null, None)
    start = refit(hay, null.model.with_groups(hay, linear.records[-1]))
    return verify(charges, _improve(charges, start, linear, found.fit.model), calibrator.passes)


def _decide(
    calibrator: Calibrator, charges: Charges, found: Verified
) -> tuple[Candidate, dict[int, float]]:
    """If a feature passed the threshold, report something. If none did, ask for much more."""
    null, model, (leader, strength) = calibrator.null_fit, found.fit.model, calibrator.leader()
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
    others = np.delete(hay.dofs, model.groups)
    room = charges.most_parameters - charges.parameters(model)
    if model.groups and len(others) and others.min() > room:
        yield (
            f"The fit is as large as the search allows for {hay.n} rows. Needles may be missing, "
            "and others may stand in for them."
        )
    if model.neurons == hay.most_neurons > 0:
        yield (
            f"The fit uses all {model.neurons} neurons that the search allows, so bends and "
            "needles may be missing."
        )
    if starts.lone and not model.neurons and sorted(model.groups) == list(starts.records[-1]) != []:
        yield (
            f"Only one of {starts.tried} starts reached the best set of needles. Other sets fit "
            "about as well, and a better one may exist."
        )
