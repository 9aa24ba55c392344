"""Outcomes of real studies, each made from features and a true score."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def counts(family, theta=None, offset_sd=0.0):
    """Means near 5. The offset follows the first feature, as a library's size follows its genes."""

    def draw(rng, X, score):
        first = (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()
        offset = offset_sd * (0.6 * first + 0.8 * rng.standard_normal(len(X)))
        means = 5 * np.exp(score + offset)
        means = means * rng.gamma(theta, 1 / theta, len(X)) if theta else means
        return X, rng.poisson(means), {"family": family} | ({"offset": offset} if offset_sd else {})

    return draw


def trials(correlation=0.0):
    """From 1 to 30 trials a row."""

    def draw(rng, X, score):
        chances, each = expit(score + logit(0.3)), rng.integers(1, 31, len(X))
        if correlation:
            chances = rng.beta(*np.array([chances, 1 - chances]) * (1 / correlation - 1))
        return X, rng.binomial(each, chances), {"family": "binomial", "trials": each}

    return draw


def matched(controls):
    """Rows are matched on the first feature, so that the sets differ in all that follows it."""

    def draw(rng, X, score):
        rows = np.argsort(X[:, 0])[: len(X) - len(X) % (controls + 1)]
        sets = np.arange(len(rows)) // (controls + 1)
        keys = pd.Series(score[rows] + rng.gumbel(size=len(rows)))
        cases = (keys == keys.groupby(sets).transform("max")).to_numpy(int)
        return X[rows], cases, {"family": "binomial", "matched": sets}

    return draw


def grades(rng, X, score):
    """Five grades of unequal size."""
    y = np.searchsorted([-1, 0.5, 1.5, 3], score + rng.logistic(size=len(X)))
    return X, y, {"family": "ordinal"}


def _followed(rng, times, start=0.0):
    end = start + rng.exponential(3, len(times))
    return np.minimum(times, end), {"family": "cox", "status": (times <= end).astype(int)}


def strata(rng, X, score):
    """Thirds of the first feature have falling, level and rising hazards. Times are tied."""
    third = X[:, 0].argsort().argsort() * 3 // len(X)
    times = rng.exponential(np.exp(-score)) ** np.array([2, 1, 0.4])[third] * (1 + third) / 2
    y, arguments = _followed(rng, times)
    return X, np.ceil(8 * y), arguments | {"strata": third}


def entry(rng, X, score):
    """Rows with a high first feature enter late."""
    start = X[:, 0].argsort().argsort() / len(X) + rng.random(len(X))
    y, arguments = _followed(rng, start + rng.exponential(np.exp(-score)), start)
    return X, y, arguments | {"entry": start}


def episodes(rng, X, score):
    """Each subject is a cluster of (start, stop] rows, cut at the whole times up to 3."""
    y, arguments = _followed(rng, rng.exponential(1.5 * np.exp(-score)))
    subject, start = np.nonzero(y[:, None] > np.arange(4))
    stop = np.where(start == 3, y[subject], np.minimum(y[subject], start + 1))
    status = arguments["status"][subject] * (stop == y[subject])
    return X[subject], stop, arguments | {"status": status, "entry": start, "clusters": subject}


# Each with the strength of a planted needle: its effect for one sd, in the score.
DESIGNS = {
    "poisson": (counts("poisson"), 0.3),
    "poisson, overdispersed": (counts("poisson", 1.0), 0.7),
    "poisson, overdispersed, offsets": (counts("poisson", 1.0, 1.5), 0.8),
    "negative binomial, offsets": (counts("negative_binomial", 2.0, 1.0), 0.6),
    "trials": (trials(), 0.4),
    "trials, overdispersed": (trials(0.2), 0.8),
    "matched 1:1": (matched(1), 3.0),
    "matched 1:4": (matched(4), 3.0),
    "grades": (grades, 1.3),
    "strata, ties": (strata, 0.8),
    "entry": (entry, 0.8),
    "episodes": (episodes, 0.8),
}
