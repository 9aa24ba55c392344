"""The neural network with a sparse first layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design.build import Study, build_design
from ..kernels.threads import serial_blas, thread_count
from ..options import FitOptions, check_choice, check_count
from ..progress import progress_bar
from ..records import record
from ..results.effects import Solution
from ..results.network import NetworkEffect, NetworkResults
from ..solvers.calibrated.export import as_layers, as_model, tie_slopes
from ..solvers.calibrated.reshape import reshape
from ..solvers.network.proximal import Layers, Problem
from ..solvers.network.published import NetworkFit, fit_published
from ..thresholds.quantile import Threshold
from .calibrated import fit_calibrated, haystack_of
from .qut import SLOPE_AT_ZERO, check_hidden, kappa, published_threshold
from .refitting import refuse_idle_folds, with_best_lam
from .selecting import SelectingModel
from .start_params import read_start

_PAPER_HIDDEN, _PAPER_STARTS = (8,), 10
# Cross-validation chooses among these multiples of the published threshold.
_PAPER_MULTIPLES = np.array([2.8, 2.0, 1.4, 1.0, 0.85, 0.7])
_MOST_NEURONS = 64


@record("network_spec")
@dataclass(frozen=True)
class NetworkSpec:
    hidden: tuple[int, ...] | None
    activation: str
    method: str


@record("sparse_network")
class SparseNetwork(SelectingModel):
    """A neural network that uses only the features that matter.

    Args:
        endog: The response: numbers, class labels or survival times.
        exog: The features, as an array or a data frame.
        hidden: The most neurons in each hidden layer. By default there is one layer, as wide as
            the data ask for; the paper's method has 8 neurons. The default method finds the same
            needles at any shape.
        activation: "softplus" or "relu".
        method: "calibrated" holds false alarms near alpha whatever the units. "paper" is the
            method of Sardy, Hengartner, Bobenko and Lin, as published.
        family: "gaussian", "binomial", "multinomial" or "cox", which needs `status`.
        unpenalized: Columns of `exog` that always stay in. `adjust` is "spline" or "linear".
        groups: Columns that enter together.
        weights: A weight for each row.
        strata: Each row's batch.
        clusters: Each row's subject, for replicates and pairs.
        missing: "raise", or "drop" to leave out incomplete rows.
    """

    spec: NetworkSpec

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        hidden: int | tuple[int, ...] | None = None,
        activation: str = "softplus",
        method: str = "calibrated",
        family: str = "gaussian",
        status: Any = None,
        unpenalized: Any = None,
        adjust: str = "spline",
        groups: Any = None,
        weights: Any = None,
        strata: Any = None,
        clusters: Any = None,
        missing: str = "raise",
    ) -> None:
        self.spec = NetworkSpec(
            None if hidden is None else check_hidden(hidden),
            check_choice("activation", activation, SLOPE_AT_ZERO),
            check_choice("method", method, ("calibrated", "paper")),
        )
        study = Study(
            family, status, unpenalized, adjust, groups, weights, strata, clusters, missing
        )
        self.design = build_design(endog, exog, study)

    def fit(
        self,
        *,
        alpha: float = 0.05,
        lam: float | str | None = None,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        null: str | None = None,
        draws: int | None = None,
        folds: Any = None,
        starts: int | None = None,
        refit: bool | None = None,
        start_params: Any = None,
    ) -> NetworkResults:
        """Fit the network.

        Args:
            alpha: The chance of reporting any needle when there is none.
            lam: The penalty. None means the threshold; "cv" means cross-validation on `folds` (a
                count, or a label for each row).
            null: "permutation" or "gaussian", simulated `draws` times. The paper's method is
                Gaussian by default, unless there are classes, survival times, strata or clusters.
            starts: How many starts to try.
            refit: Whether the paper's method ends with an unpenalised fit of the weights that
                survive. The default method never shrinks them.
            start_params: The first start, as (weights, biases) for each layer like `res.layers`.
        """
        design, spec = self.design, self.spec
        plain = design.rows.strata is None and design.rows.clusters is None
        published = spec.method == "paper" and design.response.family == "gaussian" and plain
        options = FitOptions.checked(
            **{"alpha": alpha, "lam": lam, "seed": seed, "n_jobs": n_jobs, "progress": progress},
            null=("gaussian" if published else "permutation") if null is None else null,
            draws=draws,
            folds=folds,
        )
        refuse_idle_folds(options)
        starts = None if starts is None else check_count("starts", starts)
        given = None
        if start_params is not None:
            given = read_start(start_params, design, len(self._target.y), spec.hidden)
        with serial_blas():
            if spec.method == "paper":
                fields = self._fit_published(options, starts, bool(refit), given)
            else:
                fields = self._fit_calibrated(options, starts, given)
        return NetworkResults(
            **fields,
            options=options,
            fit_arguments={"starts": starts, "refit": refit},
            method=spec.method,
        )

    def _fit_published(
        self, options: FitOptions, starts: int | None, refit: bool, given: Layers | None
    ) -> dict[str, Any]:
        design, spec = self.design, self.spec
        hidden = spec.hidden or (tuple(len(w) for w, _ in given[:-1]) if given else _PAPER_HIDDEN)
        starts = starts or (1 if given else _PAPER_STARTS)
        threshold: Threshold | None = None
        if not isinstance(options.lam, float):
            threshold = published_threshold(design, options).scaled(kappa(hidden, spec.activation))
            if options.lam == "cv":
                lams, threshold = threshold.lam * _PAPER_MULTIPLES, None
                options = with_best_lam(self, options, lams, starts=starts, refit=refit)
        lam = float(threshold or options.lam or 0.0)
        zt = np.vstack([np.ones(design.nobs), design.zt])
        center = self._response_scale[0]
        target = self._target._replace(y=self._target.y - center)
        weights, relu = np.sqrt(np.diff(design.starts)), spec.activation == "relu"
        with progress_bar(starts, "Starts", options.progress) as bar:
            fit = fit_published(
                Problem(design.xt, zt, target, design.starts, weights, relu),
                hidden,
                lam,
                starts=starts,
                given=given,
                refit=refit,
                seed=options.seed,
                threads=thread_count(options.n_jobs),
                done=bar.update,
            )
        return self._fields(fit, center) | {"lam": lam, "threshold": threshold, "starts": starts}

    def _fit_calibrated(
        self, options: FitOptions, starts: int | None, given: Layers | None
    ) -> dict[str, Any]:
        design, spec, hidden = self.design, self.spec, self.spec.hidden
        hay = haystack_of(design, self._unit_target, _MOST_NEURONS, spec.activation == "relu")
        start = None if given is None else as_model(hay, *given[0], design.nobs // 8)
        found = fit_calibrated(self, hay, options, starts, start)
        finding, hay = found.finding, found.hay
        fit = tie_slopes(hay, finding.fit)
        layers, gamma = as_layers(hay, fit), fit.model.coef[:, 1 : len(hay.zt)]
        if hidden and (len(hidden) > 1 or len(layers[0][0]) > hidden[0]):
            layers, gamma = reshape(hay, fit, layers, hidden, options.seed)
        center, scale = self._response_scale
        layers[-1] = (scale * layers[-1][0], scale * layers[-1][1])
        network = NetworkFit(
            fit.model.columns,
            layers,
            scale * gamma,
            finding.objective,
            fit.settled,
            finding.starts.agreeing,
        )
        fields = self._fields(network, center, limits=finding.limits, **found.details(design))
        return fields | {
            "lam": found.lam,
            "threshold": found.threshold,
            "starts": finding.starts.tried,
        }

    def _fields(self, fit: NetworkFit, center: float, **details: Any) -> dict[str, Any]:
        effect = NetworkEffect(fit.layers, self.spec.activation)
        solution = Solution(fit.used, effect, np.full(len(fit.gamma), center), fit.gamma)
        report = self._report(solution, fit.objective, fit.converged, **details)
        return report | {"starts_agreeing": fit.agreeing}
