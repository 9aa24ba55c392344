import pytest

from qutsparse.r_link.session import r_session


@pytest.fixture
def r(needs_r):
    """The embedded R, with the R package's functions attached."""
    import qutsparse as qs

    qs.r.attach()
    with r_session() as robjects:
        yield robjects
