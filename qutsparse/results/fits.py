"""What the summary of a fit says."""

import math
from collections.abc import Iterator
from typing import Any

from ..design.suspects import CONFOUNDED
from ..errors import NOT_CONVERGED
from ..fitted.base import Fitted
from ..fitted.digest import FromRows
from ..fitted.selection import NetworkDetails, PenaltyDetails, SelectedFit
from ..fitted.svm import FittedMachine
from . import clinical, findings
from .machines import machine_facts, machine_frames, machine_notes
from .summary import FitSummary

_MOST_ROWS_SHOWN = 100  # beyond this many needles a summary points to `table`


def summarise(fit: Fitted) -> FitSummary:
    last = [] if fit.converged else [NOT_CONVERGED]
    if fit.counts.dropped:
        last.append(f"Rows left out for a missing value or no weight: {fit.counts.dropped}.")
    if isinstance(fit, FittedMachine):
        title = "Support Vector Machine Results"
        notes = machine_notes(fit) + last
        return FitSummary(title, machine_facts(fit), machine_frames(fit), notes)
    assert isinstance(fit, SelectedFit)
    shown = fit.selection.head(_MOST_ROWS_SHOWN)
    details = fit.details
    empty = [name for name in ("acts_with", "stand_ins") if name in shown and not any(shown[name])]
    if isinstance(details, NetworkDetails):
        kind = "Network"
        own = _network_notes(fit, details)
    else:
        kind = "Additive Model" if details.df else "Linear Model"
        own = _penalty_notes(fit, details)
    notes = [*fit.cautions, *fit.notes, *fit.remarks, _selection_note(fit), *_outlier_notes(fit)]
    notes += [*own, *clinical.survival_notes(fit), *_notes(fit), *last]
    facts = list(_facts(fit))
    shown = shown.drop(columns=empty)
    lead = []
    if fit.answers.available:
        shown = findings.needle_chances(fit).head(_MOST_ROWS_SHOWN).join(shown)
        lead = list(findings.lead(fit))
        facts.append(("Background share", f"{fit.background_share:.2f}"))
    return FitSummary(f"Sparse {kind} Results", facts, [shown], notes, lead)


def _facts(fit: SelectedFit) -> Iterator[tuple[str, Any]]:
    response = fit.response
    threshold = fit.threshold
    details = fit.details
    yield "Dep. Variable", response.name
    yield "Family", response.family
    yield "No. Observations", fit.nobs
    yield "No. Features", fit.n_features
    yield "No. Needles", len(fit.selection)
    yield from fit.about_rows.facts
    if (dispersion := fit.about_rows.dispersion) is not None:
        yield "Dispersion", f"{dispersion:.3g}"
    yield response.explained_name, f"{fit.rsquared:z.3f}"
    yield "Objective", f"{fit.objective:.6g}"
    yield "Converged", fit.converged
    chosen = "given" if isinstance(fit.options.lam, float) else "cross-validated"
    if isinstance(details, NetworkDetails):
        widths = [len(weights) for weights, _ in fit.effect.layers[:-1]]
        yield "Method", details.method
        yield "Activation", fit.effect.activation
        yield "Neurons", ", ".join(map(str, widths if widths[0] else [0]))
        yield "Starts agreeing", f"{details.starts_agreeing} of {details.starts}"
    else:
        yield "Penalty", details.penalty
        yield "Loss", details.loss
        if not math.isnan(details.gap):
            yield "Duality gap", f"{details.gap:.1e}"
        if details.df:
            yield "Spline df", details.df
        if details.size is not None:
            chosen = "given" if details.path is None else "cross-validated"
            yield "Size", details.size
            yield "Chosen", chosen
            yield "Exact", details.exact
            return
    if threshold is None:
        yield "Penalty (lam)", fit.lam
        yield "Chosen", chosen
        return
    yield "Alpha", threshold.alpha
    yield "Threshold (lam)", threshold.lam
    if _raised(fit):
        yield "Penalty, raised to", fit.lam
    yield "Monte Carlo error", f"{threshold.mc_error:.2g}"
    yield "Observed statistic", threshold.observed
    yield "Null", f"{threshold.null}, {len(threshold.draws)} draws"


def _raised(fit: SelectedFit) -> bool:
    return fit.threshold is not None and bool(fit.lam > fit.threshold.lam * (1 + 1e-9))


