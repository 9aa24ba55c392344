"""Match the samples of two files by name."""

from collections import Counter

from ..errors import InputError, warn_of_data
from ..wording import listed
from .names import clean, find, loose, match
from .options import ReadOptions
from .orientation import turned
from .samples import candidates, identifiers
from .sources import Source

Columns = dict[int, list[str]]


def find_keys(
    table: Source, other: Source, taken: list[int], options: ReadOptions
) -> tuple[Source, ReadOptions, int, int]:
    """`table` with samples as rows, the options still due, and each table's column of names."""
    theirs = _their_names(other, taken)
    across = max(_overlap(table.names, cells) for cells in theirs.values())
    down, key, other_key = _best_pair(_own_names(table, options), theirs)
    if across == down > 0 and options.transpose is None:
        raise InputError(
            "Its header and its first column match the samples equally well. "
            "Say which way it lies with --transpose or --no-transpose."
        )
    if across > down if options.transpose is None else options.transpose:
        table, options = turned(table, options)
        down, key, other_key = _best_pair(_own_names(table, options), theirs)
    if options.samples is not None:
        find(options.samples, table.names)
    if not down:
        raise InputError(
            "No sample has the same name in both files. The file of the response has "
            f"{listed(next(iter(theirs.values()))[:3])}; this one has "
            f"{listed(table.text([0])[0][:3])} down its first column and "
            f"{listed(table.names[1:4])} in its header. Name the column to match with --samples."
        )
    return table, options, key, other_key


def _their_names(other: Source, taken: list[int]) -> Columns:
    known = set(identifiers(other, taken)) or {0}
    # Any other column of whole numbers could match by chance.
    theirs = {
        j: cells
        for j, cells in candidates(other, taken).items()
        if j in known or not all(map(str.isdigit, cells))
    }
    if not theirs:
        raise InputError("The file of the response has no column of sample names to match by.")
    return theirs


def names_like(names: list[str], other: Source, taken: list[int]) -> list[str]:
    """The response's names of its samples, from the column that has most of these."""
    choices = list(_their_names(other, taken).values())
    families, members = match(["FID", "IID"], [name.lstrip("#") for name in other.names])
    if families and members:  # as PLINK names them
        pair = other.text([families[0], members[0]])
        choices = [pair[1], list(map("_".join, zip(*pair, strict=True)))]
    if not _overlap(names, best := max(reversed(choices), key=lambda own: _overlap(names, own))):
        raise InputError(
            f"No sample has the same name in both files. The file of the response has "
            f"{listed(choices[0][:3])}, and this one has {listed(names[:3])}."
        )
    return best


def _own_names(table: Source, options: ReadOptions) -> Columns:
    named = match([options.samples], table.names)[0] if options.samples is not None else []
    columns = named or identifiers(table, ()) or [0]
    # Row numbers match any other row numbers, so they serve only where there are no names.
    if len(columns) > 1 and not table.names[0] and all(map(str.isdigit, table.text([0])[0])):
        columns = [j for j in columns if j]
    return dict(zip(columns, table.text(columns), strict=True))


def _best_pair(ours: Columns, theirs: Columns) -> tuple[int, int, int]:
    """The most names that two columns share, and those columns."""
    # A tie goes to the response's later column, since row numbers come first.
    pairs = ((_overlap(ours[j], theirs[k]), j, k) for j in ours for k in reversed(theirs))
    return max(pairs, key=lambda pair: pair[0])


def _overlap(first: list[str], second: list[str]) -> int:
    return len(set(map(loose, first)) & set(map(loose, second)) - {""})


def matching_rows(features: list[str], responses: list[str]) -> tuple[list[int], list[int]]:
    """The rows of each file that name the same samples, in the order of the features."""
    features, responses = list(map(clean, features)), list(map(clean, responses))
    hits = match(features, responses)
    pairs = [(i, j) for i, found in enumerate(hits) for j in found if features[i]]
    left, right = [i for i, _ in pairs], [j for _, j in pairs]
    for rows, names, file in ((left, features, "response"), (right, responses, "features")):
        if repeated := [names[row] for row, count in Counter(rows).items() if count > 1]:
            raise InputError(
                f"Samples are named more than once in the file of the {file}, so they cannot be "
                f"matched: {listed(repeated)}."
            )
    for rows, names, lack in ((left, features, "response"), (right, responses, "features")):
        if lost := [names[row] for row in sorted(set(range(len(names))) - set(rows))]:
            warn_of_data(
                f"{len(lost)} of {len(names)} samples are not in the file of the {lack} and are "
                f"left out: {listed(lost)}."
            )
    return left, right
