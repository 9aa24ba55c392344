"""Split delimited text into rows, whatever its encoding and separator."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from ..errors import InputError
from .grid import GAP, Row
from .options import ReadOptions

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# A tie goes to the earlier one: decimal commas can line up as well as the real separators do.
_SEPARATORS = "\t;|,"
_SNIFFED_LINES = 200
_SNIFFED_CHARACTERS = 2**22
_QUOTED = re.compile(r'"[^"]*"')


def read_rows(content: bytes, options: ReadOptions) -> list[Row]:
    encoding = options.encoding or _encoding(content)
    try:
        stream = io.TextIOWrapper(io.BytesIO(content), encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        head = _head(stream)
        separator = options.separator
        if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE)):
            separator, head[0] = separator or declared[1], "\n"
        lines = (
            "\n" if number in options.skip_rows else line
            for number, line in enumerate(chain(head, stream), 1)
        )
        kept = [line for number, line in enumerate(head, 1) if number not in options.skip_rows]
        return list(_split(lines, separator or _separator(kept)))
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError:
        raise InputError(f"It is not {encoding} text. Give its encoding with --encoding.") from None


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:4096]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if even + odd > 1 or start.startswith(b"%PDF"):
        raise InputError("It is not a table in text, Excel, Parquet, RData or RDS format.")
    try:
        if not content.isascii():
            content.decode("utf-8")
    except UnicodeDecodeError:
        # Western words have an accent here and there; whole words of them mean another script.
        if re.search(rb"[\x80-\xff]{4}", content):
            raise InputError(
                "It is neither UTF-8 nor Western text. Give its encoding with --encoding "
                "(such as cp1251, gbk or shift_jis)."
            ) from None
        return "cp1252"
    return "utf-8"


def _head(stream: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(stream, _SNIFFED_LINES):
        head.append(line)
        size += len(line)
        if size > _SNIFFED_CHARACTERS and len(head) >= 10:
            break
    return head


def _separator(head: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [_QUOTED.sub("q", line) for line in head if line.strip()]
    lines = [line for line in lines if line[0] not in "#!"] or lines

    def agreement(counts: list[int]) -> float:
        tally = Counter(count for count in counts if count)
        # A header of R's has one cell fewer.
        return max(
            (times + 0.5 * (count - 1 in tally) for count, times in tally.items()), default=0
        )

    scores = {mark: agreement([line.count(mark) for line in lines]) for mark in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    spaces = agreement([len(line.split()) - 1 for line in lines])
    absent = sum(best in line for line in lines) < len(lines) / 2
    return " " if absent and spaces > scores[best] else best


def _split(lines: Iterator[str], separator: str) -> Iterator[Row]:
    number = 0
    for line in lines:
        number += 1
        if "\0" in line or GAP in line:
            raise InputError(f"Row {number} holds binary data: the file is damaged.")
        line = line.strip(" \n") + "\n" if separator == " " else line
        if '"' not in line or (line[0] in "#!" and line.count('"') % 2):
            line = line.rstrip("\n\x1a")
            cells = GAP.join(line.split()) if separator == " " else line.replace(separator, GAP)
            yield Row(number, cells)
            continue
        # A quoted cell may go on over several lines, which the reader then takes for itself.
        reader = csv.reader(chain([line], lines, [GAP]), delimiter=separator, skipinitialspace=True)
        try:
            quoted = next(reader)
        except csv.Error:
            quoted = [GAP]
        if GAP in quoted[-1]:
            raise InputError(f"Row {number} opens a quotation mark that is never closed.")
        yield Row(number, GAP.join(quoted))
        number += reader.line_num - 1
