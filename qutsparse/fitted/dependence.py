"""Partial dependence: a fit's average score with some needles set to chosen values."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..design.coding import Categories
from ..kernels.activation import activate
from .effects import AVERAGED_ROWS, NetworkEffect

MOST_CURVES = 40
MOST_SURFACES = 12
_CURVE_POINTS = 66
_SURFACE_POINTS = 22
_PERCENTILES = np.linspace(0, 100, 11)  # of the effect of a computed term with several columns
# The paper's method does not say which needles act together. There a pair counts when its joint
# part is this share of the weaker needle's importance.
_JOINT_SHARE = 0.25


@dataclass(frozen=True)
class Axis:
    """The places along a needle at which its effect is worked out.

    Attributes:
        levels: The name of each place, if the needle is categorical or takes two values.
        ranked: Whether the places are percentiles of the effect. A computed term of several
            columns has no one value to show.
    """

    needle: Any
    places: np.ndarray
    levels: list[Any] | None = None
    ranked: bool = False


@dataclass(frozen=True)
class Sweep:
    """An axis with the rows of the fit on it.

    Attributes:
        own: The needle's rows of `used_values`.
        settings: Standardised values of those, with a column for each place.
        observed: Where each row of the data lies on the axis.
    """

    axis: Axis
    own: np.ndarray
    settings: np.ndarray
    observed: np.ndarray


@dataclass(frozen=True)
class Curve:
    """A needle's effect as outputs x places. It averages zero over the rows of the fit."""

    axis: Axis
    values: np.ndarray


@dataclass(frozen=True)
class Surface:
    """The joint effect of two needles as places up x places across, on the score `output`."""

    across: Axis
    up: Axis
    output: int
    values: np.ndarray


def thinned(count: int, most: int = 3000) -> np.ndarray:
    """The positions of at most `most` of `count` rows. They are the same each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def sweep(fit: Any, needle: Any, points: int = _CURVE_POINTS) -> Sweep:
    """The axis that runs over a needle's observed range, or over its levels."""
    inputs = fit.inputs
    own = inputs.places(needle)
    seen = fit.used_values[own]
    center = inputs.center[own, None]
    scale = inputs.scale[own, None]
    feature = inputs.coding.names.index(needle)
    if isinstance(factor := inputs.coding.special.get(feature), Categories):
        codes = 1 + inputs.columns[own] - inputs.coding.offsets[feature]
        others = [level for code, level in enumerate(factor.levels) if code not in codes]
        names = [others[0] if len(others) == 1 else "others", *(factor.levels[c] for c in codes)]
        settings = (np.eye(len(names))[1:] - center) / np.where(scale > 0, scale, np.inf)
        observed = np.arange(1, len(names)) @ np.rint(center + scale * seen)
        return Sweep(Axis(needle, np.arange(len(names)), names), own, settings, observed)
    if len(own) > 1:
        return _ranked_sweep(fit, needle, own)
    if len(values := np.unique(seen)) == 2:
        names = [f"{value:zg}" for value in (center + scale * values)[0].round(12)]
        observed = 1.0 * (seen[0] == values[1])
        return Sweep(Axis(needle, np.arange(2), names), own, values[None], observed)
    settings = np.linspace(seen.min(), seen.max(), points)[None]
    axis = Axis(needle, (center + scale * settings)[0])
    return Sweep(axis, own, settings, (center + scale * seen)[0])


def _ranked_sweep(fit: Any, needle: Any, own: np.ndarray) -> Sweep:
    held = np.zeros_like(fit.used_values)
    held[own] = fit.used_values[own]
    effects = fit.effect.values(held)
    order = np.argsort(effects[effects.std(axis=1).argmax()])
    last = len(order) - 1
    rows = order[np.rint(last * _PERCENTILES / 100).astype(int)]
    axis = Axis(needle, _PERCENTILES, ranked=True)
    return Sweep(axis, own, held[own][:, rows], 100 * np.argsort(order) / last)


