"""Step 7: make each finding's likeliest member a needle, and prune the rest of the model again."""

from dataclasses import dataclass, replace

import numpy as np

from .charges import Charges
from .evidence import strengths_of
from .haystack import Haystack
from .local import prune
from .method import Verdict, in_own_family
from .model import Candidate, polish, refit

_SHARPNESS = 3.0  # of a new neuron, which bends at the median of its input
_ONE_SD_QUANTILES = (0.84, 0.16)  # half the distance between these is a robust sd


@dataclass(frozen=True)
class Leader:
    """A finding of the posterior, as the search needs it.

    Attributes:
        members: The finding's groups, the likeliest first. That one is the leader.
        bent: The columns of the curve or the interaction through which the leader acts, if any.
    """

    members: np.ndarray
    bent: np.ndarray

    @property
    def group(self) -> int:
        return int(self.members[0])


def led_by(verdict: Verdict, leaders: list[Leader]) -> Verdict:
    """The verdict refitted with every leader as a needle. It is unchanged if they all are."""
    model = verdict.fit.model
    if not (missing := [own for own in leaders if own.group not in model.groups]):
        return verdict
    required = tuple(own.group for own in leaders)
    hay = verdict.selecting.hay
    for leader in missing:
        model = _with_leader(hay, model, leader.members)
    for leader in missing:
        if len(leader.bent) and leader.bent[0] not in model.bent:
            model = _with_bend(hay, model, leader.bent)
    bent = tuple(int(own.bent[0]) for own in missing if len(own.bent))
    charges = _with_room_for(replace(verdict.selecting, required=required, bent=bent), model)
    fit = polish(hay, prune(charges, refit(hay, model)).model)
    strengths = strengths_of(replace(charges, required=(), bent=()), fit)
    led = replace(verdict, fit=fit, objective=charges.objective(fit), strengths=strengths)
    return in_own_family(replace(led, charges=charges, selecting=charges))


def _with_leader(hay: Haystack, model: Candidate, members: np.ndarray) -> Candidate:
    """The model with the leader, in the place of another member of its finding if it has one."""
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


def _with_bend(hay: Haystack, model: Candidate, columns: np.ndarray) -> Candidate:
    """The model with neurons along the columns' sum and a difference, as a product needs."""
    difference = np.append(1.0, -np.ones(len(columns) - 1))
    for weights in np.unique([np.abs(difference), difference], axis=0):
        along = weights @ hay.matrix[columns]
        high, low = np.quantile(along, _ONE_SD_QUANTILES)
        spread = (high - low) / 2 or along.std()
        if spread:
            model = model.with_neuron(hay, columns, weights, -np.median(along), _SHARPNESS / spread)
    return model


def _with_room_for(charges: Charges, model: Candidate) -> Charges:
    """Charges that allow this model, even if it has more parameters than half of the rows."""
    needed = 2 * charges.parameters(model) / charges.hay.free_outputs + len(charges.hay.fixed) + 1
    return replace(charges, rows=max(charges.rows, needed))
