"""The one definition of the objects that the R package returns: plain lists with a class.

Each keeps its saved Python original as raw bytes, under `model`, for the work that needs Python.
"""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..models import results
from ..models.summary import SummaryResults
from ..r_link.outputs import attributed, classed, data_frame, encode, strings
from ..r_link.wire import LIST, Vector
from ..storage import archive
from ..storage.schema import tag_of
from .rewording import reworded_summary

# For each kind of fit: its R class, and the attributes that only it has.
_FITS = {
    results.NetworkResults: ("qutsparse_network", "method n_neurons starts starts_agreeing"),
    results.LinearResults: ("qutsparse_linear", "penalty loss gap size exact"),
    results.AdditiveResults: ("qutsparse_additive", "loss gap df"),
    results.SupportVectorResults: (
        "qutsparse_svm",
        "C gap n_support support_share error_rate reject_rate kernel_weights",
    ),
}
_TEXT_COLUMNS = {"needle", "feature", "term", "group", "direction", "shape", "role", "note"}
_TEXT_COLUMNS |= {"class", "response", "chromosome", "allele", "stands_for", "signal", "per"}
_TEXT_COLUMNS |= {"block"}
_TYPED_COLUMNS = _TEXT_COLUMNS | {"size", "replicated", "reported", "consistent"}
_LIST_COLUMNS = ("stand_ins", "acts_with", "members")


def r_object(value: Any, remove_data: bool = False) -> Vector:
    """The R form of a fit, threshold, path, comparison, validation or stability selection.

    With `remove_data`, a fit holds none of its rows, as a saved one holds none.
    """
    saved = io.BytesIO()
    if type(value) in _FITS:
        name, own = _FITS[type(value)]
        value.save(saved, remove_data=remove_data)
        fit = value.without_rows() if remove_data else counted_from_one(value)
        fields = _fit(fit, own.split())
        classes = (name, "qutsparse")
    elif isinstance(value, SummaryResults):
        fields = _region(value)
        classes = ("qutsparse_finemap", "qutsparse_report")
        value.save(saved)
    elif (tag := tag_of(value)) in _REPORTS:
        if remove_data and tag == "comparison":
            value = replace(value, folds=None)
        fields = _REPORTS[tag](value)
        classes = (f"qutsparse_{tag}", "qutsparse_report")
        archive.write(value, saved)
    else:
        raise InputError(f"Expected the results of a qutsparse fit, not {type(value).__name__}.")
    return classed(fields | {"model": saved.getvalue()}, *classes)


def counted_from_one(res: Any) -> Any:
    """The fit with labels on its rows. Those that had none count from 1."""
    if res.rows is None or res.rows.indexed:
        return res
    return replace(res, rows=replace(res.rows, index=res.rows.index + 1, indexed=True))


def _fit(res: Any, own: list[str]) -> dict[str, Any]:
    response = res.response
    coding = res.inputs.coding
    fields = _selection(res) if isinstance(res, results.SelectionResults) else _machine(res)
    fields |= {name: getattr(res, name) for name in own}
    if hasattr(res, "layers"):
        layers = [{"weights": weights, "biases": biases} for weights, biases in res.layers]
        first = attributed(encode(layers[0]["weights"]), dimnames=[None, strings(coding.labels)])
        fields |= {"first_layer": first, "layers": layers}
    return fields | {
        "support": pd.Series(res.support, list(coding.names)),
        "coefficients": _coefficients(res),
        **(_by_row(res) if res.rows is not None else {"data_removed": True}),
        "classes": strings(response.classes) if response.classes else None,
        "nobs": res.nobs,
        "objective": res.objective,
        "converged": res.converged,
        "response_name": str(response.name),
        **_in_words(res),
    }


def _by_row(res: Any) -> dict[str, Any]:
    """All that has a value for each row."""
    in_batches = isinstance(res, results.SelectionResults) and res.counts.strata
    return {
        "fitted.values": res.fittedvalues,
        "residuals": res.resid,
        "residuals_within": res.resid_within if in_batches else None,
        "y": res.response.labels,
        "status": res.response.status,
    }


def _selection(res: results.SelectionResults) -> dict[str, Any]:
    return {
        "needles": strings(res.needles),
        "table": typed_frame(res.table),
        **(_confidence(res) if res.answers.available else {}),
        "lambda": res.lam,
        "threshold": res.threshold and r_object(res.threshold),
        "family": res.response.family,
        "n_features": res.n_features,
        "seed": res.options.seed,
        "deviance": res.deviance,
        "null.deviance": res.null_deviance,
        "rsquared": res.rsquared,
        "concordance": getattr(res, "concordance", None),
    }


def _confidence(res: results.SelectionResults) -> dict[str, Any]:
    return {
        "findings": sets_frame(res.findings),
        **({"modules": _modules(res)} if res.answers.has("modules") else {}),
        "features": typed_frame(res.features),
        **(_effects(res) if res.answers.pending or res.answers.estimates else {}),
        **({"modifiers": sets_frame(res.modifiers)} if res.inputs.coding.arms else {}),
        "background": res.background,
        "background_share": res.background_share,
    }


