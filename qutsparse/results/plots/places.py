"""Each finding's place on the genome against that of its response, as for an eQTL study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...errors import InputError
from ...wording import listed
from .style import BLUE, GREY, VERMILION, add_legend, dots, label, message, new_figure

_TITLE = "Where the findings lie"
_NEAR = 0.005  # of the genome's length
_IN_A_NAME = r"^(?:chr)?([^\W_]+)[:_](\d+)"


def plot_places(findings: pd.DataFrame, places: pd.DataFrame) -> Figure:
    if findings.empty:
        return message(_TITLE, "There is no finding.")
    of_responses = _tidy(places[["chromosome", "position"]]).dropna()
    of_responses = of_responses[~of_responses.index.duplicated()]
    of_features = _tidy(_of_features(findings))
    known = findings["response"].astype(str).isin(of_responses.index.astype(str)).to_numpy()
    if not known.any():
        raise InputError(
            f"The places lack every response, such as {listed(findings['response'], 3)}."
        )

    both = pd.concat([of_responses, of_features])
    lengths = both.groupby("chromosome")["position"].max()
    lengths = lengths[sorted(lengths.index, key=lambda name: (not name.isdigit(), name.zfill(9)))]
    starts = lengths.cumsum() - lengths

    def along(sites: pd.DataFrame) -> np.ndarray:
        return starts[sites["chromosome"]].to_numpy() + sites["position"].to_numpy()

    x = along(of_features[known])
    y = along(of_responses.rename(index=str).loc[findings["response"][known].astype(str)])
    near = np.abs(x - y) < _NEAR * lengths.sum()
    figure, [panel] = new_figure(width=6.6, height=6.9)
    entries = {
        f"Near the response's own place ({near.sum():,})": dots(
            panel, x[near], y[near], color=VERMILION
        ),
        f"Elsewhere ({np.sum(~near):,})": dots(panel, x[~near], y[~near], color=BLUE),
    }
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(starts + lengths / 2, [label(name, 5) for name in starts.index], fontsize=7)
        axis.set_ticks(starts, minor=True)
    panel.tick_params(which="both", length=0)
    panel.grid(which="minor", color=GREY, linewidth=0.3)
    panel.set(xlim=(0, lengths.sum()), ylim=(0, lengths.sum()), title=_TITLE)
    panel.set(xlabel="The finding's leading feature, by chromosome", ylabel="The response")
    add_legend(figure, entries)
    return figure


def _of_features(findings: pd.DataFrame) -> pd.DataFrame:
    if "position" in findings:
        return findings[["chromosome", "position"]]
    sites = findings["feature"].astype(str).str.extract(_IN_A_NAME)
    if len(unknown := findings["feature"][sites[0].isna()]):
        raise InputError(
            f"The place of {listed(unknown, 3)} is unknown. Give genotypes with a .bim, or name "
            "each feature by its place, as in chr4_1200 or 4:1200."
        )
    return sites.set_axis(["chromosome", "position"], axis=1)


def _tidy(sites: pd.DataFrame) -> pd.DataFrame:
    """The sites with one spelling for each chromosome, so that chr04, 04 and 4 agree."""
    names = sites["chromosome"].convert_dtypes().astype("string")
    names = names.str.replace(r"(?i)^(chr)?0*(?=.)", "", regex=True).astype(object)
    return sites.assign(chromosome=names, position=pd.to_numeric(sites["position"]).astype(float))
