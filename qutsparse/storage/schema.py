"""Which classes a file may hold, and which of their fields.

Tags and stored names are the format. A class may move or take another name freely, and a renamed
attribute is written "stored=attribute". A new field needs a default, so that older files open.
"""

from dataclasses import dataclass
from typing import Any

from ..baselines.comparison import Comparison
from ..design.coding import Categories, Coding
from ..design.compositions import LogRatios
from ..design.covariates import Covariates
from ..design.design import Design, RowCounts, Rows
from ..design.inputs import Inputs
from ..design.libraries import Libraries
from ..design.terms import Term
from ..families import KINDS
from ..fitted import (
    answers,
    confidence,
    dependence,
    digest,
    effects,
    estimates,
    finemapped,
    incidence,
    modules,
    path,
    predictor,
    selection,
    survival,
    svm,
    svm_decisions,
    svm_kernels,
    treatment,
)
from ..fitted.base import Fitted
from ..fitting.additive import AdditiveSpec
from ..fitting.linear import LinearSpec
from ..fitting.network import NetworkSpec
from ..fitting.svm import MachineSpec
from ..matrix.dense import Dense
from ..matrix.genotypes import Genotypes
from ..matrix.ranks import RankScale
from ..matrix.sparse import Sparse
from ..options import FitOptions
from ..stability import Stability
from ..thresholds.quantile import Threshold
from ..validation import Validation


@dataclass(frozen=True)
class SavedFit:
    """A fit, with the data and arguments of its model unless those were left out."""

    fit: Fitted
    design: Design | None = None
    spec: Any = None


_FITTED = "response rows objective converged fit_arguments kept_counts "
_RESPONSE = "name values weights classes extras levels sources parameters"
_SCHEMA: dict[str, tuple[type, str]] = {
    "saved_fit": (SavedFit, "fit design spec"),
    "design": (
        Design,
        "coding response rows matrix center scale columns starts group_names covariate_columns "
        "covariate_values adjust background kinship filled notes remarks products prior",
    ),
    **{name: (kind, _RESPONSE) for name, kind in KINDS.items()},
    "cox": (KINDS["cox"], _RESPONSE + " cause"),
    "dense": (Dense, "values"),
    "sparse": (Sparse, "n bounds rows levels gaps"),
    "genotypes": (Genotypes, "n packed levels"),
    "rows": (Rows, "index indexed weights strata clusters dropped"),
    "row_counts": (RowCounts, "nobs dropped strata clusters weighted"),
    "coding": (
        Coding,
        "names named special counted sites layer libraries log_ratios blocks treatment",
    ),
    "log_ratios": (LogRatios, "floor"),
    "libraries": (Libraries, "shares look_logged"),
    "categories": (Categories, "name levels"),
    "formula_term": (Term, "text sources categories state labels"),
    "covariates": (Covariates, "columns low high terms knots mean rotation"),
    "inputs": (Inputs, "coding columns center scale covariates fills"),
    "network_spec": (NetworkSpec, "hidden activation method"),
    "linear_spec": (LinearSpec, "penalty loss size"),
    "additive_spec": (AdditiveSpec, "df loss"),
    "svm_spec": (MachineSpec, "rule kernels exponents matrices examples"),
    "selection": (
        selection.SelectedFit,
        _FITTED
        + "options lam threshold table=selection n_features predictor in_sample slopes intercepts "
        "details cautions background answers notes remarks digest",
    ),
    "fit_options": (FitOptions, "alpha lam seed n_jobs progress null draws folds effort"),
    "threshold": (Threshold, "lam alpha null draws mc_error observed"),
    "predictor": (predictor.Predictor, "inputs effect offset covariate_coef by_arm"),
    "by_arm": (predictor.ByArm, "arms change shared"),
    "modification": (treatment.Modification, "p_value confidence curves"),
    "competitor": (incidence.Competitor, "predictor life_table scores"),
    "answers": (
        answers.Answers,
        "confidence association average estimates modules marginal covariates_only modification "
        "changing_hazards competitors",
    ),
    "module": (modules.Module, "members columns signs strengths direction p_adjusted"),
    "marginal": (confidence.Marginal, "estimate std_error p_value spread classes"),
    "signal": (estimates.Signal, "columns slopes curved"),
    "estimates": (estimates.Estimates, "table cautions spreads curves signals spans"),
    "confidence": (
        confidence.Confidence,
        "names of_feature probability errors sets found background_share acceptance",
    ),
    "sets": (
        confidence.Sets,
        "members starts probability sure=lower_bound purity given_background",
    ),
    "association": (confidence.Association, "statistic p_adjusted q_value"),
    "average": (predictor.Average, "predictor scores"),
    "averaged_effect": (effects.AveragedEffect, "linear curved bends wired neurons reach on_ranks"),
    "rank_effect": (effects.RankEffect, "scale slopes pairs products"),
    "rank_scale": (RankScale, "columns knots scores"),
    "in_sample": (selection.InSample, "used_values scores residuals deviance null_deviance within"),
    "digest": (
        digest.Digest,
        "facts dispersion on_one_row on_few_rows baseline averaged_baseline ranges curves pairs "
        "surfaces wiring risk_groups",
    ),
    "baseline": (digest.Baseline, "parameters life_table"),
    "life_table": (survival.LifeTable, "times hazards score"),
    "risk_group": (survival.RiskGroup, "name rows events times observed predicted"),
    "axis": (dependence.Axis, "needle places levels ranked"),
    "curve": (dependence.Curve, "axis values"),
    "surface": (dependence.Surface, "across up output values"),
    "network_details": (selection.NetworkDetails, "method starts starts_agreeing"),
    "penalty_details": (selection.PenaltyDetails, "penalty loss gap path size exact df"),
    "linear_effect": (effects.LinearEffect, "coef"),
    "spline_effect": (effects.SplineEffect, "knots means coef"),
    "network_effect": (effects.NetworkEffect, "layers activation"),
    "path": (
        path.Steps,
        "table inputs classes slopes intercepts selected effect offsets covariate_coef",
    ),
    "svm_results": (
        svm.FittedMachine,
        _FITTED + "gap C cv rule kernels exponents weights scales norms inputs support_rows "
        "vectors coefficients offset scores kept_rates",
    ),
    "svm_kernel": (svm_kernels.Kernel, "name group kind gamma degree coef0 columns"),
    "svm_rule": (svm_decisions.DecisionRule, "loss interval"),
    "finemapped": (
        finemapped.FineMapped,
        "confidence z p_adjusted consistent threshold nobs reference mismatch sites notes",
    ),
    "comparison": (Comparison, "table needles notes family folds"),
    "stability": (Stability, "frequencies needles subsamples cutoff notes"),
    "validation": (
        Validation,
        "measures gains replication calibration accuracy_name response_name nobs folds adjusted "
        "notes",
    ),
}
# For each tag, the class and the attribute that each stored name stands for.
RECORDS = {
    tag: (cls, {name.split("=")[0]: name.split("=")[-1] for name in names.split()})
    for tag, (cls, names) in _SCHEMA.items()
}
_TAGS = {cls: tag for tag, (cls, _) in RECORDS.items()}


def tag_of(value: Any) -> str | None:
    return next((_TAGS[cls] for cls in type(value).__mro__ if cls in _TAGS), None)
