"""Find the header and the body of a table among titles, notes and blank rows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

from ..errors import InputError, warn_of_data
from . import pedigree
from .advice import Unsettled
from .grid import GAP, Grid, Row
from .names import clean
from .numbers import MISSING, Notation, looks_numeric
from .options import ReadOptions
from .tool_rows import MARKS, without_tool_rows
from .unpacking import check_cells

_FILLED = re.compile(rf"[^\s{GAP}]")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|sd|std\.?( ?dev)?|stdev):?", re.I
)
_PADDING = GAP + " \t\xa0"
_SAMPLED_ROWS = 20
_SAMPLED_COLUMNS = 200


@dataclass(frozen=True)
class _Parts:
    """A table's rows by their part. `traits` and `doubt` are as in `Remarks`."""

    header: Row
    body: list[Row]
    traits: dict[str, Row]
    doubt: InputError | None = None


def find_table(
    rows: list[Row], options: ReadOptions, people: Collection[str] = (), *, padded: bool
) -> Grid:
    """The table in these rows. With `padded`, a short row just ends in empty cells.

    `people` are PLINK's IIDs, if this may be their phenotype file, which often has no header.
    """
    skipped = set(options.skip_rows)
    rows = [row for row in rows if row.number not in skipped and _FILLED.search(row.cells)]
    if not rows:
        raise InputError("It is empty.")
    rows, remarks = without_tool_rows(rows)
    rows = _without_notes(rows, padded)
    if len(rows) == 1 and remarks.traits:  # a table with no measurements still has its traits
        rows = [*rows, *remarks.traits.values()]
        options = replace(options, header=True)
        remarks = replace(remarks, traits={})
    if options.header is None and people and pedigree.lacks_header(_start(rows[0]), people):
        options = replace(options, header=False)
    if options.header is False:
        names = _default_names(rows, people)
        body = rows
    else:
        parts = _split_header(rows, options, people)
        names = _names(parts.header, parts.body, padded)
        body = parts.body
        remarks = replace(remarks, traits={**remarks.traits, **parts.traits}, doubt=parts.doubt)
    check_cells(len(names) * len(body))
    lines = [_to_width(row, len(names), padded, options) for row in body]
    margin = min(len(line) - len(line.lstrip(GAP)) for line in [GAP.join(names), *lines])
    lines = [line[margin:] for line in lines]
    columns = range(margin + 1, len(names) + 1)
    traits = {name: _cut_to(row, columns) for name, row in remarks.traits.items()}
    numbers = [row.number for row in body]
    grid = Grid(names[margin:], lines, numbers, columns, remarks=replace(remarks, traits=traits))
    _refuse_summary_row(grid, options)
    return grid


def _without_notes(rows: list[Row], padded: bool) -> list[Row]:
    """The rows from the first that spans the table, less comments and a closing note."""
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
    return rows


def _default_names(rows: list[Row], people: Collection[str]) -> list[str]:
    width = max(map(_extent, rows))
    if people:
        return pedigree.usual_headings([_start(row)[:2] for row in rows], width, people)
    return [f"x{j + 1}" for j in range(width)]


def _cut_to(row: Row, columns: range) -> Row:
    """The row with a cell for each of these columns, which count from 1."""
    cells = row.cells.split(GAP) + [""] * columns[-1]
    return Row(row.number, GAP.join(cells[columns[0] - 1 : columns[-1]]))


def _skipping(number: int, options: ReadOptions) -> str:
    """The option that leaves a row out, beside those that are left out already."""
    return f"skip_rows={sorted({*options.skip_rows, number})}"


def _extent(row: Row) -> int:
    """The number of cells in a row, up to the last that is not empty."""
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


