"""Keep informative missingness from being taken for an effect of the measured values.

Filled with the mean, the rows that lack a feature all sit at one value. If they differ in their
response, a curve through that value fits, whatever the measured values say. So such gaps get values
drawn from the feature's other rows instead, which say nothing of the response.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import chdtrc

from ..matrix.base import Matrix
from ..matrix.compact import Compact
from ..matrix.sparse import Sparse
from ..wording import listed
from .design import Design

# Missingness is informative if its test passes the first level after Bonferroni's correction, and
# the second without it. A weaker association is far from making a finding.
_FAMILY_LEVEL = 0.01
_OWN_LEVEL = 0.001
_FEWEST_GAPS = 3  # no curve rests on fewer rows


def with_gaps_made_harmless(design: Design) -> Design:
    """Note what was imputed, and redraw the gaps that are associated with the response."""
    if (marks := _marks(design)) is None:
        return design
    counts = marks.products(np.ones((1, design.nobs)))[:, 0].round()
    if not counts.any():
        return design
    features, first = np.unique(design.features, return_index=True)
    share = counts[first].sum() / (design.nobs * len(features))
    remark = (
        f"{counts[first].sum():,.0f} gaps in {np.count_nonzero(counts[first]):,} features "
        f"({100 * share:.2g}% of all values) were imputed with the feature's mean."
    )
    design = design.but(remarks=(*design.remarks, remark))
    informative = _following_response(design, marks, counts)
    if not len(informative):
        return design
    names = dict.fromkeys(design.coding.names[j] for j in design.features[informative])
    note = (
        f"The gaps in {listed(names)} follow the response. So that the measured values are not "
        "credited with that, these gaps were imputed with values drawn from the other rows. To ask "
        "whether being missing matters, add a column that marks it."
    )
    return replace(_redrawn(design, marks, informative), notes=(*design.notes, note))


def _marks(design: Design) -> Matrix | None:
    """The indicators of missingness, in the shape of the design's matrix."""
    if design.filled is None:
        return None
    if isinstance(design.matrix, Compact):
        return design.matrix.marks
    shape = design.coding.offsets[-1], design.nobs
    cells = csr_array((np.ones(design.filled.shape[1]), tuple(design.filled)), shape)
    return Sparse.of(cells[design.columns].T)


def _following_response(design: Design, marks: Matrix, counts: np.ndarray) -> np.ndarray:
    """The columns whose missingness is associated with the response's level or spread.

    The test is a chi-squared score test on the centred ranks of the null model's residuals, and on
    their squares.
    """
    n = design.nobs
    gradient = design.response.null_gradient(design.nuisance).round(12)
    ranks = pd.DataFrame(gradient.T).rank().to_numpy().T / n - 0.5
    scores = np.vstack([ranks, ranks**2])
    _, sizes, axes = np.linalg.svd(scores - scores.mean(axis=1)[:, None], full_matrices=False)
    axes = axes[sizes > 1e-6 * sizes[0]]
    tested = np.flatnonzero((counts >= _FEWEST_GAPS) & (counts < n))
    variances = counts[tested] * (n - counts[tested]) / (n * (n - 1))
    statistics = (marks.products(axes)[tested] ** 2).sum(axis=1) / variances
    level = min(_OWN_LEVEL, _FAMILY_LEVEL / max(len(tested), 1))
    return tested[chdtrc(len(axes), statistics) < level]


def _redrawn(design: Design, marks: Matrix, columns: np.ndarray) -> Design:
    """Fill these columns' gaps with draws from their other rows, and count those as measured."""
    sources = np.tile(np.arange(design.nobs), (len(columns), 1))
    for own, column in zip(sources, columns, strict=True):
        gaps = marks[[column]][0] > 0
        rng = np.random.default_rng(design.features[column])  # a factor's columns share their rows
        own[gaps] = np.resize(rng.permutation(own[~gaps]), gaps.sum())
    assert design.filled is not None
    filled = design.filled
    if filled.size:
        filled = filled[:, ~np.isin(filled[0], design.columns[columns])]
    matrix = design.matrix.with_gaps_from(columns, sources)
    return replace(design, matrix=matrix, filled=filled).take(np.arange(design.nobs))
