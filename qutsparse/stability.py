"""Stability selection: how often each feature is selected in a random half of the rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .design.folds import halves
from .errors import FitError, InputError, inner_fits
from .options import check_count, check_jobs, check_positive, check_seed
from .progress import progress_bar

_MOST_ROWS_SHOWN = 25


def stability(
    res: Any,
    *,
    subsamples: int = 100,
    cutoff: float = 0.6,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> "Stability":
    """Redo the whole fit, scaling and threshold included, in complementary pairs of halves.

    Halves keep clusters whole, and balance classes, events and batches.

    Args:
        subsamples: How many halves to fit.
        cutoff: The frequency, above 0.5, from which a feature counts as stable.
        seed: None means the fit's own. The result does not depend on `n_jobs`.
        n_jobs: Worker processes, as in joblib. None follows `joblib.parallel_config`, or is serial.
    """
    from joblib import Parallel, delayed, effective_n_jobs

    design = res.model_for("Stability selection").design
    subsamples = check_count("subsamples", subsamples, 2)
    n_jobs = check_jobs(n_jobs)
    if not 0.5 < check_positive("cutoff", cutoff) <= 1:
        raise InputError(f"cutoff must be above 0.5 and at most 1, not {cutoff}.")
    rng = np.random.default_rng(res.options.seed if seed is None else check_seed(seed))
    pairs = [halves(design, rng) for _ in range(0, subsamples, 2)]
    parts = [rows for pair in pairs for rows in pair][:subsamples]
    seeds = rng.integers(2**31, size=subsamples).tolist()
    threads = res.options.n_jobs if n_jobs is None and effective_n_jobs(None) == 1 else 1

    tasks = (delayed(_select)(res, *part, threads) for part in zip(parts, seeds, strict=True))
    answers = []
    with progress_bar(subsamples, "Stability", progress) as bar:
        for answer in Parallel(n_jobs=n_jobs, return_as="generator")(tasks):
            answers.append(answer)
            bar.update()

    notes = []
    chosen = [answer for answer in answers if not isinstance(answer, str)]
    if errors := [answer for answer in answers if isinstance(answer, str)]:
        if len(errors) > len(chosen):
            raise InputError(f"{len(errors)} of {subsamples} halves cannot be fitted. {errors[0]}")
        notes.append(f"{len(errors)} of {subsamples} halves failed and are left out. {errors[0]}")
        warnings.warn(notes[0], RuntimeWarning, stacklevel=3)
    if isinstance(res.options.lam, float):
        notes.append("Each half was fitted with the same given lam.")
    names = design.coding.names
    features = np.unique(design.features)
    counts = np.bincount(np.concatenate(chosen), minlength=len(names))[features]
    index = pd.Index([names[feature] for feature in features], name="feature")
    frequencies = pd.Series(counts / len(chosen), index, name="frequency")
    return Stability(frequencies, res.needles, len(chosen), float(cutoff), notes)


def _select(res: Any, rows: np.ndarray, seed: int, threads: int | None) -> Any:
    """The positions of the features that these rows select, or why they cannot be fitted."""
    try:
        with inner_fits():
            return np.flatnonzero(res.fit_rows(rows, seed=seed, n_jobs=threads).support)
    except (InputError, FitError) as error:
        return str(error)


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """Selection frequencies.

    Attributes:
        frequencies: For every feature, the share of the halves that selected it.
        needles: Those of the fit to all the rows.
        subsamples: The number of halves that were fitted.
    """

    frequencies: pd.Series
    needles: list[Any]
    subsamples: int
    cutoff: float
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """The needles and every feature that some half selected, the most frequent first."""
        table = self.frequencies.to_frame()
        table["needle"] = table.index.isin(self.needles)
        table["stable"] = table["frequency"] >= self.cutoff
        table = table[table["needle"] | (table["frequency"] > 0)]
        return table.sort_values("frequency", ascending=False, kind="stable")

    @property
    def stable(self) -> list[Any]:
        """The features whose frequency is at least `cutoff`."""
        table = self.table
        return table.index[table["stable"]].tolist()

    @property
    def bound(self) -> float:
        """Meinshausen and Bühlmann's bound on the expected number of false stable features.

        It is `q^2 / ((2 cutoff - 1) p)`, where a half selects q of the p features on average.
        """
        return float(self.frequencies.sum() ** 2 / (2 * self.cutoff - 1) / len(self.frequencies))

    def summary(self) -> Any:
        """A statsmodels `Summary` of the most frequent features, the needles and the bound."""
        from .results.summary import FitSummary

        facts = [
            ("No. Subsamples", self.subsamples),
            ("No. Features", len(self.frequencies)),
            ("Mean selected", float(self.frequencies.sum())),
            ("Cutoff", self.cutoff),
            ("No. Stable", len(self.stable)),
            ("Bound on false stable", f"{self.bound:.2g}"),
        ]
        notes = [
            *self.notes,
            "The bound (Meinshausen and Bühlmann 2010) is on the expected number of stable "
            "features that do not matter. It assumes that all such features are equally likely to "
            "be selected (exchangeability), which fails for those correlated with a needle, and "
            "that the fit does no worse than random guessing.",
            "Half the rows have less power, and correlated features share their selections, so a "
            "real effect can have a low frequency.",
        ]
        shown = self._shown()
        count = len(self.table)
        if len(shown) < count:
            notes.append(f"{len(shown)} of {count} features are shown; see table for all.")
        if not self.frequencies.any():
            notes.insert(0, "No half selected any feature.")
        return FitSummary("Stability Selection", facts, [shown], notes)

    def _shown(self) -> pd.DataFrame:
        """The most frequent features, and needles that fall below them."""
        table = self.table
        frequent = np.arange(len(table)) < _MOST_ROWS_SHOWN
        return table[frequent | table.index.isin(self.needles[:_MOST_ROWS_SHOWN])]

    def plot(self) -> Any:
        """A matplotlib figure of the highest frequencies, with the cutoff."""
        from .results.plots import style

        shown = self._shown()
        title = f"Selection in {self.subsamples} halves of the rows"
        if not len(shown):
            return style.message(title, "No half selected any feature.")
        figure, (panel,) = style.new_figure(height=style.height_for(len(shown)))
        places = style.name_rows(panel, shown.index)
        entries = {}
        for needle, words, colour in ((True, "Needle", style.BLUE), (False, "Other", style.GREY)):
            if (own := shown["needle"].to_numpy() == needle).any():
                entries[words] = panel.barh(places[own], shown["frequency"][own], color=colour)
        line = panel.axvline(self.cutoff, color=style.VERMILION, linestyle="--")
        panel.set(xlim=(0, 1.01), xlabel="Share of the halves that select it", title=title)
        style.add_legend(figure, {**entries, f"Cutoff {self.cutoff:g}": line})
        return figure

    def __repr__(self) -> str:
        return f"<Stability: {len(self.stable)} stable features in {self.subsamples} halves>"
