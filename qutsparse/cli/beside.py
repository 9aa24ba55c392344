"""Read the files that go beside the main one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qutsparse as qs

from ..errors import InputError


def read_beside(file: str, **options: Any) -> Any:
    """Read a secondary table. The file options do not apply to it, so no error advises one."""
    from ..files.advice import advising_only

    with advising_only({}):
        return qs.files.read_table(file, **options)


def read_prior(file: str) -> Any:
    table = read_beside(file, columns=["feature", "prior"], categorical=["feature"])
    return table["prior"].set_axis(table["feature"].astype(object))


def with_blocks(first: Any, file: str, others: Sequence[str], reading: dict[str, Any]) -> Any:
    """Read `others` as further blocks of features, in the row order of the table `first`.

    Returns a dict of the blocks, each named after its file, or `first` if there are no others.
    """
    from ..design.labels import as_text, is_numbered
    from ..wording import listed

    if not others:
        return first
    names = [Path(own).name.partition(".")[0] for own in (file, *others)]
    names = [file, *others] if len(set(names)) < len(names) else names
    if isinstance(first, qs.files.Measurements):
        raise InputError("--block is for tables, and not for genotypes or an .h5ad.")
    if len(set(names)) < len(names):
        raise InputError("A file is given as more than one block.")
    shared = {key: reading[key] for key in ("transpose", "separator", "decimal") if key in reading}
    blocks = {names[0]: first}
    for name, other in zip(names[1:], others, strict=True):
        block = qs.files.read_table(other, **shared)
        if is_numbered(first.index) and len(block) == len(first) and is_numbered(block.index):
            blocks[name] = block.set_axis(first.index)
            continue
        places = as_text(block.index).get_indexer_for(as_text(first.index))
        if (places < 0).any():
            raise InputError(f"{other} lacks the samples {listed(first.index[places < 0], 5)}.")
        blocks[name] = block.iloc[places]
    return blocks


def side_by_side(blocks: dict[str, Any]) -> Any:
    from ..design.containers import as_table

    return as_table(blocks).data
