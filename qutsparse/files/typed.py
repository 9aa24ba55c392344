"""A table whose columns already have types: a data frame, or a Parquet or R file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from .grid import GAP, Grid, Remarks
from .names import clean
from .options import ReadOptions
from .tools import TOOLS

# A factor's levels were chosen, so only a word that can mean nothing else is taken for missing.
_NO_LEVEL = [word for tool in TOOLS if not tool.signs for word in tool.missing]


@dataclass(frozen=True)
class Typed:
    """A typed table with the methods of `Grid`. The columns of `data` are labelled by position."""

    names: list[str]
    data: pd.DataFrame
    remarks: Remarks = field(default_factory=Remarks)

    def __len__(self) -> int:
        return len(self.data)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Typed":
        """Wrap a frame. Its row labels become an unnamed first column, as in a file from R."""
        if frame.empty:
            raise InputError("It is empty.")
        names = [clean(name) for name in frame.columns]
        data = frame.reset_index(drop=True)
        if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
            names = ["", *names]
            data = pd.concat([pd.Series(_as_text(frame.index.to_flat_index())), data], axis=1)
        return cls(names, data.set_axis(range(len(names)), axis=1))

    def text(self, columns: Sequence[int]) -> list[list[str]]:
        return [_as_text(self.data[j]) for j in columns]

    def transposed(self, labels: int, columns: Sequence[int]) -> "Typed | Grid":
        block = self.data[list(columns)]
        if not all(dtype.kind in "iuf" for dtype in block.dtypes):
            return self._grid([labels, *columns]).transposed(0, range(1, len(columns) + 1))
        values = block.to_numpy(dtype=float, na_value=np.nan).T
        return Typed.of(
            pd.DataFrame(values, [self.names[j] for j in columns], *self.text([labels]))
        )

    def rows(self, chosen: Sequence[int]) -> "Typed":
        return replace(self, data=self.data.iloc[list(chosen)].reset_index(drop=True))

    def frame(
        self, columns: Sequence[int], labels: Collection[int], options: ReadOptions
    ) -> pd.DataFrame:
        """These columns as a frame. Text is parsed as in a file, since it may hold numbers."""
        kinds = self.data.dtypes.tolist()
        factors = {j for j in columns if isinstance(kinds[j], pd.CategoricalDtype)}
        textual = [
            j
            for j in columns
            if j not in factors and (j in labels or kinds[j].kind not in "iufbMm")
        ]
        result = self.data[sorted(set(columns) - set(textual))].copy(deep=False)
        codes = pd.to_numeric(pd.Series(options.na, dtype=object), errors="coerce").dropna()
        if len(codes):
            result = result.mask(result.isin(codes.tolist()))
        for j in factors:
            levels = result[j].cat.categories
            result[j] = result[j].cat.remove_categories(
                levels[levels.isin([*options.na, *_NO_LEVEL])]
            )
        if textual:
            kept = {k for k, j in enumerate(textual) if j in labels}
            read = self._grid(textual).frame(range(len(textual)), kept, options)
            result = pd.concat([result, read.set_axis(textual, axis=1)], axis=1)
        return result[list(columns)]

    def _grid(self, columns: Sequence[int]) -> Grid:
        lines = [GAP.join(cells) for cells in zip(*self.text(columns), strict=True)]
        numbers = [j + bool(self.names[0]) for j in columns]
        return Grid([self.names[j] for j in columns], lines, range(1, len(lines) + 1), numbers)


def _as_text(values: pd.Series | pd.Index) -> list[str]:
    def text(value: object) -> str:
        if isinstance(value, float):
            return repr(float(value)).removesuffix(".0")
        if isinstance(value, pd.Timestamp):
            return str(value).removesuffix(" 00:00:00")
        return str(value).replace(GAP, " ").strip()

    return ["" if gone else text(value) for value, gone in zip(values, values.isna(), strict=True)]
