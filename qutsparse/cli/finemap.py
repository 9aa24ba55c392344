"""`qutsparse finemap`: from an association study's file to its credible sets."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import InputError, collecting_warnings, warn_of_data
from . import options as shared
from . import output
from .beside import read_prior
from .options import JSON, OVERWRITE, option, section
from .rewording import reworded

_LEVEL = 5e-8  # genome-wide significance
_WINDOW = 500  # kilobases
_TABLES = ("findings", "features", "regions")


@click.command(cls=shared.HeadedCommand)
@click.argument("file")
@section(
    "The linkage disequilibrium",
    option("--ld", "A square table of the variants' correlations.", metavar="FILE"),
    option(
        "--reference",
        "A panel's .bed. Or, beside --ld, the number of other people that it came from.",
        metavar="FILE|NUMBER",
    ),
)
@section(
    "The study",
    option("--nobs", "The people behind the z-scores (default: as FILE says).", type=int),
    option("--region", "One region, as in 4:1000000-2000000.", metavar="PLACE"),
    option("--level", "With a .bed, map every region below this p (default: 5e-8).", type=float),
    option("--window", "Kilobases on each side of a region's signal (default: 500).", type=float),
    option("--prior", "A table with the columns 'feature' and 'prior'.", metavar="FILE"),
    option("--background/--no-background", "Allow for many tiny effects (default: yes)."),
)
@section(
    "The fit",
    option("--alpha", "The chance of a false alarm in a region (default: 0.05).", type=float),
    option("--draws", "How often to simulate the null.", type=int),
    option("--effort", "Multiplies the length of the chains behind the findings.", type=float),
    shared.SEED,
    option("--n-jobs", "Workers (default: all cores).", type=int),
    shared.SCHEDULER,
    shared.PROGRESS,
)
@section(
    "Output",
    option("--out", "Write the tables and each region's figure here.", type=Path, metavar="DIR"),
    OVERWRITE,
    JSON,
)
@click.pass_context
def finemap(ctx: click.Context, /, file: str, out: Path | None, **values: Any) -> None:
    """Find the variants behind the associations in FILE.

    FILE is what plink2 --glm, GEMMA or regenie wrote, a file of the GWAS Catalog, or any table with
    the columns 'variant' and 'z'.

    \b
    Examples:
      qutsparse finemap gwas.height.glm.linear --reference panel.bed --out results
      qutsparse finemap region.csv --ld region.ld --nobs 50000 --reference 503
    """
    from ..files.associations import read_associations

    values = shared.given(values)
    overwrite = values.get("overwrite", False)
    study = read_associations(file)
    if "ld" in values:
        models, notes = _of_matrix(study, values)
    else:
        models, notes = _of_panel(study, values)
    file_names = {region: re.sub(r"\W+", "_", region) for region in models}
    if out is not None:
        output.check_tables(out, overwrite, _TABLES, file_names.values())
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    with shared.on_cluster(values.get("scheduler")):
        fits = _fitted(models, values)

    tables = _tables_of(fits)
    if values.get("as_json"):
        output.print_json(tables | {"notes": notes})
    elif len(fits) == 1:
        click.echo(reworded(str(next(iter(fits.values())).summary()), ctx.command))
    else:
        click.echo(f"{len(fits) or 'No'} regions pass the level {values.get('level', _LEVEL):g}.")
        for name, fit in fits.items():
            sentences = (reworded(own, ctx.command) for own in fit.summary().lead[1:])
            click.echo("\n  ".join([f"\nRegion {name}, with {len(fit.z):,} variants", *sentences]))
    if out is not None:
        figures = {file_names[region]: fit.plot for region, fit in fits.items()}
        output.write_tables(out, overwrite, tables, figures)


def _model(z: Any, ld: Any, counts: Any, values: dict[str, Any], **more: Any) -> Any:
    """Build one region's model. `counts` are the variants' sample sizes, if the file has them."""
    import numpy as np

    known = counts is not None and np.isfinite(counts).any()
    nobs = values.get("nobs", round(np.nanmedian(counts)) if known else None)
    prior = read_prior(values["prior"]) if "prior" in values else None
    background = "auto" if values.get("background", True) else False
    return qs.SparseLinear.from_summary(z, ld, nobs, prior=prior, background=background, **more)


def _of_matrix(study: Any, values: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """For --ld, return a function that builds the one region's model, by its name, and notes."""
    from ..files.associations import read_correlations
    from ..genetics.genome import Span
    from ..genetics.region import refuse_large

    if not values.get("reference", "0").isdecimal():
        raise InputError("Beside --ld, --reference is the number of people behind it, not a file.")
    if "level" in values or "window" in values:
        raise InputError(
            "--level and --window find regions in a panel. Give --reference, not --ld."
        )
    placed = {"chromosome", "position"} <= set(study)
    if "region" in values:
        if not placed:
            raise InputError("--region needs each variant's chromosome and position in the file.")
        study = study[Span.parse(values["region"]).holds(study)]
    refuse_large(len(study))
    reference = int(values["reference"]) if "reference" in values else None
    ld = read_correlations(values["ld"])
    model = _model(study["z"], ld, study.get("nobs"), values, reference=reference)
    if placed:
        sites = study.filter(["chromosome", "position", "allele"]).convert_dtypes()
        model = replace(model, region=replace(model.region, sites=sites))
    notes = []
    if "allele" in study:
        notes.append(
            "The alleles of --ld cannot be checked. It must count those that the z-scores are for."
        )
    return {values.get("region", "region"): lambda: model}, notes


