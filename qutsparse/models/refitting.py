"""Choose `lam` for a model that has no path, by redoing the whole fit in each fold."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..design.folds import make_folds
from ..errors import InputError
from ..options import FitOptions
from ..progress import progress_bar
from ..solvers.glm import deviance
from .base import inner_fits
from .nulls import target_of


def refuse_idle_folds(options: FitOptions) -> None:
    if options.folds is not None and options.lam != "cv":
        raise InputError("folds= is for lam='cv'. The threshold needs no cross-validation.")


def with_best_lam(model: Any, options: FitOptions, lams: np.ndarray, **own: Any) -> FitOptions:
    """`options` with the one of `lams` whose held-out deviance is least; the first among equals.

    `own` goes to each fold's `fit`.
    """
    design = model.design
    folds, totals = make_folds(design, options.folds, options.seed), np.zeros(len(lams))
    shared = {"alpha": options.alpha, "seed": options.seed, "n_jobs": options.n_jobs} | own
    # A Cox fold scores what its rows add to the partial likelihood of the rest.
    cox = design.response.status is not None
    with progress_bar(int(folds.max()) + 1, "Cross-validation", options.progress) as bar:
        for fold in np.unique(folds):
            kept = np.flatnonzero(folds != fold)
            rows = np.flatnonzero((folds == fold) | cox)
            part, held = model.take(kept), design.held_out(rows)
            for k, lam in enumerate(lams * math.sqrt(len(kept) / design.nobs)):
                with inner_fits():
                    fit = part.fit(lam=float(lam), progress=False, **shared)
                scores = np.array(fit.predict(held, which="linear")).reshape(len(rows), -1).T
                totals[k] += deviance(target_of(design, rows), scores)
                totals[k] -= deviance(target_of(design, kept), scores[:, kept]) if cox else 0.0
            bar.update()
    best = np.flatnonzero(totals <= totals.min() + 1e-9 * abs(totals.min()))[0]
    return replace(options, lam=float(lams[best]))
