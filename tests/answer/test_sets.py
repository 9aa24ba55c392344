"""Sets from draws whose law is known."""

from dataclasses import replace

import numpy as np
import pytest
from qutsparse.confidence.sets import Covers
from qutsparse.kernels.sampler import Draws

import qutsparse as qs

FEATURES = 200


@pytest.fixture(scope="module")
def posterior():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 1)) + 0.1 * rng.standard_normal((40, FEATURES))
    res = qs.SparseLinear(X[:, 0] + rng.standard_normal(40), X).fit()
    return res.answers.pending.assessment.posterior


@pytest.mark.parametrize("seed", range(3))
def test_a_set_is_not_flattered_by_the_draws_that_chose_it(posterior, seed):
    """Every feature is as likely, so a set's true probability is its share of the features."""
    terms = np.random.default_rng(seed).integers(FEATURES, size=(1600, 1))
    even = replace(posterior, draws=Draws(terms, 0 * terms, np.zeros(1600), np.zeros(1600)))
    cover = Covers(even).candidates()[0]
    seen, true = even.visits[:, cover.units].sum() / 1600, len(cover.units) / FEATURES
    assert seen > true + 0.1
    assert cover.probability - true < 0.6 * (seen - true)
