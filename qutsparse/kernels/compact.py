"""Products and columns from features that are sparse, or packed four to a byte."""

import numpy as np

from .jit import kernel

# A run of 64 bytes holds 256 rows, 64 in each pair of bits, so that every loop reads straight on.
RUN_BYTES = 64
RUN_ROWS = 256


@kernel
def unpack(
    packed: np.ndarray, levels: np.ndarray, which: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Fill `out` (columns x runs x rows) from the run `first` on. `levels` is columns x 4."""
    for k in range(len(which)):
        none = levels[k, 0]
        one = levels[k, 1]
        two = levels[k, 2]
        gap = levels[k, 3]
        for run in range(out.shape[1]):
            own = packed[which[k], first + run]
            row = out[k, run]
            for i in range(RUN_BYTES):
                byte = np.int32(own[i])
                for pair in range(4):
                    odd = byte & np.int32(1 << 2 * pair)
                    high = byte & np.int32(2 << 2 * pair)
                    lower = one if odd else none
                    upper = gap if odd else two
                    row[pair * RUN_BYTES + i] = upper if high else lower


@kernel
def code_sums(packed: np.ndarray, which: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Sum `vector` (4 pairs of bits x bytes) over each column's rows with the codes 1, 2 and 3."""
    zero = out.dtype.type(0)
    first = vector[0]
    second = vector[1]
    third = vector[2]
    fourth = vector[3]
    for k in range(len(which)):
        own = packed[which[k]]
        odds = zero
        highs = zero
        both = zero
        # Written out, because a loop over the pairs of bits is not vectorised.
        for i in range(len(own)):
            bits = own[i]
            a = first[i]
            b = second[i]
            c = third[i]
            d = fourth[i]
            highs += (a if bits & 2 else zero) + (b if bits & 8 else zero)
            highs += (c if bits & 32 else zero) + (d if bits & 128 else zero)
            a = a if bits & 1 else zero
            b = b if bits & 4 else zero
            c = c if bits & 16 else zero
            d = d if bits & 64 else zero
            odds += (a + b) + (c + d)
            both += (a if bits & 2 else zero) + (b if bits & 8 else zero)
            both += (c if bits & 32 else zero) + (d if bits & 128 else zero)
        out[k, 1] = odds - both
        out[k, 2] = highs - both
        out[k, 3] = both


@kernel
def scatter(
    bounds: np.ndarray, rows: np.ndarray, levels: np.ndarray, which: np.ndarray, out: np.ndarray
) -> None:
    """Write out sparse columns. The last level of each is that of the rows it does not list."""
    for k in range(len(which)):
        column = out[k]
        last = bounds[which[k] + 1] - 1
        for i in range(len(column)):
            column[i] = levels[last]
        for at in range(bounds[which[k]], last):
            column[rows[at]] = levels[at]


@kernel
def sparse_products(
    bounds: np.ndarray,
    rows: np.ndarray,
    levels: np.ndarray,
    which: np.ndarray,
    vectors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Multiply the sparse columns `which` by m vectors, into `out`.

    `vectors` is (n + 1) x m. Its last row holds each vector's sum, by which the level of the rows
    that a column does not list is multiplied.
    """
    real = out.dtype.type
    end, count = vectors.shape
    for k in range(len(which)):
        own = out[k]
        first = bounds[which[k]]
        last = bounds[which[k] + 1] - 1
        rest = levels[last]
        fours = first + (last - first) // 4 * 4
        for m in range(count):
            own[m] = rest * vectors[end - 1, m]
        if count < 4:
            for m in range(count):
                total = 0.0
                for at in range(np.uint64(first), np.uint64(last)):
                    total += (levels[at] - rest) * vectors[np.uint64(rows[at]), m]
                own[m] += total
            continue
        # Four rows at once keep more reads in flight.
        for at in range(first, fours, 4):
            a = real(levels[at] - rest)
            b = real(levels[at + 1] - rest)
            c = real(levels[at + 2] - rest)
            d = real(levels[at + 3] - rest)
            s = vectors[rows[at]]
            t = vectors[rows[at + 1]]
            u = vectors[rows[at + 2]]
            v = vectors[rows[at + 3]]
            for m in range(count):
                own[m] += a * s[m] + b * t[m] + c * u[m] + d * v[m]
        for at in range(fours, last):
            a = real(levels[at] - rest)
            s = vectors[rows[at]]
            for m in range(count):
                own[m] += a * s[m]
