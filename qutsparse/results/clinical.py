"""The sentences on a treatment's modifiers, on competing risks and on hazards that change."""

from collections.abc import Iterator

from ..fitted.selection import SelectedFit
from .chances import chance, likeliest
from .summary import cell

_MOST_NAMED = 5


def modifiers(fit: SelectedFit) -> Iterator[str]:
    if (arms := fit.inputs.coding.arms) is None:
        return
    modification = fit.answers.get("modification")
    test = f"family-wise p = {modification.p_value:.2g}"
    if modification.confidence is None:
        yield (
            f"No feature was found to change the effect of {arms.name} ({test}). A difference in "
            "benefit takes far more rows to show than a benefit does."
        )
    elif not modification.confidence.found:
        yield (
            f"The effect of {arms.name} differs between rows ({test}), but no one modifier is "
            f"established. The likeliest are {likeliest(modification.confidence) or 'modules'}."
        )
    for number, row in enumerate(modification.frame.itertuples(), 1):
        who = row.members[0] if len(row.members) == 1 else f"at least one of {cell(row.members)}"
        sentence = (
            f"Modifier {number}: {who} changes the effect of {arms.name} "
            f"(probability {chance(row.probability)})."
        )
        curve = modification.curves.get(row.Index)
        if curve is not None and "class" not in curve and len(arms.levels) == 2:
            low = curve.iloc[0]
            high = curve.iloc[-1]
            scale = fit.response.score_name.format(**vars(fit.response))
            sentence += (
                f" The arm {arms.levels[1]} changes the {scale} by {low.estimate:+.3g} where "
                f"{row.Index} is {low.value:.3g}, and by {high.estimate:+.3g} where it is "
                f"{high.value:.3g}."
            ) * bool(curve["estimate"].notna().all())
        yield sentence


def changing_hazards(fit: SelectedFit) -> Iterator[str]:
    if fit.response.status is None or not fit.answers.has("changing_hazards"):
        return
    table = fit.answers.get("changing_hazards")
    for row in table.head(_MOST_NAMED).itertuples():
        yield (
            f"The effect of {row.Index} changes with time: its hazard ratio "
            f"{'rises' if row.z > 0 else 'falls'} (family-wise p = {row.p_adjusted:.1g})."
        )
    if len(table) > _MOST_NAMED:
        yield f"So do those of {cell(table.index[_MOST_NAMED:].tolist())}."
    if len(table):
        yield (
            "The model assumes proportional hazards, so it averages such an effect over time and "
            "can miss it. Fit early and late follow-up apart."
        )


def survival_notes(fit: SelectedFit) -> Iterator[str]:
    if fit.response.status is None:
        return
    if (cause := getattr(fit.response, "cause", None)) is not None:
        yield (
            f"The hazards are those of the cause {cause} alone. A feature can also change its "
            "cumulative incidence through another cause."
        )
    if fit.answers.has("changing_hazards") and fit.answers.get("changing_hazards").empty:
        yield "Proportional hazards were checked for every feature, and none clearly departs."
