"""A matrix of measurements beside a table of its samples, as PLINK and AnnData keep them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import listed, suggestion
from .labels import distinct

RAW = "raw"
ALLELES = ["allele", "other_allele"]
_UNKNOWN_ALLELES = ["0", "."]  # a file in which a variant is constant may name only one


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """Samples x features that stay sparse or on disk. `X[rows]` and `X[rows, columns]` take some.

    Attributes:
        samples: Columns that a model's arguments may name. They are never features.
        sites: For variants, each one's chromosome, position, counted allele and other allele.
        layer: The layer of an AnnData that `values` are.
    """

    values: Any
    samples: pd.DataFrame
    columns: pd.Index
    sites: pd.DataFrame | None = None
    layer: str | None = None

    @classmethod
    def of_anndata(cls, data: Any, layer: str | None) -> "Measurements":
        """The matrix of an AnnData or its `raw`, which is also the layer "raw"."""
        if _is_a(data, "Raw"):
            if layer not in (None, RAW):
                raise InputError(f"An AnnData's raw has no layers, so leave out layer={layer!r}.")
            return replace(cls.of_anndata(data.to_adata(), None), layer=RAW)
        layers = [name for name in data.layers if name is not None]
        has_raw = RAW not in layers and getattr(data, "raw", None) is not None
        if has_raw and layer == RAW:
            values = data.raw.X
            genes = data.raw.var_names
        elif (data.X is None) if layer is None else (layer not in layers):
            layers += [RAW] * has_raw
            lacking = "X" if layer is None else f"layer {layer!r}"
            known = f"Its layers are {listed(layers)}." if layers else "It has no layers."
            raise InputError(f"The AnnData has no {lacking}. {known}{suggestion(layer, layers)}")
        else:
            values = data.X if layer is None else data.layers[layer]
            genes = data.var_names
        values = values.to_memory() if hasattr(values, "to_memory") else values
        values = values if hasattr(values, "tocsc") else np.asarray(values)
        genes = pd.Index(distinct(genes.tolist())) if genes.has_duplicates else genes
        return cls(values, data.obs, genes, layer=layer)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples), len(self.columns)

    @property
    def index(self) -> pd.Index:
        return self.samples.index

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, key: Any) -> "Measurements":
        """Take some rows, or rows and columns, by positions, flags or names."""
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        values = self.values
        rows = _at(rows, self.index)
        columns = _at(columns, self.columns)
        if not np.array_equal(rows, np.arange(len(self))):
            values = values[rows, :]
        if not np.array_equal(columns, np.arange(len(self.columns))):
            values = values[:, columns]
        sites = None if self.sites is None else self.sites.iloc[columns]
        samples = self.samples.iloc[rows]
        names = self.columns[columns]
        return replace(self, values=values, samples=samples, columns=names, sites=sites)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        dense = self.values.toarray() if hasattr(self.values, "toarray") else self.values.copy()
        return np.asarray(dense, dtype)

    def to_frame(self) -> pd.DataFrame:
        """Every value, written out."""
        return pd.DataFrame(np.asarray(self), self.index, self.columns)

    def __repr__(self) -> str:
        kind = "features" if self.sites is None else "variants"
        return f"<Measurements: {len(self):,} samples x {len(self.columns):,} {kind}>"


def _at(key: Any, labels: pd.Index) -> np.ndarray:
    if isinstance(key, slice):
        return np.arange(len(labels))[key]
    if (key := np.atleast_1d(key)).dtype.kind in "biu":
        return np.arange(len(labels))[key]
    if len(lacking := key[~pd.Index(key).isin(labels)]):
        raise InputError(f"The data do not have {listed(lacking)}.")
    return labels.get_indexer_for(key)


def is_anndata(data: Any) -> bool:
    """Whether the data are an AnnData or its `raw`, without importing that package."""
    return _is_a(data, "AnnData") or (_is_a(data, "Raw") and hasattr(data, "to_adata"))


def _is_a(data: Any, name: str) -> bool:
    return any(kind.__name__ == name for kind in type(data).__mro__)


def counted_otherwise(new: pd.DataFrame, fitted: pd.DataFrame, needed: list[Any]) -> np.ndarray:
    """The places of the `needed` variants whose other allele the new file counts.

    PLINK orders the alleles by their frequency, so two files of one study often differ.
    """
    places = np.flatnonzero(new.index.isin(needed) & new.index.isin(fitted.index))
    ours = new[ALLELES].to_numpy()[places]
    theirs = fitted.loc[new.index[places], ALLELES].to_numpy()

    def agree(own: np.ndarray) -> np.ndarray:
        unknown = np.isin(own, _UNKNOWN_ALLELES) | np.isin(theirs, _UNKNOWN_ALLELES)
        return ((own == theirs) | unknown).all(axis=1)

    same = agree(ours)
    swapped = agree(ours[:, ::-1])
    if len(odd := np.flatnonzero(~(same | swapped))):
        raise InputError(
            f"The alleles of {listed(new.index[places[odd]])} are not those of the fit: the first "
            f"has {'/'.join(ours[odd[0]])} for {'/'.join(theirs[odd[0]])}. "
            "Is it on the other strand?"
        )
    return places[~same]
