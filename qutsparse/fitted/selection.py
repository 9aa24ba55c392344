"""What a selecting model found."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..options import FitOptions, check_choice, check_fdr
from ..thresholds.quantile import Threshold
from ..wording import suggestion
from .answers import Answers
from .base import Fitted, count_of_folds, lacking_data, part
from .digest import Digest, FromRows
from .features import features_frame, labels_of, marginal_columns
from .modules import modules_frame
from .path import Steps
from .prediction import offsets, survival_frame
from .predictor import Predictor
from .treatment import benefit, in_arms

_PREDICTIONS = ("mean", "linear", "class", "probabilities", "survival", "incidence", "benefit")


@dataclass(frozen=True)
class InSample:
    """The fit on its own rows. `used_values` are the standardised columns of the needles.

    `within` are the scores with the effects of the batches, if there are any.
    """

    used_values: np.ndarray
    scores: np.ndarray
    residuals: np.ndarray
    deviance: float
    null_deviance: float
    within: np.ndarray | None = None

    def without_rows(self) -> "InSample":
        nothing = np.empty((0, 0))
        return InSample(nothing, nothing, nothing, self.deviance, self.null_deviance)


@dataclass(frozen=True)
class NetworkDetails:
    """`starts` were tried, of which `starts_agreeing` reached the best fit."""

    method: str
    starts: int
    starts_agreeing: int


@dataclass(frozen=True)
class PenaltyDetails:
    """`size` and `exact` are for best subset, and `df` for the additive model."""

    penalty: str
    loss: str
    gap: float
    path: Steps | None = None
    size: int | None = None
    exact: bool | None = None
    df: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectedFit(Fitted):
    """A fit's needles and its predictions.

    Attributes:
        selection: One row for each needle, strongest first, with what needs no posterior.
        lam: The penalty, on the scale of the model's documented objective.
        threshold: The simulated threshold, or None if `lam` was given or cross-validated.
        slopes: The average slope in each coded column of `exog`, as outputs x columns.
        cautions: The warnings that the fit interpolates, or sits at a limit of the search.
        notes: What deserved a look in the data.
        remarks: What was done with the data that needed no warning, such as filling gaps.
        background: Whether the threshold, the needles and the findings are given a background.
        digest: What was kept of the rows, if they were left out.
    """

    options: FitOptions
    lam: float
    threshold: Threshold | None
    selection: pd.DataFrame
    n_features: int
    predictor: Predictor
    in_sample: InSample
    slopes: np.ndarray
    intercepts: np.ndarray
    details: NetworkDetails | PenaltyDetails
    cautions: tuple[str, ...] = ()
    background: bool = False
    answers: Answers = field(default_factory=Answers)
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    digest: Digest | None = None

    inputs = part("predictor.inputs")
    effect = part("predictor.effect")
    offset = part("predictor.offset")
    covariate_coef = part("predictor.covariate_coef")
    used_values = part("in_sample.used_values")
    scores = part("in_sample.scores")
    residuals = part("in_sample.residuals")
    deviance = part("in_sample.deviance")
    null_deviance = part("in_sample.null_deviance")

    @property
    def about_rows(self) -> Digest | FromRows:
        return self.digest or FromRows(self)

    def without_rows(self) -> Self:
        if self.rows is None:
            return self
        digest = FromRows(self).digest()
        response = self.response.without_rows()
        if (table := digest.baseline.life_table) is not None:
            kept = set(table.strata.tolist())
            labels = [own if k in kept else None for k, own in enumerate(self.response.levels)]
            response = replace(response, levels=tuple(labels))
        return replace(
            super().without_rows(),
            response=response,
            options=replace(self.options, folds=count_of_folds(self.options.folds)),
            in_sample=self.in_sample.without_rows(),
            answers=self.answers.without_rows(),
            digest=digest,
        )

    @property
    def needles(self) -> list[Any]:
        """The names of the selected features, strongest first."""
        return self.selection.index.tolist()

    @property
    def table(self) -> pd.DataFrame:
        """One row for each needle, strongest first. Each `stands_for` a finding or a module, or is
        a candidate: it helps to predict these rows, but is not established.
        """
        if not self.answers.has("modules"):
            return self.selection
        if self.selection.empty:
            return self.selection.assign(stands_for=np.zeros(0, object))
        labels = labels_of(self.answers.get("confidence"), self.answers.get("modules"))
        places = pd.Index(self.inputs.coding.names).get_indexer(self.selection.index)
        return self.selection.assign(stands_for=labels[places])

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each distinct signal: `members`, of which one matters with this `probability`.

        It is 0.95 or more, and `purity` is the least absolute correlation between two members.
        These are credible sets, the strongest first.
        """
        confidence = self.answers.get("confidence")
        return self.inputs.coding.located(confidence.frame(range(confidence.found)))

    @property
    def modules(self) -> pd.DataFrame:
        """A row for each group of features that move together, and follow the response beyond the
        findings. The data cannot say which of its `members` matter, if any: it may be a batch.
        """
        modules = self.answers.get("modules")
        names = self.answers.get("confidence").names if modules else ()
        return self.inputs.coding.located(modules_frame(modules, names))

    @property
    def modifiers(self) -> pd.DataFrame:
        """As `findings`, for the features and covariates that change the treatment's effect."""
        if self.inputs.coding.arms is None:
            raise InputError("Only a fit with treatment= has modifiers.")
        return self.inputs.coding.located(self.answers.get("modification").frame)

    def discoveries(self, fdr: float = 0.1) -> pd.DataFrame:
        """As `findings`, with as many and as narrow sets as keep the false share within `fdr`."""
        check_fdr(fdr)
        return self.inputs.coding.located(self.answers.get("confidence").discoveries(fdr))

    @property
    def features(self) -> pd.DataFrame:
        """A row for every feature, with the `probability` that it matters given all the others.

        `statistic` is its association alone, on the threshold's scale. `p_adjusted` is the
        family-wise p-value of that, and `q_value` its false discovery rate. `estimate`, `std_error`
        and `p_value` are those of the feature alone, given the covariates.
        """
        answers = self.answers
        confidence = answers.get("confidence")
        further = {}
        if answers.has("marginal"):
            further = marginal_columns(
                answers.get("marginal"), confidence, answers.get("modules"), self.response.classes
            )
        association = answers.get("association")
        return features_frame(self.inputs, self.selection, confidence, association, further)

    def effects(self, per: str = "unit") -> pd.DataFrame:
        """The `estimate` of each needle, finding and covariate, with a 95% `low` and `high`.

        They are refitted without shrinkage, and a needle's interval allows for its having been
        selected. For classes, counts and survival, `ratio`, `ratio_low` and `ratio_high` are their
        exponentials. `note` says where a slope is the mean of a curve, or why there is none.

        Args:
            per: "unit", or "sd" for one standard deviation of each feature.
        """
        check_choice("per", per, ("unit", "sd"))
        estimates = self.answers.get("estimates")
        for caution in estimates.cautions:
            warn_of_data(caution)
        return estimates.per_sd() if per == "sd" else estimates.table.copy()

    def curve(self, feature: Any) -> pd.DataFrame:
        """A needle's `estimate` on the score at each `value`, with a 95% band `low` to `high`.

        It averages zero over the rows of the fit. A factor's levels are compared with the first.
        """
        if feature not in self.needles:
            raise InputError(f"{feature!r} is not a needle.{suggestion(feature, self.needles)}")
        self.answers.get("modules")  # raises for a model that was saved before curves existed
        if (frame := self.answers.get("estimates").curves.get(feature)) is None:
            raise InputError(
                f"{feature!r} has no curve: it is a term of several columns, or one of too many "
                "needles. See effects() and params."
            )
        return frame.copy()

    @property
    def background_share(self) -> float:
        """The share of the response's variance that hidden batches and tiny effects carry."""
        return self.answers.get("confidence").background_share

    @property
    def support(self) -> np.ndarray:
        """One boolean for each column of `exog`. Covariates are not needles."""
        return self.inputs.support

    @property
    def params(self) -> Any:
        """Each column's slope in the user's units. The intercept is separate.

        A needle has its mean slope between its quartiles, and a covariate that of the straight
        line in its place.
        """
        coding = self.inputs.coding
        labelled = coding.named or len(self.slopes) > 1
        return self._by_row(self.slopes.copy(), pd.Index(list(coding.labels)) if labelled else None)

    @property
    def intercept(self) -> Any:
        """With `params`, the line that matches the average score at the average row."""
        if len(self.intercepts) > 1:
            return pd.Series(self.intercepts, index=list(self.response.classes))
        return float(self.intercepts[0])

    @property
    def fittedvalues(self) -> Any:
        return self.predict()

    @property
    def resid(self) -> Any:
        """The response minus its fitted mean; for Cox, the martingale residuals."""
        return self._by_row(self.residuals.copy(), self._index)

    @property
    def scores_within(self) -> np.ndarray:
        return self.scores if self.in_sample.within is None else self.in_sample.within

    @property
    def residuals_within(self) -> np.ndarray:
        return self.response.residuals(self.scores_within)

    @property
    def resid_within(self) -> Any:
        """`resid` without the effects of the batches in `strata`, and of hidden ones."""
        index = self._index
        return self._by_row(self.residuals_within, index)

    @property
    def rsquared(self) -> float:
        """The share of the deviance that the needles, covariates and batches explain together."""
        return 1 - self.deviance / self.null_deviance

    @property
    def concordance(self) -> float:
        """Harrell's C on the rows of a fit of survival, grades or matched sets."""
        if (value := dict(self.about_rows.facts).get("Concordance")) is None:
            raise AttributeError("Only survival (family='cox'), grades and matched sets have one.")
        return value

    def predict(
        self,
        exog: Any = None,
        *,
        which: str = "mean",
        average: bool = False,
        offset: Any = None,
        times: Any = None,
        strata: Any = None,
        treatment: Any = None,
    ) -> Any:
        """Predict for new rows, or for those of the fit.

        Args:
            exog: A frame with the needles and covariates by name, or an array with every column.
            which: "mean" gives the expected response, the probability of the positive class or a
                success, each class's probability, or the relative hazard or odds. "linear" gives
                the score. For classes, "class" gives the likeliest and "probabilities" a column for
                each. "survival" gives the chance of no event by each of `times`, and "incidence"
                that of the fit's `cause`. "benefit" gives the score under each other arm of the
                treatment, less that under the first.
            average: Average over the plausible models, background included. That predicts better,
                and needs every feature.
            offset: The log of the exposure, if the fit had one. 0 gives rates.
            times: By default, those of the fit's events.
            strata: For survival, if the fit had strata. Like `offset` it is one value, a value for
                each row or the name of a column, and by default the column that the fit named.
            treatment: The arms, in the same ways, if `exog` lacks them or is to have others.
        """
        check_choice("which", which, _PREDICTIONS)
        over_time = which in ("survival", "incidence")
        if not over_time and (times is not None or strata is not None):
            raise InputError(f"times= and strata= are for which='survival', not which={which!r}.")
        own = self.answers.get("average") if average else self
        exog = in_arms(self.inputs.coding, exog, treatment)
        if which == "benefit":
            rows = self.own_rows() if exog is None else exog
            return benefit(own.predictor, rows, self.response.classes)
        if exog is None:
            scores = own.scores.copy()
            index = self._index
        else:
            scores, index = own.predictor.scores(exog)
        scores += offsets(self, exog, offset)
        if over_time:
            frame = survival_frame(self, exog, average, scores, strata, times, which)
            return frame if index is None else frame.set_axis(index)
        response = self.response
        if average and response.parameters:
            baseline = self.about_rows.averaged_baseline
            assert baseline is not None
            response = replace(response, parameters=baseline.parameters)
        if which == "linear":
            return self._by_row(scores, index)
        values, name = response.predict(scores, which)
        return self._by_row(values, index, name)

    def own_rows(self) -> Any:
        """The rows of the fit, in a form that any predictor can read."""
        raise lacking_data("A value for each row of the fit")

    def __repr__(self) -> str:
        count = len(self.selection)
        names = ", ".join(map(str, self.needles[:8])) + (", ..." if count > 8 else "")
        return f"<{type(self).__name__}: {count} of {self.n_features} features [{names}]>"
