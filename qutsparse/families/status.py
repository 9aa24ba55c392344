"""A survival status that is written in words."""

import re

import pandas as pd

from ..errors import InputError
from ..values import parse_numbers
from ..wording import listed

_EVENT = "dead deceased died death event relapse relapsed recurred recurrence progressed"
_NO_EVENT = "alive living survived censored noevent eventfree diseasefree relapsefree norecurrence"
_WORDS = {
    **dict.fromkeys([*_EVENT.split(), "progression", "failed", "failure", "true"], 1.0),
    **dict.fromkeys([*_NO_EVENT.split(), "progressionfree", "false"], 0.0),
}
_ANSWERS = {"yes": 1.0, "no": 0.0}
_NUMBERED = re.compile(r"\s*(\d+)\s*[:=]\s*[^\W\d].*")  # such as 1:DECEASED


def as_status(values: pd.Series) -> pd.Series:
    """1 for an event and 0 for censoring. Numbers are left as they are."""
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
            "event and 0 for censoring, or words such as 'dead' and 'alive'."
        )
    return cells.map(codes).astype(float)


def _code_of(label: str, heading: object) -> float | None:
    if numbered := _NUMBERED.fullmatch(label):
        return float(numbered[1])
    if _bare(label) in _ANSWERS:
        # "Yes" is an event under the heading "relapsed", and none under "alive".
        meanings = {_WORDS.get(word) for word in [_bare(heading), *_words(heading)]} - {None}
        if meanings == {1.0}:
            return _ANSWERS[_bare(label)]
        return 1 - _ANSWERS[_bare(label)] if meanings == {0.0} else None
    return _WORDS.get(_bare(label))


def _words(text: object) -> list[str]:
    return re.findall(r"[a-z]+", str(text).casefold())


def _bare(text: object) -> str:
    return "".join(_words(text))
