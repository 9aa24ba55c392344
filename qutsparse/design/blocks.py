"""Several blocks of features on the same samples, as one table."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import listed, plain
from .labels import as_text, line_up
from .table import Table


def joined_blocks(blocks: dict[Any, Table]) -> Table:
    """Join the blocks side by side, in the row order of the first one that has labels.

    Unlabelled rows go by place.
    """
    first_name, first = max(blocks.items(), key=lambda item: item[1].indexed)
    frames = []
    for name, block in blocks.items():
        _refuse_other_rows(name, block, first_name, first)
        frame = _as_frame(name, block)
        if block.indexed and first.indexed:
            places = line_up(block.index, first.index, f"block {name!r}", f"block {first_name!r}")
            frame = frame.iloc[places]
        frames.append(frame.reset_index(drop=True))
    names = [name for frame in frames for name in frame.columns.tolist()]
    if shared := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"Several blocks have a feature named {listed(shared)}. Give each block's names a "
            "prefix of their own."
        )
    data = pd.concat(frames, axis=1).set_axis(first.index)
    table = Table(data, tuple(map(plain, names)), first.index, True, first.indexed)
    labels = np.array([plain(name) for name in blocks], object)
    owners = labels.repeat([frame.shape[1] for frame in frames])
    return replace(table, blocks=dict(zip(table.names, owners.tolist(), strict=True)))


def _refuse_other_rows(name: Any, block: Table, first_name: Any, first: Table) -> None:
    if block.indexed and first.indexed:
        odd = as_text(block.index).symmetric_difference(as_text(first.index), sort=False)
        if len(odd):
            raise InputError(
                f"The blocks {first_name!r} and {name!r} do not have the same rows: only one has "
                f"{listed(odd, 5)}. Keep the samples that every block has."
            )
    if len(block.index) != len(first.index):
        raise InputError(
            f"The block {name!r} has {len(block.index):,} rows, but {first_name!r} has "
            f"{len(first.index):,}."
        )


def _as_frame(name: Any, block: Table) -> pd.DataFrame:
    """A block as a data frame. The columns of an array are named after their block."""
    if block.packed:
        raise InputError(f"The block {name!r} holds packed genotypes. Give its to_frame() instead.")
    names = list(block.names) if block.named else [f"{name}_{own}" for own in block.names]
    if isinstance(block.data, pd.DataFrame):
        return block.data.set_axis(names, axis=1)
    if block.sparse:
        columns = (
            pd.arrays.SparseArray.from_spmatrix(block.data[:, [j]]) for j in range(len(names))
        )
        return pd.DataFrame(dict(zip(names, columns, strict=True)))
    return pd.DataFrame(block.data, columns=names)
