"""Split delimited text into rows, whatever its encoding and separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import chardet

from ..errors import InputError
from .advice import Unsettled
from .grid import GAP, Row
from .options import ReadOptions

# Among more encodings than these, a short table's few accents would be guessed wrongly.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii", "cp1252")
# A tie goes to the earlier one: decimal commas can line up as well as the real separators do.
_SEPARATORS = "\t;|,"
_SNIFFED_LINES = 200
_SNIFFED_CHARACTERS = 2**22
_PLINK_HEADER = re.compile(r"\s*#?(FID\s+)?IID\s")
_QUOTED = re.compile(r'"[^"]*"')


def read_rows(content: bytes, options: ReadOptions, for_plink: bool = False) -> list[Row]:
    """The rows of a file. If it is `for_plink`, spaces and tabs are likely to be mixed."""
    encoding = options.encoding or _encoding(content)
    try:
        stream = io.TextIOWrapper(io.BytesIO(content), encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        head = _head(stream)
        separator = options.separator
        if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE)):
            separator = separator or declared[1]
            head[0] = "\n"
        lines = (
            "\n" if number in options.skip_rows else line
            for number, line in enumerate(chain(head, stream), 1)
        )
        kept = [line for number, line in enumerate(head, 1) if number not in options.skip_rows]
        return list(_split(lines, separator or _separator(kept, for_plink)))
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError:
        raise _unknown_encoding(f"It is not {encoding} text.") from None


def _unknown_encoding(fault: str) -> Unsettled:
    return Unsettled(
        fault,
        "Save it as UTF-8.",
        encoding="Give its encoding, as with encoding='cp1251' for Cyrillic, gbk or shift_jis.",
    )


def _encoding(content: bytes) -> str:
    text = content.removesuffix(b"\x1a")  # the old mark of a file's end
    found = chardet.detect(text, max_bytes=len(text) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InputError("It is not a table in text, Excel, Parquet, RData or RDS format.")
    # Western words have an accent here and there. Whole words of them would be garbled names.
    if found == "Windows-1252" and re.search(rb"[\x80-\xff]{4}", content):
        raise _unknown_encoding("It is neither UTF-8 nor Western text.")
    return found


def _head(stream: Iterator[str]) -> list[str]:
    head = []
    size = 0
    for line in islice(stream, _SNIFFED_LINES):
        head.append(line)
        size += len(line)
        if size > _SNIFFED_CHARACTERS and len(head) >= 10:
            break
    return head


def _separator(head: list[str], for_plink: bool) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [_QUOTED.sub("q", line) for line in head if line.strip()]
    for_plink = for_plink or any(map(_PLINK_HEADER.match, lines[:1]))
    lines = [line for line in lines if line[0] not in "#!" or _PLINK_HEADER.match(line)] or lines

    def agreement(counts: list[int]) -> float:
        tally = Counter(count for count in counts if count)
        # A header of R's has one cell fewer.
        return max(
            (times + 0.5 * (count - 1 in tally) for count, times in tally.items()), default=0
        )

    scores = {mark: agreement([line.count(mark) for line in lines]) for mark in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    gaps = [len(line.split()) - 1 for line in lines]
    spaces = agreement(gaps)
    if best == "\t" and len(set(gaps)) == 1 and (for_plink or _has_uneven_tabs(lines)):
        return " "
    absent = sum(best in line for line in lines) < len(lines) / 2
    return " " if absent and spaces > scores[best] else best


def _has_uneven_tabs(lines: list[str]) -> bool:
    """Whether tabs alone give the lines different widths, beyond a header with one cell fewer."""
    header, *body = (line.rstrip().count("\t") for line in lines)
    return not (set(body) <= {header} or set(body) == {header + 1})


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
        line = line.replace("\t", " ") if separator == " " else line
        reader = csv.reader(chain([line], lines, [GAP]), delimiter=separator, skipinitialspace=True)
        try:
            quoted = next(reader)
        except csv.Error:
            quoted = [GAP]
        if GAP in quoted[-1]:
            raise InputError(f"Row {number} opens a quotation mark that is never closed.")
        yield Row(number, GAP.join(quoted))
        number += reader.line_num - 1
