"""What a selecting model found."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..design.inputs import Inputs
from ..errors import InputError, warn_of, warn_of_data
from ..kernels.threads import on_threads
from ..options import FitOptions, check_choice, check_fdr
from ..thresholds.quantile import Threshold
from .base import Fitted, count_of_folds, part
from .confidence import Association, Confidence
from .digest import Digest, FromRows
from .effects import AveragedEffect
from .estimates import Estimates
from .features import features_frame
from .path import Steps
from .prediction import offsets, survival_frame


@dataclass(frozen=True)
class Predictor:
    """The score is `offset + covariate_coef @ covariates + effect(the columns of inputs)`."""

    inputs: Inputs
    effect: Any
    offset: np.ndarray
    covariate_coef: np.ndarray

    def scores(self, exog: Any) -> tuple[np.ndarray, pd.Index | None]:
        """The scores of new rows as outputs x n, and the rows' labels if they have any."""
        averaged = isinstance(effect := self.effect, AveragedEffect)
        used, covariates, index = self.inputs.view(exog, effect.reach if averaged else np.inf)
        scores = self.offset[:, None] + self.covariate_coef @ covariates
        return scores + (effect.on(used) if averaged else effect.values(used[:])), index


@dataclass(frozen=True)
class Average:
    """The mean prediction of the plausible models, and its `scores` on the rows of the fit."""

    predictor: Predictor
    scores: np.ndarray


@dataclass
class Answers:
    """What is worked out on first use, and then kept. `pending` has a method that gives each."""

    confidence: Confidence | None = None
    association: Association | None = None
    average: Average | None = None
    pending: Any = None
    estimates: Estimates | None = None

    def get(self, name: str) -> Any:
        if getattr(self, name) is None:
            if self.pending is None:
                raise InputError(
                    "This model was saved before findings existed. Findings, features, effects, "
                    "the background and the averaged prediction need a new fit."
                )
            with on_threads(self.pending.options.n_jobs):
                setattr(self, name, value := getattr(self.pending, name)())
            warn_of(filter(None, [getattr(value, "caution", None)]))
        return getattr(self, name)

    @property
    def available(self) -> bool:
        return self.pending is not None or self.confidence is not None

    def without_rows(self) -> "Answers":
        self.complete()
        average = self.average and Average(self.average.predictor, np.empty((0, 0)))
        return replace(self, average=average, pending=None)

    def complete(self) -> None:
        for name in ("confidence", "association", "average", "estimates") * bool(self.pending):
            self.get(name)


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
        table: One row for each needle, strongest first.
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
    table: pd.DataFrame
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

    inputs, effect = part("predictor.inputs"), part("predictor.effect")
    offset, covariate_coef = part("predictor.offset"), part("predictor.covariate_coef")
    used_values, scores = part("in_sample.used_values"), part("in_sample.scores")
    residuals, deviance = part("in_sample.residuals"), part("in_sample.deviance")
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
        return self.table.index.tolist()

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each distinct signal: `members`, of which one matters with this `probability`.

        It is 0.95 or more. `purity` is the least absolute correlation between two members, and
        `probability_given_background` what is left once hidden batches are allowed for.
        """
        confidence = self.answers.get("confidence")
        return self.inputs.coding.located(confidence.frame(range(confidence.found)))

    def discoveries(self, fdr: float = 0.1) -> pd.DataFrame:
        """As `findings`, with as many and as narrow sets as keep the false share within `fdr`."""
        check_fdr(fdr)
        return self.inputs.coding.located(self.answers.get("confidence").discoveries(fdr))

    @property
    def features(self) -> pd.DataFrame:
        """A row for every feature, with the `probability` that it matters given all the others.

        `statistic` is its association alone, on the threshold's scale. `p_adjusted` is the
        family-wise p-value of that, and `q_value` its false discovery rate.
        """
        answers = map(self.answers.get, ("confidence", "association"))
        return features_frame(self.inputs, self.table, *answers)

    def effects(self) -> pd.DataFrame:
        """Each needle's and covariate's `estimate` per unit, with its 95% interval `low` to `high`.

        They are refitted without shrinkage, and a needle's interval allows for its having been
        selected. For classes, counts and survival, `ratio`, `ratio_low` and `ratio_high` are their
        exponentials. Where no number is given, as for a curved needle, `note` says why.
        """
        estimates = self.answers.get("estimates")
        for caution in estimates.cautions:
            warn_of_data(caution)
        return estimates.table.copy()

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

        A needle has its average slope, and a covariate that of the straight line in its place.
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
    ) -> Any:
        """Predict for new rows, or for those of the fit.

        Args:
            exog: A frame with the needles and covariates by name, or an array with every column.
            which: "mean" gives the expected response, the probability of the positive class or a
                success, each class's probability, or the relative hazard or odds. "linear" gives
                the score. For classes, "class" gives the likeliest and "probabilities" a column for
                each. "survival" gives the chance of no event by each of `times`.
            average: Average over the plausible models, background included. That predicts better,
                and needs every feature.
            offset: The log of the exposure, if the fit had one. 0 gives rates.
            times: By default, those of the fit's events.
            strata: For survival, if the fit had strata. Like `offset` it is one value, a value for
                each row or the name of a column, and by default the column that the fit named.
        """
        check_choice("which", which, ("mean", "linear", "class", "probabilities", "survival"))
        own = self.answers.get("average") if average else self
        scores, index = (
            (own.scores.copy(), self._index) if exog is None else own.predictor.scores(exog)
        )
        scores += offsets(self, exog, offset)
        if which == "survival":
            frame = survival_frame(self, exog, average, scores, strata, times)
            return frame if index is None else frame.set_axis(index)
        if times is not None or strata is not None:
            raise InputError(f"times= and strata= are for which='survival', not which={which!r}.")
        response = self.response
        if average and response.parameters:
            baseline = self.about_rows.averaged_baseline
            assert baseline is not None
            response = replace(response, parameters=baseline.parameters)
        values, name = (scores, None) if which == "linear" else response.predict(scores, which)
        return self._by_row(values, index, name)

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.needles[:8])) + (", ..." if len(self.table) > 8 else "")
        return f"<{type(self).__name__}: {len(self.table)} of {self.n_features} features [{names}]>"
