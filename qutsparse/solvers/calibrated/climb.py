"""Local search: grow a fit at low charges, then prune it at the full ones."""

from collections.abc import Iterable

from .charges import Charges
from .haystack import Haystack
from .model import Fit, Model, refit
from .proposals import propose
from .removals import removals

# A move is refitted if it is expected to come within this much chi-square of paying for itself.
_DOUBT = 5.0
_MOST_FAILURES = 4
# A move must gain this much chi-square, so that rounding cannot drive a cycle.
_LEAST_GAIN = 0.1
# A neuron that bends no further column must gain this much for each row, so that very many rows do
# not buy ever finer detail. As a charge it would be refunded to any column that joined a neuron.
_DETAIL_GAIN = 0.01


def _least_gain(charges: Charges, old: Model, new: Model) -> float:
    extra = new.neurons - old.neurons
    if extra > 0 and new.bent <= old.bent:
        return _LEAST_GAIN + extra * _DETAIL_GAIN * charges.rows
    return _LEAST_GAIN


def _first_better(
    hay: Haystack, charges: Charges, fit: Fit, moves: Iterable[tuple[Model, float]]
) -> Fit | None:
    """Refit the moves in order of their expected deviance and charges, until one is better."""
    unit, score = charges.unit(fit.model), charges.score(fit.model, fit.deviance)

    def rating(model: Model, deviance: float) -> float:
        return charges.score(model, deviance) + _least_gain(charges, fit.model, model) / unit

    rated = [(rating(model, max(value, 0.01 * fit.deviance)), model) for model, value in moves]
    rated.sort(key=lambda pair: pair[0])
    for expected, model in rated[:_MOST_FAILURES]:
        doubt = _DOUBT if model.neurons or fit.model.neurons or not hay.gaussian else 0.0
        if not expected < score + doubt / unit:
            break
        tried = refit(hay, model)
        if rating(tried.model, tried.deviance) < score:
            return tried
    return None


def prune(hay: Haystack, charges: Charges, fit: Fit) -> Fit:
    while fit.model.groups:
        moves = [(model, fit.deviance + loss) for model, loss in removals(hay, charges, fit)]
        better = _first_better(hay, charges, fit, moves)
        if better is None:
            break
        fit = better
    return fit


def grow(hay: Haystack, charges: Charges, fit: Fit) -> Fit:
    """Take the best move and prune, until no move pays. Before giving up, look further afield."""
    while True:
        for wide in (False, True):
            moves = [(m, fit.deviance - gain) for m, gain in propose(hay, charges, fit, wide=wide)]
            if (better := _first_better(hay, charges, fit, moves)) is not None:
                break
        if better is None:
            return fit
        fit = prune(hay, charges, better)


def climb(hay: Haystack, charges: Charges, start: Fit) -> Fit:
    """Effects that pay only together enter on the way."""
    return prune(hay, charges, grow(hay, charges.exploring(), start))
