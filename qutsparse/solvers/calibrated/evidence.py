"""Check what the search found by measures that outliers and dependent rows cannot inflate.

They serve every family. A likelihood ratio would not: it outgrows its chi-square law once
covariates and needles take a fair share of the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, chdtrc, gammaln

from ...kernels.losses import deviance_gradient
from .charges import Charges
from .climb import prune
from .haystack import Haystack
from .model import Fit, Model, refit
from .ranks import levelled, robust_fit
from .removals import neuron_cut, shrunk

# Whether a group's statistic on a gradient passes a threshold simulated from that gradient.
Passes = Callable[[int, np.ndarray], bool]

# A model with no linear trace is reported only at this share of alpha.
_WHOLE_MODEL_SHARE = 0.1


@dataclass(frozen=True)
class Evidence:
    """What a part of a fit gains and is charged, in chi-square.

    `robust` is the gain on ranks, and `gradient` is that of the `reduced` fit, less one row.
    """

    gain: float
    robust: float
    charge: float
    reduced: Model
    gradient: np.ndarray

    @property
    def strength(self) -> float:
        return math.sqrt(max(self.gain, 0) / self.charge)

    @property
    def backing(self) -> float:
        """The share of the charge that the ranks bear out."""
        return self.robust / self.charge


def weigh(
    hay: Haystack, charges: Charges, fit: Fit, groups: tuple[int, ...], cut: np.ndarray
) -> Evidence:
    """The evidence for `groups` and the weights in `cut`, given the rest of the fit."""
    model, state = fit.model, fit.state
    if hay.gaussian and not model.neurons:
        reduced, loss = shrunk(hay, fit, groups, cut)
        own = len(hay.zt) + np.flatnonzero(hay.group_of[model.columns] == groups[0])
        shift = np.linalg.solve(fit.covariance[np.ix_(own, own)], fit.theta[own])
        change = (fit.covariance[:, own] @ shift @ state.jacobian)[None]
        deviance, gradient = fit.deviance + loss, state.gradient + hay.target.weights * change
        jacobian = np.delete(state.jacobian, own, axis=0)
    else:
        other = refit(hay, model.without(hay, groups, cut), steps=6, tolerance=0.5)
        reduced, deviance, jacobian = other.model, other.deviance, other.state.jacobian
        change, gradient = state.eta - other.state.eta, other.state.gradient
    unit = charges.unit(model)
    charge = unit * (charges.score(model, deviance) - charges.score(reduced, deviance))
    if groups and hay.gaussian:
        change = levelled(hay, groups[0], change)
    rows, share = robust_fit(hay, charges, gradient, jacobian, change, model.neurons > 0)
    if hay.gaussian:
        gain = unit * math.log(deviance / fit.deviance)
    else:
        gain = (deviance - fit.deviance) * charges.rows / hay.n
    spare = (rows - len(hay.zt) - 0.5) * hay.free_outputs - charges.parameters(model)
    robust = -max(spare, 0) * math.log1p(-share)
    return Evidence(
        gain, robust, max(charge, 1e-9), reduced, _without_best_row(hay, gradient, change)
    )


def _without_best_row(hay: Haystack, gradient: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The gradient without the row that most favours `change`, so that no one row is evidence."""
    weights, gradient = hay.target.weights, gradient.copy()
    change = change - (change @ weights / hay.n)[:, None]
    row = (gradient * change).sum(axis=0).argmax()
    weights = weights * (np.arange(hay.n) != row)
    gradient[:, row] = 0
    return gradient - gradient.sum(axis=1, keepdims=True) * weights / weights.sum()


def verify(
    hay: Haystack, charges: Charges, fit: Fit, passes: Passes
) -> tuple[Fit, dict[int, float]]:
    """The fit without the parts that rest on a few rows, and the strength of each group left."""
    while True:
        model = fit.model
        bends = [weigh(hay, charges, fit, (), neuron_cut(model, k)) for k in range(model.neurons)]
        weak_bends = [bend for bend in bends if bend.backing < 1]
        worst = min(weak_bends, key=lambda bend: bend.backing, default=None)
        if worst is None:
            uncut = np.zeros(model.weights.shape, bool)
            needles = {group: weigh(hay, charges, fit, (group,), uncut) for group in model.groups}
            # Weakest first, since each test is a simulation and only the worst failure is needed.
            weak = sorted((own.backing, group) for group, own in needles.items() if own.backing < 1)
            worst = next((needles[g] for _, g in weak if not passes(g, needles[g].gradient)), None)
            if worst is None:
                return fit, {group: own.strength for group, own in needles.items()}
        fit = prune(hay, charges, refit(hay, worst.reduced))


def stands_alone(hay: Haystack, charges: Charges, fit: Fit, null: Fit, alpha: float) -> bool:
    """Whether the whole fit is too good for chance, by a union bound over models of its size."""
    model, count = fit.model, len(fit.model.groups)
    change = fit.state.eta - null.state.eta
    rows, share = robust_fit(hay, charges, null.state.gradient, null.state.jacobian, change)
    dofs = charges.parameters(model)
    if (rest := (rows - len(hay.zt)) * hay.free_outputs - dofs) <= 0:
        return False
    # No fit is rarer than one arrangement of the response, and ties leave few of those.
    values = np.empty(change.shape)
    deviance_gradient(hay.target, np.zeros(change.shape), values)
    ties = np.unique((values / hay.target.weights).round(9), axis=1, return_counts=True)[1]
    arrangements = gammaln(hay.n + 1) - gammaln(ties + 1).sum()
    tail = max(betainc(rest / 2, dofs / 2, 1 - share), chdtrc(dofs, 2 * arrangements))
    models = math.log(math.comb(max(hay.width, count), count) * count * (count + 1))
    models += charges.choices(model) / 2
    return tail == 0 or math.log(tail) + models < math.log(_WHOLE_MODEL_SHARE * alpha)
