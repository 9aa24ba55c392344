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

# The most promising features are offered: at most this many, in at most this many values.
_MOST_FEATURES = 1000
_MOST_VALUES = 4e6
_SEEDS = 12


def modifier_terms(features: Features, gradient: np.ndarray) -> list[Terms]:
    """Lines and modules times the arms. `gradient` is what the search's needles leave."""
    design = features.design
    arms = centred_arms(design)
    products = by_arm(design, gradient / (np.abs(gradient).max() or 1.0))
    count = max(min(_MOST_FEATURES, int(_MOST_VALUES / arms.size)), _SEEDS)
    groups = largest(group_squares(features.ranked, products, design.starts), count)
    own = Features(Units.of(candidates(design, groups)), features.root)

    every = np.arange(len(own.units))
    kinds = single_terms(own, every, every[:0])
    if design.background is not False:
        promise = group_squares(own.ranked, products, own.design.starts)[own.units.groups]
        kinds += module_terms(own, Background.none(own), every, largest(promise, _SEEDS))
    offered = len(own.design.starts) - 1
    share = offered / (offered + len(design.starts) - 1 - len(groups))
    return [Modifiers(features, kind, arms, kind.log_shares + math.log(share)) for kind in kinds]
