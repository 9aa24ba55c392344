"""What `fit_many` found."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ... import errors
from ...fitted.confidence import Confidence
from ...thresholds.screening import Tally, q_values
from ...wording import listed
from .job import Outcome


@dataclass(frozen=True, eq=False)
class ManyFits:
    """What `fit_many` found.

    Attributes:
        responses: A row for each response that was tested, with the family-wise `p_value` of its
            strongest feature, its `q_value` among the responses, and whether it is `reported`.
        findings: A row for each `response` and finding, whose leading member is `feature`.
        table: A row for each `response` and needle (`feature`), with the columns of a fit's table.
        needles: For each response that was tested, its needles, strongest first.
        failed: For each of the others, why.
        warnings: Each distinct warning, with the responses that gave it.
    """

    responses: pd.DataFrame
    findings: pd.DataFrame
    table: pd.DataFrame
    needles: dict[Any, list[Any]]
    failed: dict[Any, str]
    warnings: dict[str, list[Any]]

    def plot(self, places: pd.DataFrame) -> Any:
        """A matplotlib figure of each finding's place on the genome against its response's.

        `places` is indexed by response, and has each one's `chromosome` and `position`. A feature's
        place is that in its .bim, or else in its name, as in chr4_1200.
        """
        from ...results.plots.places import plot_places

        return plot_places(self.findings, places)

    def __repr__(self) -> str:
        return (
            f"<ManyFits: {self.responses['reported'].sum():,} of {len(self.responses):,} responses "
            f"have needles, with {len(self.findings):,} findings; {len(self.failed)} failed>"
        )


def tally_of(outcome: Outcome) -> Tally:
    return Tally(outcome["exceeding"], outcome["draws"])


def gathered(names: list[Any], tests: dict[int, Outcome], fits: dict[int, Outcome]) -> ManyFits:
    """Combine every response's test and fit into one result, with the q-values among responses."""
    both = {names[place]: test | fits.get(place, {}) for place, test in tests.items()}
    failed = {name: own["error"] for name, own in both.items() if "error" in own}
    if len(failed) == len(both) > 1 and len(causes := set(failed.values())) == 1:
        raise errors.InputError(causes.pop())  # the fault of the features or of an argument
    noted = _warn(both, failed)

    tested = {name: tally_of(own).p_value for name, own in both.items() if "draws" in own}
    responses = pd.DataFrame({"p_value": pd.Series(tested, dtype=float)}).rename_axis("response")
    responses["q_value"] = q_values(responses["p_value"].to_numpy())
    responses = responses.drop(index=list(failed), errors="ignore")
    tables = {name: own["table"] for name, own in both.items() if "table" in own}
    findings = {name: both[name]["findings"] for name, own in tables.items() if len(own)}
    needles: dict[Any, list[Any]] = {
        name: tables[name].index.tolist() if name in tables else [] for name in responses.index
    }
    responses["reported"] = np.array([len(own) > 0 for own in needles.values()], bool)
    no_table = pd.DataFrame(columns=["importance", "direction", "slope", "stand_ins"])
    return ManyFits(
        responses=responses,
        findings=_stacked(findings, Confidence.of_nothing().frame([])),
        table=_stacked(tables, no_table),
        needles=needles,
        failed=failed,
        warnings=noted,
    )


def _stacked(frames: dict[Any, pd.DataFrame], empty: pd.DataFrame) -> pd.DataFrame:
    filled = [own for own in frames.values() if len(own)] or [*frames.values(), empty][:1]
    table = pd.concat(filled).rename_axis("feature").reset_index()
    owners = [name for name, own in frames.items() for _ in range(len(own))]
    table.insert(0, "response", pd.Series(owners, dtype=None if owners else object))
    return table


def _warn(outcomes: dict[Any, Outcome], failed: dict[Any, str]) -> dict[str, list[Any]]:
    """Warn once of each kind, and give each text with the responses that it is about."""
    noted = defaultdict(list)
    kinds: dict[str, dict[str, None]] = defaultdict(dict)
    for name, outcome in outcomes.items():
        for kind, text in outcome["warnings"]:
            noted[text].append(name)
            kinds[kind][text] = None
    for kind, (first, *others) in kinds.items():
        more = f" See warnings for {len(others)} more." * bool(others)
        text = f"For {listed(noted[first], 3)}: {first}{more}"
        warnings.warn(text, getattr(errors, kind), stacklevel=errors.callers_level())
    if failed:
        name = next(iter(failed))
        text = f"{len(failed)} of {len(outcomes)} responses failed. {name!r}: {failed[name]}"
        warnings.warn(text, RuntimeWarning, stacklevel=errors.callers_level())
    return dict(noted)
