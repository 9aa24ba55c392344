"""What the summary of a fine-mapped region says."""

from collections.abc import Iterator

from ..fitted.finemapped import FineMapped
from .chances import chance, likeliest
from .summary import FitSummary, cell


def summarise_region(fit: FineMapped) -> FitSummary:
    threshold = fit.threshold
    facts = [
        ("No. Observations", fit.nobs),
        ("No. Variants", len(fit.z)),
        ("Left out", int((~fit.consistent).sum())),
        ("Reference panel", "not given" if fit.reference is None else f"{fit.reference:,} people"),
        ("Mismatch", f"{fit.mismatch:.1g}"),
        ("Alpha", threshold.alpha),
        ("Threshold for z", threshold.lam),
        ("Largest z", threshold.observed),
    ]
    findings = fit.findings
    table = findings.assign(size=findings["members"].map(len))
    table["probability"] = table["probability"].map(chance)
    notes = ["A variant that is not among these cannot be found, and a neighbour takes its place."]
    return FitSummary("Fine-mapping Results", facts, [table], notes, list(_lead(fit)))


def _lead(fit: FineMapped) -> Iterator[str]:
    level = f"beyond what chance gives among so many (family-wise level {fit.threshold.alpha:g})"
    count = int((fit.p_adjusted <= fit.threshold.alpha).sum())
    if fit.passed:
        verb = "is" if count == 1 else "are"
        yield f"There is signal: {count:,} of {len(fit.z):,} variants {verb} associated, {level}."
    else:
        yield f"No signal was found: none of the {len(fit.z):,} variants is associated, {level}."
    for number, row in enumerate(fit.findings.itertuples(), 1):
        who = row.members[0] if len(row.members) == 1 else f"at least one of {cell(row.members)}"
        yield f"Finding {number}: {who} matters (probability {chance(row.probability)})."
    if not fit.confidence.found and (misses := likeliest(fit.confidence)):
        yield f"No one variant is established. The likeliest are {misses}."
    yield from fit.notes
    if fit.confidence.caution:
        yield fit.confidence.caution
