"""A survival status that is written in words, or that holds several kinds of event."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..values import label_codes, parse_numbers, sorted_labels
from ..wording import listed

# Words for an event, by its kind.
_DEATH = {"dead", "deceased", "died", "death"}
_RELAPSE = {"relapse", "relapsed", "recurred", "recurrence"}
_PROGRESSION = {"progressed", "progression"}
_KINDS = (_DEATH, _RELAPSE, _PROGRESSION)
_NO_EVENT = "alive living survived censor censored noevent eventfree diseasefree relapsefree"
_WORDS = {
    **dict.fromkeys([*_DEATH, *_RELAPSE, *_PROGRESSION, "event", "failed", "failure", "true"], 1.0),
    **dict.fromkeys([*_NO_EVENT.split(), "norecurrence", "progressionfree", "false"], 0.0),
}
_ANSWERS = ("yes", "no")
_NEGATIONS = {"no", "not", "non", "never", "without", "free"}
_NUMBERED = re.compile(r"\s*(\d+)\s*[:=]\s*[^\W\d].*")  # such as 1:DECEASED


def as_status(values: pd.Series) -> pd.Series:
    """Recode a status as 1 for an event and 0 for censoring. Numbers are left as they are."""
    if values.dtype.kind in "biuf":
        return values
    cells = values.astype(object)
    labels = pd.Series(cells.dropna().unique(), dtype=object)
    codes = dict(zip(labels, parse_numbers(labels), strict=True))
    for label in labels[pd.isna(list(codes.values()))]:
        codes[label] = _code_of(str(label), values.name)
    if unknown := [label for label, code in codes.items() if code is None]:
        raise InputError(
            f"status holds {listed(unknown)}, which could mean an event or none. Give 1 for an "
            "event and 0 for censoring, or words such as 'dead' and 'alive'. If they are kinds of "
            "event, say which is of interest with cause=."
        )
    words = {_bare(label) for label in labels}
    if sum(bool(words & kind) for kind in _KINDS) > 1:
        events = [label for label, code in codes.items() if code == 1]
        raise InputError(
            f"status holds several kinds of event: {listed(events)}. Say which is of interest "
            "with cause=, or give 1 for each if the first event of any kind is meant."
        )
    return cells.map(codes).astype(float)


def split_causes(values: pd.Series, cause: Any) -> tuple[pd.Series, pd.Series]:
    """Split a status with several kinds of event into two columns.

    The first is 1 for an event of `cause`. The second numbers the other causes from 1. Both are 0
    in the other rows.
    """
    values = values.convert_dtypes()
    labels = sorted_labels(values)
    numbers = parse_numbers(pd.Series(labels, dtype=object))
    censored = np.array(
        [
            _code_of(str(label), values.name) == 0 if np.isnan(number) else number == 0
            for label, number in zip(labels, numbers, strict=True)
        ],
        bool,
    )
    events = [label for label, none in zip(labels, censored, strict=True) if not none]
    place = label_codes(pd.Series([cause]), labels)[0] if np.isscalar(cause) else -1
    if not place >= 0 or censored[int(place)]:
        fault = "means censoring" if place >= 0 else "never occurs"
        raise InputError(
            f"cause={cause!r} {fault}. The kinds of event in status are {listed(events) or 'none'}."
        )
    if not censored.any():
        warn_of_data(
            f"status holds {listed(labels)}, and each is taken for a kind of event. If one of them "
            "means censoring, write it as 0 or as 'censored'."
        )
    own = np.arange(len(labels)) == place
    others = ~censored & ~own
    codes = np.nan_to_num(label_codes(values, labels), nan=-1).astype(int)
    status = np.append(own, np.nan)[codes]
    competing = np.append(others * others.cumsum(), np.nan)[codes]
    return pd.Series(status, values.index, name=values.name), pd.Series(competing, values.index)


def _code_of(label: str, heading: object) -> float | None:
    """The status that a label stands for in the column `heading`, or None if that is unclear."""
    if numbered := _NUMBERED.fullmatch(label):
        return float(numbered[1])
    if _bare(label) in _ANSWERS:
        meaning = _meaning_of_yes(heading)
        if meaning is None:
            return None
        return meaning if _bare(label) == "yes" else 1 - meaning
    return _WORDS.get(_bare(label))


def _meaning_of_yes(heading: object) -> float | None:
    """It is an event under "relapsed", and none under "alive".

    A negated heading is unclear: "relapse-free survival" may mark either.
    """
    if _NEGATIONS.intersection(_words(heading)):
        return None
    meanings = {_WORDS.get(word) for word in [_bare(heading), *_words(heading)]} - {None}
    return meanings.pop() if len(meanings) == 1 else None


def warn_of_reversed_status(values: pd.Series, heading: str) -> None:
    """A 1 or True is always an event, though a heading such as "alive" suggests otherwise."""
    if values.dtype.kind in "biuf" and _meaning_of_yes(heading) == 0:
        warn_of_data(
            f"In the status {heading!r}, 1 or True is taken for an event. If it means that there "
            "was none, turn the column round."
        )


def _words(text: object) -> list[str]:
    return re.findall(r"[a-z]+", str(text).casefold())


def _bare(text: object) -> str:
    return "".join(_words(text))
