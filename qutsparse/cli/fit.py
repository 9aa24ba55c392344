"""`qutsparse fit`: from a file to its needles."""

import inspect
from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import InputError
from . import options as shared
from . import output
from .beside import read_beside, read_prior, with_blocks
from .options import COLUMN, JSON, OVERWRITE, option, section
from .rewording import reworded

_MODELS = {
    "network": "SparseNetwork",
    "linear": "SparseLinear",
    "additive": "SparseAdditive",
    "svm": "SupportVectorMachine",
}


@click.command(cls=shared.HeadedCommand)
@click.argument("file")
@section(
    "The response",
    option("--target", "The column to explain. Required.", **COLUMN),
    option("--response", "A second file with the target, joined by sample.", metavar="FILE"),
    option("--response-sheet", "The sheet that holds the target.", metavar="NAME"),
    option(
        "--family",
        "gaussian (default), binomial, multinomial, ordinal, poisson, negative_binomial or cox.",
        metavar="NAME",
    ),
    option("--status", "For cox: 1 for an event, 0 for a censored time.", **COLUMN),
    option("--cause", "For cox: the kind of event of interest, among several.", metavar="VALUE"),
    option("--entry", "For cox: the time after which each row is at risk.", **COLUMN),
    option("--offset", "For counts: the log of each row's exposure.", **COLUMN),
    option("--trials", "For binomial: the trials behind the successes.", **COLUMN),
    option("--matched", "For binomial: each row's matched set.", **COLUMN),
    option("--order", "For ordinal: the grades in order, as in low,high.", metavar="GRADES"),
    option("--positive", "Of two classes, the one whose odds are modelled.", metavar="CLASS"),
)
@section(
    "Output",
    option("--out", "Write the model, its tables and a report here.", type=Path, metavar="DIR"),
    OVERWRITE,
    option("--keep-data", "Keep the rows in the model, and draw them in the report.", is_flag=True),
    JSON,
    option(
        "--per",
        "The effects of --out and --json are for one unit (default) or one sd.",
        type=click.Choice(["unit", "sd"]),
    ),
    option("--fdr", "List the discoveries at this false discovery rate too.", type=float),
    option("--compare", "Show the lasso and glmnet beside the fit.", is_flag=True),
    option("--stability", "Show how often half-samples select each feature.", is_flag=True),
)
@section(
    "The study",
    option("--unpenalized", "A covariate to adjust for. Repeat for more.", **shared.COLUMNS),
    option("--treatment", "Each row's arm. Any feature may modify its effect.", **COLUMN),
    shared.BLOCK,
    option("--prior", "A table with the columns 'feature' and 'prior'.", metavar="FILE"),
    option("--adjust", "Covariates enter as spline (default) or linear.", metavar="NAME"),
    option("--strata", "Each row's batch. For cox, each has its own baseline.", **COLUMN),
    option("--clusters", "Each row's subject, for replicates and pairs.", **COLUMN),
    option("--no-clusters", "The rows are independent, though subjects repeat.", is_flag=True),
    option("--weights", "Each row's weight.", **COLUMN),
    option("--groups", "A table with the columns 'feature' and 'group'.", metavar="FILE"),
    option(
        "--background/--no-background",
        "By default the findings allow for modules and hidden batches. With --background the "
        "threshold and the needles do too, and with --no-background nothing does.",
    ),
    option("--kinship", "The background: a square table, or PLINK's or GEMMA's.", metavar="FILE"),
    option("--missing", "raise (default), drop incomplete rows, or impute.", metavar="NAME"),
    option("--normalize", "log_cpm for raw counts, or clr for shares of a whole.", metavar="NAME"),
)
@section(
    "The model",
    option("--model", "Default: network.", type=click.Choice(list(_MODELS)), default="network"),
    option(
        "--hidden", "network: layer widths, as in 8,4.", type=shared.whole_numbers, metavar="WIDTHS"
    ),
    option("--activation", "network: softplus (default) or relu.", metavar="NAME"),
    option("--method", "network: calibrated (default) or paper.", metavar="NAME"),
    option("--starts", "network: how many starts to try.", type=int),
    option("--refit", "network, paper: end with an unpenalised fit.", is_flag=True),
    option(
        "--penalty",
        "linear: lasso (default), concave, group, coop, adaptive, lhalf, subset or ridge.",
        metavar="NAME",
    ),
    option("--size", "linear: the size of the best subset.", type=int),
    option("--df", "additive: spline functions for each feature.", type=int),
    option(
        "--loss",
        "linear, additive: sqrt (default) or squared. svm: hinge (default), squared_hinge, "
        "asymmetric_hinge, double_hinge or truncated_logistic.",
        metavar="NAME",
    ),
    option("--interval", "svm: the loss's probabilities.", type=float, nargs=2, metavar="LO HI"),
    option(
        "--kernel",
        "svm: gaussian (default), linear or polynomial. Repeat to learn a mix.",
        metavar="NAME",
        multiple=True,
    ),
    option("--gamma", "svm: the kernel's scale.", type=float),
    option("--degree", "svm: the polynomial's degree.", type=int),
    option(
        "--C cost", "svm: the cost (default: cv).", type=shared.number_or_cv, metavar="NUMBER|cv"
    ),
)
@section(
    "The fit",
    option("--alpha", "The chance of any false alarm (default: 0.05).", type=float),
    option("--lam", "Replace the threshold.", type=shared.number_or_cv, metavar="NUMBER|cv"),
    option(
        "--folds",
        "Add held-out figures from K folds. If the fit is cross-validated, its folds.",
        type=int,
        metavar="K",
    ),
    option("--null", "permutation or gaussian.", metavar="NAME"),
    option("--draws", "How often to simulate the null.", type=int),
    option("--effort", "Multiplies the length of the chains behind the findings.", type=float),
    shared.SEED,
    option("--n-jobs", "Threads (default: all cores).", type=int),
    shared.PROGRESS,
)
@shared.file_options
@click.pass_context
def fit(ctx: click.Context, /, file: str, model: str, out: Path | None, **values: Any) -> None:
    """Find the features of FILE that explain the target.

    FILE is CSV or TSV (compressed too), Excel, Parquet, RData, RDS, a PLINK .bed or an .h5ad.

    \b
    Examples:
      qutsparse fit growth.csv --target growth --out results
      qutsparse fit growth.xlsx --target growth --model linear --compare
      qutsparse fit expression.tsv --response samples.csv --target responded \\
          --family binomial --unpenalized age --strata batch --stability
    """
    as_json = values.pop("as_json")
    overwrite = values.pop("overwrite")
    keep_data = bool(values.pop("keep_data"))
    compare = values.pop("compare")
    stability = values.pop("stability")
    target = values.pop("target")
    fdr = values.pop("fdr")
    per = values.pop("per")
    order = values.pop("order")
    blocks = values.pop("block")
    reading = shared.take_file_options(values)
    reading |= {name: values.pop(name) for name in ("response", "response_sheet")}
    values["C"] = values.pop("cost")
    if values.pop("no_clusters"):
        if values["clusters"] is not None:
            raise InputError("Give either --clusters or --no-clusters, not both.")
        values["clusters"] = False
    values = shared.given(values)
    if target is None:
        raise click.UsageError("Say which column to explain with --target.")
    if model == "svm" and (compare or stability or fdr is not None or per):
        raise InputError(
            "--compare, --stability, --fdr and --per are about needles, and an svm selects none."
        )
    if per and out is None and not as_json:
        raise InputError("--per is about the effects of --out and --json. Give one of them too.")
    if "kinship" in values and values.get("background") is False:
        raise InputError("Give either --kinship or --no-background, not both.")
    if keep_data and out is None:
        raise InputError("--keep-data is about the files that --out writes. Give --out too.")
    if order is not None and values.get("family") != "ordinal":
        raise InputError("--order is for --family ordinal.")
    if fdr is not None:
        from ..options import check_fdr

        check_fdr(fdr)
    if "kinship" in values and model != "svm":
        values["background"] = read_beside(values.pop("kinship"))
    folds = None if _cross_validated(model, values) else values.pop("folds", None)
    if out is not None:
        output.check_folder(out, overwrite)
    model_class = getattr(qs, _MODELS[model])
    for_fit = _take_fit_arguments(values, model_class, model)

    y, X = _read(file, target, reading, values)
    X = with_blocks(X, file, blocks, reading)
    results = model_class(y if order is None else _graded(y, order), X, **values).fit(**for_fit)
    if not as_json:
        from ..results.estimates import summarise_effects

        click.echo(reworded(str(results.summary()), ctx.command))
        if model != "svm" and (effects := summarise_effects(results)):
            click.echo(reworded(f"\n{effects}", ctx.command))
    extras = {}
    running = {name: for_fit[name] for name in ("n_jobs", "progress") if name in for_fit}
    if compare or folds is not None:
        extras["comparison"] = results.compare(None if compare else [], folds=folds, **running)
    if stability:
        extras["stability"] = results.stability(**running)
    asked = {} if fdr is None else {"discoveries": results.discoveries(fdr).reset_index()}
    if as_json:
        facts = output.facts_of(results, extras, per or "unit", ctx.command)
        output.print_json({"model": model, **facts, **asked})
    else:
        for frame in asked.values():
            click.echo(f"\nDiscoveries at a false discovery rate of {fdr:g}:")
            click.echo(output.csv_text(frame.round(3)), nl=False)
        for extra in extras.values():
            click.echo(reworded(f"\n{extra.summary()}", ctx.command))
    if out is not None:
        output.write_folder(out, overwrite, results, keep_data, per or "unit", **extras)


