"""The built-in scenarios."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..baselines.sample import Sample
from ..errors import InputError
from ..families import FAMILIES
from . import signals

_LAWS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "t": lambda rng, n: rng.standard_t(3, n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
}
_NEW_POINTS = 1000
_NEW_CELLS = 2_000_000  # fewer new points at large p, so that they cost less than the fit
_REPLICATE_CORRELATION = 0.8


@dataclass(frozen=True)
class Scenario:
    """A recipe for samples: call it with a seed or a NumPy generator."""

    name: str
    n: int = 100
    p: int = 200
    needles: int = 0
    signal: Callable[..., signals.Signal] = signals.linear
    family: str = "gaussian"
    noise: str = "normal"
    noise_sd: float = 1.0
    correlation: float = 0.0
    lognormal_features: bool = False
    intercept: float = 0.0
    confounder: tuple[float, ...] = ()  # coefficients of z, z^2, ... in the score
    rows: str = "independent"

    def __call__(self, seed: int | np.random.Generator = 0) -> Sample:
        rng = np.random.default_rng(seed)
        columns = rng.choice(self.p, self.needles, replace=False)
        signal = self.signal(columns, self.p, rng)
        X, score = self._points(rng, self.n, signal)
        noise = self.noise_sd * _LAWS[self.noise](rng, self.n)
        arguments: dict[str, Any] = {}
        if self.rows == "batches":
            # The second batch is twice as spread as the first, in X and in y.
            batch = (np.arange(self.n) >= self.n // 2).astype(int)
            arguments["strata"] = batch
            X = X * (1 + batch[:, None])
            noise = noise * (1 + batch)
        elif self.rows == "triplicates":
            subject = np.arange(self.n) // 3
            arguments["clusters"] = subject
            shared = np.sqrt(_REPLICATE_CORRELATION)
            own = np.sqrt(1 - _REPLICATE_CORRELATION)
            X = shared * self._points(rng, self.n, signal)[0][subject] + own * X
            score = score + shared * self.noise_sd * _LAWS[self.noise](rng, self.n)[subject]
            noise = own * noise
        if self.confounder:
            arguments["unpenalized"] = [f"x{self.p + 1}"]
        y, outcome = FAMILIES[self.family].draw(rng, score, noise)
        new_points = min(_NEW_POINTS, max(100, _NEW_CELLS // self.p))
        X_new, score_new = self._points(rng, new_points, signal)
        truth_new = FAMILIES[self.family].truth(score_new)
        return Sample(y, X, columns, X_new, truth_new, arguments | outcome, signal.layers)

    def _points(
        self, rng: np.random.Generator, n: int, signal: signals.Signal
    ) -> tuple[np.ndarray, np.ndarray]:
        """Features, and the noiseless score at them."""
        X = rng.standard_normal((n, self.p))
        if self.correlation:
            for j in range(1, self.p):
                X[:, j] = (
                    self.correlation * X[:, j - 1] + np.sqrt(1 - self.correlation**2) * X[:, j]
                )
        if self.lognormal_features:
            X = np.exp(X)
        if not self.confounder:
            return X, self.intercept + signal.function(X)
        # A quarter of the features follow the same function of z as the response does.
        z = rng.standard_normal(n)
        effect = np.polynomial.polynomial.polyval(z, (0.0, *self.confounder))
        X[:, : self.p // 4] += effect[:, None]
        return np.column_stack([X, z]), self.intercept + signal.function(X) + effect


_NAMED = {
    recipe.name: recipe
    for recipe in (
        Scenario("N-normal"),
        Scenario("N-t", noise="t"),
        Scenario("N-lognormal-t", lognormal_features=True, noise="t"),
        Scenario("N-lognormal", lognormal_features=True, noise="lognormal"),
        Scenario("N-binomial", family="binomial"),
        Scenario("N-rare-class", family="binomial", intercept=float(np.log(1 / 9))),
        Scenario("N-multinomial", family="multinomial"),
        Scenario("N-cox", family="cox"),
        Scenario("N-linear-confounder", confounder=(1.0,)),
        Scenario("N-quadratic-confounder", confounder=(1.0, 1.0)),
        Scenario("N-batches", rows="batches"),
        Scenario("N-triplicates", n=99, rows="triplicates"),
        Scenario(
            "two-class", n=500, p=50, needles=3, signal=signals.kink_and_slope, family="binomial"
        ),
        Scenario("survival", n=300, p=50, needles=3, signal=signals.kink_and_slope, family="cox"),
    )
}


def scenario(
    name: str,
    *,
    n: int | None = None,
    p: int | None = None,
    correlation: float | None = None,
    noise: str | None = None,
    noise_sd: float | None = None,
    family: str | None = None,
) -> Scenario:
    """A built-in scenario, with any of its settings changed. docs/studies.md lists them.

    Columns j and k have correlation `correlation ** |j - k|`. `noise` is "normal", "t" (3 degrees
    of freedom) or "lognormal", and is multiplied by `noise_sd`. `family` passes the scenario's
    score through another kind of response.
    """
    settings: dict[str, Any] = {
        "n": n,
        "p": p,
        "correlation": correlation,
        "noise": noise,
        "noise_sd": noise_sd,
        "family": family,
    }
    changed = {key: value for key, value in settings.items() if value is not None}
    recipe = _by_name(name)
    label = " ".join([recipe.name, *(f"{key}={value}" for key, value in changed.items())])
    recipe = replace(recipe, name=label, **changed)
    whole = all(isinstance(size, int | np.integer) for size in (recipe.n, recipe.p))
    if not whole or recipe.n < 5 or recipe.p < max(1, recipe.needles):
        raise InputError(f"{label} needs whole numbers n >= 5 and p >= {max(1, recipe.needles)}.")
    if not (-1 < recipe.correlation < 1 and recipe.noise_sd >= 0):
        raise InputError(f"{label} needs -1 < correlation < 1 and noise_sd >= 0.")
    for value, choices in ((recipe.noise, _LAWS), (recipe.family, FAMILIES)):
        if value not in choices:
            raise InputError(f"{value!r} is not one of {', '.join(choices)}.")
    return recipe


def _by_name(name: str) -> Scenario:
    if name in _NAMED:
        return _NAMED[name]
    if match := re.fullmatch(r"([PAL])([1-9]\d*)", name):
        count = int(match[2])
        if match[1] == "P":
            return Scenario(
                name, n=300, p=512, needles=2 * count, signal=signals.softplus_pairs, noise_sd=0.1
            )
        if match[1] == "L":
            return Scenario(name, n=70, p=250, needles=count)
        if count % 2 == 0:
            return Scenario(name, n=500, p=50, needles=count, signal=signals.absolute_pairs)
    raise InputError(
        f"There is no scenario {name!r}. Use P and a number of pairs (P4), A and an even number "
        f"of needles (A8), L and a number of needles (L8), or one of {', '.join(_NAMED)}."
    )
