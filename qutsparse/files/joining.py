"""Match the samples of two files by name."""

import difflib
from collections import Counter
from dataclasses import dataclass
from typing import NoReturn

import pandas as pd

from ..design.measurements import Measurements
from ..errors import InputError, warn_of_data
from ..wording import listed
from .advice import Unsettled
from .names import clean, find, match
from .namings import (
    Naming,
    Pairing,
    Standing,
    decorated_pairing,
    exact_pairing,
    other_numbers,
    own_namings,
    their_namings,
)
from .options import ReadOptions
from .orientation import as_it_lies, names_in_header, turned
from .sources import Source

_MOST_COMPARED = 5000  # names, in the search for one that nearly matches


@dataclass(frozen=True)
class Join:
    """The rows of two files that hold the same samples, in the order of the features.

    Attributes:
        rows, key: The rows of the features' file, and its column of names if it is a table.
        other_rows, other_key: The same for the response's file.
        names: The samples' bare names, if the features' file decorates them.
    """

    rows: list[int]
    key: int | None
    other_rows: list[int]
    other_key: int | None
    names: list[str] | None = None


def join_table(
    table: Source, other: Source, taken: list[int], options: ReadOptions
) -> tuple[Source, ReadOptions, Join]:
    """Match the samples of `table` with those of `other`, transposing `table` if need be.

    Returns the table with its samples in rows, the options that are still to be applied, and the
    join.
    """
    theirs = their_namings(other, taken)
    known = {name for naming in theirs for name in naming.names}
    header = Naming(names_in_header(table, known))
    down = _best_pairing(own_namings(table, options), theirs)
    turn = options.transpose
    if turn is None and down.shared < len(other):
        turn = _lies_across(_best_pairing([header], theirs), down)
    elif turn is None:
        turn = _lies_across(exact_pairing([header], theirs), down)
    if turn:
        table, options = turned(table, options, known)
        down = _best_pairing(own_namings(table, options), theirs)
    table = as_it_lies(table)
    if options.samples is not None:
        find(options.samples, table.names)
    if not down.shared:
        _refuse_unmatched(down, theirs, header=[] if turn else header.names[1:])
    return table, options, _joined(down)


def _lies_across(across: Pairing, down: Pairing) -> bool:
    """Whether the header matches more of the other file's samples than any column does."""
    if across.shared == down.shared > 0:
        raise Unsettled(
            "Its header and its first column match the samples equally well.",
            transpose="Give transpose=False if its samples are in rows, or else transpose=True.",
        )
    return across.shared > down.shared


def join_matrix(matrix: Measurements, other: Source, taken: list[int]) -> Join:
    """The join of a .bed or an AnnData with a table of its samples."""
    ours = [Naming(_as_text(matrix.index))]
    if matrix.sites is not None and {"FID", "IID"} <= set(matrix.samples.columns):
        members = _as_text(matrix.samples["IID"])
        families = _as_text(matrix.samples["FID"])
        ours = [Naming(members, families=families, standing=Standing.IID)]
    theirs = their_namings(other, taken)
    pairing = _best_pairing(ours, theirs)
    unsure = not pairing.shared or pairing.theirs.standing is Standing.ROW_NUMBERS
    if unsure and pairing.theirs.standing is not Standing.IID:
        pairing = _by_other_numbers(pairing, ours, other, taken)
    if not pairing.shared:
        _refuse_unmatched(pairing, theirs, header=[])
    return _joined(pairing)


def _as_text(labels: pd.Index | pd.Series) -> list[str]:
    return labels.astype(str).tolist()


def _by_other_numbers(
    pairing: Pairing, ours: list[Naming], other: Source, taken: list[int]
) -> Pairing:
    """Try columns of whole numbers as the samples' names. One serves if it matches throughout."""
    numbers = [own for own in other_numbers(other, taken) if own.column != pairing.theirs.column]
    if not numbers:
        return pairing
    found = exact_pairing(ours, numbers)
    if found.shared < min(len(found.ours.names), len(found.theirs.names)):
        return pairing
    if pairing.shared:
        assert found.theirs.column is not None
        raise InputError(
            f"In the file of the response, both {other.names[found.theirs.column]!r} and the "
            "numbers of the rows match the samples. Head the column of their names IID."
        )
    return found