def _cross_validated(model: str, values: dict[str, Any]) -> bool:
    """Whether the fit chooses its penalty by cross-validation, and so takes --folds itself."""
    from ..fitting.linear import PENALTIES

    if model == "svm" or values.get("lam") == "cv":
        return True
    if "lam" in values or "size" in values:
        return False
    penalty = values.get("penalty", "lasso")
    kind = PENALTIES.get(penalty)
    return penalty == "subset" or (kind is not None and not kind.has_threshold)


def _take_fit_arguments(values: dict[str, Any], model_class: Any, model: str) -> dict[str, Any]:
    """Remove and return the arguments of `fit`, which leaves those of the constructor."""
    own = inspect.signature(model_class).parameters
    of_fit = inspect.signature(model_class.fit).parameters
    for name in values:
        if name not in own and name not in of_fit:
            raise InputError(f"--{name} does not apply to --model {model}.")
    if kernels := values.get("kernel"):
        values["kernel"] = kernels[0] if len(kernels) == 1 else list(kernels)
    return {name: values.pop(name) for name in list(values) if name not in own}


def _read(file: str, target: str, reading: dict[str, Any], values: dict[str, Any]) -> Any:
    """Read `(y, X)`, and change `values` in place into arguments for the model.

    Column names get the file's spelling, and the files of groups and prior odds are read.
    """
    from ..design.arguments import ROW_ARGUMENTS
    from ..design.kinship import of_samples_kept
    from ..files.names import find

    roles = [name for name in (*ROW_ARGUMENTS, "treatment") if isinstance(values.get(name), str)]
    keep = [*(values[role] for role in roles), *values.get("unpenalized", ())]
    y, X = qs.files.read(file, target, keep=keep, **reading)
    beside = X.samples.columns if isinstance(X, qs.files.Measurements) else [y.name]
    names = [*X.columns.tolist(), *beside]
    spelled = [names[find(name, names)] for name in keep]
    if y.name in spelled:
        raise InputError(f"{y.name!r} is the target, so it can have no other role.")
    values.update(zip(roles, spelled, strict=False))
    if "unpenalized" in values:
        values["unpenalized"] = spelled[len(roles) :]
    if "groups" in values:
        heads = ["feature", "group"]
        table = read_beside(values["groups"], columns=heads, categorical=heads)
        values["groups"] = table.astype(object).set_index("feature")["group"]
    if "prior" in values:
        values["prior"] = read_prior(values["prior"])
    if "background" in values and isinstance(X, qs.files.Measurements):
        values["background"] = of_samples_kept(values["background"], X.values)
    return output.numbered(y), output.numbered(X)


def _graded(y: Any, order: str) -> Any:
    """The response as an ordered factor, with the grades that --order lists."""
    import pandas as pd

    from ..values import label_codes
    from ..wording import listed

    grades = tuple(grade.strip() for grade in order.split(","))
    codes = label_codes(y.convert_dtypes(), grades)
    if (codes < 0).any() or len(set(grades)) < len(grades):
        raise InputError(
            f"--order must list each grade once. {y.name!r} has {listed(y.dropna().unique())}."
        )
    graded = pd.Categorical.from_codes(pd.Series(codes).fillna(-1).astype(int), grades, True)
    return pd.Series(graded, y.index, name=y.name)
