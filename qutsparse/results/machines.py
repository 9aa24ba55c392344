"""What the summary of a support vector machine says."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..fitted.svm import FittedMachine
from ..fitted.svm_kernels import SETTINGS

# A summary shows this many support vectors and kernels, the weightiest first.
_VECTORS_SHOWN = 10
_KERNELS_SHOWN = 50


def machine_facts(fit: FittedMachine) -> list[tuple[str, Any]]:
    classes = fit.response.classes
    rule = fit.rule
    kernel = fit.kernels[0]
    facts: list[tuple[str, Any]] = [
        ("Dep. Variable", fit.response.name),
        ("Positive class", str(classes[1])) if len(classes) == 2 else ("Classes", len(classes)),
        ("No. Observations", fit.nobs),
        ("Support vectors", fit.n_support),
        ("Share of rows", f"{fit.support_share:.3f}"),
        ("Training error", f"{fit.error_rate:.3f}"),
    ]
    if rule.rejects:
        facts.append(("Rejected", f"{fit.reject_rate:.3f}"))
    facts.append(("Loss", rule.loss))
    if rule.loss not in ("hinge", "squared_hinge"):
        facts.append(("Interval", "[{:g}, {:g}]".format(*rule.interval)))
    if fit.exponents is not None:
        facts.append(("Kernels kept", f"{len(np.flatnonzero(fit.weights))} of {len(fit.kernels)}"))
        facts.append(("Exponents", "({:g}, {:g})".format(*fit.exponents)))
    else:
        facts.append(("Kernel", kernel.kind))
        facts += [(key.capitalize(), getattr(kernel, key)) for key in SETTINGS[kernel.kind]]
    return [
        *facts,
        ("C", "inf (hard margin)" if math.isinf(fit.C) else fit.C),
        ("Chosen", "given" if fit.cv is None else "cross-validated"),
        ("Objective", f"{fit.objective:.6g}"),
        ("Duality gap", f"{fit.gap:.2g}"),
        ("Converged", fit.converged),
    ]


def machine_frames(fit: FittedMachine) -> list[pd.DataFrame]:
    table = fit.table
    table = table.astype({"class": str}).iloc[:, : 1 + max(2, len(fit.scores))]
    order = np.argsort(-np.abs(fit.coefficients).max(axis=0), kind="stable")
    frames = [table.iloc[order[:_VECTORS_SHOWN]]]
    if fit.exponents is not None:
        kernels = fit.kernel_table.sort_values("weight", ascending=False, kind="stable")
        frames.insert(0, kernels.head(_KERNELS_SHOWN))
    return frames


def machine_notes(fit: FittedMachine) -> list[str]:
    lo, hi = fit.rule.interval
    many = len(fit.scores) > 1
    meaning = {
        "hinge": "The hinge estimates only the likeliest class, not a probability.",
        "squared_hinge": "The squared hinge estimates the probability p, as (score + 1) / 2.",
        "asymmetric_hinge": f"The fit estimates only whether the probability exceeds {lo:g}.",
        "double_hinge": f"A row is rejected unless a class has a probability above {hi:g}."
        if many
        else f"A row is rejected when its probability is judged between {lo:g} and {hi:g}.",
        "truncated_logistic": f"Probabilities are estimated between {lo:g} and {hi:g}. A "
        "prediction at either end is only a bound.",
    }
    notes = [meaning[fit.rule.loss]]
    if many:
        notes.append("Each class has a machine against the rest, and the highest score wins.")
    notes.append("The error is measured on the rows of the fit, so it is optimistic.")
    if fit.n_support > _VECTORS_SHOWN:
        notes.append(f"The {_VECTORS_SHOWN} weightiest support vectors are shown; see table.")
    if len(fit.kernels) > _KERNELS_SHOWN:
        notes.append(f"The {_KERNELS_SHOWN} weightiest kernels are shown; see kernel_table.")
    if fit.exponents is not None and sum(fit.exponents) > 1:
        notes.append("These exponents are not convex: the gap shows a local minimum only.")
    if fit.cv is not None and fit.cv.index[-1] == fit.C:
        notes.append("The largest C tried was the best, so a larger one may be better still.")
    return notes
