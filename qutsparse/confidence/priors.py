"""What is believed before the data are seen. docs/findings.md states it for users."""

import math

import numpy as np

# The odds of k + 1 terms against k. At 1/15, one wrong feature often stands in for two right ones.
ODDS = 0.85
MOST_TERMS = 15  # or more, if the search found many
CURVED = 0.3  # the share of a feature's odds that goes to its curve
# A doubtful curve keeps a finding honest, but only adds noise to a prediction.
CURVED_IN_PREDICTION = 0.02
# The prior variances of a curve's line and bends. A smooth function's higher powers are small, and
# giving them more, or adding a third bend, finds fewer curves.
SHAPES = (1.0, 0.6, 0.15)
# A set of neurons has this share of its inputs' odds, and was fitted to these rows. So it also pays
# for each weight and each neuron, in logs, about what fitting them gains on noise.
JOINT, WEIGHT_COST, NEURON_COST = 0.1, 1.0, 2.0

# The smallest scale is an effect with this chi-square, which is about the least that can be found.
# Smaller ones come and go at no cost, and then cover wide sets by chance.
_LEAST_CHI_SQUARE, _LARGEST_LEAST = 25.0, 0.5
_SCALE_STEP = 5.0
# Large coefficients separate classes or order the times, and a likelihood is flat beyond them.
# Larger scales there find no more needles, and trap the chains in models that separate by chance.
_LARGEST_SCALE, _LARGEST_IN_LIKELIHOOD = 1000.0, 20.0
_USUAL_SCALE, _DECAY = 0.4, 0.3  # larger typical scales are rarer, by this power
# Needles tend to be alike in size: each step from the typical scale is this much rarer. Without
# that, two large effects that nearly cancel are mistaken for a third feature.
_STEP_AWAY = 0.1

# The background's variance over the noise's, and the powers of the kinship that it may follow. The
# square suits a few strong factors. Half of the prior goes to no background.
BACKGROUND_SIZES, BACKGROUND_POWERS = np.geomspace(0.1, 300, 15), (1, 2)
# Where the features share no factor, a background gives each at most this expected chi-square.
# Otherwise a few plain needles among ten features would pass for a background.
TINY_CHI_SQUARE = 4.0


def scale_priors(rows: float, likelihood: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scales, the chance that each is typical, and a term's chances given the typical one."""
    least = min(_LEAST_CHI_SQUARE / rows, _LARGEST_LEAST)
    largest = _LARGEST_IN_LIKELIHOOD if likelihood else _LARGEST_SCALE
    steps = np.arange(1 + int(math.log(largest / least, _SCALE_STEP)))
    scales, near = least * _SCALE_STEP**steps, _STEP_AWAY ** np.abs(steps - steps[:, None])
    typical = np.minimum(1, (_USUAL_SCALE / scales) ** _DECAY)
    return scales, typical / typical.sum(), near / near.sum(axis=1, keepdims=True)
