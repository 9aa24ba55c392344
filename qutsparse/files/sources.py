"""Open a file or a frame as a table. A file's content tells its format, not its name."""

import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from . import delimited, workbooks
from .grid import Grid
from .layout import find_table
from .options import ReadOptions
from .r_objects import read_r
from .typed import Typed
from .unpacking import BED, HDF5, ZIP, check_cells, read_bytes

Source = Grid | Typed
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_R_FILE = re.compile(rb"RD[XAB][23]\r?\n|[XB]\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n")
_MARKUP = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<(!doctype|\?xml|html|head|meta|body|style|div|table|!--)[\s>]|mime-version:)",
    re.IGNORECASE,
)


def open_table(source: Any, options: ReadOptions, people: Collection[str] = ()) -> Source:
    """Open a table without transposing it.

    `people` are PLINK's IIDs, if it may be their phenotype file.
    """
    if isinstance(source, pd.DataFrame | pd.Series):
        return Typed.of(pd.DataFrame(source))
    if hasattr(source, "to_pandas"):
        return Typed.of(pd.DataFrame(source.to_pandas()))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a data frame, but got a {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError("There is no such file.")
    if path.is_dir():
        raise InputError("It is a folder, not a file.")
    with refusing_damage():
        return _open_file(path, options, people)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn any failure to parse a file into an `InputError`."""
    try:
        yield
    except (InputError, Warning):
        raise
    except PermissionError as error:
        raise InputError("There is no permission to read it.") from error
    except MemoryError as error:
        raise InputError("It does not fit in memory.") from error
    except Exception as error:
        # The parsing libraries share no class of errors for a file that they cannot read.
        raise InputError(
            f"It is damaged, cut short or not a table ({type(error).__name__}: {error})."
        ) from error


def _open_file(path: Path, options: ReadOptions, people: Collection[str]) -> Source:
    content = read_bytes(path)
    if content.startswith((HDF5, BED)):
        raise InputError(
            "It holds an .h5ad or .bed file, which is read only as the features, and not from an "
            "archive or a pipe."
        )
    if content.startswith((ZIP, _OLD_EXCEL)):
        return find_table(workbooks.read_rows(content, options.sheet), options, people, padded=True)
    if _R_FILE.match(content):
        return Typed.of(read_r(content, options.sheet))
    if content.startswith(b"PAR1") and b"\0" in content[:4096]:
        return Typed.of(_read_parquet(content))
    if _MARKUP.match(content):
        raise InputError(
            "It is an HTML or XML page, whatever its name says. If it shows a table, open it in a "
            "spreadsheet and save it as .xlsx or CSV."
        )
    rows = delimited.read_rows(content, options, for_plink=bool(people))
    del content
    return find_table(rows, options, people, padded=False)


def _read_parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    # The default limit on a file's description of itself is too small for 200,000 columns.
    file = pyarrow.parquet.ParquetFile(io.BytesIO(content), thrift_string_size_limit=2**30)
    check_cells(file.metadata.num_rows * file.metadata.num_columns)
    return file.read(use_pandas_metadata=True).to_pandas()
