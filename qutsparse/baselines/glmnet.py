"""The real `cv.glmnet`, at lambda.1se and lambda.min."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..design.design import Design
from ..r_link.session import r_session
from .rule import Baseline, Rule, Task, linear_rule

R_SOURCE = str(Path(__file__).with_name("glmnet.R"))


@cache
def _r_function() -> Any:
    with r_session(glmnet=True) as robjects:
        robjects.r('suppressMessages(loadNamespace("glmnet"))')
        source = Path(R_SOURCE).read_text(encoding="utf-8")
        # An error comes back as a value, or R would also print it.
        guarded = "function(...) tryCatch(run(...), error = function(e) list(error = e$message))"
        return robjects.r(f"local({{run <- {source}\n{guarded}}})")


def _through_rpy2(**arguments: Any) -> dict[str, Any]:
    with r_session() as robjects:
        from rpy2.rinterface import FloatSexpVector

        def to_r(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return FloatSexpVector.from_memoryview(value.data)
            return robjects.NULL if value is None else value

        answer = _r_function()(**{name: to_r(value) for name, value in arguments.items()})
        found = {name: np.array(value) for name, value in answer.items()}
    if "error" in found:
        raise RuntimeError(found["error"].item())
    return found


class Glmnet(Baseline):
    """R's `cv.glmnet` as a baseline.

    `run` calls the R function in `R_SOURCE`, and the R package passes it in. Without it, rpy2
    starts R.
    """

    labels = ("glmnet_1se", "glmnet_min")

    def __init__(self, run: Callable[..., Mapping[str, Any]] | None = None) -> None:
        self.run = run
        self.version = ""
        self.warnings = ""

    def prepare(self) -> None:
        if self.run is None:
            _r_function()

    def fit(self, task: Task) -> list[Rule]:
        design = task.design
        response = design.response
        free = len(design.nuisance)
        columns = np.vstack([design.nuisance, design.matrix[:]]) if free else design.matrix[:]

        def vector(values: Any) -> np.ndarray | None:
            return None if values is None else np.ascontiguousarray(values, dtype=float).ravel()

        own = response.for_glmnet()
        y = np.atleast_2d(own["y"])
        status = None
        if own["family"] == "cox":
            status = y[-1]
            y = y[:-1]
        answer = (self.run or _through_rpy2)(
            x=vector(columns),
            family=own["family"],
            y=vector(y),
            status=vector(status),
            **{
                name: vector(own[name])
                for name in ("offset", "strata")
                if own.get(name) is not None
            },
            weights=vector(design.weights),
            folds=vector(task.tuning_folds()),
            penalty_factor=vector(np.arange(len(columns)) >= free),
        )
        if task.rows is None:
            self.version = np.ravel(answer["version"])[0]
            self.warnings = np.ravel(answer["warnings"])[0]
        both = np.reshape(answer["coefficients"], (2, -1, 1 + len(columns)))
        return [
            linear_rule(design, coef[:, 0], coef[:, 1 : 1 + free], coef[:, 1 + free :])
            for coef in both
        ]

    def describe(self, design: Design) -> str:
        words = (
            f"glmnet_1se and glmnet_min are one run of cv.glmnet {self.version}, at lambda.1se and "
            "at lambda.min."
        )
        if (nearest := design.response.for_glmnet()["family"]) != design.response.family:
            words += f" It fits its nearest family, {nearest}."
        if design.group_names is not None:
            words += " It ignores the groups."
        return f"{words} It warned: {self.warnings}" if self.warnings else words
