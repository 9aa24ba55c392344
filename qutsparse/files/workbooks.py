"""Read the rows of an Excel sheet."""

import datetime
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ..errors import InputError
from .advice import Unsettled
from .grid import GAP, Row
from .names import find
from .unpacking import ZIP, check_cells

Sheets = dict[str, Callable[[], Iterable[Iterable[Any]]]]


def read_rows(content: bytes, sheet: str | None) -> list[Row]:
    """The sheet named, or else the only visible one that holds a table."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        sheets, hidden = _xlsx(content) if content.startswith(ZIP) else _xls(content)
        if sheet is not None:
            names = list(sheets)
            return _rows(sheets[names[find(str(sheet), names, "sheet")]]())
        found = {name: _rows(values()) for name, values in sheets.items() if name not in hidden}
    tables = [name for name, rows in found.items() if sum(GAP in row.cells for row in rows) > 1]
    if len(tables) > 1:
        raise Unsettled(
            f"Several sheets hold a table: {', '.join(tables)}.",
            "Save the one to read as a file of its own.",
            sheet=f"Choose one, as with sheet={tables[0]!r}.",
        )
    return found[tables[0]] if tables else max(found.values(), key=len, default=[])


def _xlsx(content: bytes) -> tuple[Sheets, set[str]]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the stated size is often wrong
    sheets: Sheets = {s.title: partial(s.iter_rows, values_only=True) for s in book.worksheets}
    return sheets, {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}


def _xls(content: bytes) -> tuple[Sheets, set[str]]:
    import xlrd

    if "EncryptedPackage".encode("utf-16-le") in content:
        raise InputError("The workbook has a password. Save a copy without one.")
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    convert = {
        xlrd.XL_CELL_DATE: lambda value: xlrd.xldate_as_datetime(value, book.datemode),
        xlrd.XL_CELL_BOOLEAN: bool,
        xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get,
    }

    def values(sheet: Any) -> Iterator[list[Any]]:
        for row in sheet.get_rows():
            yield [convert[c.ctype](c.value) if c.ctype in convert else c.value for c in row]

    sheets: Sheets = {sheet.name: partial(values, sheet) for sheet in book.sheets()}
    return sheets, {sheet.name for sheet in book.sheets() if sheet.visibility}


def _rows(values: Iterable[Iterable[Any]]) -> list[Row]:
    rows = []
    width = 0
    for number, row in enumerate(values, 1):
        if cells := GAP.join(map(_text, row)).rstrip(GAP):
            rows.append(Row(number, cells))
            width = max(width, cells.count(GAP) + 1)
            check_cells(len(rows) * width)
    return rows


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).replace(GAP, " ")
