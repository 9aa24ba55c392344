"""The prior on models, coefficients and the background, in the symbols of docs/model.md.

A model with k feature terms, m modules and d modifiers has a prior probability in proportion to

    ODDS^(k + m + d) k! m! d! * (the product of its terms' shares).

With B blocks of features, the blocks' parts of the shares have a uniform Dirichlet prior, which is
integrated out. `Dictionary.log_odds` holds log(ODDS * share). The sampler applies the factorials
and the blocks, in `posterior.kernels.slots._class_odds`.

A term's coefficients are independent N(0, s sigma^2), where s is the term's scale.
"""

import math
from typing import NamedTuple

import numpy as np

MODULES, MODIFIERS, FIRST_BLOCK = range(3)  # the classes of terms

# The prior odds of k + 1 terms against k. At 1/15, one wrong feature often replaces two right ones.
ODDS = 0.85
MOST_TERMS = 16  # or more, if the search proposes many
# A model has at most (residual degrees of freedom - NOISE_ROWS) / ROWS_PER_TERM terms. A larger one
# can fit a small sample's few distinct values exactly, and its terms then all seem certain.
NOISE_ROWS = 20
ROWS_PER_TERM = 2

# A module has the share of this many features. Fewer let a hidden batch's luckiest member pass for
# a finding, and more hide true findings among correlated features.
MODULE = 6.0
CURVED = 0.25  # the part of a feature's share that goes to its curves
ON_RANKS = 0.5  # the part of the rest that goes to a skewed feature's line on the rank scale
# An interaction has this share of the product of its inputs' shares. Neurons were fitted to these
# rows, so each of them and of their weights also pays, in logs, what fitting it gains on noise.
INTERACTION = 0.1
WEIGHT_COST = 1.0
NEURON_COST = 2.0

# The smallest scale is that of an effect with this chi-square, unless that is above the cap.
LEAST_CHI_SQUARE = 25.0
_CAP_ON_LEAST_SCALE = 0.5
_SCALE_STEP = 5.0
# Large coefficients separate classes or order the times, and a likelihood is flat beyond them.
# Larger scales there find no more needles, and trap the chains in models that separate by chance.
LARGEST_SCALE = 1000.0
LARGEST_IN_LIKELIHOOD = 20.0
# The typical scale s has a prior in proportion to min(1, (_USUAL_SCALE / s)^_DECAY).
_USUAL_SCALE = 0.4
_DECAY = 0.1
# Needles tend to be alike in size: each step from the typical scale is this much rarer. Without
# that, two large effects that nearly cancel are mistaken for a third feature.
_STEP_AWAY = 0.03

# The chance that h = 0. With few rows the data hardly tell, and at a half a background that is not
# there takes a sixth of the findings.
NO_BACKGROUND = 0.85
# The background gives each feature at most this expected chi-square, so real effects stand out.
TINY_CHI_SQUARE = 0.6
# A positive h lies between these bounds, unless that cap is lower still.
_LEAST_BACKGROUND = 0.04
_LARGEST_BACKGROUND = 30.0
_BACKGROUND_STEP = 1.8


class Scales(NamedTuple):
    """The hierarchical prior on the terms' scales.

    Attributes:
        values: The grid of scales.
        typical: The prior probability that each is the typical scale, which all terms share.
        given_typical: At [t, s], the probability that a term has scale s if t is the typical one.
    """

    values: np.ndarray
    typical: np.ndarray
    given_typical: np.ndarray

    @classmethod
    def of(cls, effective_rows: float, largest: float) -> "Scales":
        least = min(LEAST_CHI_SQUARE / effective_rows, _CAP_ON_LEAST_SCALE)
        steps = np.arange(1 + int(math.log(largest / least, _SCALE_STEP)))
        values = least * _SCALE_STEP**steps
        typical = np.minimum(1, (_USUAL_SCALE / values) ** _DECAY)
        near = _STEP_AWAY ** np.abs(steps - steps[:, None])
        return cls(values, typical / typical.sum(), near / near.sum(axis=1, keepdims=True))


def background_sizes(cap: float) -> tuple[np.ndarray, np.ndarray]:
    """The grid of h, which is 0 and then a geometric series up to the cap, and its log prior."""
    largest = min(cap, _LARGEST_BACKGROUND)
    steps = max(int(math.log(largest / _LEAST_BACKGROUND, _BACKGROUND_STEP)), 0)
    sizes = np.append(0, largest * _BACKGROUND_STEP ** np.arange(-steps, 1))
    each_positive = (1 - NO_BACKGROUND) / (steps + 1)
    prior = np.append(NO_BACKGROUND, np.full(steps + 1, each_positive))
    return sizes, np.log(prior)