def _dependence(fit: Any, own: np.ndarray, settings: np.ndarray) -> np.ndarray:
    """The average effect, as outputs x settings, with the rows `own` at each of `settings`."""
    if not isinstance(fit.effect, NetworkEffect):  # additive, so any one row of the others will do
        held = np.zeros((len(fit.used_values), settings.shape[1]))
        held[own] = settings
        return fit.effect.values(held)
    rows = thinned(fit.nobs, AVERAGED_ROWS)
    held = fit.used_values[:, rows]
    weights = fit.rows.weights[rows]
    means = []
    for setting in settings.T:
        held[own] = setting[:, None]
        means.append(fit.effect.values(held) @ weights / weights.sum())
    return np.column_stack(means)


def curve_of(fit: Any, needle: Any) -> Curve:
    along = sweep(fit, needle)
    values = _dependence(fit, along.own, along.settings)
    at_rows = [np.interp(along.observed, along.axis.places, own) for own in values]
    level = np.average(at_rows, axis=1, weights=fit.rows.weights)
    return Curve(along.axis, values - level[:, None])


def surface_of(fit: Any, pair: tuple[Any, Any]) -> Surface:
    """Of several classes, the one whose score varies most is taken."""
    across, up = (sweep(fit, needle, _SURFACE_POINTS) for needle in pair)
    width = len(across.axis.places)
    height = len(up.axis.places)
    settings = np.vstack([np.tile(across.settings, height), up.settings.repeat(width, axis=1)])
    values = _dependence(fit, np.concatenate([across.own, up.own]), settings)
    values -= fit.effect.values(fit.used_values).mean(axis=1)[:, None]
    output = int(np.ptp(values, axis=1).argmax())
    return Surface(across.axis, up.axis, output, values[output].reshape(height, width))


def interacting_pairs(fit: Any) -> list[tuple[Any, Any]]:
    """The pairs of a network's needles that act together, the strongest first."""
    if not isinstance(fit.effect, NetworkEffect):
        return []
    table = fit.selection.head(MOST_CURVES)
    own = {needle: fit.inputs.places(needle) for needle in table.index}
    pairs = list(combinations(own, 2))
    declared = "acts_with" in table
    if declared:
        partners = dict(zip(own, table["acts_with"], strict=True))
        pairs = [(a, b) for a, b in pairs if b in partners[a] or a in partners[b]]
    sizes = {(a, b): _joint_part(fit, own[a], own[b]) for a, b in pairs}
    if not declared:
        importance = dict(zip(own, table["importance"], strict=True))
        pairs = [pair for pair in pairs if sizes[pair] > _JOINT_SHARE * importance[pair[1]]]
    return sorted(pairs, key=lambda pair: -sizes[pair])


def _joint_part(fit: Any, first: np.ndarray, second: np.ndarray) -> float:
    """The sd of the interaction between two sets of columns.

    It is the second difference of the score, when each set and then both are held at their means.
    """
    rows = thinned(fit.nobs, AVERAGED_ROWS)

    def without(*dropped: np.ndarray) -> np.ndarray:
        held = fit.used_values[:, rows]
        for own in dropped:
            held[own] = 0
        return fit.effect.values(held)

    joint = without() - without(first) - without(second) + without(first, second)
    return float(np.sqrt(joint.var(axis=1).sum()))


def standardised_weights(fit: Any) -> list[np.ndarray]:
    """A network's weights with both ends of each scaled to sd 1.

    Raw weights mislead: a nearly linear neuron has tiny ones in and a huge one out.
    """
    values = fit.used_values
    layers = fit.effect.layers if isinstance(fit.effect, NetworkEffect) else []
    matrices: list[np.ndarray] = []
    for weights, biases in layers:
        sums = weights @ values + biases[:, None]
        spread = sums.std(axis=1, keepdims=True)
        if len(matrices) == len(layers) - 1:
            spread = np.ones_like(spread)  # the outputs share one scale
        matrices.append(weights * values.std(axis=1) / np.where(spread > 0, spread, 1))
        values = activate(sums, fit.effect.activation == "relu")[0]
    return matrices
