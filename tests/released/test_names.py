"""A program written against a release keeps working."""

import json
from pathlib import Path

import pytest

from tests.released.names import LANGUAGES

RELEASED = json.loads(Path(__file__).with_name("names.json").read_text())


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_released_name_keeps_its_parameters_and_defaults(language, request):
    if language == "R":
        request.getfixturevalue("in_r")
    now, broken = LANGUAGES[language](), []
    for name, released in (row[1:] for row in RELEASED if row[0] == language):
        end = next((k for k, one in enumerate(released) if one in ("*", "...")), len(released))
        if name not in now or now[name][:end] != released[:end] or set(released) - set(now[name]):
            broken.append(name)
    assert broken == []
