"""Local search: take the best move, for as long as one pays."""

from collections.abc import Iterable

from .charges import Charges
from .model import Candidate, Fit, refit
from .proposals import propose
from .removals import removals

# A move's expected gain is only a quadratic guess, so the best few are refitted if they come
# within this much chi-square of paying. With no slack, products in small samples are missed.
_SLACK = 5.0
_MOST_REFITS = 4
_LEAST_GAIN = 0.1  # in chi-square, so that rounding cannot drive a cycle
# A neuron that bends no further column must gain this much for each row, so that very many rows do
# not buy ever finer detail. As a charge it would be refunded to any column that joined a neuron.
_DETAIL_GAIN = 0.01


def grow(charges: Charges, fit: Fit) -> Fit:
    """Add and prune in turn. Before giving up, look further afield."""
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
    while fit.model.groups:
        moves = [(model, fit.deviance + loss) for model, loss in removals(charges, fit)]
        if not (better := _first_better(charges, fit, moves)):
            break
        fit = better
    return fit


def _first_better(
    charges: Charges, fit: Fit, moves: Iterable[tuple[Candidate, float]]
) -> Fit | None:
    """Refit the moves in order of their expected deviance and charges, until one is better."""
    old = fit.model
    unit = charges.unit(fit.model)
    score = charges.score(fit.model, fit.deviance)

    def rating(model: Candidate, deviance: float) -> float:
        detail = max(model.neurons - old.neurons, 0) and model.bent <= old.bent
        least = _LEAST_GAIN + detail * (model.neurons - old.neurons) * _DETAIL_GAIN * charges.rows
        return charges.score(model, deviance) + least / unit

    rated = [(rating(model, max(value, 0.01 * fit.deviance)), model) for model, value in moves]
    for expected, model in sorted(rated, key=lambda pair: pair[0])[:_MOST_REFITS]:
        if not expected < score + _SLACK / unit:
            break
        tried = refit(charges.hay, model)
        if rating(tried.model, tried.deviance) < score:
            return tried
    return None
