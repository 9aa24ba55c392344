"""A first look at every term, from a few products, for data too large to survey."""

import numpy as np

from ..search.directions import normalised, single_scores
from ..search.haystack import Haystack
from ..search.subsets import entry_gains
from .problem import Problem


def promise(problem: Problem) -> np.ndarray:
    """Roughly the chi-square of each term, alone or beside the start or in place of a part of it.

    A rival of a needle gains nothing by taking its place, so every term also counts what it shows
    alone. That keeps all the members of a finding.
    """
    dictionary, y = problem.dictionary, problem.y
    design, root, units = dictionary.design, dictionary.root, dictionary.units
    hay, held = Haystack(design, 0, False, 1), dictionary.terms(np.sort(problem.start))
    spans = zip(held.first, held.first + held.size, strict=True)
    places = [place for first, end in spans for place in range(first, end)]
    chosen = held.columns[places].astype(float)
    residual = y - np.linalg.lstsq(chosen.T, y.T, rcond=None)[0].T @ chosen

    def products_with(vectors: np.ndarray) -> np.ndarray:
        scaled = vectors * root / np.sqrt(len(root) - 1)
        return hay.adjusted.products(scaled.astype(np.float32)).T.copy()

    gains = np.maximum(
        np.square(products_with(y)).sum(axis=0), entry_gains(products_with, chosen, y)
    )
    lines = gains / (np.mean(residual**2) or 1.0)
    bends = np.zeros(len(lines))
    for own in normalised(residual * root) if len(dictionary.shapes) > 1 else ():
        bends += np.add(*single_scores(hay, own)[1:3]) / len(root)
    lines, bends = (np.add.reduceat(a, design.starts[:-1])[units.groups] for a in (lines, bends))
    source = dictionary.source
    curved = dictionary.size > units.widths[source.clip(0)]
    merit = lines[source.clip(0)] + curved * bends[source.clip(0)] + 2 * dictionary.log_prior
    return np.where(source < 0, np.inf, merit)
