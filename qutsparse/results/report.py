"""One self-contained HTML page: a fit's summary, its figures and how to repeat it."""

import base64
import io
import os
import platform
import shlex
import warnings
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from html import escape
from importlib.metadata import version
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .._version import __version__
from ..atomic import replacing
from ..fitted.svm import FittedMachine
from .estimates import summarise_effects
from .plots import figures_of
from .summary import FitSummary

_LIBRARIES = ("numpy", "scipy", "numba", "pandas")
_NAMES_IN_LEAD = 10
_FIRST = ("findings", "benefit", "modules", "volcano", "effects")
_CAPTIONS = {
    "importance": "A longer bar is a needle that moves the fitted score more across these rows.",
    "findings": "The chance that each feature matters, given all the others. Features with one "
    "marker form a finding: at least one of them matters, and the data cannot say which.",
    "modules": "Each module's strongest members. Those beyond the dashed line pass the threshold "
    "alone. What they share may be biology or a batch.",
    "benefit": "Each arm's score less that of the first arm, along each modifier, with a 95% band. "
    "It is an effect of the treatment only if the arms were assigned at random.",
    "volcano": "Each feature alone, given the covariates. Many features can follow the response "
    "because they follow one that matters.",
    "null": "The histogram is the strongest signal of any feature when none matters. Noise alone "
    "passes the threshold with chance alpha.",
    "effects": "The fitted score as one needle varies, averaged over the others, with a 95% band. "
    "It shows association, not cause.",
    "surfaces": "The fitted score as two needles vary, for pairs in which the effect of one "
    "depends on the other.",
    "network": "The neurons and weights that the fit keeps. A wider line is a larger weight.",
    "survival": "Kaplan-Meier curves for thirds of the predicted risk, beside the fit's own. These "
    "rows chose the needles, so new ones will be less far apart.",
    "residuals": "How well the fit describes its own rows. Look for trends, far points and "
    "departures from the line.",
    "path": "Features enter as the model grows. The fit is where the held-out error is least.",
    "scores": "Only the support vectors shape the score: the rows near the boundary, or beyond it.",
    "support_vectors": "Where the support vectors lie among the rows.",
    "kernels": "The learned weight of each kernel. A dropped kernel plays no part.",
    "cv": "C is the value with the least loss on held-out rows.",
    "validation": "How well each rule predicts rows that the fit has not seen.",
    "comparison": "The features that each method selects from the same data.",
    "stability": "How often each feature is selected from a random half of the rows.",
}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; margin-bottom: 0.3rem }
h2 { font-size: 1.25rem; margin-top: 2.2rem; border-bottom: 1px solid #ccc }
.lead { font-size: 1.15rem; margin-top: 0 }
.summary, .effects { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin: 1rem 0; font-size: 0.92rem;
  font-variant-numeric: tabular-nums }
caption { display: none }
th, td { padding: 0.2rem 0.7rem; text-align: left; border-bottom: 1px solid #e4e4e4 }
.facts td:nth-child(odd) { font-weight: 600 }
ol, figcaption { color: #555; font-size: 0.92rem }
figure { margin: 2rem 0; text-align: center; break-inside: avoid }
img { max-width: 100% }
pre { background: #f4f4f4; padding: 0.8rem; white-space: pre-wrap }
"""
# The page needs no script and no other file, and tells the browser to allow none.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    res: Any,
    path: str | os.PathLike[str],
    *,
    comparison: Any = None,
    stability: Any = None,
    validation: Any = None,
    command: str | Sequence[str] | None = None,
    remove_data: bool = True,
    reword: Callable[[str], str] = str,
) -> None:
    """Write the report of a fit. If that fails, an earlier file stays as it was.

    Args:
        comparison: What `res.compare()` returned, to be shown too.
        stability: What `res.stability()` returned, to be shown too.
        validation: What `res.validate()` returned, to be shown too.
        command: The command line that made the fit, as text or as its words.
        remove_data: False draws the rows in the figures, and adds those of the residuals. The page
            never names a sample.
        reword: Changes the summaries' sentences, as when Python's arguments are to be flags.
    """

    def tables(summary: FitSummary, kind: str = "summary") -> str:
        return f'<div class="{kind}">{summary.reworded(reword).as_html()}</div>'

    with replacing(path) as scratch:
        unnamed = res.without_rows()
        drawn = unnamed if remove_data else res
        summary = unnamed.summary().reworded(reword)
        title = escape(f"{summary.title}: {res.response.name}")
        signal, *answer = summary.lead or [_lead(res)]
        parts = [f"<h1>{title}</h1>", f'<p class="lead">{escape(signal)}</p>']
        parts += [f"<p>{escape(sentence)}</p>" for sentence in answer]
        if not isinstance(res, FittedMachine) and (effects := summarise_effects(res)):
            parts += ["<h2>Effects</h2>", tables(effects, "effects")]
        if validation is not None:
            parts += ["<h2>Validation</h2>", tables(validation.summary())]
            parts.append(_figure(validation.plot(), "validation"))
        parts.append("<h2>Figures</h2>")
        figures = figures_of(drawn, drawn.model and drawn.model.design, empty=False)
        first = _FIRST[1:] if "modules" in figures and res.findings.empty else _FIRST
        kinds = dict.fromkeys([*(kind for kind in first if kind in figures), *figures])
        parts += [_figure(figures[kind](), kind) for kind in kinds]
        parts += ["<h2>Summary</h2>", f'<div class="summary">{summary.as_html(lead=False)}</div>']
        for kind, extra in (("comparison", comparison), ("stability", stability)):
            if extra is not None:
                parts.append(f"<h2>{kind.capitalize()}</h2>")
                parts += [_figure(extra.plot(), kind), tables(extra.summary())]
        page = [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            *parts,
            *_repeating(res, command),
            "</body>\n</html>\n",
        ]
        # A file's name in the command may hold bytes that are not UTF-8.
        scratch.write_text("\n".join(page), "utf-8", "backslashreplace")


def _lead(res: Any) -> str:
    if isinstance(res, FittedMachine):
        return f"The classifier rests on {res.n_support:,} of the {res.nobs:,} rows."
    count = len(res.needles)
    names = ", ".join(map(str, res.needles[:_NAMES_IN_LEAD]))
    if not count:
        return f"None of the {res.n_features:,} features was selected, from {res.nobs:,} rows."
    rest = f" and {count - _NAMES_IN_LEAD:,} more" if count > _NAMES_IN_LEAD else ""
    found = f"{count:,} of {res.n_features:,} features {'was' if count == 1 else 'were'} selected"
    return f"{found}, from {res.nobs:,} rows: {names}{rest}."


def _figure(figure: Figure, kind: str) -> str:
    """A figure as HTML. Its SVG keeps text as text, so the browser's fonts can draw any name."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(file, format="svg", dpi=150, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
    return (
        f'<figure><img alt="The {kind.replace("_", " ")} plot" src="{source}">\n'
        f"<figcaption>{_CAPTIONS[kind]}</figcaption></figure>"
    )


def _repeating(res: Any, command: str | Sequence[str] | None) -> list[str]:
    parts = ["<h2>To repeat this run</h2>"]
    if command is not None:
        text = command if isinstance(command, str) else shlex.join(map(str, command))
        parts.append(f"<pre>{escape(text)}</pre>")
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    facts = {
        "Model": _shown(_model_settings(res)),
        "Fit": _shown(_fit_settings(res)),
        "Software": f"qutsparse {__version__}, Python {platform.python_version()}, {libraries}",
        "Written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }
    rows = (f"<tr><th>{name}</th><td>{escape(text)}</td></tr>" for name, text in facts.items())
    return [*parts, f"<table>{''.join(rows)}</table>"]


def _model_settings(res: Any) -> dict[str, Any]:
    if isinstance(res, FittedMachine):
        kernels = [kernel.settings() for kernel in res.kernels]
        kernel = kernels[0] if res.exponents is None else kernels
        return vars(res.rule) | {"kernel": kernel, "exponents": res.exponents}
    counts = res.counts
    inputs = res.inputs
    settings = {"family": res.response.family}
    if covariates := inputs.coding.sources(inputs.covariates.columns):
        settings["unpenalized"] = covariates
    given = {
        "weights": counts.weighted,
        "strata": bool(counts.strata),
        "clusters": bool(counts.clusters),
        "groups": "group" in res.selection,
    }
    given |= dict.fromkeys(res.response.extras, True)
    # Matched sets are held as strata, but were not given as such.
    given["strata"] = bool(counts.strata) and not res.response.whole_sets
    given.pop("competing", None)
    settings["cause"] = getattr(res.response, "cause", None)
    settings["treatment"] = inputs.coding.arms and inputs.coding.arms.name
    if res.background:
        own = res.model is not None and res.model.design.kinship is not None
        settings["background"] = ... if own else True
    if res.model is not None and res.model.design.background is False:
        settings["background"] = False
    if res.model is not None:
        settings = vars(res.model.spec) | settings
        settings["adjust"] = res.model.design.adjust if covariates else None
    return settings | {name: ... for name, present in given.items() if present}


def _fit_settings(res: Any) -> dict[str, Any]:
    settings = vars(res.options) if hasattr(res, "options") else {}
    # Neither the threads nor the progress bar change a result.
    return settings | res.fit_arguments | {"n_jobs": None, "progress": None}


def _shown(settings: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        by_row = isinstance(value, np.ndarray | pd.Series)
        return "(as given)" if value is ... or by_row else repr(value)

    return ", ".join(f"{name}={text(v)}" for name, v in settings.items() if v is not None)
