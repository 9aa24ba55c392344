"""Credible sets from draws whose law is known."""

import numpy as np
import pytest

import qutsparse as qs
from qutsparse.answer.sets import CredibleSets
from qutsparse.fitted.confidence import Start
from qutsparse.options import FitOptions
from qutsparse.posterior.draws import Posterior
from qutsparse.proposals.offer import offer
from qutsparse.terms.units import Units

FEATURES = 200


@pytest.fixture(scope="module")
def problem():
    """A line for each of many features that are much alike."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(400, 1)) + 0.1 * rng.uniform(size=(400, FEATURES))
    design = qs.SparseLinear(X[:, 0] + rng.standard_normal(400), X, background=False).design
    nothing = Start(np.zeros(0, int), np.zeros((0, 0)), np.zeros(0))
    return offer(Units.of(design), nothing, False, False, FitOptions())


@pytest.mark.parametrize("seed", range(3))
def test_a_set_is_not_overstated_by_the_draws_that_chose_it(problem, seed):
    """Every feature is as likely, so a set's true probability is its share of the features."""
    terms = np.random.default_rng(seed).integers(FEATURES, size=(1600, 1))
    chosen = CredibleSets(Posterior(problem, terms, [], {})).candidates()[0]
    true = len(chosen.units) / FEATURES
    assert np.isin(terms, chosen.units).mean() > true + 0.1
    assert chosen.probability == pytest.approx(true, abs=0.04)


def test_several_doubtful_terms_do_not_add_up_to_a_finding(problem):
    """In both posteriors the same ten features hold a term in about 0.97 of the draws."""
    rng = np.random.default_rng(0)
    one_sure = np.where(rng.random((8000, 1)) < 0.97, rng.integers(10, size=(8000, 1)), -1)
    ten_doubtful = np.where(rng.random((8000, 10)) < 0.296, np.arange(10), -1)
    for terms, count in ((one_sure, 1), (ten_doubtful, 0)):
        assert np.mean(terms.max(axis=1) >= 0) > 0.965
        assert len(CredibleSets(Posterior(problem, terms, [], {})).findings()) == count
