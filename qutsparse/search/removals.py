"""Moves that shrink a fit, each with Wald's estimate of its rise in deviance."""

from collections.abc import Iterator

import numpy as np

from .charges import Charges
from .haystack import Haystack
from .model import Candidate, Fit

# No removal saves much more than a needle's charge plus this, so a stronger part is not tried.
_MOST_BEND_CHARGE = 40.0
_MOST_NEEDLES = 8  # only the weakest are tried, so that a pass costs the same with many needles
# Small weights can prop each other up, as when two neurons are turned a little together, and then
# name false partners. Those below each share of their neuron's largest are also cut all at once.
_SMALL_SHARES = (0.15, 0.5)
_PROPPED_WALD = 200.0  # a weight with a larger Wald statistic is left out of such a cut


def removals(charges: Charges, fit: Fit) -> Iterator[tuple[Candidate, float]]:
    """Yield the model without each weak needle, weight or neuron, or without its small weights."""
    hay = charges.hay
    model = fit.model
    wired = model.weights != 0
    owners = hay.group_of[model.columns]
    wald = fit.theta**2 / np.abs(fit.covariance.diagonal()) / fit.noise * charges.rows / hay.n
    # The Wald statistics of the linear terms and of the neurons' outputs, each at its largest over
    # the outputs, and those of the neurons' weights.
    outer = wald[: fit.inner_start].reshape(len(model.coef), -1).max(axis=0)
    linear, out = np.split(outer[len(hay.fixed) :], [len(owners)])
    inner = np.zeros(wired.shape)
    inner[wired] = wald[fit.inner_start + 2 * model.neurons :]
    # A neuron's only weight is fixed at unit length, so the neuron's output is tested in its place.
    shared = wired.sum(axis=1) > 1
    inner[~shared] = wired[~shared] * out[~shared, None]
    column_wald = np.maximum(linear, inner.max(axis=0, initial=0))
    limits = charges.prices.needles[owners] + _MOST_BEND_CHARGE
    strong = column_wald > 2 * limits

    weakest = dict.fromkeys(owners[np.argsort(column_wald - limits, kind="stable")].tolist())
    kept = {*owners[strong].tolist(), *charges.required}
    for group in sorted([group for group in weakest if group not in kept][:_MOST_NEEDLES]):
        yield _shrunk(hay, fit, (group,), np.zeros_like(wired))

    for neuron, place in np.argwhere(wired & shared[:, None] & (inner < _MOST_BEND_CHARGE)):
        cut = np.zeros_like(wired)
        cut[neuron, place] = True
        yield _shrunk(hay, fit, (), cut)

    sizes = np.abs(model.weights) / np.abs(model.weights).max(axis=1, keepdims=True, initial=1e-300)
    weak = wired & (inner < _PROPPED_WALD)
    cuts = [weak & (sizes < share) for share in _SMALL_SHARES]
    distinct_cuts = {cut.tobytes(): cut for cut in cuts}.values()
    yield from (_shrunk(hay, fit, (), cut) for cut in distinct_cuts if cut.sum() > 1)

    for neuron in range(model.neurons):
        if max(out[neuron], inner[neuron].max()) > 2 * limits[wired[neuron]].sum():
            continue
        yield _shrunk(hay, fit, (), neuron_cut(model, neuron))


def neuron_cut(model: Candidate, neuron: int) -> np.ndarray:
    """Flags for all the weights of one neuron, as `Candidate.without` takes them."""
    cut = np.zeros(model.weights.shape, bool)
    cut[neuron] = True
    return cut


def _shrunk(
    hay: Haystack, fit: Fit, groups: tuple[int, ...], cut: np.ndarray
) -> tuple[Candidate, float]:
    """The model without `groups` and the weights in `cut`, and its expected rise in deviance.

    That is Wald's b' V^-1 b, for the change b in the parameters that are removed.
    """
    model = fit.model
    gone = np.array([g in groups for g in hay.group_of[model.columns].tolist()])
    wired = model.weights != 0
    lost = wired & (cut | gone)
    dead = (lost == wired).all(axis=1)
    outer = np.tile(np.concatenate([np.zeros(len(hay.fixed), bool), gone, dead]), len(model.coef))
    # A neuron dies by its output weight. Its other parameters are held where they are.
    none = np.zeros_like(dead)  # of the biases, and of the sharpnesses
    zeroed = np.concatenate([outer, none, none, (lost & ~dead[:, None])[wired]])
    held = np.flatnonzero(np.concatenate([outer, dead, dead, lost[wired]]))
    change = (fit.theta * zeroed)[held]
    loss = change @ np.linalg.solve(fit.covariance[held[:, None], held], change)
    return model.without(hay, groups, cut), float(loss)
