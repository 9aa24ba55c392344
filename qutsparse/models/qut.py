"""The quantile universal threshold on its own."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..design.containers import as_table
from ..errors import InputError
from ..families import FAMILIES
from ..kernels.threads import on_threads
from ..options import FitOptions, check_choice, check_hidden
from ..thresholds.published import SLOPE_AT_ZERO, kappa, published_threshold
from ..thresholds.quantile import Threshold


def qut(
    exog: Any,
    endog: Any = None,
    *,
    alpha: float = 0.05,
    hidden: int | tuple[int, ...] | None = None,
    activation: str = "softplus",
    null: str | None = None,
    draws: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    family: str = "gaussian",
    status: Any = None,
    unpenalized: Any = None,
    adjust: str = "spline",
    groups: Any = None,
    weights: Any = None,
    strata: Any = None,
    clusters: Any = None,
    missing: str = "raise",
    normalize: str | None = None,
    offset: Any = None,
    trials: Any = None,
    matched: Any = None,
    entry: Any = None,
    layer: str | None = None,
    cause: Any = None,
) -> Threshold:
    """The penalty that keeps every feature out in a share 1 - alpha of samples with no signal.

    Args:
        exog: The features.
        endog: The response. With it the null is a permutation, and without it Gaussian noise,
            unless `null` says otherwise.
        hidden: The widths of a published network, for its threshold. Without it the threshold is
            the square-root lasso's.
        draws: How many times to simulate the null; 10,000 by default.

    The other arguments are those of `SparseNetwork` and its `fit`.
    """
    check_choice("activation", activation, SLOPE_AT_ZERO)
    check_choice("family", family, FAMILIES)
    factor = 1.0 if hidden is None else kappa(check_hidden(hidden), activation)
    null = null or ("gaussian" if endog is None else "permutation")
    options = FitOptions.checked(
        alpha=alpha, seed=seed, n_jobs=n_jobs, progress=progress, null=null, draws=draws
    )
    response = endog
    if endog is None:
        if null == "permutation" or FAMILIES[family].published_null == "permutation":
            need = "A permutation null" if null == "permutation" else f"family={family!r}"
            raise InputError(f"{need} needs the response. Pass it as endog.")
        # Gaussian draws use only the length of the observed gradient, so any response will do.
        response = np.sin(np.arange(len(as_table(exog, layer=layer).index)) ** 2.0)
    study = DesignArguments.among(locals())
    with on_threads(options.n_jobs):
        threshold = published_threshold(build_design(response, exog, study), options).scaled(factor)
    return replace(threshold, observed=None) if endog is None else threshold
