"""Options that several commands share, and the headings under which help lists options."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..errors import extra

Decorator = Callable[[Any], Any]


class HeadedOption(click.Option):
    def __init__(self, *args: Any, heading: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.heading = heading


class HeadedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", "Other")].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def option(declaration: str, help: str, **settings: Any) -> tuple[list[str], dict[str, Any]]:
    """Declare an option for `section`. It is None unless given, so Python's default applies."""
    return declaration.split(), {"help": help, "default": None, **settings}


def section(heading: str, *options: tuple[list[str], dict[str, Any]]) -> Decorator:
    def decorate(command: Any) -> Any:
        for names, settings in reversed(options):
            command = click.option(*names, cls=HeadedOption, heading=heading, **settings)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Keep only the options that the user gave."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def take_file_options(values: dict[str, Any]) -> dict[str, Any]:
    """Remove from `values` the options that belong to `qutsparse.files`, and return them."""
    from ..files.options import ReadOptions

    return given({name: values.pop(name) for name in vars(ReadOptions())})


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    with extra("distributed", "cluster").Client(scheduler), parallel_config(backend="dask"):
        yield


def whole_numbers(text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.split(",")))
    except ValueError:
        raise ValueError(f"{text!r} is not whole numbers with commas between, as in 8,4.") from None


def numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise ValueError(f"{text!r} is not numbers with commas between, as in 1,2.5.") from None


def number_or_cv(text: str) -> float | str:
    try:
        return text if text == "cv" else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a number nor 'cv'.") from None


COLUMN: dict[str, Any] = {"metavar": "COLUMN"}
COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "multiple": True}
JSON = option("--json as_json", "Print one JSON object.", is_flag=True)
OVERWRITE = option("--overwrite", "Replace what an earlier --out wrote.", is_flag=True)
BLOCK = option(
    "--block",
    "A further block of features, joined by sample. Repeat for more.",
    metavar="FILE",
    multiple=True,
)
SCHEDULER = option("--scheduler", "Work on the Dask cluster at this address.", metavar="ADDRESS")
SEED = option("--seed", "Seed of all randomness (default: 0).", type=int)
PROGRESS = option("--progress/--no-progress", "Show progress (default: on a terminal).")

file_options = section(
    "Reading the file (needed only where it is ambiguous)",
    option("--sheet", "The sheet of a workbook, or the object of an R file.", metavar="NAME"),
    option("--layer", "The layer of an .h5ad file.", metavar="NAME"),
    option("--samples", "The column of sample names.", **COLUMN),
    option("--drop", "Leave a column out. Repeat for more.", **COLUMNS),
    option("--categorical", "Read a column as labels. Repeat for more.", **COLUMNS),
    option("--na", "A further spelling of a missing value.", multiple=True),
    option("--transpose/--no-transpose", "Whether the features are in rows."),
    option("--header/--no-header", "Whether a row names the columns."),
    option("--skip-rows", "Rows to leave out, as in 2,83.", type=whole_numbers, metavar="ROWS"),
    option("--separator", "One character, 'tab' or 'space'.", metavar="MARK"),
    option("--decimal", "The decimal mark: '.' or ','.", metavar="MARK"),
    option("--encoding", "Such as utf-8 or cp1251.", metavar="NAME"),
)
