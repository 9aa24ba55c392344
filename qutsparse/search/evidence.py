"""Check what the search found by measures that outliers and dependent rows cannot inflate.

They serve every family. A likelihood ratio would not: it outgrows its chi-square law once
covariates and needles take a fair share of the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.special import betainc, chdtrc, gammaln

from .charges import Charges, Prices
from .local import prune
from .model import Fit, refit
from .ranks import rank_fit
from .removals import neuron_cut

# A model with no linear trace is a second way to a false alarm, so it gets little of alpha.
WHOLE_MODEL_SHARE = 0.1


@dataclass(frozen=True)
class Verified:
    """A fit, and the strength of each of its groups."""

    fit: Fit
    strengths: dict[int, float]


@dataclass(frozen=True)
class Evidence:
    """What a part of a fit gains over the `reduced` fit, as multiples of its charge.

    `strength` is on the scale of a z value, and `on_ranks` on that of chi-square.
    """

    strength: float
    on_ranks: float
    reduced: Fit


def verify(charges: Charges, fit: Fit, passes: Callable[[int, np.ndarray], bool]) -> Verified:
    """Drop the parts that rest on a few rows.

    Ranks have little power when the response is mostly ties, so a needle that fails there may
    still stay if it `passes` a permutation test.
    """
    while True:
        model = fit.model
        bends = (_weigh(charges, fit, (), neuron_cut(model, k)) for k in range(model.neurons))
        worst = min(bends, key=attrgetter("on_ranks"), default=None)
        if worst is None or worst.on_ranks >= 1:
            needles = {group: _weigh(charges, fit, (group,), None) for group in model.groups}
            # Weakest first, since each test is a simulation and only the worst failure is needed.
            for _, group in sorted(
                (own.on_ranks, g) for g, own in needles.items() if own.on_ranks < 1
            ):
                if not passes(group, _without_best_row(charges, fit, needles[group].reduced)):
                    worst = needles[group]
                    break
            else:
                return Verified(fit, {group: own.strength for group, own in needles.items()})
        fit = prune(charges, refit(charges.hay, worst.reduced.model))


def strengths_of(charges: Charges, fit: Fit) -> dict[int, float]:
    return {group: _weigh(charges, fit, (group,), None).strength for group in fit.model.groups}


def _weigh(charges: Charges, fit: Fit, groups: tuple[int, ...], cut: np.ndarray | None) -> Evidence:
    """The evidence for `groups` and the weights in `cut`, given the rest of the fit."""
    hay = charges.hay
    model = fit.model
    unit = charges.unit(fit.model)
    reduced = refit(hay, model.without(hay, groups, cut), steps=6, tolerance=0.5)
    with_it, without = (charges.score(one, reduced.deviance) for one in (model, reduced.model))
    charge = max(unit * (with_it - without), 1e-9)
    rows, share = rank_fit(charges, fit, reduced, groups, bent=model.neurons > 0)
    spare = (rows - len(hay.fixed) - 0.5) * hay.free_outputs - charges.parameters(model)
    gain = max(unit * charges.misfit(reduced.deviance, fit.deviance), 0)
    return Evidence(math.sqrt(gain / charge), -max(spare, 0) * math.log1p(-share) / charge, reduced)


def _without_best_row(charges: Charges, fit: Fit, reduced: Fit) -> np.ndarray:
    """The reduced fit's gradient less the row that most favours `fit`. One row is no evidence."""
    hay = charges.hay
    gradient = reduced.state.gradient
    change = fit.state.eta - reduced.state.eta
    change = change - (change @ hay.weights / hay.n)[:, None]
    kept = np.arange(hay.n) != (gradient * change).sum(axis=0).argmax()
    gradient = gradient * kept
    weights = hay.weights * kept
    return gradient - gradient.sum(axis=1, keepdims=True) * weights / weights.sum()


def stands_alone(charges: Charges, fit: Fit, null: Fit) -> bool:
    """Whether the whole fit is too good for chance, by a union bound over models of its size."""
    hay = charges.hay
    count = len(fit.model.groups)
    dofs = charges.parameters(fit.model)
    rows, share = rank_fit(charges, fit, null, (), bent=False)
    if (rest := (rows - len(hay.fixed)) * hay.free_outputs - dofs) <= 0:
        return False
    # No fit is rarer than one arrangement of the response, and ties leave few of those.
    values = hay.response.evaluate(np.zeros(fit.state.eta.shape))[1] / hay.weights
    ties = np.unique(values.round(9), axis=1, return_counts=True)[1]
    arrangements = gammaln(hay.n + 1) - gammaln(ties + 1).sum()
    tail = max(betainc(rest / 2, dofs / 2, 1 - share), chdtrc(dofs, 2 * arrangements))
    models = math.log(math.comb(max(hay.width, count), count) * count * (count + 1))
    models += charges.bend_charge(fit.model, Prices(charges.prices.needles)) / 2
    return tail == 0 or math.log(tail) + models < math.log(WHOLE_MODEL_SHARE * charges.alpha)
