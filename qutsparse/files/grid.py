"""A table whose cells are still text.

Each row is one string, so that memory stays near the size of the file however many cells it has.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from .columns import as_labels, check_is_text, dates_in
from .numbers import Notation, detect_notation
from .options import ReadOptions

GAP = "\x01"  # between the cells of a row; no text holds it
_BLOCK_CELLS = 100_000  # split this many at once: as separate strings, cells take 8 times the room
_SAMPLED_CELLS = 20_000


class Row(NamedTuple):
    """A row's number in the file, and its cells joined by GAP."""

    number: int
    cells: str


@dataclass(frozen=True)
class Remarks:
    """What a file says of its table, beyond the header and the body.

    Attributes:
        traits: Rows that describe the columns, by name. They matter if the columns are samples.
        annotations: The columns that describe the features, if those are in rows.
        factors: The columns that hold labels, even if those are numbers.
        aside: The columns that are no features, each with what it is.
        doubt: The error to raise unless the table turns out to have its features in rows.
    """

    traits: Mapping[str, Row] = field(default_factory=dict)
    annotations: frozenset[str] = frozenset()
    factors: frozenset[str] = frozenset()
    aside: Mapping[str, str] = field(default_factory=dict)
    doubt: InputError | None = None


@dataclass(frozen=True)
class Grid:
    """A table of text: a header of `names`, and `lines` with one cell for each name.

    `row_numbers` and `column_numbers` say where the cells lie in the file. `flipped` says that the
    table has been transposed since.
    """

    names: list[str]
    lines: list[str]
    row_numbers: Sequence[int]
    column_numbers: Sequence[int]
    flipped: bool = False
    remarks: Remarks = field(default_factory=Remarks)

    def __len__(self) -> int:
        return len(self.lines)

    def with_traits_on_top(self) -> "Grid":
        """The table with the rows that describe its columns as its first rows."""
        traits = self.remarks.traits.values()
        lines = [*(row.cells for row in traits), *self.lines]
        numbers = [*(row.number for row in traits), *self.row_numbers]
        return replace(self, lines=lines, row_numbers=numbers)

    def text(self, columns: Sequence[int]) -> list[list[str]]:
        """These columns as they were written, without padding."""
        last = max(columns, default=-1) + 1
        rows = (line.split(GAP, last) for line in self.lines)
        picked = [[cells[j].strip() for j in columns] for cells in rows]
        return [list(column) for column in zip(*picked, strict=True)]

    def transposed(self, labels: int, columns: Sequence[int]) -> "Grid":
        """`columns` as rows, headed by the column `labels`."""
        pieces: list[list[str]] = [[] for _ in columns]
        for block in self._blocks():
            cells = GAP.join(self.lines[block]).split(GAP)
            width = len(self.names)
            for piece, j in zip(pieces, columns, strict=True):
                piece.append(GAP.join(cells[j::width]))
        return Grid(
            ["", *self.text([labels])[0]],
            [GAP.join([self.names[j], *piece]) for j, piece in zip(columns, pieces, strict=True)],
            [self.column_numbers[j] for j in columns],
            [0, *self.row_numbers],
            not self.flipped,
        )

    def rows(self, chosen: Sequence[int]) -> "Grid":
        lines = [self.lines[i] for i in chosen]
        numbers = [self.row_numbers[i] for i in chosen]
        return replace(self, lines=lines, row_numbers=numbers)

    def frame(
        self, columns: Sequence[int], labels: Collection[int], options: ReadOptions
    ) -> pd.DataFrame:
        """These columns, by position, as numbers, dates or text. Those in `labels` stay text."""
        wanted = np.array([j for j in columns if j not in labels], dtype=int)
        unread = partial(self._sample, np.setdiff1d(np.arange(len(self.names)), columns))
        sample = self._sample(wanted, options.decimal == ",")
        notation = detect_notation(sample, unread, options.decimal, options.na)
        numbers, wordy = self._numbers(wanted, notation)
        for code in options.na:
            if (value := notation.value(notation.with_point(code))) is not None:
                numbers[numbers == value] = np.nan
        textual = [*wanted[wordy].tolist(), *(j for j in columns if j in labels)]
        texts = {}
        for j, cells in zip(textual, self.text(textual), strict=True):
            name = self.names[j]
            locate = partial(self.locate, j=j)
            if j in labels:
                texts[j] = as_labels(cells, options.na, booleans=False)
            elif (dates := dates_in(cells, options.na, name, locate)) is not None:
                texts[j] = dates
            else:
                check_is_text(cells, notation, name, locate)
                texts[j] = as_labels(cells, options.na, booleans=True)
        numbers = numbers[:, ~wordy] if wordy.any() else numbers
        parts = [pd.DataFrame(numbers, columns=wanted[~wordy], copy=False), pd.DataFrame(texts)]
        return pd.concat(parts, axis=1)[list(columns)]

    def locate(self, i: int, j: int) -> str:
        row = self.row_numbers[i]
        column = self.column_numbers[j]
        return f"row {column}, column {row}" if self.flipped else f"row {row}, column {column}"

    def _blocks(self) -> Iterator[slice]:
        step = max(1, _BLOCK_CELLS // len(self.names))
        return (slice(start, start + step) for start in range(0, len(self.lines), step))

    def _sample(self, columns: np.ndarray, always: bool = False) -> list[str]:
        """Some cells that can show the decimal mark: `always`, or else if any line has a comma."""
        rows = (line.split(GAP) for line in self.lines if always or "," in line)
        marked = (row[j] for row in rows for j in columns if "," in row[j] or "." in row[j])
        sample = list(islice(marked, _SAMPLED_CELLS))
        if sample:
            others = (line.split(GAP) for line in self.lines if "," not in line)
            cells = (row[j] for row in others for j in columns)
            sample += islice(cells, _SAMPLED_CELLS)
        return sample

    def _numbers(self, columns: np.ndarray, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
        """The cells as numbers, and which of the columns hold a word."""
        numbers = np.empty((len(self.lines), len(columns)))
        wordy = np.zeros(len(columns), dtype=bool)
        for block in self._blocks():
            # loadtxt would pass over an empty line, which is a gap in a table of one column.
            lines = [notation.with_point(line.strip(" ") or "nan") for line in self.lines[block]]
            live = np.flatnonzero(~wordy)
            if not live.size:
                break
            used = columns[live].tolist()
            try:
                values = np.loadtxt(lines, delimiter=GAP, usecols=used, comments=None, ndmin=2)
            except ValueError:
                rows = (line.split(GAP) for line in lines)
                cells = np.array([[notation.value(row[j]) for j in used] for row in rows], object)
                wordy[live] = np.equal(cells, np.array(None)).any(axis=0)
                values = cells.astype(float)
            numbers[block, live] = values
        return numbers, wordy
