"""Take the rows that a tool writes around its header out of a table."""

import re
from itertools import takewhile

from .grid import GAP, Remarks, Row
from .names import clean
from .tools import TOOLS

MARKS = ("#", "!")
_SHOWN_CHARACTERS = 500  # of a row, which is enough to know a preamble by
_KEYED = re.compile(r"(?P<name>[^:]+):\s*(?P<value>.*)", re.DOTALL)


def without_tool_rows(rows: list[Row]) -> tuple[list[Row], Remarks]:
    """The header and the body, with what the rows taken out say of the columns."""
    preamble = _preamble(rows)
    start = preamble[0].count("\n") if preamble else 0
    if start >= len(rows):
        return rows, Remarks()
    traits: dict[str, Row] = {}
    table = []
    for place, row in enumerate(rows):
        own = _traits_in(row) if row.cells.startswith(MARKS) else {}
        for name, trait in own.items():
            traits[name] = _merged(traits[name], trait) if name in traits else trait
        if place >= start and not own:
            table.append(row)
    if not table:
        return rows, Remarks()

    names = table[0].cells.split(GAP)
    counts = preamble.groupdict() if preamble else {}
    annotations = set(map(clean, names[1 : 1 + int(counts.get("annotations") or 0)]))
    for _ in range(min(int(counts.get("traits") or 0), len(table) - 1)):
        row = table.pop(1)
        traits[clean(row.cells.partition(GAP)[0])] = row
    factors = set()
    for tool in TOOLS:
        if tool.kinds_row not in traits:
            continue
        kinds = map(str.strip, traits.pop(tool.kinds_row).cells.split(GAP))
        kind_of = dict(zip(map(clean, names), kinds, strict=False))
        factors |= {name for name, kind in kind_of.items() if kind.lower() == tool.factor_kind}
        if tool.sample_kind in kind_of.values():
            annotations |= {name for name, kind in kind_of.items() if kind != tool.sample_kind}
    return table, Remarks(traits, frozenset(annotations), frozenset(factors))


def _preamble(rows: list[Row]) -> re.Match[str] | None:
    marked = sum(1 for _ in takewhile(lambda row: row.cells.startswith(MARKS), rows))
    if not marked:
        return None
    lines = (row.cells[:_SHOWN_CHARACTERS].replace("\n", " ") for row in rows[: marked + 1])
    top = "".join(line.replace(GAP, "\t") + "\n" for line in lines)
    found = (re.match(tool.preamble, top) for tool in TOOLS if tool.preamble)
    return next(filter(None, found), None)


def _traits_in(row: Row) -> dict[str, Row]:
    """What a marked row says of the columns: nothing, one trait, or one for each key in it."""
    first, *cells = row.cells.split(GAP)
    for tool in TOOLS:
        if not (found := tool.trait_rows and re.fullmatch(tool.trait_rows, first.strip())):
            continue
        name = found["name"]
        if tool.keyed_rows and re.fullmatch(tool.keyed_rows, name):
            return _by_key(name, cells, row.number)
        value = found.groupdict().get("value", name)
        return {name: Row(row.number, GAP.join([value, *cells]))}
    return {}


def _by_key(name: str, cells: list[str], number: int) -> dict[str, Row]:
    """Cells such as "age: 54". A sample that lacks one key has its later ones a row higher."""
    values: dict[str, list[str]] = {}
    for place, cell in enumerate(cells):
        keyed = _KEYED.fullmatch(cell.strip())
        key, value = (clean(keyed["name"]), keyed["value"]) if keyed else (name, cell)
        if value.strip():
            values.setdefault(key, [""] * len(cells))[place] = value
    return {key: Row(number, GAP.join([key, *own])) for key, own in values.items()}


def _merged(first: Row, second: Row) -> Row:
    """The first row, with its empty cells filled from the second."""
    later = dict(enumerate(second.cells.split(GAP)))
    cells = [cell or later.get(place, "") for place, cell in enumerate(first.cells.split(GAP))]
    return Row(first.number, GAP.join(cells))
