"""Random numbers for a chain. Its `stream` is an array of one unsigned integer.

NumPy's generator takes longer to pass to a kernel than several of the chain's steps take.
"""

import math

import numpy as np

from ...kernels.decay import decayed
from ...kernels.jit import inner

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


def stream_of(*seeds: int) -> np.ndarray:
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64)


@inner
def uniform(stream: np.ndarray) -> float:
    """A uniform draw strictly between 0 and 1, by SplitMix64 (Steele, Lea and Flood 2014)."""
    stream[0] += _INCREMENT
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(12) | np.uint64(1)) / 2.0**52


@inner
def normal(stream: np.ndarray) -> float:
    """A standard normal draw, by the polar method."""
    while True:
        x = 2 * uniform(stream) - 1
        y = 2 * uniform(stream) - 1
        square = x * x + y * y
        if square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@inner
def chi_square(stream: np.ndarray, dof: float) -> float:
    """Twice a gamma variable, by the method of Marsaglia and Tsang (2000)."""
    shape = dof / 2
    factor = 2.0
    if shape < 1:
        factor *= math.exp(math.log(uniform(stream)) / shape)
        shape += 1
    centre = shape - 1 / 3
    while True:
        z = normal(stream)
        root = 1 + z / math.sqrt(9 * centre)
        cube = root * root * root
        if root > 0 and accepts(stream, z * z / 2 + centre * (1 - cube + math.log(cube))):
            return factor * centre * cube


@inner
def accepts(stream: np.ndarray, log_chance: float) -> bool:
    return math.log(uniform(stream)) < log_chance


@inner
def by_weight(stream: np.ndarray, weights: np.ndarray) -> int:
    """A position, with a chance in proportion to its weight."""
    rest = 0.0
    for k in range(len(weights)):
        rest += weights[k]
    rest *= uniform(stream)
    chosen = 0
    for k in range(len(weights)):
        if weights[k] > 0:
            chosen = k
            rest -= weights[k]
            if rest <= 0:
                break
    return chosen


@inner
def by_log_weight(stream: np.ndarray, logs: np.ndarray) -> int:
    """As `by_weight`. The logs are overwritten."""
    largest = logs[0]
    for k in range(len(logs)):
        largest = logs[k] if logs[k] > largest else largest
    for k in range(len(logs)):
        logs[k] = decayed(logs[k] - largest)
    return by_weight(stream, logs)
