import io
import subprocess
import sys

import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.atomic import replacing


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020-01", periods=80, freq="M", name="month"),
        pd.period_range("2020Q1", periods=80, freq="Q"),
        pd.interval_range(0, 80),
        pd.timedelta_range("1D", periods=80, freq="D"),
        pd.CategoricalIndex([*"ba" * 40], ["b", "a"], ordered=True),
    ],
)
def test_row_labels_come_back_whole(index, genes):
    res = qs.SparseLinear(*(own.set_axis(index) for own in genes)).fit()
    res.save(saved := io.BytesIO(), remove_data=False)
    pd.testing.assert_index_equal(qs.load(saved.getvalue()).resid.index, index)


def test_the_next_save_clears_what_a_killed_one_left(tmp_path):
    target = tmp_path / "model.zip"
    code = (
        "import os, sys\nfrom qutsparse.atomic import replacing\n"
        "with replacing(sys.argv[1]):\n    os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", code, target], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(target) as first:
        first.write_text("first")
        with replacing(target) as second:  # a live writer's file is no leftover
            second.write_text("second")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "first"
