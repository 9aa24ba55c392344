"""Random permutations, and the dual norms of the gradients that they give."""

import math

import numpy as np

from .jit import kernel

# How a group's gradient (its columns x the outputs) is reduced to one number.
MAX, EUCLIDEAN, COOPERATIVE, OUTPUT_SUM = range(4)


@kernel
def shuffle_segments(out: np.ndarray, starts: np.ndarray, state: np.uint64) -> None:
    """Fill each row of `out` with 0, 1, ... shuffled within each segment.

    The generator is SplitMix64, and the shuffle is the inside-out form of Fisher-Yates.
    """
    for row in range(len(out)):
        for segment in range(len(starts) - 1):
            first = starts[segment]
            for i in range(first, starts[segment + 1]):
                state += np.uint64(0x9E3779B97F4A7C15)
                z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                pick = ((z >> np.uint64(32)) * np.uint64(i - first + 1)) >> np.uint64(32)
                j = np.uint64(first) + pick
                out[row, i] = out[row, j]
                out[row, j] = i


@kernel
def raise_to_dual_norm(
    products: np.ndarray, starts: np.ndarray, factors: np.ndarray, code: int, out: np.ndarray
) -> None:
    """Raise each draw's entry of `out` to the groups' norms. It has one row, or one for each.

    `products` is (columns, outputs, draws), group k is its rows from `starts[k] - starts[0]`, and
    that group's norm is multiplied by `factors[k]`.
    """
    _, outputs, draws = products.shape
    first = np.empty(draws, np.float32)
    second = np.empty(draws, np.float32)
    zero = np.float32(0)
    for k in range(len(factors)):
        low = starts[k] - starts[0]
        high = starts[k + 1] - starts[0]
        factor = factors[k]
        best = out[k if len(out) > 1 else 0]
        if code == MAX or (high - low) * outputs == 1:
            for j in range(low, high):
                for output in range(outputs):
                    row = products[j, output]
                    for b in range(draws):
                        value = abs(row[b]) * factor
                        best[b] = value if value > best[b] else best[b]
            continue
        for b in range(draws):
            first[b] = second[b] = zero
        for j in range(low, high):
            for output in range(outputs):
                row = products[j, output]
                if code == EUCLIDEAN:
                    for b in range(draws):
                        first[b] += row[b] * row[b]
                elif code == COOPERATIVE:
                    for b in range(draws):
                        square = row[b] * row[b]
                        first[b] += square if row[b] > zero else zero
                        second[b] += zero if row[b] > zero else square
                else:
                    for b in range(draws):
                        second[b] += abs(row[b])
            if code == OUTPUT_SUM:
                for b in range(draws):
                    first[b] += second[b] * second[b]
                    second[b] = zero
        for b in range(draws):
            value = math.sqrt(first[b] if first[b] > second[b] else second[b]) * factor
            best[b] = value if value > best[b] else best[b]
