"""A PLINK 1 fileset: the calls in a .bed, the variants in a .bim and the samples in a .fam."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..design.measurements import ALLELES, Measurements
from ..errors import InputError, extra, warn_of_data
from ..matrix.bed import Bed
from ..wording import listed
from .pedigree import MISSING_TRAIT, sample_names, zero_is_missing
from .unpacking import BED

_HEADER_BYTES = 3
_PEDIGREE = ["FID", "IID", "father", "mother", "sex"]
_BIM = ["chromosome", "variant", "centimorgans", "position", *ALLELES]
_SEXES = {"1": 1, "m": 1, "male": 1, "2": 2, "f": 2, "female": 2}
_NO_TRAIT = ("na", "nan", ".", "none")
# The variants whose last byte is checked: the fewest for a warning, and the most that are read.
_FEWEST_PROBED = 20
_MOST_PROBED = 2000


def read_plink(path: Path) -> Measurements:
    """The fileset of a .bed. If that is a link, the .fam and the .bim are those beside the link."""
    extra("bed_reader", "plink")
    samples = _samples(_read_fam(path.with_suffix(".fam")))
    bim = _read_bim(path.with_suffix(".bim"))
    _check_size(path, len(samples), len(bim))
    _check_last_byte(path, len(samples), len(bim))
    sites = bim.set_index("variant")[["chromosome", "position", *ALLELES]]
    sites["position"] = _numbers(sites["position"], ".bim").astype(np.int64)
    calls = Measurements(Bed.at(path, (len(samples), len(bim))), samples, sites.index, sites)
    if (excluded := sites["position"].to_numpy() < 0).any():
        warn_of_data(
            "These variants have a negative position, which excludes them in PLINK, and are left "
            f"out: {listed(sites.index[excluded])}."
        )
        calls = calls[:, ~excluded]
    if len(repeated := calls.columns[calls.columns.duplicated()].unique()):
        raise InputError(
            f"Its .bim names variants more than once: {listed(repeated)}. "
            "plink2 --set-all-var-ids gives each a name of its own."
        )
    return calls


def _read_fam(path: Path) -> pd.DataFrame:
    """Read a .fam. The traits after the pedigree are called phenotype, phenotype2 and so on."""
    frame = _read(path)
    further = range(2, frame.shape[1] - len(_PEDIGREE) + 1)
    return _named(frame, [*_PEDIGREE, "phenotype", *(f"phenotype{k}" for k in further)], path)


def _read_bim(path: Path) -> pd.DataFrame:
    frame = _read(path)
    shorter = [name for name in _BIM if name != "centimorgans"]
    return _named(frame, shorter if frame.shape[1] == len(shorter) else _BIM, path)


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path, sep=r"\s+", header=None, dtype=str, na_filter=False, quoting=3)
    except FileNotFoundError:
        raise InputError(
            f"A .bed needs its {path.suffix} beside it, and {path} is missing."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Its {path.suffix} cannot be read: {str(error).strip()}") from None


def _named(frame: pd.DataFrame, names: list[str], path: Path) -> pd.DataFrame:
    if (short := (frame.iloc[:, -1] == "").to_numpy()).any() or frame.shape[1] != len(names):
        raise InputError(
            f"Each line of its {path.suffix} must have {len(names)} fields ({', '.join(names)}), "
            f"and line {short.argmax() + 1} does not."
        )
    return frame.set_axis(names, axis=1)


def _numbers(cells: pd.Series, file: str, missing: tuple[str, ...] = ()) -> pd.Series:
    values = pd.to_numeric(cells, errors="coerce")
    if len(bad := np.flatnonzero(~np.isfinite(values) & ~cells.str.lower().isin(missing))):
        raise InputError(
            f"The {cells.name} in line {bad[0] + 1} of its {file} is {cells.iloc[bad[0]]!r}, "
            "which is not a number."
        )
    return values


def _check_size(path: Path, samples: int, variants: int) -> None:
    with path.open("rb") as file:
        if (header := file.read(_HEADER_BYTES)) == BED + b"\0":
            raise InputError(
                "It is stored by sample, an old form. Convert it with plink --make-bed."
            )
    if not (BED + b"\1").startswith(header):
        raise InputError("It is not a PLINK 1 .bed. For a .pgen, use plink2 --make-bed.")
    size = path.stat().st_size - _HEADER_BYTES
    each = -(-samples // 4)
    if size == each * variants:
        return
    causes = ["the .bed is truncated" if size < each * variants else "the .bed is another study's"]
    if size > 0 and size % each == 0:
        causes.append(f"the .bim should have {size // each:,} lines")
    if size > 0 and size % variants == 0:
        most = 4 * size // variants
        causes.append(f"the .fam should have {most - 3:,} to {most:,} lines")
    raise InputError(
        f"It has {size + _HEADER_BYTES:,} bytes, but the {samples:,} samples of its .fam and the "
        f"{variants:,} variants of its .bim need {each * variants + _HEADER_BYTES:,}. "
        f"So {', or '.join(causes)}."
    )


def _check_last_byte(path: Path, samples: int, variants: int) -> None:
    """Check the padding of each variant's last byte against the number of samples.

    A byte holds four samples, so a .fam with a few lines too many or too few can pass
    `_check_size`.
    """
    slots = -(-samples // 4) * 4
    calls = Bed.at(path, (slots, variants))[max(slots - 8, 0) :, :: 1 + variants // _MOST_PROBED]
    codes = np.nan_to_num(calls.toarray(), nan=3)
    own, spare = np.split(codes, [len(codes) - (slots - samples)])
    if np.ptp(spare, axis=1).any():
        raise InputError(f"It holds calls for more samples than the {samples:,} lines of its .fam.")
    blank = (own == 2).all(axis=1)  # as zero bits read
    if variants >= _FEWEST_PROBED and samples % 4 != 1 and blank[-1] and not blank[0]:
        warn_of_data(
            "The last sample has two copies of the first allele at every variant that was "
            "checked, which is also how the padding of a .bed reads. It is used as it is. Check "
            f"that the .fam should have {samples:,} lines, and not fewer."
        )


def _samples(fam: pd.DataFrame) -> pd.DataFrame:
    names = pd.Index(sample_names(fam["FID"].tolist(), fam["IID"].tolist()), name="sample")
    if names.has_duplicates:
        repeated = fam["IID"][names.duplicated()].unique()
        raise InputError(f"Its .fam names samples more than once: {listed(repeated)}.")
    for name in fam.columns[len(_PEDIGREE) :]:
        fam[name] = _trait(fam[name])
    fam["sex"] = fam["sex"].str.lower().map(_SEXES)
    return fam.set_axis(names)


def _trait(cells: pd.Series) -> pd.Series:
    """A column of phenotypes as numbers, or as labels if it has no number but a missing code."""
    numbers = pd.to_numeric(cells, errors="coerce")
    absent = cells.str.lower().isin(_NO_TRAIT) | numbers.isin([MISSING_TRAIT, 0])
    if not absent.all() and numbers[~absent].isna().all():
        return cells.mask(absent)
    trait = _numbers(cells, ".fam", _NO_TRAIT)
    codes = [MISSING_TRAIT, 0] if zero_is_missing(trait) else [MISSING_TRAIT]
    return trait.mask(trait.isin(codes))