def _of_panel(study: Any, values: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """For a reference panel, return a function that builds each region's model, and notes."""
    from functools import partial

    from ..genetics.genome import Span, regions_of
    from ..genetics.panel import match_panel
    from ..genetics.region import refuse_large
    from ..options import check_positive

    if "reference" not in values or values["reference"].isdecimal():
        raise click.UsageError("Give the LD with --ld FILE, or a panel with --reference FILE.bed.")
    if "nobs" not in values and "nobs" not in study:
        raise InputError("The file does not give the sample size. Give it with nobs=.")
    panel = qs.files.read_table(values["reference"])
    if not isinstance(panel, qs.files.Measurements):
        raise InputError("--reference must be a PLINK .bed. For a table of LD, give --ld.")
    matched = match_panel(study, panel)
    level = check_positive("--level", values.get("level", _LEVEL))
    window = 1000 * check_positive("--window", values.get("window", _WINDOW), or_zero=True)
    if level >= 1:
        raise InputError(f"--level is a p-value, so it must be below 1, not {level:g}.")
    one = [Span.parse(values["region"])] if "region" in values else None
    models = {}
    for span in one or regions_of(matched, level, window):
        assert matched.panel.sites is not None
        if not (own := span.holds(matched.panel.sites)).any():
            raise InputError(f"No variant of both the study and the panel lies in {span}.")
        refuse_large(int(own.sum()))
        counts = None if matched.nobs is None else matched.nobs[own]
        models[str(span)] = partial(
            _in_panel, matched.z[own], matched.panel[:, own], counts, values
        )
    return models, matched.notes


def _in_panel(z: Any, panel: Any, counts: Any, values: dict[str, Any]) -> Any:
    varying = (panel.to_frame().std() > 0).to_numpy()
    if not varying.all():
        warn_of_data(f"{(~varying).sum():,} variants do not vary in the panel, and are left out.")
    return _model(z[varying], panel[:, varying], counts, values)


def _fit_region(make: Any, options: dict[str, Any]) -> tuple[Any, list[str]]:
    with collecting_warnings() as noted:
        return make().fit(**options), list(map(str, noted))


def _fitted(models: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """Fit every region. `models` holds functions, so that only a worker holds a region's LD."""
    from joblib import Parallel, delayed

    from ..options import check_jobs
    from ..progress import progress_bar

    n_jobs = check_jobs(values.get("n_jobs")) or -1
    options: dict[str, Any] = {
        name: values[name] for name in ("alpha", "draws", "effort", "seed") if name in values
    }
    options |= {"progress": False, "n_jobs": n_jobs if len(models) == 1 else 1}
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    answers = parallel(delayed(_fit_region)(make, options) for make in models.values())
    fits = {}
    with progress_bar(len(models), "Regions", values.get("progress")) as bar:
        for name, (fit, noted) in zip(models, answers, strict=True):
            fits[name] = fit
            for text in noted:
                warn_of_data(f"In {name}: {text}" if len(models) > 1 else text)
            bar.update()
    return fits


def _tables_of(fits: dict[str, Any]) -> dict[str, Any]:
    import pandas as pd

    def stacked(name: str) -> Any:
        frames = {region: getattr(fit, name) for region, fit in fits.items()}
        filled = {region: own for region, own in frames.items() if len(own)} or frames
        if not filled:
            return pd.DataFrame(columns=["region", "feature", "probability"])
        return pd.concat(filled, names=["region"]).reset_index()

    rows = [
        (
            name,
            len(fit.z),
            abs(fit.z).max(),
            len(fit.findings),
            (~fit.consistent).sum(),
            fit.mismatch,
        )
        for name, fit in fits.items()
    ]
    columns = ["region", "variants", "largest_z", "findings", "left_out", "mismatch"]
    regions = pd.DataFrame(rows, columns=columns)
    return {"findings": stacked("findings"), "features": stacked("features"), "regions": regions}
