"""A cache of kernel rows whose size is bounded."""

from itertools import pairwise

import numpy as np

from ...kernels.svm_gram import ALL, Gram
from ...kernels.svm_steps import add_rows
from ...kernels.threads import thread_map

# Rows are cut into strips for the threads. The cuts are fixed, so any thread count sums alike.
STRIP_WIDTH = 2500


class RowCache:
    """Keeps the most recently used rows of a square kernel matrix in borrowed memory."""

    def __init__(self, gram: Gram, memory: np.ndarray, threads: int) -> None:
        size = gram.shape[0]
        capacity = min(size, len(memory) // size)
        self.gram = gram
        self.threads = threads
        cuts = np.linspace(0, size, max(1, size // STRIP_WIDTH) + 1).astype(int)
        self.strips = [
            (slice(a, b), memory[capacity * a : capacity * b].reshape(capacity, b - a))
            for a, b in pairwise(cuts)
        ]
        self.slot_of = np.full(size, -1)
        self.row_in = np.full(capacity, -1)
        self.last_used = np.zeros(capacity, dtype=np.int64)
        self.clock = 0

    def add(self, rows: np.ndarray, weights: np.ndarray, keep: np.ndarray, to: np.ndarray) -> None:
        """`to += weights @ K[rows]`. Rows marked in `keep` are expected again, and are stored."""
        self.clock += 1
        slots = self.slot_of[rows]
        held = slots >= 0
        self.last_used[slots[held]] = self.clock
        new_rows = rows[~held]
        new_weights = weights[~held]
        new_slots = np.full(len(new_rows), -1)
        kept = np.flatnonzero(keep[~held])[: len(self.row_in)]
        new_slots[kept] = self._claim(new_rows[kept])
        missing = self.gram.take(new_rows, ALL)

        def add_strip(strip: tuple[slice, np.ndarray]) -> None:
            columns, table = strip
            add_rows(table, slots[held], weights[held], to[columns])
            for run, block in missing.take(ALL, columns).blocks():
                to[columns] += new_weights[run] @ block
                stored = new_slots[run] >= 0
                table[new_slots[run][stored]] = block[stored]

        thread_map(add_strip, self.strips, self.threads)

    def _claim(self, rows: np.ndarray) -> np.ndarray:
        slots = np.argsort(self.last_used, kind="stable")[: len(rows)]
        evicted = self.row_in[slots]
        self.slot_of[evicted[evicted >= 0]] = -1
        self.row_in[slots] = rows
        self.slot_of[rows] = slots
        self.last_used[slots] = self.clock
        return slots
