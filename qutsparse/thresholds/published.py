"""The threshold of the published network."""

import math
from dataclasses import replace

import numpy as np

from ..design.design import Design
from ..kernels.null import OUTPUT_SUM
from ..options import FitOptions
from .nulls import Screen, forward_pilot
from .quantile import DualNorm, Threshold, default_draws

SLOPE_AT_ZERO = {"softplus": 0.5, "relu": 1.0}


def kappa(hidden: tuple[int, ...], activation: str) -> float:
    """The most that the later layers can multiply a first-layer weight's gradient by, at zero."""
    return SLOPE_AT_ZERO[activation] ** len(hidden) * math.sqrt(math.prod(hidden[1:]))


def published_threshold(design: Design, options: FitOptions) -> Threshold:
    """The threshold at kappa = 1 for an l1 penalty on the first layer, group by group."""
    options = replace(options, draws=options.draws or default_draws(options.alpha, 1))
    return published_screen(design, options).threshold(options)


def published_screen(design: Design, options: FitOptions) -> Screen:
    norm = DualNorm(OUTPUT_SUM, design.starts, np.sqrt(np.diff(design.starts)))
    return Screen.of(design, design.matrix, norm, options, forward_pilot)
