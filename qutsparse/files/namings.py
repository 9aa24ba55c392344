"""The ways in which a table may name its samples, and how well two such ways agree."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum

from ..design.headings import names_subjects
from ..errors import InputError
from .decorations import names_inside
from .names import headed, heading, loose, match, whole
from .options import ReadOptions
from .pedigree import full_names
from .samples import candidates, counts_rows, families_of, identifiers
from .sources import Source
from .tools import tools_of


class Standing(IntEnum):
    """How surely a column holds sample names. A lower rank serves only if no higher one matches."""

    ROW_NUMBERS = 0
    NAMES = 1
    IID = 2


@dataclass(frozen=True)
class Naming:
    """Names of samples, from a `column` or else the header, with their `families` in PLINK."""

    names: list[str]
    column: int | None = None
    families: list[str] | None = None
    standing: Standing = Standing.NAMES

    @property
    def has_families(self) -> bool:
        """PLINK writes 0 for the family of a sample that has none."""
        return self.families is not None and not set(self.families) <= {"0", ""}

    @property
    def spellings(self) -> list[list[str]]:
        if self.families is None:
            return [self.names]
        return [self.names, full_names(self.families, self.names)]


@dataclass(frozen=True)
class Pairing:
    """A naming of the features' samples beside one of the response's, with the names they share.

    If one side is `decorated`, `inside` has for each of its names those that it holds.
    """

    ours: Naming
    theirs: Naming
    shared: int
    decorated: Naming | None = None
    inside: list[list[int]] | None = None


def own_namings(table: Source, options: ReadOptions) -> list[Naming]:
    """The columns that may name the samples of the features' file."""
    named = match([options.samples], table.names)[0] if options.samples is not None else []
    columns = named or [j for j in identifiers(table, ()) if j not in _bookkeeping(table)] or [0]
    # Row numbers match any other row numbers, so they serve only where there are no names.
    if len(columns) > 1 and not table.names[0] and all(map(str.isdigit, table.text([0])[0])):
        columns = [j for j in columns if j]
    return [_naming(table, j) for j in columns]


def their_namings(table: Source, taken: Collection[int]) -> list[Naming]:
    """The columns that may name the samples of the response's file, the later ones first."""
    reserved = {*taken, *_bookkeeping(table)}
    known = set(identifiers(table, reserved)) or {0}
    known |= {j for j, name in enumerate(table.names) if names_subjects(name)}
    # Any other column of whole numbers could match by chance.
    worded = {j for j, cells in candidates(table).items() if not _are_whole(cells)}
    if not (columns := sorted((known | worded) - reserved, reverse=True)):
        raise InputError("The file of the response has no column of sample names to match by.")
    return [_naming(table, j) for j in columns]


def other_numbers(table: Source, taken: Collection[int]) -> list[Naming]:
    """The columns of whole numbers that never repeat, whatever their headings."""
    columns = candidates(table, {*taken, *_bookkeeping(table)}).items()
    return [
        Naming(cells, j)
        for j, cells in columns
        if _are_whole(cells) and len(set(cells)) == len(cells) and not counts_rows(cells)
    ]


def _bookkeeping(table: Source) -> list[int]:
    names = [name for tool in tools_of(table.names) for name in tool.bookkeeping]
    return headed(names, table.names)


def _are_whole(cells: list[str]) -> bool:
    return all(whole(cell).isdigit() for cell in cells)


def _naming(table: Source, column: int) -> Naming:
    name = table.names[column]
    cells = table.text([column])[0]
    if heading(name) == "iid":
        return Naming(cells, column, families_of(table, column), Standing.IID)
    numbering = (counts_rows(cells) and not names_subjects(name)) or (
        not name and _are_whole(cells)
    )
    return Naming(cells, column, standing=Standing.ROW_NUMBERS if numbering else Standing.NAMES)


def exact_pairing(ours: list[Naming], theirs: list[Naming]) -> Pairing:
    """The two namings that share the most names. If both files have an IID, it is those."""
    pairs = [(own, other) for own in ours for other in theirs]
    by_iid = [pair for pair in pairs if all(side.standing is Standing.IID for side in pair)]
    pairings = [pairing for pair in by_iid or pairs for pairing in _spelled_alike(*pair)]

    def merit(pairing: Pairing) -> tuple[bool, int, int]:
        standing = pairing.theirs.standing
        return pairing.shared > 0 and standing > Standing.ROW_NUMBERS, pairing.shared, standing

    return max(pairings, key=merit)


def _spelled_alike(ours: Naming, theirs: Naming) -> list[Pairing]:
    """Pair two namings under each of their spellings, and count the names in common.

    Where both files have families, a sample is its FID and its IID together, as in PLINK.
    """
    if ours.has_families and theirs.has_families:
        assert ours.families is not None
        assert theirs.families is not None
        own = full_names(ours.families, ours.names, "/")
        spellings = [(own, full_names(theirs.families, theirs.names, "/"))]
    else:
        spellings = [(own, other) for own in ours.spellings for other in theirs.spellings]
    return [
        Pairing(replace(ours, names=own), replace(theirs, names=other), _overlap(own, other))
        for own, other in spellings
    ]


def _overlap(first: list[str], second: list[str]) -> int:
    return len(set(map(loose, first)) & set(map(loose, second)) - {""})


def decorated_pairing(ours: list[Naming], theirs: list[Naming]) -> Pairing | None:
    """The two namings of which one holds most of the other's names inside its own, if any do."""
    pairings = []
    for own in filter(_may_be_decorated, ours):
        for other in filter(_may_be_decorated, theirs):
            if own.has_families and other.has_families:
                continue
            for decorated, bare in ((own, other), (other, own)):
                inside = names_inside(decorated.names, bare.names)
                shared = len({place for found in inside for place in found})
                if 2 * shared > min(len(own.names), len(other.names)):
                    pairings.append(Pairing(own, other, shared, decorated, inside))
    return max(pairings, key=lambda pairing: pairing.shared, default=None)


def _may_be_decorated(naming: Naming) -> bool:
    """Whether these names are distinctive enough to be matched inside longer ones.

    Row numbers, and labels such as "treated" that most rows share, turn up inside any names.
    """
    distinct = 2 * len(set(naming.names)) > len(naming.names)
    return distinct and naming.standing > Standing.ROW_NUMBERS
