"""The neural network with a sparse first layer."""

from typing import Any

from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..fitting.answers import with_hidden
from ..fitting.network import NetworkSpec, fit_network
from ..fitting.start_params import read_start
from ..kernels.threads import on_threads
from ..options import FitOptions, check_choice, check_count, check_hidden
from ..solvers.network.published import Plan
from ..thresholds.published import SLOPE_AT_ZERO
from .base import Model
from .results import NetworkResults


class SparseNetwork(Model):
    """A neural network that uses only the features that matter.

    Args:
        endog: The response: numbers, class labels, grades, counts or survival times.
        exog: The features: an array, a data frame, a sparse matrix, an AnnData, or the genotypes
            that `files.read` gives. With the last two, `endog` may name a column of the samples.
            A dict of frames holds blocks of features, such as mRNA and proteins.
        hidden: The most neurons in each hidden layer. By default there is one layer, as wide as
            the data ask for; the paper's method has 8 neurons. The default method finds the same
            needles at any shape.
        activation: "softplus" or "relu".
        method: "calibrated" holds false alarms near alpha whatever the units. "paper" is the
            method of Sardy, Hengartner, Bobenko and Lin, as published.
        family: "gaussian", "binomial", "multinomial", "ordinal", "poisson", "negative_binomial"
            or "cox", which needs `status`.
        offset: For counts, the log of each row's exposure.
        trials: For "binomial", the trials of which `endog` counts the successes.
        matched: For "binomial", each row's matched set.
        entry: For "cox", the time after which each row is at risk.
        unpenalized: Columns of `exog` that always stay in. `adjust` is "spline" or "linear".
        groups: Columns that enter together.
        weights: A weight for each row.
        strata: Each row's batch. For "cox", each has its own baseline hazard.
        clusters: Each row's subject, for replicates and pairs. By default the data are
            searched for subjects; False says that the rows are independent.
        missing: "raise"; "drop" to leave out incomplete rows; or "impute" to fill the gaps of
            features, at `predict` too. Rows that lack a covariate are then left out.
        positive: Of two classes, the one whose odds are modelled. By default it sorts last.
        normalize: "log_cpm" turns raw counts into log2(1 + counts per million), and "clr" turns
            counts or shares of a whole into centred log-ratios. `predict` does the same.
        treatment: Each row's arm, or the name of that column. Any feature may modify its effect.
        cause: For "cox", the kind of event of interest, if `status` holds several.
        prior: Each feature's relative prior odds, by its name or in order.
        layer: The layer of an AnnData to use in place of its X.
        background: With "auto", the findings allow for modules and many tiny effects. False leaves
            both out. With True, or a kinship matrix, the threshold and the needles allow for them.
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
        background: Any = "auto",
        positive: Any = None,
        normalize: str | None = None,
        offset: Any = None,
        trials: Any = None,
        matched: Any = None,
        entry: Any = None,
        layer: str | None = None,
        treatment: Any = None,
        cause: Any = None,
        prior: Any = None,
    ) -> None:
        self.spec = NetworkSpec(
            None if hidden is None else check_hidden(hidden),
            check_choice("activation", activation, SLOPE_AT_ZERO),
            check_choice("method", method, ("calibrated", "paper")),
        )
        study = DesignArguments.among(locals())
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
        effort: float = 1.0,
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
            effort: Multiplies the length of the chains behind `findings`.
        """
        design = self.design
        spec = self.spec
        if null is None:
            independent = design.rows.strata is None and design.rows.clusters is None
            as_published = spec.method == "paper" and independent
            null = design.response.published_null if as_published else "permutation"
        options = FitOptions.among(locals())
        options.refuse_idle_folds()
        starts = None if starts is None else check_count("starts", starts)
        given = None if start_params is None else read_start(start_params, design, spec.hidden)
        with on_threads(options.n_jobs):
            design = with_hidden(design, True, True, options)
            fit = fit_network(design, options, spec, Plan(starts, refit, given))
        return NetworkResults.of(fit, self)
