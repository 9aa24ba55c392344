import os
from pathlib import Path

import pytest

import qutsparse as qs


@pytest.fixture(scope="session")
def public_data():
    """A function from the name of a public data file to its path. It skips if there is none."""
    folder = os.environ.get("QUTSPARSE_DATA")

    def locate(name):
        if not folder or not (Path(folder) / name).is_file():
            pytest.skip(f"needs {name} in the folder named by QUTSPARSE_DATA")
        return (Path(folder) / name).resolve()

    return locate


@pytest.fixture(scope="session")
def riboflavin(public_data):
    """`(y, X)`, shared between tests: copy before changing."""
    public_data("riboflavin.RData")
    return qs.datasets.load_riboflavin()
