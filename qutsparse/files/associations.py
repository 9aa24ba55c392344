"""The tables of an association study, as plink2, GEMMA, regenie and the GWAS Catalog write them."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..errors import InputError, warn_of_data
from ..wording import listed
from .advice import about
from .unpacking import read_bytes

# For each column, its headings in lower case, the most telling first.
_HEADINGS = {
    "variant": "id rsid rs snp variant variant_id markername feature",
    "chromosome": "chrom chromosome chr",
    "position": "pos genpos base_pair_location ps bp position",
    "allele": "a1 effect_allele ea allele1 allele",
    "other_allele": "omitted other_allele non_effect_allele nea oa allele0 a2 allele2",
    "z": "z z_stat t_stat t_or_f_stat z_or_f_stat zscore stat",
    "beta": "beta effect",
    "odds_ratio": "or odds_ratio hazard_ratio",
    "error": "se standard_error log(or)_se stderr",
    "p_value": "p p_value pval p_wald",
    "nobs": "obs_ct n n_obs nmiss",
}
_NUMBERS = ("position", "z", "beta", "odds_ratio", "error", "p_value", "nobs")
_GAPS = ["NA", "#NA", "nan", "-nan", "NaN", ""]


def read_associations(source: Any) -> pd.DataFrame:
    """Read a table with a row for each variant that has a `z`.

    It also has such of `chromosome`, `position`, `allele`, `other_allele` and `nobs` as the file
    gives. The z is for the first of those alleles.
    """
    with about(source):
        text = read_text(source)
        text = text.rename(columns=lambda name: re.sub(r"[ .-]+", "_", name.strip("# ").lower()))
        text = text.loc[:, ~text.columns.duplicated()]
        if "test" in text:  # the other rows are those of covariates
            text = text[text["test"].str.upper() == "ADD"]
        table = pd.DataFrame(_known_columns(text))
        if "other_allele" not in table and {"ref", "alt", "a1"} <= set(text):
            table["other_allele"] = text["ref"].where(text["a1"] != text["ref"], text["alt"])
        table["z"] = _z_of(table)
        table.index = _names_of(table)
        if (lacking := ~np.isfinite(table["z"])).all():
            raise InputError("No variant has a z-score.")
        if lacking.any():
            warn_of_data(
                f"These variants have no z, and are left out: {listed(table.index[lacking])}."
            )
        table = table[~lacking]
        if table.index.has_duplicates:
            raise InputError(
                f"It repeats the variants {listed(table.index[table.index.duplicated()])}."
            )
    return table.filter(["z", "chromosome", "position", "allele", "other_allele", "nobs"])


def read_text(source: Any, header: bool = True) -> pd.DataFrame:
    """Cells as text, between tabs, commas or else spaces."""
    try:
        content = read_bytes(Path(source).expanduser()).decode("utf-8-sig")
        first = content.lstrip().partition("\n")[0]
        separator = next((mark for mark in "\t,;" if mark in first), r"\s+")
        cells = pd.read_csv(
            io.StringIO(content),
            sep=separator,
            header=0 if header else None,
            dtype=str,
            keep_default_na=False,
            na_values=_GAPS,
            index_col=False,
            skipinitialspace=True,
        )
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"It is no table of text in UTF-8: {str(error).strip()}") from None
    return cells.dropna(how="all").map(str.strip, na_action="ignore")


def read_correlations(source: Any) -> Any:
    """A square table of LD: bare numbers as PLINK writes them, or with the variants' names."""
    with about(source):
        cells = read_text(source, header=False).dropna(axis=1, how="all")
        corner = pd.to_numeric(cells.iloc[0], errors="coerce")
        if corner.isna().mean() <= 0.5:
            return _as_numbers(cells, "LD").to_numpy()
        names = cells.iloc[0].tolist()
        body = cells.iloc[1:].set_axis(names, axis=1)
        if pd.to_numeric(body.iloc[:, 0], errors="coerce").isna().all():
            body = body.iloc[:, 1:].set_axis(body.iloc[:, 0].tolist())
            if unmatched := body.index.difference(body.columns, sort=False).tolist():
                raise InputError(
                    "Its first line must name the same variants as its first column, but it lacks "
                    f"{listed(unmatched, 5)}."
                )
            body = body.loc[:, body.columns.isin(body.index)]
        elif body.columns.hasnans:
            raise InputError("Its first line must be a row of LD, or name every column's variant.")
        else:
            body = body.reset_index(drop=True)
        return _as_numbers(body, "LD")


def _as_numbers(cells: Any, what: str) -> Any:
    try:
        return cells.astype(float)
    except ValueError as error:
        raise InputError(f"Its {what} must be numbers with a decimal point: {error}.") from None


def _known_columns(text: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {}
    for name, headings in _HEADINGS.items():
        for heading in headings.split():
            if heading in text and text[heading].notna().any():
                own = text[heading]
                columns[name] = _as_numbers(own, f"column {heading!r}") if name in _NUMBERS else own
                break
    if "chromosome" in columns:
        columns["chromosome"] = columns["chromosome"].str.replace(r"(?i)^chr", "", regex=True)
    return columns


def _z_of(table: pd.DataFrame) -> pd.Series:
    """The z-scores as given, or else from the effects with their standard errors or p-values."""
    if "z" in table:
        return table["z"]
    if "beta" in table or "odds_ratio" in table:
        effect = table["beta"] if "beta" in table else np.log(table["odds_ratio"])
        if "error" in table:
            return effect / table["error"]
        if "p_value" in table:
            return np.sign(effect) * -ndtri(table["p_value"].clip(lower=1e-300) / 2)
    raise InputError("It has no column of z-scores, and no effects with their errors or p-values.")


def _names_of(table: pd.DataFrame) -> pd.Index:
    """The variants' names. One that has none is called by its chromosome, position and alleles."""
    names = table.get("variant", pd.Series(np.nan, table.index, object)).replace(".", np.nan)
    if {"chromosome", "position"} <= set(table):
        parts = table.filter(["position", "allele", "other_allele"]).convert_dtypes().astype(str)
        names = names.fillna(table["chromosome"].str.cat(parts, sep=":"))
    if names.isna().any():
        raise InputError("It must name each variant, or give its chromosome and position.")
    return pd.Index(names, name="variant", dtype=object)
