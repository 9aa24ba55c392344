"""A statsmodels `Summary` in which the user's names stay text in every format."""

import copy
import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable

from .text import latex_text, spreadsheet_text

_WIDTH = 78
# A name such as HLA-A stays on one line.
_WRAPPER = textwrap.TextWrapper(
    _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def cell(value: Any) -> str:
    """A value as a summary shows it."""
    if isinstance(value, list | tuple):
        shown = ", ".join(map(str, value[:3]))
        return shown if len(value) <= 3 else f"{shown} +{len(value) - 3}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


class FitSummary(Summary):
    """A title, leading sentences, facts, tables and notes. A table's index is its first column."""

    def __init__(
        self,
        title: str,
        facts: Sequence[tuple[str, Any]],
        frames: Sequence[pd.DataFrame] = (),
        notes: Sequence[str] = (),
        lead: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.title = title
        self.notes = list(notes)
        self.lead = list(lead)
        pairs = [[f"{label}:", cell(value)] for label, value in facts]
        pairs += [["", ""]] * (len(pairs) % 2)
        half = len(pairs) // 2
        self._facts = [left + right for left, right in zip(pairs[:half], pairs[half:], strict=True)]
        self._grids = [
            [
                [cell(frame.index.name), *map(str, frame.columns)],
                *([str(name), *map(cell, row)] for name, *row in frame.itertuples(name=None)),
            ]
            for frame in frames
            if len(frame)
        ]
        self.tables = self._simple_tables(lambda text: _CONTROL.sub(" ", text))
        self.extra_txt = "\n".join(
            _WRAPPER.fill(f"[{k}] {_CONTROL.sub(' ', note)}") for k, note in enumerate(notes, 1)
        )

    def reworded(self, reword: Callable[[str], str]) -> Self:
        """A copy whose sentences, for `as_html`, are in the words of another interface."""
        other = copy.copy(self)
        other.lead = list(map(reword, self.lead))
        other.notes = list(map(reword, self.notes))
        return other

    def _simple_tables(self, escape: Callable[[str], str]) -> list[SimpleTable]:
        def escaped(rows: list[list[str]]) -> list[list[str]]:
            return [[escape(text) for text in row] for row in rows]

        tables = []
        if self._facts:
            tables.append(SimpleTable(escaped(self._facts), title=escape(self.title)))
        for header, *rows in map(escaped, self._grids):
            tables.append(SimpleTable([r[1:] for r in rows], header[1:], [r[0] for r in rows]))
        return tables

    def _in_order(self) -> list[list[list[str]]]:
        """After an answer in sentences come its tables, and only then the settings."""
        blocks = [*self._grids, self._facts] if self.lead else [self._facts, *self._grids]
        return [rows for rows in blocks if rows]

    def as_text(self) -> str:
        def lines(rows: list[list[str]], left: set[int], width: int) -> list[str]:
            rows = [[_CONTROL.sub(" ", text) for text in row] for row in rows]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            spare = max(width - sum(widths) - 2 * (len(widths) - 1), 0)
            growing = [k for k in range(len(widths)) if k not in left] or [0]
            for turn in range(spare):
                widths[growing[turn % len(growing)]] += 1
            return [
                "  ".join(
                    text.ljust(widths[k]) if k in left else text.rjust(widths[k])
                    for k, text in enumerate(row)
                )
                for row in rows
            ]

        blocks = [(rows, {0, 2} if rows is self._facts else {0}) for rows in self._in_order()]
        width = max([_WIDTH, *(len(lines(rows, left, 0)[0]) for rows, left in blocks)])
        text = [self.title.center(width), "=" * width]
        if self.lead:
            text += [*(_WRAPPER.fill(_CONTROL.sub(" ", line)) for line in self.lead), "=" * width]
        for rows, left in blocks:
            block = lines(rows, left, width)
            if rows is not self._facts:
                block.insert(1, "-" * width)
            text += [*block, "=" * width]
        if self.notes:
            text += ["", "Notes:", self.extra_txt]
        return "\n".join(line.rstrip() for line in text)

    def as_html(self, lead: bool = True) -> str:
        parts = [f"<p>{html.escape(line)}</p>" for line in self.lead * lead]
        tables = [table.as_html() for table in self._simple_tables(html.escape)]
        if self._facts:
            facts = tables.pop(0).replace('class="simpletable"', 'class="simpletable facts"', 1)
            tables.insert(len(tables) if self.lead else 0, facts)
        parts += tables
        if self.notes:
            items = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
            parts.append(f"<ol>{items}</ol>")
        return "\n".join(parts)

    def as_latex(self) -> str:
        def row(texts: list[str]) -> str:
            # The empty group stops a name that starts with [ or * from joining the line break.
            return "{}" + " & ".join(map(latex_text, texts)) + r" \\"

        parts = [r"\begin{center}", rf"\textbf{{{latex_text(self.title)}}}", ""]
        parts += [f"{latex_text(line)}\n" for line in self.lead]
        for rows in self._in_order():
            body = [row(texts) for texts in rows]
            if rows is not self._facts:
                body.insert(1, r"\hline")
            columns = "lrlr" if rows is self._facts else "l" + "r" * (len(rows[0]) - 1)
            parts += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", *body, r"\hline"]
            parts += [r"\end{tabular}", ""]
        parts.append(r"\end{center}")
        return "\n".join(parts + [f"\n{latex_text(note)}" for note in self.notes])

    def as_csv(self) -> str:
        rows = [[self.title], *self._facts]
        for block in [*self._grids, [[note] for note in self.lead + self.notes]]:
            rows += [[], *block] if block else []
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
        return out.getvalue()
