import os

import pytest

from qutsparse.r.probe import probe
from qutsparse.r.session import r_session


@pytest.fixture(scope="session")
def needs_r():
    if fault := probe().fault:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(fault))


@pytest.fixture
def r(needs_r):
    """The embedded R, with the R package's functions attached."""
    import qutsparse as qs

    qs.r.attach()
    with r_session() as robjects:
        yield robjects
