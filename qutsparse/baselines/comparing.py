"""Run the baselines beside a fit, on all the rows and on shared folds."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.design import Design
from ..design.folds import make_folds, mean_over_folds
from ..errors import FitError, InputError, inner_fits
from ..kernels.threads import serial_blas
from ..options import check_choice, check_jobs, check_seed
from ..progress import progress_bar
from ..r_link.probe import RUnavailableError
from .comparison import AVERAGED, OURS, Comparison
from .glmnet import Glmnet
from .lasso import LassoCv, LassoQut, LassoZero
from .rule import Baseline, Rule, Task, rule_of
from .supplied import Supplied

BUILT_IN: dict[str, type[Baseline]] = {
    "lasso_qut": LassoQut,
    "lasso_cv": LassoCv,
    "glmnet": Glmnet,
    "lasso_zero": LassoZero,
}
DEFAULT = ("lasso_qut", "lasso_cv", "glmnet")


def compare(
    res: Any,
    baselines: Any = None,
    *,
    folds: Any = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    run_glmnet: Callable[..., Any] | None = None,
) -> Comparison:
    """A fit beside other methods on the same data. A method that fails leaves the rest.

    Args:
        baselines: Any of "lasso_qut", "lasso_cv", "glmnet" and "lasso_zero", or functions of a
            `qutsparse.studies.Sample`: one, a list, or a dict of functions by label. The default
            is the first three, without glmnet if R cannot run it.
        folds: A count, or a label for each row. It adds the error on held-out rows, with every
            method redone in full in each fold, and a last row for `predict(average=True)`.
        seed: For the folds and the baselines. None means the fit's own, as for `n_jobs`.
        run_glmnet: For the R package, which passes the function in `glmnet.R` in place of rpy2.

    Raises:
        RUnavailableError: glmnet was asked for by name, and R cannot run it.
    """
    design = res.model_for("A comparison").design
    options = res.options
    seed = options.seed if seed is None else check_seed(seed)
    n_jobs = options.n_jobs if n_jobs is None else check_jobs(n_jobs)
    task = Task(design, design, None, options.alpha, seed, n_jobs)
    outer = None if folds is None else make_folds(design, folds, seed)
    runs = [_Run(_Refit(res))]
    notes = []
    for baseline in _chosen(DEFAULT if baselines is None else baselines, run_glmnet):
        try:
            baseline.prepare()
        except RUnavailableError as error:
            if baselines is not None:
                raise
            notes.append(f"glmnet was left out. {error}")
        else:
            runs.append(_Run(baseline))

    if outer is not None:
        runs.append(_Run(_Averaged(res)))
    count = 0 if outer is None else int(outer.max()) + 1
    with serial_blas(), progress_bar(len(runs) * (1 + count), "Comparing", progress) as bar:
        for run in runs:
            run.on_all_rows(task)
            bar.update()
        for fold in range(count):
            held = np.asarray(outer == fold)
            kept = np.flatnonzero(~held)
            part = replace(task, design=design.take(kept), rows=kept)
            for run in runs:
                run.on_fold(part, held)
                bar.update()

    failures = [run.failure for run in runs if run.failure]
    for failure in failures:
        warnings.warn(failure, RuntimeWarning, stacklevel=3)
    runs = [run for run in runs if run.needles]
    needles = {OURS: res.needles} | {
        label: res.needles if label in (OURS, AVERAGED) else own
        for run in runs
        for label, own in run.needles.items()
    }
    ours = set(res.needles)
    rows = {
        label: {"n_needles": len(own), "shared": len(ours.intersection(own)), "seconds": np.nan}
        for label, own in needles.items()
    }
    for run in runs:
        for label in run.needles:
            rows[label]["seconds"] = run.seconds
            if outer is not None and not run.failure:
                rows[label] |= _summarise(run.measures[label], np.bincount(outer, design.weights))
    described = [words for run in runs if (words := run.baseline.describe(design))]
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    return Comparison(
        table, needles, [*failures, *notes, *described], design.response.family, outer
    )


class _Refit(Baseline):
    """The fit itself. It is redone on all the rows too, to time it beside the others."""

    labels = (OURS,)

    def __init__(self, res: Any) -> None:
        self.res = res

    def fit(self, task: Task) -> list[Rule]:
        return [rule_of(self._again(task))]

    def _again(self, task: Task) -> Any:
        rows = np.arange(task.whole.nobs) if task.rows is None else task.rows
        return self.res.fit_rows(rows, n_jobs=task.n_jobs)


class _Averaged(_Refit):
    """The fit itself, predicting by model averaging as `predict(average=True)` does."""

    labels = (AVERAGED,)

    def fit(self, task: Task) -> list[Rule]:
        fit = self._again(task)
        predictor = fit.answers.get("average").predictor
        return [Rule(fit.needles, lambda exog: predictor.scores(exog)[0])]

    def describe(self, design: Design) -> str:
        return f"{AVERAGED} has the same needles, and predicts from every feature."


@dataclass
class _Run:
    """What one baseline has given so far. After a failure it is not tried again."""

    baseline: Baseline
    needles: dict[str, list[Any]] = field(default_factory=dict)
    measures: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    seconds: float = np.nan
    failure: str = ""

    @inner_fits()
    def on_all_rows(self, task: Task) -> None:
        start = time.perf_counter()
        try:
            rules = self.baseline.fit(task)
        except Exception as error:
            self._fail("failed", error)
            return
        self.seconds = time.perf_counter() - start
        self.needles = {
            k: rule.needles for k, rule in zip(self.baseline.labels, rules, strict=True)
        }

    @inner_fits()
    def on_fold(self, task: Task, held: np.ndarray) -> None:
        if self.failure:
            return
        try:
            for label, rule in zip(self.baseline.labels, self.baseline.fit(task), strict=True):
                self.measures.setdefault(label, []).append(_measure(rule, task, held))
        except Exception as error:
            self._fail("has no held-out error, because it failed in a fold", error)

    def _fail(self, how: str, error: Exception) -> None:
        name = "glmnet" if isinstance(self.baseline, Glmnet) else self.baseline.labels[0]
        self.failure = f"{name} {how}: {str(error).strip() or type(error).__name__}"


def _measure(rule: Rule, task: Task, held: np.ndarray) -> dict[str, float]:
    """The mean deviance of the rows flagged in `held`, and how well their scores rank them."""
    response = task.whole.response
    scores = rule.scores(task.whole.held_out())
    if not np.isfinite(scores).all():
        raise FitError("some of its predictions are not finite.")
    error = response.held_out_deviance(scores, held) / response.weights[held].sum()
    return {"error": error} | response.take(held).ranking(scores[:, held])


def _summarise(folds: list[dict[str, float]], weights: np.ndarray) -> dict[str, float]:
    """Each measure's mean over the folds that define it, and the standard error.

    Ranks are compared within a fold. Pooled over folds, a rule with no needles would rank rows
    by their fold's intercept, and score below a half.
    """
    summary = {}
    for name in folds[0]:
        values = np.array([fold[name] for fold in folds])
        known = ~np.isnan(values)
        if known.sum() > 1:
            mean, standard_error = mean_over_folds(values[known], weights[known])
            summary[name] = float(mean)
            summary[f"{name}_se"] = float(standard_error)
        else:
            summary[name] = np.nan
            summary[f"{name}_se"] = np.nan
    return summary


def _chosen(baselines: Any, run_glmnet: Callable[..., Any] | None) -> list[Baseline]:
    """Turn the argument `baselines` into a list of methods with distinct labels."""
    if isinstance(baselines, str) or not isinstance(baselines, Iterable):
        baselines = [baselines]
    pairs = baselines.items() if isinstance(baselines, Mapping) else ((None, b) for b in baselines)
    chosen: dict[str, Baseline] = {}
    reserved = {OURS, AVERAGED, *BUILT_IN, *Glmnet.labels}
    for label, choice in pairs:
        if callable(choice):
            own = getattr(choice, "name", getattr(choice, "__name__", "baseline"))
            label = str(own if label is None else label)
            if label in reserved or label in chosen:
                raise InputError(f"The label {label!r} is taken. Label the baselines with a dict.")
            chosen[label] = Supplied(label, choice)
            continue
        check_choice("A baseline that is not a function", choice, BUILT_IN)
        if label not in (None, choice):
            raise InputError(
                f"The baseline {choice!r} keeps its own label, and cannot be {label!r}."
            )
        chosen[choice] = Glmnet(run_glmnet) if choice == "glmnet" else BUILT_IN[choice]()
    return list(chosen.values())
