"""Partial dependence: a fit's average score with some needles set to chosen values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...design.coding import Categories
from ...results.effects import NetworkEffect
from .style import label, thinned

# The other needles are averaged over this many rows.
_BACKGROUND_ROWS = 200


@dataclass(frozen=True)
class Sweep:
    """A needle as an axis of a figure.

    Attributes:
        own: Its rows of `used_values`.
        settings: Standardised values of those rows, with a column for each of `places`.
        observed: Where each row of the data lies on the axis.
        levels: The name of each place, for a categorical needle.
    """

    title: str
    own: np.ndarray
    settings: np.ndarray
    places: np.ndarray
    observed: np.ndarray
    levels: list[str] | None = None


def sweep(res: Any, needle: Any, points: int) -> Sweep:
    """The axis that runs over a needle's observed range, or over its levels."""
    inputs, own = res.inputs, res.inputs.places(needle)
    feature, seen = inputs.coding.names.index(needle), res.used_values[own]
    center, scale = inputs.center[own, None], inputs.scale[own, None]
    if isinstance(special := inputs.coding.special.get(feature), Categories):
        codes = 1 + inputs.columns[own] - inputs.coding.offsets[feature]
        others = [level for code, level in enumerate(special.levels) if code not in codes]
        names = [others[0] if len(others) == 1 else "others", *(special.levels[c] for c in codes)]
        indicators = np.eye(len(names))[1:]
        observed = np.arange(1, len(names)) @ np.rint(center + scale * seen)
        settings = (indicators - center) / np.where(scale > 0, scale, np.inf)
        levels = [label(name, 14) for name in names]
        return Sweep(label(needle), own, settings, np.arange(len(names)), observed, levels)
    if len(own) == 1:
        settings = np.linspace(seen.min(), seen.max(), points)[None]
        places, observed = (center + scale * settings)[0], (center + scale * seen)[0]
        return Sweep(label(needle), own, settings, places, observed)
    # A computed term of several columns has no one value, so its rows are ranked by their effect.
    held = np.zeros_like(res.used_values)
    held[own] = seen
    effect = res.effect.values(held)
    effect = effect[effect.std(axis=1).argmax()]
    ranks = 100 * np.argsort(np.argsort(effect)) / (len(effect) - 1)
    rows = np.argsort(effect)[np.unique(np.linspace(0, len(effect) - 1, points).astype(int))]
    return Sweep(
        f"{label(needle, 20)}, percentile of effect", own, seen[:, rows], ranks[rows], ranks
    )


def dependence(res: Any, own: np.ndarray, settings: np.ndarray) -> np.ndarray:
    """The average effect, as outputs x settings, with the rows `own` at each of `settings`."""
    if not isinstance(res.effect, NetworkEffect):  # additive, so any one row of the others will do
        held = np.zeros((len(res.used_values), settings.shape[1]))
        held[own] = settings
        return res.effect.values(held)
    rows = thinned(res.nobs, _BACKGROUND_ROWS)
    held, weights = res.used_values[:, rows], res.rows.weights[rows]
    means = []
    for setting in settings.T:
        held[own] = setting[:, None]
        means.append(res.effect.values(held) @ weights / weights.sum())
    return np.column_stack(means)


def interaction(res: Any, first: np.ndarray, second: np.ndarray) -> float:
    """The sd of what holding two sets of columns at their means does beyond holding each."""
    rows = thinned(res.nobs, _BACKGROUND_ROWS)

    def without(*dropped: np.ndarray) -> np.ndarray:
        held = res.used_values[:, rows]
        for own in dropped:
            held[own] = 0
        return res.effect.values(held)

    joint = without() - without(first) - without(second) + without(first, second)
    return float(np.sqrt(joint.var(axis=1).sum()))