def _effects(res: results.SelectionResults) -> dict[str, Any]:
    estimates = res.answers.get("estimates")
    return {
        "effects": typed_frame(estimates.table),
        "effects_per_sd": None if estimates.spreads is None else typed_frame(estimates.per_sd()),
        "effects_cautions": strings(map(reworded_summary, estimates.cautions)),
    }


def _modules(res: results.SelectionResults) -> Vector:
    return sets_frame(res.modules, "qutsparse_modules")


def sets_frame(sets: pd.DataFrame, r_class: str = "qutsparse_findings") -> Vector:
    """Findings, discoveries or modules."""
    frame = typed_frame(sets.assign(members=sets["members"].map(lambda own: [*map(str, own)])))
    return attributed(frame, **{"class": strings([r_class, "data.frame"])})


def typed_frame(table: pd.DataFrame) -> Vector:
    """A table as R's data frame. An empty one gets its columns' types from their names."""
    frame = data_frame(table.rename(index=str))
    if not len(table):
        for place, name in enumerate(frame.attribute("names")):
            if name in _LIST_COLUMNS:
                frame.values[place] = Vector(LIST, [])
            elif name not in _TYPED_COLUMNS:
                frame.values[place] = encode(np.zeros(0))
    return frame


def _region(res: SummaryResults) -> dict[str, Any]:
    return {
        "needles": strings(res.needles),
        "findings": sets_frame(res.findings),
        "features": typed_frame(res.features),
        "threshold": r_object(res.threshold),
        "nobs": res.nobs,
        "mismatch": res.mismatch,
        **_in_words(res),
    }


def _machine(res: Any) -> dict[str, Any]:
    return {
        "support_vectors": pd.Index(res.support_vectors).to_numpy(),
        "table": data_frame(res.table),
        "loss": res.rule.loss,
        "cv": None if res.cv is None else data_frame(res.cv),
        "kernel_table": data_frame(res.kernel_table),
    }


def _coefficients(res: Any) -> Any:
    """The intercept, if the family has one, then a slope for each column; None for a kernel."""
    if not hasattr(res, "params"):
        return None
    values = np.asarray(res.params)
    labels = list(res.inputs.coding.labels)
    if res.response.has_intercept:
        values = np.insert(values, 0, res.intercept, axis=0)
        labels = ["(Intercept)", *labels]
    if values.ndim == 1:
        return pd.Series(values, labels)
    return pd.DataFrame(values, labels, list(res.response.classes))


def _in_words(value: Any) -> dict[str, Vector]:
    """The lines of the summary, and the sentences that lead it, if any do."""
    summary = value.summary()
    fields = {"report": strings(reworded_summary(summary.as_text()).splitlines())}
    if summary.lead:
        fields["answer"] = strings(map(reworded_summary, summary.lead))
    return fields


def _threshold(threshold: Any) -> dict[str, Any]:
    own = ("alpha", "null", "mc_error", "observed", "draws")
    return {"lambda": threshold.lam} | {name: getattr(threshold, name) for name in own}


def _path(path: Any) -> dict[str, Any]:
    params = path.params
    validated = "cv_error" in path.table
    return {
        "table": data_frame(path.table.rename(columns={"lam": "lambda"}).rename_axis(None)),
        "lambda": path.lams,
        "beta": attributed(encode(params.to_numpy().T), dimnames=[strings(params.columns), None]),
        "classes": strings(path.classes) if path.classes else None,
        "a0": np.asarray(path.intercept).T,
        "lambda.min": path.lam_min if validated else None,
        "lambda.1se": path.lam_1se if validated else None,
    }


def _comparison(comparison: Any) -> dict[str, Any]:
    return {
        "table": data_frame(comparison.table),
        "needles": {method: strings(names) for method, names in comparison.needles.items()},
        "notes": strings(comparison.notes),
        **_in_words(comparison),
    }


def _stability(stability: Any) -> dict[str, Any]:
    return {
        "table": data_frame(stability.table),
        "frequencies": stability.frequencies,
        "stable": strings(stability.stable),
        "bound": stability.bound,
        **_in_words(stability),
    }


def _validation(validation: Any) -> dict[str, Any]:
    tables = ("measures", "gains", "replication", "calibration")
    return {
        **{name: typed_frame(getattr(validation, name)) for name in tables},
        "accuracy_name": validation.accuracy_name,
        "nobs": validation.nobs,
        "nfolds": validation.folds,
        "notes": strings(validation.notes),
        **_in_words(validation),
    }


_REPORTS = {
    "validation": _validation,
    "threshold": _threshold,
    "path": _path,
    "comparison": _comparison,
    "stability": _stability,
}
