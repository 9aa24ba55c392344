"""Signals of other shapes than the built-in scenarios have."""

import numpy as np

from qutsparse.studies.scenarios import Scenario
from qutsparse.studies.signals import Signal

# Each is (needles, n, p, the function of the needles), with standard normal noise.
SHAPES = {
    "product": (2, 200, 500, lambda a, b: 2 * a * b),
    "U and slope": (2, 150, 2000, lambda a, b: a**2 + b),
    "nested absolute": (4, 500, 50, lambda a, b, c, d: abs(10 * abs(b - a) - 10 * abs(d - c))),
    "sine and step": (2, 300, 500, lambda a, b: 2 * np.sin(2 * a) + 2 * (b > 0.5)),
    "cosine": (1, 300, 500, lambda a: 2 * np.cos(3 * a)),
    "saturating index": (5, 300, 500, lambda *x: 4 * np.tanh(sum(x))),
    "absolute index": (4, 300, 200, lambda *x: 2 * abs(sum(x))),
    "exponential": (3, 200, 500, lambda a, b, c: np.exp(a) + np.exp(-b) + c),
    "maximum": (3, 300, 500, lambda *x: 3 * np.max(x, axis=0)),
    "exclusive or": (2, 300, 200, lambda a, b: 2 * np.sign(a * b)),
    "switch": (3, 300, 500, lambda a, b, c: 2 * np.where(a > 0, b, c)),
    "triple product": (3, 500, 100, lambda a, b, c: 2 * a * b * c),
    "bump": (2, 300, 500, lambda a, b: 5 * np.exp(-(a**2) - b**2)),
    "mixed": (6, 300, 1000, lambda a, b, c, d, e, f: 2 * a * b + c**2 + 2 * abs(d) + e - 0.6 * f),
}


class Shape:
    def __init__(self, name):
        self.name = name

    def __call__(self, columns, p, rng):
        return Signal(lambda X: SHAPES[self.name][3](*X[:, columns].T))


def shape(name, **settings):
    needles, n, p, _ = SHAPES[name]
    return Scenario(name, **{"n": n, "p": p, "needles": needles, "signal": Shape(name)} | settings)
