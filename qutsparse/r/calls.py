"""The one entry point by which R calls Python: a serialised request in, a serialised answer out."""

import inspect
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

import qutsparse as qs

from ..baselines.glmnet import R_SOURCE
from ..design.headings import names_subjects
from ..design.labels import is_numbered
from ..models.loading import load
from ..r_link import wire
from ..r_link.inputs import decode
from ..r_link.outputs import attributed, classed, data_frame, encode, strings
from ..r_link.probe import NO_GLMNET, RUnavailableError
from ..storage import archive
from .genotypes import as_trait, read_genotypes
from .objects import r_object, sets_frame, typed_frame
from .predicting import predict, predict_path
from .rewording import reworded
from .rows import features, in_order, index_of, with_rows
from .validating import validate

_CONDITIONS = {
    qs.InputError: "qutsparse_input_error",
    qs.FitError: "qutsparse_fit_error",
    qs.ConvergenceWarning: "qutsparse_convergence_warning",
    qs.DataWarning: "qutsparse_data_warning",
}


def serve(request: Any, call_r: Callable[[bytes], Any]) -> bytes:
    """Run `list(task, ...)` and answer with `list(value, error, warnings)`.

    `call_r` runs R's glmnet for a comparison. It too takes and returns serialised lists.
    """
    value = None
    error = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", qs.ConvergenceWarning)
        warnings.simplefilter("always", qs.DataWarning)
        try:
            value = encode(_run(wire.loads(request), call_r))
        except Exception as raised:
            error = _condition(raised, "error")
    distinct = {str(warning.message): warning.message for warning in caught}
    noted = [_condition(warning, "warning") for warning in distinct.values()]
    return wire.dumps(encode({"value": value, "error": error, "warnings": noted}))


def _run(request: Any, call_r: Callable[[bytes], Any]) -> Any:
    arguments = {
        name: features(value) if name == "x" else decode(value)
        for name, value in zip(request.attribute("names"), request.values, strict=True)
        if value is not None
    }
    task = arguments.pop("task")
    # Worker processes could not import the R package's copy of this code, and R would not end them.
    with parallel_config(prefer="threads"):
        return _compare(call_r, **arguments) if task == "compare" else _TASKS[task](**arguments)


def _condition(raised: Any, kind: str) -> wire.Vector:
    own = [name for cls, name in _CONDITIONS.items() if isinstance(raised, cls)]
    message = reworded(str(raised))
    if kind == "error" and not own:
        message = f"{type(raised).__name__}: {message}"
    return classed({"message": message, "call": None}, *own, f"qutsparse_{kind}", kind, "condition")


def _fit(model: str, x: Any, y: Any, response: str, **options: Any) -> Any:
    build = getattr(qs, model)
    x, y, options = with_rows(x, y, response, options)
    own = {key: options.pop(key) for key in inspect.signature(build).parameters if key in options}
    return r_object(build(y, x, **own).fit(**options))


def _qut(x: Any, y: Any = None, response: str = "y", **options: Any) -> Any:
    x, y, options = with_rows(x, y, response, options)
    return r_object(qs.qut(x, y, **options))


def _many(x: Any, outcomes: Any, **options: Any) -> Any:
    if isinstance(outcomes, pd.DataFrame) and is_numbered(outcomes.index):
        outcomes = {name: own.array for name, own in outcomes.items()}
    if options.get("fdr") is False:
        options["fdr"] = None
    many = qs.fit_many(outcomes, x, **options | in_order(index_of(x), options, "x"))
    needles = {str(name): strings(own) for name, own in many.needles.items()}
    failed = attributed(strings(many.failed.values()), names=strings(many.failed))
    return {
        "responses": typed_frame(many.responses),
        "findings": sets_frame(many.findings.set_index("response")),
        "table": typed_frame(many.table.set_index("response")),
        "needles": needles,
        "failed": failed,
    }


def _finemap(z: Any, x: Any, **options: Any) -> Any:
    build = qs.SparseLinear.from_summary
    own = {key: options.pop(key) for key in inspect.signature(build).parameters if key in options}
    z = z if isinstance(z, pd.Series) else np.atleast_1d(z)
    return r_object(build(z, x, **own).fit(**options))


def _curve(model: bytes, feature: str) -> Any:
    """A needle's curve. R names the needle as text, whatever type its name has in Python."""
    fit = load(model)
    needles = dict(zip(strings(fit.needles).values, fit.needles, strict=True))
    return data_frame(fit.curve(needles.get(feature, feature)))


def _subjects(headings: Any) -> Any:
    return np.array([names_subjects(name) for name in np.atleast_1d(headings)], bool)


def _compare(call_r: Callable[[bytes], Any], model: bytes, has_glmnet: bool, **options: Any) -> Any:
    """A comparison in which the calling R runs glmnet, so that rpy2 is never imported."""

    def run_glmnet(**arguments: Any) -> Any:
        if not has_glmnet:
            raise RUnavailableError(str(NO_GLMNET))
        request = {"source": Path(R_SOURCE).read_text(encoding="utf-8"), "arguments": arguments}
        answer = decode(wire.loads(call_r(wire.dumps(encode(request)))))
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer

    return r_object(load(model).compare(run_glmnet=run_glmnet, **options))


def _figure(model: bytes, report: str | None, options: dict[str, Any]) -> Any:
    from ..results.plots import plot_null, plot_path

    if report in (None, "finemap"):
        return load(model).plot(**options)
    draw: dict[str, Any] = {"threshold": plot_null, "path": plot_path}
    return draw[report](archive.read(model)) if report in draw else archive.read(model).plot()


def _plot(model: bytes, dpi: float, report: str | None = None, **options: Any) -> Any:
    """The figure as R's nativeRaster: rows of pixels, each packed into an integer."""
    figure = _figure(model, report, options)
    pixels = io.BytesIO()
    figure.set_dpi(dpi)
    figure.savefig(pixels, format="rgba", dpi=dpi, facecolor="white")
    packed = np.frombuffer(pixels.getvalue(), "<i4")
    width = figure.canvas.get_width_height(physical=True)[0]
    shape = np.array([len(packed) // width, width])
    return attributed(wire.Vector(wire.INTEGER, packed), dim=shape, **{"class": "nativeRaster"})


def _data(name: str) -> Any:
    y, x = getattr(qs.datasets, f"load_{name}")()
    rows = None if isinstance(x.index, pd.RangeIndex) else strings(x.index)
    cells = attributed(encode(x.to_numpy()), dimnames=[rows, strings(x.columns)])
    return {"x": cells, "y": y.to_numpy() if rows is None else y}


_TASKS: dict[str, Callable[..., Any]] = {
    "fit": _fit,
    "qut": _qut,
    "many": _many,
    "finemap": _finemap,
    "plink": read_genotypes,
    "trait": as_trait,
    "subjects": _subjects,
    "remove_data": lambda model: r_object(load(model), remove_data=True),
    "predict": predict,
    "predict_path": predict_path,
    "validate": validate,
    "curve": _curve,
    "plot": _plot,
    "data": _data,
    "discoveries": lambda model, **options: sets_frame(load(model).discoveries(**options)),
    "path": lambda model, **options: r_object(load(model).model_for("A path").path(**options)),
    "stability": lambda model, **options: r_object(load(model).stability(**options)),
}