def _split_header(rows: list[Row], options: ReadOptions, people: Collection[str]) -> _Parts:
    if len(rows) < 2:
        raise InputError("It has a header but no rows of data.")
    if options.header:
        return _Parts(rows[0], rows[1:], {})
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

    def names_each(row: Row) -> bool:
        cells = above_numbers(row)
        return all(cells) and len(set(cells)) == len(cells)

    # Marked rows above a row that names each column are comments, however wide they are.
    first = next((i for i, row in enumerate(rows[:-1]) if not row.cells.startswith(MARKS)), 0)
    if first and is_heading(rows[first]) and names_each(rows[first]):
        rows = rows[first:]
    traits: dict[str, Row] = {}
    doubt = None
    while len(rows) > 2 and is_heading(rows[1]):
        upper, lower = rows[:2]
        label = _start(lower)[0]
        fuller = sum(map(bool, _start(lower))) > sum(map(bool, _start(upper)))
        classes = names_each(upper) and not names_each(lower)
        if label.startswith(MARKS) and label not in MISSING:
            traits[clean(label)] = lower
            rows = [upper, *rows[2:]]
        elif fuller and all(above_numbers(lower)) and not classes:
            rows = rows[1:]
        else:
            doubt = _two_headers(upper, lower, options)
            if not (label and names_each(upper)):
                raise doubt
            break  # with the samples in columns, the lower row would hold their labels
    if _is_data(above_numbers(rows[0]), _start(rows[0])):
        called = "PHENO1, PHENO2" if people else "x1, x2"
        raise Unsettled(
            f"Row {rows[0].number} holds numbers where the column names should be.",
            "Put a row of names above it.",
            header=f"Give header=False to call the columns {called}, ..., or header=True if these "
            "are their names.",
        )
    return _Parts(rows[0], rows[1:], traits, doubt)


def _two_headers(upper: Row, lower: Row, options: ReadOptions) -> Unsettled:
    # A row of group names above the header repeats itself, and the header does not.
    upper_names = len(set(_start(upper)) - {""})
    lower_names = len(set(_start(lower)) - {""})
    spare = upper.number if upper_names < lower_names else lower.number
    return Unsettled(
        f"Rows {upper.number} and {lower.number} both look like headers.",
        f"Delete the one that does not name the columns, which may be row {spare}.",
        skip_rows="Leave out the one that does not name the columns, as with "
        f"{_skipping(spare, options)}.",
    )


def _is_data(above_numbers: list[str], cells: list[str]) -> bool:
    """Whether a first row of numbers is data and not a header.

    Numbers can be names too: wavelengths come in order, and sample numbers are whole.
    """
    if len(above_numbers) < 2 or not all(map(looks_numeric, above_numbers)):
        return False
    values = [Notation().value(cell.replace(",", ".")) or 0.0 for cell in above_numbers]
    ordered = {(a > b) - (a < b) for a, b in pairwise(values)} in ({1}, {-1})
    whole = all(map(str.isdigit, above_numbers)) and len(set(values)) == len(values)
    labelled = not looks_numeric(cells[0])
    return not ((labelled and (whole or ordered)) or (whole and ordered))


def _names(header: Row, body: list[Row], padded: bool) -> list[str]:
    names = [clean(cell) for cell in header.cells.split(GAP)]
    extent = max(map(_extent, body))
    named = _extent(header)
    longer = all(row.cells.count(GAP) == len(names) for row in body)
    if longer and extent > named and not padded:
        return ["", *names[:named]]  # R writes no name above its row names
    return [names[0].removeprefix("# "), *names[1:named]]


def _to_width(row: Row, width: int, padded: bool, options: ReadOptions) -> str:
    """A row's cells, padded or trimmed to the header's `width`. A row that cannot be is refused."""
    cells = row.cells.count(GAP) + 1
    if cells == width:
        return row.cells
    if cells < width and padded:
        return row.cells + GAP * (width - cells)
    if cells > width >= _extent(row):
        return row.cells.rsplit(GAP, cells - width)[0]
    raise Unsettled(
        f"Row {row.number} has {cells if cells < width else _extent(row)} cells but the header "
        f"names {width} columns.",
        "Correct that row, or delete it.",
        skip_rows=f"Correct it, or leave it out with {_skipping(row.number, options)}.",
        separator="If the cells were split at the wrong mark, give separator=.",
    )


def _refuse_summary_row(grid: Grid, options: ReadOptions) -> None:
    """Refuse a last row of totals, which would pass for a sample with extreme values."""
    for j, cell in enumerate(_start(Row(0, grid.lines[-1]))):
        if _SUMMARY.fullmatch(cell) and grid.text([j])[0].count(cell) == 1:
            number = grid.row_numbers[-1]
            raise Unsettled(
                f"Row {number} is labelled {cell!r} and looks like a summary, not a sample.",
                "Delete that row, or change its label.",
                skip_rows=f"Leave it out with {_skipping(number, options)}, or change its label.",
            )
