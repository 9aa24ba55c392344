"""The second file, which holds the response and any covariates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .advice import about, advising_only
from .frames import frame_of
from .joining import Join
from .names import find, match
from .options import ReadOptions
from .orientation import upright
from .samples import repeated_subjects
from .sources import Source, open_table

# The options that hold for both files, and those that a .bed or an .h5ad has no use for.
_SHARED = ("encoding", "decimal", "na", "categorical")
FOR_LONE_TABLE = ("separator", "header", "skip_rows")


@dataclass(frozen=True)
class ResponseFile:
    """An opened file with its samples in rows.

    Attributes:
        names, columns: The wanted names that it has, and their columns.
        reach: The options that hold for it, each with the name by which the caller gives it.
    """

    source: Any
    table: Source
    options: ReadOptions
    names: list[str]
    columns: list[int]
    reach: Mapping[str, str]

    @classmethod
    def open(
        cls,
        source: Any,
        sheet: str | None,
        wanted: Sequence[str],
        options: ReadOptions,
        lone_table: bool = False,
        people: Collection[str] = (),
    ) -> "ResponseFile":
        """It must have the first of `wanted`. `people` are the IIDs, if the features have any."""
        shared = (*_SHARED, *FOR_LONE_TABLE) if lone_table else _SHARED
        own = ReadOptions(sheet, **{name: getattr(options, name) for name in shared})
        reach = {name: name for name in shared} | {"sheet": "response_sheet"}
        with _blamed(source, reach):
            table, own = upright(open_table(source, own, people), wanted[:1], own)
            names = [name for name in wanted if name == wanted[0] or match([name], table.names)[0]]
            columns = list(dict.fromkeys(find(name, table.names) for name in names))
        labels = [name for name in own.categorical if match([name], names)[0]]
        return cls(source, table, replace(own, categorical=labels), names, columns, reach)

    def frame(self, join: Join, trait: str | None, beside: Sequence[str]) -> pd.DataFrame:
        """The wanted columns of the joined rows, and those that name subjects with replicates.

        The features' own file has the columns `beside`, which are not given twice.
        """
        table = self.table.rows(join.other_rows)
        subjects = repeated_subjects(table, {*self.columns, join.other_key})
        subjects = [j for j in subjects if not match([table.names[j]], beside)[0]]
        labels = [*self.options.categorical, *(table.names[j] for j in subjects)]
        options = replace(self.options, categorical=labels)
        with _blamed(self.source, self.reach):
            columns = [*self.columns, *subjects]
            return frame_of(table, columns, options, join.other_key, only=True, trait=trait)


@contextmanager
def _blamed(source: Any, reach: Mapping[str, str]) -> Iterator[None]:
    with about(source), advising_only(reach):
        yield
