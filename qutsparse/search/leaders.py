"""Make each finding's leading feature a needle, and keep what else earns its place beside them."""

import math
from dataclasses import replace

import numpy as np

from .charges import Charges
from .evidence import strengths_of
from .haystack import Haystack
from .local import grow, prune
from .method import Verdict, in_own_family
from .model import Candidate, polish, refit


def led_by(verdict: Verdict, findings: list[np.ndarray]) -> Verdict:
    """Each finding lists its groups, the likeliest first."""
    leaders = tuple(int(members[0]) for members in findings)
    if set(leaders) <= set(verdict.fit.model.groups):
        return verdict
    charges = replace(verdict.selecting, required=leaders)
    hay = charges.hay
    model = verdict.fit.model
    for members in findings:
        model = _with_leader(hay, model, members)
    if math.isinf(charges.score(model, verdict.fit.deviance)):
        model = Candidate.empty(hay).with_groups(hay, np.array(leaders))
        charges = _with_room_for(charges, model)
    start = prune(charges, refit(hay, model))

    # A leader that the search had missed may act through a curve or a product.
    grown = prune(charges, grow(charges.exploring(), start)) if hay.most_neurons else start
    if not set(grown.model.groups) <= set(start.model.groups):
        grown = prune(charges, refit(hay, _within(hay, grown.model, start.model.groups)))
    fit = polish(hay, min(start, grown, key=charges.objective).model)
    strengths = strengths_of(replace(charges, required=()), fit)
    led = replace(verdict, fit=fit, objective=charges.objective(fit), strengths=strengths)
    return in_own_family(replace(led, charges=charges, selecting=charges))


def _with_leader(hay: Haystack, model: Candidate, members: np.ndarray) -> Candidate:
    """The leader takes the place of another member of its finding, if the model has one."""
    leader = int(members[0])
    if leader in model.groups:
        return model
    rivals = [group for group in members.tolist() if group in model.groups]
    if not rivals:
        return model.with_groups(hay, members[:1])
    old = hay.columns(rivals[0])
    new = hay.columns(leader)
    if len(old) > 1 or len(new) > 1:
        return model.without(hay, (rivals[0],), None).with_groups(hay, members[:1])
    sign = np.sign(np.vdot(hay.matrix[old], hay.matrix[new]))
    return model.swapped(hay, int(model.places(old)[0]), int(new[0]), float(sign))


def _within(hay: Haystack, model: Candidate, groups: tuple[int, ...]) -> Candidate:
    """Further needles have not been verified, and the posterior did not find them."""
    return model.without(hay, tuple(set(model.groups) - set(groups)), None)


def _with_room_for(charges: Charges, model: Candidate) -> Charges:
    """The search keeps to half of the rows, and the posterior does not."""
    needed = 2 * charges.parameters(model) / charges.hay.free_outputs + len(charges.hay.fixed) + 1
    return replace(charges, rows=max(charges.rows, needed))
