"""A PLINK 1 fileset: the calls in a .bed, the variants in a .bim and the samples in a .fam."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..design.measurements import ALLELES, Measurements
from ..errors import InputError, extra
from ..matrix.bed import Bed
from ..wording import listed
from .unpacking import BED

_HEADER_BYTES = 3
_FAM = ["FID", "IID", "father", "mother", "sex", "phenotype"]
_BIM = ["chromosome", "variant", "centimorgans", "position", *ALLELES]
_FEWEST_PROBED, _MOST_PROBED = 20, 2000  # variants whose last byte is checked


def read_plink(path: Path) -> Measurements:
    extra("bed_reader", "plink")
    fam, bim = _read(path.with_suffix(".fam"), _FAM), _read(path.with_suffix(".bim"), _BIM)
    _check_size(path, len(fam), len(bim))
    _check_last_byte(path, len(fam), len(bim))
    if len(repeated := bim["variant"][bim["variant"].duplicated()].unique()):
        raise InputError(
            f"Its .bim names variants more than once: {listed(repeated)}. "
            "plink2 --set-all-var-ids gives each a name of its own."
        )
    sites = bim.set_index("variant")[["chromosome", "position", *ALLELES]]
    sites["position"] = _numbers(sites["position"], ".bim").astype(np.int64)
    return Measurements(Bed.at(path, (len(fam), len(bim))), _samples(fam), sites.index, sites)


def _read(path: Path, names: list[str]) -> pd.DataFrame:
    try:
        frame = pd.read_csv(path, sep=r"\s+", header=None, dtype=str, na_filter=False, quoting=3)
    except FileNotFoundError:
        raise InputError(
            f"A .bed needs its {path.suffix} beside it, and {path} is missing."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Its {path.suffix} cannot be read: {str(error).strip()}") from None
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
    size, each = path.stat().st_size - _HEADER_BYTES, -(-samples // 4)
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
    """A byte holds four samples, so a few lines too many or too few may leave the size right."""
    slots = -(-samples // 4) * 4
    calls = Bed.at(path, (slots, variants))[max(slots - 8, 0) :, :: 1 + variants // _MOST_PROBED]
    codes = np.nan_to_num(calls.toarray(), nan=3)
    own, spare = np.split(codes, [len(codes) - (slots - samples)])
    if np.ptp(spare, axis=1).any():
        raise InputError(f"It holds calls for more samples than the {samples:,} lines of its .fam.")
    blank = (own == 2).all(axis=1)  # as zero bits read
    if variants >= _FEWEST_PROBED and samples % 4 != 1 and blank[-1] and not blank[0]:
        raise InputError(
            f"It holds calls for fewer samples than the {samples:,} lines of its .fam."
        )


def _samples(fam: pd.DataFrame) -> pd.DataFrame:
    """Named by IID, or by FID_IID where the families reuse them."""
    names = fam["IID"] if fam["IID"].is_unique else fam["FID"] + "_" + fam["IID"]
    if names.duplicated().any():
        repeated = fam["IID"][names.duplicated()].unique()
        raise InputError(f"Its .fam names samples more than once: {listed(repeated)}.")
    trait = _numbers(fam["phenotype"], ".fam", ("na", "nan", "."))
    # Where 1 is a control and 2 a case, 0 is missing too.
    cases = trait.dropna().isin([-9, 0, 1, 2]).all() and (trait == 2).any()
    fam["phenotype"] = trait.mask(trait.isin([-9, 0] if cases else [-9]))
    fam["sex"] = fam["sex"].map({"1": 1, "2": 2})
    return fam.set_axis(pd.Index(names, name="sample"))
