"""Verify what the search found, by rank tests that outliers and dependent rows cannot inflate.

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
    """What a needle or a neuron gains over the `reduced` fit, which lacks it.

    Attributes:
        strength: sqrt(the likelihood-ratio chi-square / the part's charge).
        on_ranks: The chi-square on the residuals' ranks / the part's charge. It passes at 1.
    """

    strength: float
    on_ranks: float
    reduced: Fit


def verify(charges: Charges, fit: Fit, passes: Callable[[int, np.ndarray], bool]) -> Verified:
    """Drop the neurons and needles that do not earn their charges on ranks, one at a time.

    Such parts rest on a few rows. Ranks have little power when the response is mostly ties, so a
    needle that fails there may still stay if it `passes` a permutation test.
    """
    while True:
        model = fit.model
        neurons = (_weigh(charges, fit, (), neuron_cut(model, k)) for k in range(model.neurons))
        worst = min(neurons, key=attrgetter("on_ranks"), default=None)
        if worst is None or worst.on_ranks >= 1:
            needles = {group: _weigh(charges, fit, (group,), None) for group in model.groups}
            # Weakest first, since each test is a simulation and only the worst failure is needed.
            failing = sorted((own.on_ranks, g) for g, own in needles.items() if own.on_ranks < 1)
            for _, group in failing:
                gradient = _without_best_row(charges, fit, needles[group].reduced)
                if not passes(group, gradient):
                    worst = needles[group]
                    break
            else:
                return Verified(fit, {group: own.strength for group, own in needles.items()})
        fit = prune(charges, refit(charges.hay, worst.reduced.model))


def strengths_of(charges: Charges, fit: Fit) -> dict[int, float]:
    """Each needle's `Evidence.strength`, by its group."""
    return {group: _weigh(charges, fit, (group,), None).strength for group in fit.model.groups}


def _weigh(charges: Charges, fit: Fit, groups: tuple[int, ...], cut: np.ndarray | None) -> Evidence:
    """The evidence for `groups` and the weights in `cut`, given the rest of the fit."""
    hay = charges.hay
    model = fit.model
    unit = charges.unit(fit.model)
    reduced = refit(hay, model.without(hay, groups, cut), steps=6, tolerance=0.5)
    # At the same deviance, the two scores differ only by the part's charge.
    with_it = charges.score(model, reduced.deviance)
    without = charges.score(reduced.model, reduced.deviance)
    charge = max(unit * (with_it - without), 1e-9)
    rows, r_squared = rank_fit(charges, fit, reduced, groups, bent=model.neurons > 0)
    residual_dofs = (rows - len(hay.fixed) - 0.5) * hay.free_outputs - charges.parameters(model)
    gain = max(unit * charges.misfit(reduced.deviance, fit.deviance), 0)
    gain_on_ranks = -max(residual_dofs, 0) * math.log1p(-r_squared)
    return Evidence(math.sqrt(gain / charge), gain_on_ranks / charge, reduced)


def _without_best_row(charges: Charges, fit: Fit, reduced: Fit) -> np.ndarray:
    """The reduced fit's gradient, centred again without the row that most favours `fit`.

    A needle must not pass its permutation test on the strength of one row.
    """
    hay = charges.hay
    gradient = reduced.state.gradient
    change = fit.state.eta - reduced.state.eta
    change = change - (change @ hay.weights / hay.n)[:, None]
    kept = np.arange(hay.n) != (gradient * change).sum(axis=0).argmax()
    gradient = gradient * kept
    weights = hay.weights * kept
    return gradient - gradient.sum(axis=1, keepdims=True) * weights / weights.sum()


def stands_alone(charges: Charges, fit: Fit, null: Fit) -> bool:
    """Whether the whole fit is too good for chance, by a union bound over models of its size.

    For k needles among p, the p-value of the F test on ranks must be below

        WHOLE_MODEL_SHARE * alpha / (choose(p, k) * k (k + 1) * the ways to wire the neurons).

    The shares 1 / (k (k + 1)) sum to 1, so the bound holds over all the sizes.
    """
    hay = charges.hay
    count = len(fit.model.groups)
    dofs = charges.parameters(fit.model)
    rows, r_squared = rank_fit(charges, fit, null, (), bent=False)
    residual_dofs = (rows - len(hay.fixed)) * hay.free_outputs - dofs
    if residual_dofs <= 0:
        return False
    # No fit is rarer than one arrangement of the response, and ties leave few of those.
    _, gradient = hay.response.evaluate(np.zeros(fit.state.eta.shape))
    _, ties = np.unique((gradient / hay.weights).round(9), axis=1, return_counts=True)
    log_arrangements = gammaln(hay.n + 1) - gammaln(ties + 1).sum()
    least_p_value = chdtrc(dofs, 2 * log_arrangements)
    p_value = max(betainc(residual_dofs / 2, dofs / 2, 1 - r_squared), least_p_value)
    log_models = math.log(math.comb(max(hay.width, count), count) * count * (count + 1))
    # With no fixed prices, the neurons' charge is twice the log of the ways to wire them.
    log_models += charges.bend_charge(fit.model, Prices(charges.prices.needles)) / 2
    log_level = math.log(WHOLE_MODEL_SHARE * charges.alpha)
    return p_value == 0 or math.log(p_value) + log_models < log_level
