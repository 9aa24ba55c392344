"""Find the header and the body of a table among titles, notes and blank rows."""

import re
from collections import Counter
from itertools import pairwise

from ..errors import InputError, warn_of_data
from .grid import GAP, Grid, Row
from .names import clean
from .numbers import MISSING, Notation, looks_numeric
from .options import ReadOptions
from .unpacking import check_cells

_FILLED = re.compile(rf"[^\s{GAP}]")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|sd|std\.?( ?dev)?|stdev):?", re.I
)
_PADDING = GAP + " \t\xa0"
_SAMPLED_ROWS = 20
_SAMPLED_COLUMNS = 200


def find_table(rows: list[Row], options: ReadOptions, *, padded: bool) -> Grid:
    """The table in these rows. With `padded`, a short row just ends in empty cells."""
    skipped = set(options.skip_rows)
    rows = [row for row in rows if row.number not in skipped and _FILLED.search(row.cells)]
    if not rows:
        raise InputError("It is empty.")
    # Notes can outnumber the rows of a small table, but they hold few of its cells.
    widths: Counter[int] = Counter()
    for extent in map(_extent, rows):
        widths[extent] += extent
    width = widths.most_common(1)[0][0]
    start = next((i for i, row in enumerate(rows) if _spans(row, width)), 0)
    rows = [rows[start], *(row for row in rows[start + 1 :] if not _is_comment(row, width))]
    if not padded and len(rows) > 2 and width > 1 and GAP not in rows[-1].cells:
        note = rows.pop()
        warn_of_data(f"Row {note.number} is left out as a note: {note.cells[:40]!r}.")
    if options.header is False:
        names, body = [f"x{j + 1}" for j in range(max(map(_extent, rows)))], rows
    else:
        header, body = _split_header(rows, options.header)
        names = _names(header, body, padded)
    check_cells(len(names) * len(body))
    lines = [_fitted(row, len(names), padded) for row in body]
    margin = min(len(line) - len(line.lstrip(GAP)) for line in [GAP.join(names), *lines])
    lines = [line[margin:] for line in lines]
    columns = range(margin + 1, len(names) + 1)
    grid = Grid(names[margin:], lines, [row.number for row in body], columns)
    _refuse_summary_row(grid)
    return grid


def _extent(row: Row) -> int:
    return row.cells.rstrip(_PADDING).count(GAP) + 1


def _start(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells.split(GAP, _SAMPLED_COLUMNS)[:_SAMPLED_COLUMNS]]


def _spans(row: Row, width: int) -> bool:
    """Whether a row could be the header, which may lack a cell above the sample names."""
    cells = _start(row)
    filled = sum(map(bool, cells))
    if _extent(row) < width - 1 or (_extent(row) < width and cells[0].endswith(":")):
        return False
    if filled == 1 and width == 2:
        return not cells[0] or (len(cells) == 1 and cells[0].isidentifier())
    margin = next((j for j, cell in enumerate(cells) if cell), 0)
    return 2 * filled > min(width, _SAMPLED_COLUMNS) - margin


def _is_comment(row: Row, width: int) -> bool:
    return row.cells.startswith(("#", "!", "```")) and _extent(row) == 1 < width


def _split_header(rows: list[Row], declared: bool | None) -> tuple[Row, list[Row]]:
    if len(rows) < 2:
        raise InputError("It has a header but no rows of data.")
    if declared:
        return rows[0], rows[1:]
    below = [_start(row) for row in rows[1:][-_SAMPLED_ROWS:]]
    votes = Counter(j for cells in below for j, cell in enumerate(cells) if looks_numeric(cell))
    numeric = {j for j, count in votes.items() if 2 * count > len(below)}

    def above_numbers(row: Row) -> list[str]:
        return [cell for j, cell in enumerate(_start(row)) if j in numeric]

    def is_heading(row: Row) -> bool:
        cells = above_numbers(row)
        words = sum(cell not in MISSING for cell in cells)
        # One word among numbers is a faulty cell; words with no number beside them are units.
        return words > 0 and len(cells) > 1 and not any(map(looks_numeric, cells))

    while len(rows) > 2 and is_heading(rows[1]):
        upper, lower = rows[:2]
        fuller = sum(map(bool, _start(lower))) > sum(map(bool, _start(upper)))
        if not (fuller and all(above_numbers(lower))):
            raise InputError(
                f"Rows {upper.number} and {lower.number} both look like headers. Leave out the one "
                f"that does not name the columns, as in --skip-rows {lower.number}."
            )
        rows = rows[1:]
    if _is_data(above_numbers(rows[0]), _start(rows[0])):
        raise InputError(
            f"Row {rows[0].number} holds numbers where the column names should be. Use --no-header "
            "to call the columns x1, x2, ..., or --header if these are their names."
        )
    return rows[0], rows[1:]


def _is_data(above_numbers: list[str], cells: list[str]) -> bool:
    """Numbers can be names too: wavelengths come in order, and sample numbers are whole."""
    if len(above_numbers) < 2 or not all(map(looks_numeric, above_numbers)):
        return False
    values = [Notation().value(cell.replace(",", ".")) or 0.0 for cell in above_numbers]
    ordered = {(a > b) - (a < b) for a, b in pairwise(values)} in ({1}, {-1})
    whole = all(map(str.isdigit, above_numbers)) and len(set(values)) == len(values)
    labelled = not looks_numeric(cells[0])
    return not ((labelled and (whole or ordered)) or (whole and ordered))


def _names(header: Row, body: list[Row], padded: bool) -> list[str]:
    names = [clean(cell) for cell in header.cells.split(GAP)]
    extent, named = max(map(_extent, body)), _extent(header)
    longer = all(row.cells.count(GAP) == len(names) for row in body)
    if longer and extent > named and not padded:
        return ["", *names[:named]]  # R writes no name above its row names
    return [names[0].removeprefix("# "), *names[1:named]]


def _fitted(row: Row, width: int, padded: bool) -> str:
    cells = row.cells.count(GAP) + 1
    if cells == width:
        return row.cells
    if cells < width and padded:
        return row.cells + GAP * (width - cells)
    if cells > width >= _extent(row):
        return row.cells.rsplit(GAP, cells - width)[0]
    raise InputError(
        f"Row {row.number} has {cells if cells < width else _extent(row)} cells but the header "
        f"names {width} columns. Correct it, leave it out with --skip-rows {row.number}, or give "
        "the separator with --separator."
    )


def _refuse_summary_row(grid: Grid) -> None:
    """A row of totals would pass for one sample with extreme values."""
    for j, cell in enumerate(_start(Row(0, grid.lines[-1]))):
        if _SUMMARY.fullmatch(cell) and grid.text([j])[0].count(cell) == 1:
            number = grid.row_numbers[-1]
            raise InputError(
                f"Row {number} is labelled {cell!r} and looks like a summary, not a sample. "
                f"Leave it out with --skip-rows {number}, or change its label."
            )