def _selection_note(fit: SelectedFit) -> str:
    if not len(fit.selection) and fit.predictor.by_arm is not None:
        return "No feature cleared the penalty, so predictions use only the modifiers."
    if not len(fit.selection):
        return "No feature cleared the penalty, so predictions use none." + _why_empty(fit)
    if fit.threshold is None:
        return "The penalty was not set by the threshold, so false alarms are not controlled."
    if isinstance(fit.details, NetworkDetails) and fit.details.method == "paper":
        return (
            "The published method's rate of false alarms depends on the units of the response "
            "and can be far above alpha. The default method holds it near alpha."
        )
    return (
        f"If no feature mattered, about {100 * fit.threshold.alpha:g}% of such fits would still "
        "report a needle."
    )


def _why_empty(fit: SelectedFit) -> str:
    if CONFOUNDED in fit.notes:
        return ""
    if fit.threshold and (least := fit.threshold.least_alpha) > fit.threshold.alpha:
        return (
            f" None could: the rows can be rearranged in so few ways that the least alpha this "
            f"design can reach is about {least:.3g}."
        )
    return (
        " That does not show that none matters: an effect may be too weak to see in this many rows."
    )


def _outlier_notes(fit: SelectedFit) -> Iterator[str]:
    cases = [f"{needle}{_its_row(fit, needle)}" for needle in fit.about_rows.on_one_row]
    narrow = list(map(str, fit.about_rows.on_few_rows))
    if cases:
        yield (
            f"One row gives most of the effect of {', '.join(cases)}. Check that row, and fit "
            "again without it."
        )
    if narrow:
        yield (
            f"A few rows give nearly all the effect of {', '.join(narrow)}. Unusual responses in "
            "those rows can make a needle by chance."
        )


def _its_row(fit: SelectedFit, needle: Any) -> str:
    if fit.rows is None:
        return ""
    label = fit.rows.index[FromRows(fit).row_shares(needle).argmax()]
    return (
        f" (the row labelled {label})"
        if fit.rows.indexed
        else f" (row {label + 1}, counting from 1)"
    )


def _network_notes(fit: SelectedFit, details: NetworkDetails) -> Iterator[str]:
    if details.method != "paper" and len(fit.selection):
        yield "Strength is a needle's evidence as a multiple of what alpha demands."
        if any(fit.selection["acts_with"]):
            yield "Needles act together when the effect of one depends on the other."


def _penalty_notes(fit: SelectedFit, details: PenaltyDetails) -> Iterator[str]:
    if details.path is not None:
        why = f"The {details.penalty} penalty has no threshold. " * (fit.options.lam is None)
        yield f"{why}The fit is the one with the least cross-validated error."
    if details.exact is False:
        yield (
            "The subset is heuristic: there are too many to rule out, so it is the best that "
            "forward steps and swaps found."
        )
    if details.penalty == "lhalf":
        yield "The l(1/2) penalty is not convex, so this is a local minimum."
    if details.penalty == "ridge":
        yield "Ridge selects nothing: every feature that varies is listed."
    if _raised(fit):
        yield (
            "The penalty was raised above the threshold, which other features would pass by "
            "chance on what the strongest needles leave."
        )


def _notes(fit: SelectedFit) -> Iterator[str]:
    counts = fit.counts
    coding = fit.inputs.coding
    covariates = fit.inputs.covariates
    if len(fit.selection) > _MOST_ROWS_SHOWN:
        yield f"The strongest {_MOST_ROWS_SHOWN} needles are shown; see table for all."
    if len(fit.selection):
        yield "Importance is the standard deviation of a needle's part in the score."
        yield "The fit is optimistic: it is measured on the rows that chose the needles."
    if any(fit.selection["stand_ins"]):
        yield "A stand-in fits nearly as well in the needle's place."
    if names := ", ".join(map(str, coding.sources(covariates.columns))):
        curved = ", ".join(map(str, coding.sources(covariates.columns[covariates.terms > 1])))
        note = f"Adjusted, without penalty, for {names}."
        if curved:
            note += (
                f" A curve is fitted for {curved}; the coefficient reported is that of a straight "
                "line in its place."
            )
        yield note
    if fit.background:
        yield "The threshold, the needles and the findings are given the background."
    if counts.strata and fit.response.sets is not None:
        yield fit.response.sets_note.format(count=counts.strata)
    elif counts.strata:
        yield f"Rows are compared within {counts.strata} batches; predictions average them."
    if counts.clusters:
        yield f"The rows form {counts.clusters} independent clusters."
    elif not counts.strata and not fit.background:
        yield "Rows are assumed independent. If they are not, give strata= or clusters=."
