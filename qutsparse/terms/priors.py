"""What is believed before the data are seen, in the symbols of docs/model.md.

A model with k feature terms, m modules and d modifiers has the prior probability

    ODDS^(k + m + d) k! m! d! * (the product of its terms' shares).

With B blocks of features, each block's part in the shares is uniform a priori, and integrated out.

A term's coefficients are normal, with a variance that is its scale times the noise's.
"""

import math
from typing import NamedTuple

import numpy as np

MODULES, MODIFIERS, FIRST_BLOCK = range(3)  # the classes of terms

ODDS = 0.85  # of k + 1 terms against k. At 1/15, one wrong feature often stands in for two right.
MOST_TERMS = 16  # or more, if the search proposes many
# A model leaves this many rows to the noise, and has a term for each few of the others. A larger
# one can fit a small sample's few distinct values exactly, and its terms then all seem certain.
NOISE_ROWS = 20
ROWS_PER_TERM = 2

# A module has the share of this many features. Fewer let a hidden batch's luckiest member pass for
# a finding, and more hide true findings among correlated features.
MODULE = 6.0
# The shares of a feature's odds that go to its curves, and if it is skewed, of the rest to its
# line on the rank scale.
CURVED = 0.25
ON_RANKS = 0.5
# An interaction has this share of the product of its inputs' shares. Neurons were fitted to these
# rows, so each of them and of their weights also pays, in logs, what fitting it gains on noise.
INTERACTION = 0.1
WEIGHT_COST = 1.0
NEURON_COST = 2.0

# The smallest scale is an effect with this chi-square, and at most the second times the noise.
LEAST_CHI_SQUARE = 25.0
_LARGEST_LEAST = 0.5
_SCALE_STEP = 5.0
# Large coefficients separate classes or order the times, and a likelihood is flat beyond them.
# Larger scales there find no more needles, and trap the chains in models that separate by chance.
LARGEST_SCALE = 1000.0
LARGEST_IN_LIKELIHOOD = 20.0
# Typical scales above the first are rarer, by the power of the second.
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
# Its variance over the noise's lies between these, unless that cap is lower still.
_LEAST_BACKGROUND = 0.04
_LARGEST_BACKGROUND = 30.0
_BACKGROUND_STEP = 1.8


class Scales(NamedTuple):
    """A term's scale is `values[s]` with the chance `given_typical[t, s]`, where the typical
    scale t is common to the terms, and has the chance `typical[t]`.
    """

    values: np.ndarray
    typical: np.ndarray
    given_typical: np.ndarray

    @classmethod
    def of(cls, effective_rows: float, largest: float) -> "Scales":
        least = min(LEAST_CHI_SQUARE / effective_rows, _LARGEST_LEAST)
        steps = np.arange(1 + int(math.log(largest / least, _SCALE_STEP)))
        values = least * _SCALE_STEP**steps
        typical = np.minimum(1, (_USUAL_SCALE / values) ** _DECAY)
        near = _STEP_AWAY ** np.abs(steps - steps[:, None])
        return cls(values, typical / typical.sum(), near / near.sum(axis=1, keepdims=True))


def background_sizes(cap: float) -> tuple[np.ndarray, np.ndarray]:
    """The values of h from 0 to the cap, and their log prior."""
    largest = min(cap, _LARGEST_BACKGROUND)
    steps = max(int(math.log(largest / _LEAST_BACKGROUND, _BACKGROUND_STEP)), 0)
    sizes = np.append(0, largest * _BACKGROUND_STEP ** np.arange(-steps, 1))
    return sizes, np.log(
        np.append(NO_BACKGROUND, np.full(steps + 1, (1 - NO_BACKGROUND) / (steps + 1)))
    )
