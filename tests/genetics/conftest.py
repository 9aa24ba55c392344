import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def haplotypes():
    """A function that draws genotypes in which each variant follows its neighbour."""

    def draw(n, p, seed=0):
        rng = np.random.default_rng(seed)
        alleles = rng.random((2, n, p)) < 0.4
        for j in range(1, p):
            kept = rng.random((2, n)) < (0.5 if j % 10 == 0 else 0.96)
            alleles[..., j] = np.where(kept, alleles[..., j - 1], alleles[..., j])
        return pd.DataFrame(alleles.sum(axis=0)).add_prefix("rs")

    return draw


@pytest.fixture(scope="session")
def z_scores():
    def of(X, y):
        r = X.corrwith(y)
        return r * np.sqrt((len(y) - 2) / (1 - r**2))

    return of
