"""Line up a study's variants and alleles with those of a reference panel."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..design.measurements import ALLELES, Measurements
from ..errors import InputError
from ..wording import listed

_OTHER_STRAND = str.maketrans("ACGT", "TGCA")


@dataclass(frozen=True)
class Matched:
    """The variants that both the study and the panel have, in the panel's order and by its names.

    `z` is signed for the allele that the panel counts.
    """

    z: pd.Series
    nobs: np.ndarray | None
    panel: Measurements
    notes: list[str]


def match_panel(study: pd.DataFrame, panel: Measurements) -> Matched:
    """Variants are matched by name, and those that are left by their place and alleles."""
    sites = panel.sites
    if sites is None:
        raise InputError("The reference must be a PLINK .bed, with its .bim and .fam.")
    if not set(ALLELES) <= set(study):
        raise InputError(
            "The study's file must give both alleles of each variant, so that its z can be lined "
            "up with the panel."
        )
    places = sites.index.get_indexer(study.index)
    if (places < 0).any() and {"chromosome", "position"} <= set(study):
        by_place = pd.Series(np.arange(len(sites)), _keys(sites))
        by_place = by_place[~by_place.index.duplicated(keep=False) & ~by_place.isin(places)]
        found = by_place.reindex(_keys(study)).fillna(-1).to_numpy(int)
        places = np.where(places < 0, found, places)
    present = (places >= 0) & ~pd.Index(places).duplicated()
    if not present.any():
        raise InputError(
            f"No variant of the study is in the panel. The study has {listed(study.index, 3)}, and "
            f"the panel {listed(sites.index, 3)}. Are they on the same build of the genome?"
        )
    notes = []
    if not present.all():
        notes.append(f"The panel lacks {np.sum(~present):,} of the variants. Those are left out.")
    order = np.flatnonzero(present)[np.argsort(places[present])]
    study = study.iloc[order]
    panel = panel[:, places[order]]
    signs, ambiguous = _signs(study, sites.iloc[places[order]])
    if ambiguous:
        notes.append(
            f"The alleles are A/T or C/G in {ambiguous:,} of the variants, so the strand is "
            "ambiguous. It is taken to be the panel's."
        )
    z = pd.Series(signs * study["z"].to_numpy(), panel.columns)
    return Matched(z, study["nobs"].to_numpy() if "nobs" in study else None, panel, notes)


def _keys(sites: pd.DataFrame) -> pd.Index:
    """Each variant's place and alleles, which are the same in either order and on either strand."""
    pairs = np.char.upper(sites[ALLELES].to_numpy(str)).tolist()
    alleles = np.array([min(sorted(pair), sorted(_turned(pair))) for pair in pairs])
    chromosomes = sites["chromosome"].astype(str).str.replace(r"(?i)^chr", "", regex=True)
    return pd.MultiIndex.from_arrays([chromosomes, sites["position"].astype(float), *alleles.T])


def _turned(alleles: list[str]) -> list[str]:
    """The alleles as they read on the other strand."""
    return [allele.translate(_OTHER_STRAND)[::-1] for allele in alleles]


def _signs(study: pd.DataFrame, sites: pd.DataFrame) -> tuple[np.ndarray, int]:
    """Each variant's sign, and the number of variants whose strand is ambiguous.

    The sign is -1 where the study counts the panel's other allele, and otherwise 1.
    """
    ours = np.char.upper(study[ALLELES].to_numpy(str))
    theirs = np.char.upper(sites[ALLELES].to_numpy(str))
    turned = np.array([_turned(pair) for pair in ours.tolist()])
    unknown = np.isin(theirs, ["0", "."])  # as where the variant is constant in the panel
    ways = [ours, ours[:, ::-1], turned, turned[:, ::-1]]
    matches = [((way == theirs) | unknown).all(axis=1) for way in ways]
    signs = np.select(matches, [1, -1, 1, -1], 0)
    if len(odd := np.flatnonzero(signs == 0)):
        raise InputError(
            f"The alleles of {listed(study.index[odd])} match the panel's neither way: the first "
            f"has {'/'.join(ours[odd[0]])}, and the panel {'/'.join(theirs[odd[0]])}. Drop them."
        )
    return signs, int((ours == turned[:, ::-1]).all(axis=1).sum())
