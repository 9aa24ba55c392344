"""Choose `lam` for a model that has no path, by redoing the whole fit in each fold."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..design.design import Design
from ..design.folds import make_folds
from ..errors import inner_fits
from ..fitted.selection import SelectedFit
from ..options import FitOptions
from ..progress import progress_bar

Refit = Callable[[Design, FitOptions], SelectedFit]


@inner_fits()
def with_best_lam(design: Design, options: FitOptions, lams: np.ndarray, fit: Refit) -> FitOptions:
    """`options` with the one of `lams` whose held-out deviance is least; the first among equals."""
    folds = make_folds(design, options.folds, options.seed)
    totals = np.zeros(len(lams))
    with progress_bar(int(folds.max()) + 1, "Cross-validation", options.progress) as bar:
        for held in folds == np.unique(folds)[:, None]:
            part = design.take(~held)
            for k, lam in enumerate(lams * math.sqrt(part.nobs / design.nobs)):
                found = fit(part, replace(options, lam=float(lam), folds=None, progress=False))
                scores = found.predictor.scores(design.held_out())[0]
                totals[k] += design.response.held_out_deviance(scores, held)
            bar.update()
    best = np.flatnonzero(totals <= totals.min() + 1e-9 * abs(totals.min()))[0]
    return replace(options, lam=float(lams[best]))
