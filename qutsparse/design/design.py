"""The validated, standardised and named data that every model is fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..errors import InputError
from ..families import Response
from ..matrix.base import Matrix
from ..matrix.compact import Compact
from ..matrix.dense import Dense, standardised
from ..matrix.scaling import standardize
from .cells import fill_gaps
from .coding import Coding
from .covariates import Covariates, can_fit_batches, extended, fit_covariates
from .inputs import Inputs
from .kinship import Hidden

FEWEST_ROWS = 5
_RIDGE = 1e-10  # keeps `covariate_coef` solvable if a covariate is constant within batches


@dataclass(frozen=True)
class RowCounts:
    """How many rows were fitted and left out. `strata` and `clusters` are 0 if there are none."""

    nobs: int
    dropped: int
    strata: int
    clusters: int
    weighted: bool


@dataclass(frozen=True)
class Rows:
    """What is known of each row. Weights have mean 1; strata and clusters count from 0."""

    index: pd.Index
    indexed: bool
    weights: np.ndarray
    strata: np.ndarray | None = None
    clusters: np.ndarray | None = None
    dropped: int = 0

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    @property
    def counts(self) -> RowCounts:
        def distinct(codes: np.ndarray | None) -> int:
            return 0 if codes is None else int(codes.max()) + 1

        strata = distinct(self.strata)
        clusters = distinct(self.clusters)
        return RowCounts(len(self.index), self.dropped, strata, clusters, self.weighted)

    def take(self, rows: np.ndarray) -> "Rows":
        def renumber(codes: np.ndarray | None) -> np.ndarray | None:
            return None if codes is None else pd.factorize(codes[rows])[0].astype(np.int64)

        weights = self.weights[rows] / self.weights[rows].max()
        return Rows(
            index=self.index[rows],
            indexed=self.indexed,
            weights=weights / weights.mean(),
            strata=renumber(self.strata),
            clusters=renumber(self.clusters),
            dropped=self.dropped,
        )


@dataclass(frozen=True)
class Design:
    """Arrays hold one column of the data to a row, so that each column is contiguous.

    Attributes:
        matrix: The penalised columns, each with weighted mean 0 and sd 1, or all zeros if
            constant. Group k starts at the column `starts[k]`. Without `groups=` each feature
            is a group, so only a categorical or computed feature spans several columns.
        columns: The position of each column of `matrix` among the coded columns of `coding`.
        group_names: The user's name for each group, or None without `groups=`.
        covariate_values: The coded columns `covariate_columns`, in the user's units.
        background: "auto", True or False. It follows `kinship`, or else the features.
        hidden: That background, once a fit has estimated it.
        foreground: Flags for the columns that were left out when it was estimated.
        filled: The coded column and the row of each gap that was filled, or None if none may be.
            A compact matrix marks its own.
        notes: What deserves a look in the data.
        remarks: What was done with the data, and needs no warning.
        products: Products of covariates that are adjusted for, as batches are.
        prior: The relative prior odds that the user gave each group.
    """

    coding: Coding
    response: Response
    rows: Rows
    matrix: Matrix
    center: np.ndarray
    scale: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    group_names: tuple[Any, ...] | None
    covariate_columns: np.ndarray
    covariate_values: np.ndarray
    adjust: str
    background: bool | str = False
    kinship: np.ndarray | None = None
    hidden: Hidden | None = None
    filled: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    foreground: np.ndarray | None = None
    remarks: tuple[str, ...] = ()
    products: np.ndarray | None = None
    prior: np.ndarray | None = None

    @property
    def nobs(self) -> int:
        return self.matrix.shape[1]

    @property
    def weights(self) -> np.ndarray:
        return self.rows.weights

    @cached_property
    def features(self) -> np.ndarray:
        """The position in `exog` of the feature that each column of `matrix` comes from."""
        return self.coding.feature_of[self.columns]

    @property
    def coded_columns(self) -> np.ndarray:
        """The coded columns of the features and of the covariates together."""
        return np.union1d(self.columns, self.covariate_columns)

    @cached_property
    def chromosomes(self) -> np.ndarray | None:
        """A number for each column's chromosome, if the columns lie on several."""
        if (sites := self.coding.sites) is None:
            return None
        own = sites["chromosome"].reindex(pd.Index(self.coding.names)[self.features])
        codes = pd.factorize(own, use_na_sentinel=False)[0]
        return codes if codes.any() else None

    @cached_property
    def group_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def blocks(self) -> np.ndarray:
        """A number for each group's block, counting from 0."""
        if self.coding.blocks is None:
            return np.zeros(len(self.starts) - 1, np.int64)
        own = self.coding.blocks[self.features[self.starts[:-1]]]
        return pd.factorize(own, use_na_sentinel=False)[0].astype(np.int64)

    @cached_property
    def odds(self) -> np.ndarray:
        """Each group's prior odds, with a mean of 1. Every block has the same total."""
        odds = np.ones(len(self.blocks)) if self.prior is None else self.prior
        totals = np.bincount(self.blocks, odds)
        return odds * (len(odds) / len(totals) / totals)[self.blocks]

    @cached_property
    def covariates(self) -> Covariates:
        values = self.covariate_values
        return fit_covariates(self.covariate_columns, values, self.weights, self.adjust)

    @cached_property
    def nuisance(self) -> np.ndarray:
        """The unpenalised columns (q x n): covariates, batches, products and hidden factors.

        They are centred and orthogonal under the weights, with sd 1. The intercept is not one.
        """
        return self.with_batches(self.covariates.expand(self.covariate_values))

    @property
    def fits_batches(self) -> bool:
        strata = self.rows.strata
        return strata is not None and can_fit_batches(strata, self.response.rows_per_batch)

    def with_batches(self, known: np.ndarray) -> np.ndarray:
        """Append the batch indicators, products and hidden factors to `known`, orthogonalised."""
        if (strata := self.rows.strata) is not None and self.fits_batches:
            known = extended(known, np.eye(strata.max() + 1)[:, strata], self.weights)
        if self.products is not None:
            known = extended(known, self.products, self.weights)
        return extended(known, self.hidden.factors, self.weights) if self.hidden else known

    @cached_property
    def with_intercept(self) -> np.ndarray:
        """The unpenalised columns `nuisance`, below a row of ones."""
        return np.vstack([np.ones(self.nobs), self.nuisance])

    def covariate_coef(self, gamma: np.ndarray) -> np.ndarray:
        """The coefficients of the expanded covariates within batches, from those of `nuisance`.

        A batch's column is cleared of the covariates, so it holds a part of their effect.
        """
        count = len(self.covariates.rotation)
        strata = self.rows.strata
        if not (count and self.fits_batches):
            return gamma[:, :count]
        known = self.but(hidden=None, products=None).with_batches(self.nuisance[:count])
        within = known - pd.DataFrame(known.T).groupby(strata).transform("mean").to_numpy().T
        gram = within[:count] @ within.T / self.nobs
        moves = np.linalg.solve(gram[:, :count] + _RIDGE * np.eye(count), gram[:, count:])
        return gamma[:, :count] + gamma[:, count : len(known)] @ moves.T

    @cached_property
    def precisions(self) -> np.ndarray:
        """The weights times the information in each row's exposure or trials, with mean 1."""
        response = self.response
        nuisance = self.nuisance
        if response.variances(np.zeros((1, self.nobs))) is None:
            return self.weights
        null_scores = response.fit(nuisance, response.ridge).scores(nuisance)
        precisions = response.variances(null_scores) * self.weights
        return precisions / precisions.mean()

    @cached_property
    def working(self) -> "Design":
        """This design with the working likelihood, which the search and the findings use."""
        return self.but(response=self.response.working(self.nuisance))

    @property
    def units(self) -> np.ndarray | None:
        """The cluster or matched set of each row, which a fold must hold whole."""
        if self.rows.clusters is None and self.response.whole_sets:
            return self.rows.strata
        return self.rows.clusters

    def but(self, **changes: Any) -> "Design":
        """A copy with `changes`. It keeps the cached `covariates` and `nuisance` as they are."""
        other = replace(self, **changes)
        vars(other).update(covariates=self.covariates, nuisance=self.nuisance)
        return other

    def check(self) -> None:
        """Refuse data that are too few to fit."""
        if self.nobs < FEWEST_ROWS:
            raise InputError(f"A fit needs at least {FEWEST_ROWS} rows, not {self.nobs}.")
        self.response.check()
        if self.nobs - len(self.nuisance) < FEWEST_ROWS:
            raise InputError(
                f"The covariates and batches take {len(self.nuisance)} parameters, which leaves "
                f"too few of the {self.nobs} rows to select features with."
            )
        if self.rows.clusters is not None and self.rows.clusters.max() + 1 < FEWEST_ROWS:
            raise InputError(
                f"A fit needs at least {FEWEST_ROWS} clusters, not {self.rows.clusters.max() + 1}. "
                "For a few large batches, use strata=."
            )

    def take(self, rows: np.ndarray) -> "Design":
        """The design of some rows alone, standardised afresh."""
        rows = np.arange(self.nobs)[rows]
        kept = self.rows.take(rows)
        matrix, center, scale = standardised(self.matrix, rows, kept.weights)
        design = replace(
            self,
            response=self.response.take(rows, kept.weights),
            rows=kept,
            matrix=matrix,
            center=self.center + center * self.scale,
            scale=scale * self.scale,
            covariate_values=self.covariate_values[:, rows],
            kinship=None if self.kinship is None else self.kinship[np.ix_(rows, rows)],
            products=None if self.products is None else self.products[:, rows],
            hidden=self.hidden and self.hidden.take(rows),
        )
        # A compact matrix was filled as it was standardised.
        if self.filled is not None and self.filled.size and not isinstance(matrix, Compact):
            design = design._filled_afresh(self.held_out(rows))
        design.check()
        return design

    def _filled_afresh(self, held: "HeldOut") -> "Design":
        """Impute this design's gaps again, from its own rows alone. `held` gives those rows."""
        values = held.coded(self.columns, gaps=True)
        values[np.isnan(values).all(axis=1)] = 0  # a column unseen in these rows is constant
        filled = fill_gaps(values, self.columns, self.weights, self.coding)
        center, scale = standardize(values, self.weights)
        return replace(self, matrix=Dense(values), center=center, scale=scale, filled=filled)

    def with_response(self, response: Response) -> "Design":
        """The same rows with another response, and its weights."""
        rows = replace(self.rows, weights=response.weights)
        return replace(self, response=response, rows=rows).take(np.arange(self.nobs))

    def held_out(self, rows: Any = slice(None)) -> "HeldOut":
        """Some rows, or all, in a form that any fit to other rows of this design can predict."""
        return HeldOut(self, np.arange(self.nobs)[rows])

    def inputs(self, used: np.ndarray) -> Inputs:
        """What a fit that uses the columns `used` must read from new data."""
        center = self.center[used]
        fills = None
        if self.filled is not None:
            fills = np.append(center, self.covariate_values @ self.weights / self.nobs)
        return Inputs(
            self.coding, self.columns[used], center, self.scale[used], self.covariates, fills
        )


@dataclass(frozen=True)
class HeldOut:
    """Some rows of a design, as new data for a fit to its other rows."""

    design: Design
    rows: np.ndarray

    def coded(self, columns: np.ndarray, gaps: bool = False) -> np.ndarray:
        """The given coded columns in the user's units, one to a row.

        With `gaps`, imputed values are NaN again.
        """
        design = self.design
        place = np.full(design.coding.offsets[-1], -1)
        place[design.columns] = np.arange(len(design.columns))
        used = place[columns]
        values = design.matrix[used][:, self.rows] * design.scale[used, None]
        values += design.center[used, None]
        for column, covariate in zip(
            design.covariate_columns, design.covariate_values, strict=True
        ):
            values[columns == column] = covariate[self.rows]
        if gaps and design.filled is not None:
            shape = len(place), design.nobs
            marks = csr_array((np.ones(design.filled.shape[1], bool), tuple(design.filled)), shape)
            values[marks[columns][:, self.rows].nonzero()] = np.nan
            if isinstance(design.matrix, Compact) and design.matrix.marks is not None:
                marked = design.matrix.marks[used][:, self.rows] > 0
                values[marked & (used >= 0)[:, None]] = np.nan
        return values
