"""Stored results stay as they are."""

import json
from pathlib import Path

import pytest

from tests.released.cases import SETS

STORED = {name: json.loads(Path(__file__).with_name(f"{name}.json").read_text()) for name in SETS}


@pytest.mark.parametrize(("source", "case"), [(name, case) for name in SETS for case in SETS[name]])
def test_a_result_has_not_moved(source, case):
    # A network's optimum is flat, so rounding moves its predictions more.
    tolerance = 5e-3 if "SparseNetwork" in case else 2e-5
    assert list(SETS[source][case]()) == pytest.approx(STORED[source][case], tolerance, tolerance)
