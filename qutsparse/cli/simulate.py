"""`qutsparse simulate`: run a simulation study."""

from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import FitError
from . import output
from .options import JSON, OVERWRITE, PROGRESS, SEED, HeadedCommand, given, option, section

_OF_SCENARIO = ("n", "p", "correlation", "noise", "noise_sd", "family")


@click.command(cls=HeadedCommand)
@click.argument("scenarios", nargs=-1, required=True, metavar="SCENARIO...")
@section(
    "The study",
    option(
        "--method methods",
        "network (default), paper, additive, a penalty of the linear model, or a baseline such as "
        "lasso_cv or glmnet. Repeat for more.",
        metavar="NAME",
        multiple=True,
    ),
    option("--repetitions", "Samples of each scenario (default: 100).", type=int),
    SEED,
    option("--n-jobs", "Worker processes, or -1 for all cores (default: 1).", type=int),
    option("--checkpoint", "Keep each finished run here, and resume from it.", metavar="FILE"),
    PROGRESS,
)
@section(
    "Changes to every scenario",
    option("--n", "Rows.", type=int),
    option("--p", "Features.", type=int),
    option("--correlation", "Of neighbouring features.", type=float),
    option("--noise", "normal, t or lognormal.", metavar="NAME"),
    option("--noise-sd", "The scale of the noise.", type=float),
    option("--family", "gaussian, binomial, multinomial or cox.", metavar="NAME"),
)
@section(
    "Output",
    option("--out", "Also write every run to this CSV.", type=Path, metavar="FILE"),
    OVERWRITE,
    JSON,
)
def simulate(scenarios: tuple[str, ...], out: Path | None, **values: Any) -> None:
    """Measure how often methods find known needles.

    A SCENARIO is P and a number of softplus pairs (P4), A and an even number of needles in
    absolute differences (A8), L and a number of linear needles (L8), two-class, survival, or
    noise alone (N-normal, N-batches and others).

    \b
    Examples:
      qutsparse simulate L4 --method lasso --method concave --repetitions 50
      qutsparse simulate P2 A8 --n 400 --n-jobs -1 --checkpoint study.jsonl
    """
    as_json = values.pop("as_json")
    overwrite = values.pop("overwrite")
    if out is not None:
        output.check_file(out, overwrite)
    changes = {name: values.pop(name) for name in _OF_SCENARIO}
    recipes = [qs.studies.scenario(name, **changes) for name in scenarios]
    study = qs.studies.run(recipes, **given(values))
    if study.runs["error"].notna().all():
        raise FitError("Every run failed.")
    if as_json:
        output.print_json({"table": study.table})
    else:
        click.echo(study)
    if out is not None:
        output.write_csv(out, overwrite, study.runs)
