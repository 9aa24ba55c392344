"""Cut a genome-wide study into regions around its significant variants, for fine-mapping."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..design.measurements import Measurements
from ..errors import InputError
from .panel import Matched

_LINKED = 0.1  # a passing variant with this squared correlation with a lead belongs to its region
_MOST_COMPARED = 2000  # the nearest passing variants
_REGION = re.compile(r"(?:chr)?([^:\s]+)(?::([\d,]+)-([\d,]+))?", re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    chromosome: str
    start: float
    end: float

    @classmethod
    def parse(cls, text: str) -> "Span":
        if not (found := _REGION.fullmatch(text.strip())):
            raise InputError(f"A region reads 4:1000000-2000000, or 4 for all of it, not {text!r}.")
        ends = [float(own.replace(",", "")) for own in found.groups()[1:] if own] or [0, np.inf]
        return cls(found[1], *ends)

    def holds(self, sites: pd.DataFrame) -> np.ndarray:
        inside = sites["position"].between(self.start, self.end)
        return (inside & (chromosomes_of(sites) == self.chromosome)).to_numpy()

    def __str__(self) -> str:
        whole = np.isinf(self.end)
        return self.chromosome if whole else f"{self.chromosome}:{self.start:.0f}-{self.end:.0f}"


def chromosomes_of(sites: pd.DataFrame) -> pd.Series:
    return sites["chromosome"].astype(str).str.replace(r"(?i)^chr", "", regex=True)


def regions_of(matched: Matched, level: float, window: float) -> list[Span]:
    """The regions of the variants whose p-value is below `level`, the strongest first.

    Each reaches `window` bases beyond its lead and the passing variants that are linked to that,
    so that one signal is not cut in two. Regions that overlap are joined.
    """
    sites = matched.panel.sites
    assert sites is not None
    strengths = matched.z.abs().to_numpy()
    passing = np.flatnonzero(strengths > -ndtri(level / 2))
    passing = passing[np.argsort(-strengths[passing], kind="stable")]
    chromosomes = chromosomes_of(sites.iloc[passing]).to_numpy()
    positions = sites["position"].to_numpy()[passing]
    spans: list[Span] = []
    for lead, chromosome, position in zip(passing.tolist(), chromosomes, positions, strict=True):
        if any(s.chromosome == chromosome and s.start <= position <= s.end for s in spans):
            continue
        near = np.flatnonzero(chromosomes == chromosome)
        near = near[np.argsort(np.abs(positions[near] - position))[:_MOST_COMPARED]]
        linked = positions[near[_linked(matched.panel, lead, passing[near])]]
        start = max(linked.min(initial=position) - window, 0)
        spans = _joined(spans, Span(chromosome, start, linked.max(initial=position) + window))
    return spans


def _linked(panel: Measurements, lead: int, others: np.ndarray) -> np.ndarray:
    calls = panel[:, others].to_frame()
    with np.errstate(invalid="ignore", divide="ignore"):
        return calls.corrwith(panel[:, [lead]].to_frame().iloc[:, 0]).to_numpy() ** 2 >= _LINKED


def _joined(spans: list[Span], new: Span) -> list[Span]:
    """Append `new` to the spans. If it overlaps any, their union takes the first one's place."""
    overlapping = [
        own
        for own in spans
        if own.chromosome == new.chromosome and own.start <= new.end and new.start <= own.end
    ]
    if not overlapping:
        return [*spans, new]
    parts = [new, *overlapping]
    whole = Span(new.chromosome, min(own.start for own in parts), max(own.end for own in parts))
    return [whole if own is overlapping[0] else own for own in spans if own not in overlapping[1:]]
