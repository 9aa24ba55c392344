from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "data"


@pytest.fixture
def growth(examples):
    """The example table, read by pandas alone."""
    return pd.read_csv(examples / "growth.csv", index_col=0)


@pytest.fixture
def write(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
