"""From a region's z-scores to its answer, by way of rows that have the same cross-products."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import idct
from scipy.special import ndtri

from ..answer.assessment import assess_problem
from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..errors import collecting_warnings, warn_of, warn_of_data
from ..fitted.confidence import Confidence
from ..fitted.finemapped import FineMapped
from ..kernels.null import EUCLIDEAN
from ..matrix.ranks import RankScale
from ..options import FitOptions
from ..posterior.problem import Problem
from ..search.haystack import largest
from ..terms.background import Background
from ..terms.dictionary import Dictionary
from ..terms.features import Features
from ..terms.modules import module_terms
from ..terms.single import single_terms
from ..terms.units import Units
from ..thresholds.quantile import TIE, DualNorm, Threshold, simulate
from ..wording import listed
from .agreement import Spectrum, inconsistent
from .region import Region

_IN_SAMPLE_MISMATCH = 1e-4  # a smaller mismatch is the rounding of a sample's own z and LD
# Where no panel's size is given, a mismatch s is allowed for as that of 3 / s people, which is
# fewer than real panels with that mismatch have.
_PEOPLE_BY_MISMATCH = 3.0
_LARGEST_SAFE_MISMATCH = 0.03  # beyond it that guess is not safe, and no set is reported
_NOTICEABLE = 1e-3  # a larger mismatch gets a note
_FEWEST_ROWS = 64  # so that the number of rows does not limit that of the terms
_SEEDS = 24  # modules are grown from this many of the strongest variants


@dataclass(frozen=True)
class _Normal:
    """Standard normal noise, whose products with the rows' columns are null z-scores."""

    gradient: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        n = self.gradient.shape[1]
        return rng.standard_normal((1, count, n), np.float32), np.full(count, (n - 1) ** -0.5)


@dataclass(frozen=True)
class _Rows:
    """A few rows with the cross-products of `nobs` people, divided by their number.

    `in_sample` says whether the LD is that of the same people.
    """

    columns: np.ndarray
    response: np.ndarray
    nobs: float
    in_sample: bool


def finemap(region: Region, background: bool, options: FitOptions) -> FineMapped:
    """Check the z-scores against the LD, and sample the posterior of the variants that agree.

    Each z is taken as a t statistic, and first turned into sqrt(n - 1) times its correlation with
    the trait, which is z sqrt((n - 1) / (z^2 + n - 2)).
    """
    n = region.nobs
    z = region.z * np.sqrt((n - 1) / (region.z**2 + n - 2))
    spectrum = Spectrum.of(region.ld)
    consistent = ~inconsistent(z, spectrum)
    kept = np.flatnonzero(consistent)
    notes = list(region.notes)
    if not consistent.all():
        names = [region.names[j] for j in np.flatnonzero(~consistent)]
        notes.append(
            f"The z of {listed(names)} disagrees with the neighbours', as that of a flipped allele "
            f"does, so {'it is' if len(names) == 1 else 'they are'} left out. Check the alleles."
        )
        warn_of_data(notes[-1])
        spectrum = Spectrum.of(region.ld[np.ix_(kept, kept)])

    mismatch = spectrum.mismatch(z[kept])
    rows = _rows_of(z[kept], spectrum, mismatch, region)
    prior = None if region.prior is None else region.prior[kept]
    problem = _problem(rows, prior, background)
    threshold = _threshold(problem, z[kept], options)
    confidence = _of_all(assess_problem(problem, options).confidence, region, kept)
    allowed_for = region.reference is not None or mismatch <= _LARGEST_SAFE_MISMATCH
    if region.reference is None and mismatch > _NOTICEABLE:
        notes.append(_about_mismatch(mismatch, allowed_for))
        warn_of_data(notes[-1])
    passed = (threshold.observed or 0) > threshold.lam * (1 + TIE)
    if not (passed and allowed_for):
        confidence = confidence.without_sets()
    warn_of(filter(None, [confidence.caution]))
    return FineMapped(
        confidence=confidence,
        z=region.z,
        p_adjusted=np.where(consistent, _adjusted(problem, threshold, z, kept), np.nan),
        consistent=consistent,
        threshold=threshold,
        nobs=n,
        reference=region.reference,
        mismatch=mismatch,
        sites=region.sites,
        notes=tuple(notes),
    )


def _about_mismatch(mismatch: float, allowed_for: bool) -> str:
    if allowed_for:
        verdict = f"do not quite fit the LD (mismatch {mismatch:.2g}), and that is allowed for"
    else:
        verdict = f"do not fit the LD (mismatch {mismatch:.2g}), so no set is reported"
    return (
        f"The z-scores {verdict}. If the LD is from other people, give their number as reference=."
    )


