"""The terms that may modify a treatment's effect."""

import math

import numpy as np

from ..design.treatment import candidates, centred_arms
from ..search.haystack import largest
from ..terms.background import Background
from ..terms.base import Terms
from ..terms.features import Features
from ..terms.modifiers import Modifiers
from ..terms.modules import module_terms
from ..terms.single import single_terms
from ..terms.units import Units
from ..thresholds.modification import by_arm
from ..thresholds.quantile import group_squares

# The features with the largest score statistics are offered, within both of these limits.
_MOST_FEATURES = 1000
_MOST_VALUES = 4e6
_SEEDS = 12  # modules are grown from this many of them


def modifier_terms(features: Features, gradient: np.ndarray) -> list[Terms]:
    """The candidate modifiers: lines, lines on ranks and modules, each times the centred arms.

    `gradient` is that of the log likelihood at the fit of the search's needles.
    """
    design = features.design
    arms = centred_arms(design)
    products = by_arm(design, gradient / (np.abs(gradient).max() or 1.0))
    count = max(min(_MOST_FEATURES, int(_MOST_VALUES / arms.size)), _SEEDS)
    groups = largest(group_squares(features.ranked, products, design.starts), count)
    modifying = Features(Units.of(candidates(design, groups)), features.root)

    every = np.arange(len(modifying.units))
    kinds = single_terms(modifying, every, every[:0])
    if design.background is not False:
        statistics = group_squares(modifying.ranked, products, modifying.design.starts)
        seeds = largest(statistics[modifying.units.groups], _SEEDS)
        kinds += module_terms(modifying, Background.none(modifying), every, seeds)

    # The features that are not offered keep their part of the prior.
    offered = len(modifying.design.starts) - 1
    not_offered = len(design.starts) - 1 - len(groups)
    share = offered / (offered + not_offered)
    return [Modifiers(features, kind, arms, kind.log_shares + math.log(share)) for kind in kinds]
