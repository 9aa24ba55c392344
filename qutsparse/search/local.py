"""Local search: take the best move, for as long as one lowers the score."""

from collections.abc import Iterable

from .charges import Charges
from .model import Candidate, Fit, refit
from .proposals import propose
from .removals import removals

# A move's expected gain is only a quadratic guess, so the best few are refitted if they come
# within this much chi-square of paying. With no slack, products in small samples are missed.
_SLACK = 5.0
_MOST_REFITS = 4
_LEAST_DEVIANCE_SHARE = 0.01  # of the present one; a quadratic guess could fall below zero
_LEAST_GAIN = 0.1  # in chi-square, so that rounding cannot drive a cycle
# A new neuron on columns that already feed one must gain this much chi-square for each row, so that
# very many rows do not buy ever finer detail. It is no part of the charges, because a false column
# could then save that much by joining the neuron.
_DETAIL_GAIN = 0.01


def grow(charges: Charges, fit: Fit) -> Fit:
    """Add and prune in turn, until neither the usual scan nor a wide one finds a better model."""
    while True:
        for wide in (False, True):
            charges.hay.on_step()
            moves = [(m, fit.deviance - gain) for m, gain in propose(charges, fit, wide=wide)]
            if better := _first_better(charges, fit, moves):
                break
        else:
            return fit
        fit = prune(charges, better)


def prune(charges: Charges, fit: Fit) -> Fit:
    """Remove needles, weights and neurons for as long as that lowers the score."""
    while fit.model.groups:
        moves = [(model, fit.deviance + loss) for model, loss in removals(charges, fit)]
        if not (better := _first_better(charges, fit, moves)):
            break
        fit = better
    return fit


def _first_better(
    charges: Charges, fit: Fit, moves: Iterable[tuple[Candidate, float]]
) -> Fit | None:
    """The first move whose refit has a lower score than `fit`, or None.

    Each move is a model and its expected deviance. They are tried in order of their expected score.
    """
    old = fit.model
    unit = charges.unit(fit.model)
    score = charges.score(fit.model, fit.deviance)

    def rating(model: Candidate, deviance: float) -> float:
        """The model's score, plus the margin by which it must beat the present one."""
        margin = _LEAST_GAIN
        added = model.neurons - old.neurons
        if added > 0 and model.bent <= old.bent:
            margin += added * _DETAIL_GAIN * charges.rows
        return charges.score(model, deviance) + margin / unit

    least_deviance = _LEAST_DEVIANCE_SHARE * fit.deviance
    rated = [(rating(model, max(deviance, least_deviance)), model) for model, deviance in moves]
    for expected, model in sorted(rated, key=lambda pair: pair[0])[:_MOST_REFITS]:
        if not expected < score + _SLACK / unit:
            break
        tried = refit(charges.hay, model)
        if rating(tried.model, tried.deviance) < score:
            return tried
    return None
