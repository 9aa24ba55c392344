"""`qutsparse power`: how many rows the next study needs."""

from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import FitError
from . import options as shared
from . import output
from .options import JSON, OVERWRITE, option, section

_MULTIPLES = (1, 2, 4)  # of the pilot's rows
_OF_SIGNAL = ("needles", "r_squared", "curved", "family", "size")


@click.command(cls=shared.HeadedCommand)
@click.argument("file")
@section(
    "The next study",
    option("--n", "Its rows, as in 100,200,400.", type=shared.whole_numbers, metavar="ROWS"),
    option("--needles", "How many features matter (default: 3).", type=int),
    option("--r-squared", "The share of a numeric response that they explain.", type=float),
    option("--family", "That of the response (default: gaussian).", metavar="NAME"),
    option("--size", "For the other families, each needle's effect for one sd.", type=float),
    option("--curved", "The needles act through curves.", is_flag=True),
)
@section(
    "The simulation",
    option("--repetitions", "Samples of each size (default: 100).", type=int),
    shared.SEED,
    option("--n-jobs", "Worker processes (default: all cores).", type=int),
    option("--checkpoint", "Keep each finished run here, and resume from it.", metavar="FILE"),
    shared.PROGRESS,
)
@section(
    "Output",
    option("--out", "Write the table and its figure here.", type=Path, metavar="DIR"),
    OVERWRITE,
    JSON,
)
@shared.file_options
def power(file: str, out: Path | None, **values: Any) -> None:
    """Plant a signal in features like those of FILE, and see how often it is found.

    FILE is a pilot study's features. Leave any response out with --drop. The power is the share of
    the planted features that are in a finding.

    \b
    Example:
      qutsparse power pilot.csv --drop growth --n 100,200,400 --r-squared 0.5 --out power
    """
    reading = shared.take_file_options(values)
    values = shared.given(values)
    as_json = values.pop("as_json", False)
    overwrite = values.pop("overwrite", False)
    if out is not None:
        output.check_tables(out, overwrite, ["power"], ["power"])
    X = qs.files.read_table(file, **reading)
    rows = sorted(set(values.pop("n", [len(X) * multiple for multiple in _MULTIPLES])))
    signal = {name: values.pop(name) for name in _OF_SIGNAL if name in values}
    scenarios = [qs.studies.planted(X, n=n, **signal) for n in rows]
    study = qs.studies.run(scenarios, findings=True, **{"n_jobs": -1} | values)
    if study.runs["error"].notna().all():
        raise FitError("Every run failed.")

    table = study.table[["power", "power_se", "any_needle", "coverage", "size"]]
    table.insert(0, "rows", rows)
    if as_json:
        output.print_json({"table": table})
    else:
        click.echo(table.round(2).to_string(index=False, na_rep="-"))
    if out is not None:
        output.write_tables(
            out, overwrite, {"power": table}, {"power": lambda: study.plot("power")}
        )
