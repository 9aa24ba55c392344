"""Tell numbers, missing values and words apart, in any of the ways that people write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .advice import Unsettled
from .tools import TOOLS

MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
    | {word for tool in TOOLS if not tool.signs for word in tool.missing}
)
# Among numbers these mean missing too. Among labels they may be a level, as in +/- or "none".
_MISSING_NUMBER = frozenset(map(str.casefold, MISSING)) | {
    *("-", "--", "\u2013", "\u2014", ".", ",", "?"),
    *("n.a.", "n,a,", "none", "missing", "not available", "not applicable"),
    *("not collected", "not provided"),
}
_SWAP_MARKS = str.maketrans(",.", ".,")
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u200b": None})
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '])\d{3}(\1\d{3})*(\.\d*)?")
# These three are written for a decimal point, and meet a decimal comma with the marks swapped.
_DECIMAL = re.compile(r"[-+\u2212]?[\d, '\xa0\u202f]*\.\d+([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+\u2212]?[1-9]\d{0,2}\.\d{3}")
_PROVES_GROUPING = re.compile(r"[-+\u2212]?[1-9]\d{0,2},\d{3}((,\d{3})+|(,\d{3})*\.\d+)")


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers. `grouped` says that 1,234 may be read as 1234."""

    decimal: str = "."
    grouped: bool = False
    missing: frozenset[str] = frozenset()

    def with_point(self, text: str) -> str:
        return text.translate(_SWAP_MARKS) if self.decimal == "," else text

    def value(self, cell: str) -> float | None:
        """The number in a cell that went through `with_point`: NaN if missing, None if a word."""
        if "_" not in cell:  # Python would take 1_2 for 12
            try:
                return float(cell)
            except ValueError:
                pass
        text = cell.strip()
        if text.casefold() in _MISSING_NUMBER or self.with_point(text) in self.missing:
            return math.nan
        if not text.isascii():
            if any(unicodedata.category(character) == "No" for character in text):
                return None  # normalising would turn ten squared into 102
            text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
        if (grouped := _GROUPED.fullmatch(text)) and (self.grouped or grouped[1] != ","):
            text = text.replace(grouped[1], "")
        try:
            return None if "_" in text else float(text)
        except ValueError:
            return None


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number in either notation."""
    read = Notation(grouped=True).value
    values = (read(cell), read(cell.translate(_SWAP_MARKS)))
    return any(value is not None and not math.isnan(value) for value in values)


def detect_notation(
    cells: Sequence[str],
    unread: Callable[[], Sequence[str]],
    decimal: str | None,
    na: Sequence[str],
) -> Notation:
    """The notation that most of these cells prove. 1,234 alone proves neither.

    `unread` gives cells of the other columns, which may cast doubt on a lone 1.234. `decimal` holds
    for two files at once, so it yields in one whose numbers prove the other mark and never this.
    """
    views = {".": [cell.strip() for cell in cells]}
    views[","] = [cell.translate(_SWAP_MARKS) for cell in views["."]]
    votes = {mark: sum(map(_proves_point, view)) for mark, view in views.items()}
    if decimal is not None and (votes[decimal] or not any(votes.values())):
        return Notation(decimal, True, frozenset(na))
    if cells and not any(votes.values()):
        doubtful = [cell.translate(_SWAP_MARKS) for cell in filter(_EITHER.fullmatch, views[","])]
        if any(_proves_point(cell.strip().translate(_SWAP_MARKS)) for cell in unread()):
            doubtful += filter(_EITHER.fullmatch, views["."])
        if doubtful:
            cell = doubtful[0]
            fraction = cell.replace(",", ".")
            thousands = re.sub("[.,]", "", cell)
            raise Unsettled(
                f"The number {cell} may be {fraction} or {thousands}.",
                "Write the numbers with a decimal point, and with no mark between thousands.",
                decimal="Say which with decimal=',' or decimal='.'.",
            )
    mark = max(votes, key=votes.__getitem__)
    return Notation(mark, any(map(_PROVES_GROUPING.fullmatch, views[mark])), frozenset(na))


def _proves_point(cell: str) -> bool:
    fraction = _DECIMAL.fullmatch(cell) and not _EITHER.fullmatch(cell) and "," not in cell
    return bool(fraction or _PROVES_GROUPING.fullmatch(cell))
