"""Public data sets, each as `(y, X)` in pandas.

A file is looked for in the folder named by `QUTSPARSE_DATA`, then in the user's cache, and is
otherwise downloaded to the cache. Wherever it is found, its SHA-256 is checked.
"""

import hashlib
import os
import sys
import tomllib
from pathlib import Path

import pandas as pd

from .errors import InputError
from .files.r_objects import read_r

__all__ = ["load_concrete", "load_hess_pcr", "load_riboflavin"]

_TIMEOUT_SECONDS = 30


def load_riboflavin() -> tuple[pd.Series, pd.DataFrame]:
    """Log riboflavin production of 71 samples of Bacillus subtilis, and 4088 log expressions.

    Credit: DSM; Bühlmann, Kalisch and Meier (2014), through the R package hdi (GPL).
    """
    features = _load("riboflavin")
    return features.pop("y").rename("q_RIBFLV"), features


def load_hess_pcr() -> tuple[pd.Series, pd.DataFrame]:
    """Complete response to chemotherapy (1) or not (0) in 133 patients, and 26 genes.

    The genes were chosen on these same patients, so accuracy measured here is optimistic.
    Credit: Hess et al. (2006), through the R package simone (GPL >= 2).
    """
    features = _load("hess_pcr")
    return (features.pop("status") == "pcr").astype(int).rename("pcr"), features


def load_concrete() -> tuple[pd.Series, pd.DataFrame]:
    """Compressive strength of 1030 concrete mixes, and 8 features that act nonlinearly.

    Credit: Yeh (1998), through the R package modeldata (MIT).
    """
    features = _load("concrete").astype(float)
    return features.pop("compressive_strength"), features


def _load(name: str) -> pd.DataFrame:
    return read_r(_locate(_catalogue()[name]).read_bytes()).copy()


def _catalogue() -> dict[str, dict[str, str]]:
    package = Path(__file__).parent
    # A wheel carries the catalogue inside the package; a checkout has it in data/.
    packaged = package / "catalogue.toml"
    path = packaged if packaged.exists() else package.parent / "data" / "catalogue.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _locate(entry: dict[str, str]) -> Path:
    import platformdirs

    folder = os.environ.get("QUTSPARSE_DATA")
    if folder and (given := Path(folder).expanduser() / entry["file"]).is_file():
        if _sha256(given) != entry["sha256"]:
            raise InputError(
                f"{given} is damaged or is another file: its SHA-256 is not {entry['sha256']}. "
                f"Remove it, or replace it with {entry['address']}"
            )
        return given
    cached = platformdirs.user_cache_path("qutsparse") / "data" / entry["file"]
    if cached.is_file() and _sha256(cached) == entry["sha256"]:
        return cached
    import pooch  # slow to import, and only a download needs it

    print(f"{entry['credit']} Licence: {entry['licence']}.", file=sys.stderr)
    try:
        pooch.retrieve(
            entry["address"],
            known_hash=entry["sha256"],
            fname=cached.name,
            path=cached.parent,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS),
        )
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"Could not download {entry['file']} ({cause}). Get it from {entry['address']} and put "
            f"it in {cached.parent}, or in a folder named by the variable QUTSPARSE_DATA."
        ) from error
    return cached