def _rows_of(z: np.ndarray, spectrum: Spectrum, mismatch: float, region: Region) -> _Rows:
    """Build rows whose cross-products are the LD and the z-scores.

    With other people's LD, the correlations are shrunk by the mismatch, and the noise grows. A
    panel of N people has each correlation wrong by about 1 / sqrt(N), so a signal with the
    chi-square c adds c / N to the variance of every z.
    """
    in_sample = mismatch <= _IN_SAMPLE_MISMATCH and region.reference in (None, region.nobs)
    if in_sample:
        eigenvalues = spectrum.eigenvalues * (spectrum.eigenvalues > 10 * mismatch)
    else:
        panel = region.reference or min(region.nobs, _PEOPLE_BY_MISMATCH / mismatch)
        eigenvalues = spectrum.shrunk(max(mismatch, 1 / panel))
        z = z / np.sqrt(1 + np.max(z**2) / panel)
    axes = spectrum.axes[:, eigenvalues > 0]
    roots = np.sqrt(eigenvalues[eigenvalues > 0])
    along = z @ axes / roots
    # Other people's LD cannot say how much noise is left, so the signal is taken to explain little.
    nobs = region.nobs if in_sample else region.nobs + 10 * along @ along
    left = np.sqrt(max(nobs - 1 - along @ along, 0))

    # A cosine transform with no constant term spreads each axis over the rows, and centres them.
    count = max(len(roots) + 2, _FEWEST_ROWS)
    table = np.zeros((len(z) + 1, count))
    table[:-1, 2 : 2 + len(roots)] = axes * roots
    table[-1, 1 : 2 + len(roots)] = np.append(left, along)
    table = idct(table * np.random.default_rng(0).choice([-1, 1], count), norm="ortho")
    return _Rows(table[:-1], table[-1], nobs, in_sample)


def _problem(rows: _Rows, prior: np.ndarray | None, with_background: bool) -> Problem:
    """The model of lines, modules and a background, as for real rows.

    Each row stands for many people, so the likelihood is raised to their number per row.
    """
    with collecting_warnings():  # they would be about rows that nobody has
        arguments = DesignArguments(clusters=False, prior=prior)
        design = build_design(rows.response, rows.columns.T, arguments)
    design.matrix.kept["rank scale"] = RankScale.none()
    people_per_row = (rows.nobs - 1) / (design.nobs - 1)
    features = Features(Units.of(design), np.ones(design.nobs), people_per_row)
    response = design.response.standardised()[0]
    residual = response.fit(design.nuisance).gradient
    strengths = np.abs(design.matrix.products(residual)[features.units.first, 0])

    every = np.arange(len(features.units))
    kinds = single_terms(features, every, every[:0])
    background = Background.of_features(features) if with_background else Background.none(features)
    # Shrinking the LD gives near copies noise of their own, so that they would pass for a module.
    if with_background and rows.in_sample:
        kinds += module_terms(features, background, every, largest(strengths, _SEEDS))
    start = largest(strengths, 1)
    dictionary = Dictionary(features, kinds)
    return Problem(dictionary, background, response, residual, people_per_row, start)


def _weights(problem: Problem, alpha: float) -> np.ndarray:
    """Each variant's critical z under weighted Bonferroni, over that at equal prior odds."""
    odds = problem.dictionary.features.design.odds
    return ndtri(alpha * odds / len(odds) / 2) / ndtri(alpha / len(odds) / 2)


def _threshold(problem: Problem, z: np.ndarray, options: FitOptions) -> Threshold:
    """The largest absolute z that this LD gives in all but a share alpha of null studies."""
    matrix = problem.dictionary.features.design.matrix
    weights = _weights(problem, options.alpha)
    norm = DualNorm(EUCLIDEAN, np.arange(len(matrix) + 1), weights)
    threshold = simulate(matrix, _Normal(problem.residual), norm, options)
    return replace(threshold, observed=float(np.max(np.abs(z) / weights)))


def _adjusted(
    problem: Problem, threshold: Threshold, z: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Each variant's family-wise p-value, from the null draws of the largest weighted z."""
    statistics = np.abs(z)
    statistics[kept] /= _weights(problem, threshold.alpha)
    beyond = len(threshold.draws) - np.searchsorted(np.sort(threshold.draws), statistics)
    return (1 + beyond) / (1 + len(threshold.draws))


def _of_all(confidence: Confidence, region: Region, kept: np.ndarray) -> Confidence:
    """Extend the results from the `kept` variants to all. The others have the probability 0."""
    probability, errors = np.zeros((2, len(region.names)))
    probability[kept] = confidence.probability
    errors[kept] = confidence.errors
    return replace(
        confidence,
        names=region.names,
        of_feature=np.arange(len(region.names)),
        probability=probability,
        errors=errors,
        sets=replace(confidence.sets, members=kept[confidence.sets.members]),
    )