def _best_pairing(ours: list[Naming], theirs: list[Naming]) -> Pairing:
    """Match names exactly or, if few match so, by looking for them inside longer names."""
    exact = exact_pairing(ours, theirs)
    named = exact.shared if exact.theirs.standing > Standing.ROW_NUMBERS else 0
    if 2 * named >= min(len(exact.ours.names), len(exact.theirs.names)):
        return exact
    decorated = decorated_pairing(ours, theirs)
    return decorated if decorated and decorated.shared > 2 * named else exact


def _refuse_unmatched(pairing: Pairing, theirs: list[Naming], header: list[str]) -> NoReturn:
    """Raise the error for two files that have no sample in common."""
    by_iid = pairing.theirs.standing is Standing.IID
    named = [naming for naming in theirs if naming.standing > Standing.ROW_NUMBERS]
    wanted = (pairing.theirs if by_iid else (named or theirs)[-1]).names
    own = pairing.ours.names
    fault = (
        f"No sample has the same name in both files. The file of the response has "
        f"{listed(wanted[:3])}, and this one has {listed(own[:3])}"
    )
    fault += f" down a column and {listed(header[:3])} in its header." if header else "."
    choices = [*own[:_MOST_COMPARED], *header[:_MOST_COMPARED]]
    near = [name for name in choices if wanted[0] and wanted[0] in name]
    near = near or difflib.get_close_matches(wanted[0], choices)
    if near:
        fault += f" The nearest to {wanted[0]!r}: {listed(near[:3])}."
    advice = "Make the names agree."
    if not header:
        raise InputError(f"{fault} {advice}")
    raise Unsettled(
        fault, samples=f"{advice} If another column holds them, name that column with samples=."
    )


def _joined(pairing: Pairing) -> Join:
    ours = list(map(clean, pairing.ours.names))
    theirs = list(map(clean, pairing.theirs.names))
    if pairing.decorated is None:
        hits = match(ours, theirs)
        pairs = [(i, j) for i, found in enumerate(hits) for j in found if ours[i]]
    elif pairing.decorated is pairing.ours:
        pairs = _pairs_inside(pairing, ours, theirs)
    else:
        pairs = sorted((i, j) for j, i in _pairs_inside(pairing, theirs, ours))
    rows = [i for i, _ in pairs]
    other_rows = [j for _, j in pairs]
    sides = ((rows, ours, "response"), (other_rows, theirs, "features"))
    for own, names, other_file in sides:
        if repeated := [names[row] for row, count in Counter(own).items() if count > 1]:
            raise InputError(
                f"Samples are named more than once in the file of the {other_file}, so they "
                f"cannot be matched. It has more than one row for {listed(repeated)}."
            )
    for own, names, other_file in sides:
        if lost := [names[row] for row in sorted(set(range(len(names))) - set(own))]:
            warn_of_data(
                f"{len(lost)} of {len(names)} samples are not in the file of the {other_file} and "
                f"are left out: {listed(lost)}."
            )
    bare = [theirs[j] for j in other_rows] if pairing.decorated is pairing.ours else None
    return Join(rows, pairing.ours.column, other_rows, pairing.theirs.column, bare)


def _pairs_inside(pairing: Pairing, decorated: list[str], bare: list[str]) -> list[tuple[int, int]]:
    """Each decorated name's position with that of its bare name, if they go one to one."""
    assert pairing.inside is not None
    pairs = [(i, j) for i, found in enumerate(pairing.inside) for j in found]
    holders = Counter(j for _, j in pairs)
    for i, j in pairs:
        if len(pairing.inside[i]) > 1:
            doubt = f"{decorated[i]!r} may be any of {listed(bare[k] for k in pairing.inside[i])}"
        elif holders[j] > 1:
            doubt = f"{bare[j]!r} may be any of {listed(decorated[k] for k, m in pairs if m == j)}"
        else:
            continue
        raise InputError(
            f"The two files name their samples differently, and {doubt}. Make the names agree."
        )
    first, its_bare = next(((i, j) for i, j in pairs if decorated[i] != bare[j]), pairs[0])
    warn_of_data(
        f"The two files name their samples differently. {len(pairs)} are matched as "
        f"{decorated[first]!r} is to {bare[its_bare]!r}."
    )
    return pairs
