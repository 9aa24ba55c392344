"""R objects held by rpy2, as pandas and NumPy objects."""

from typing import Any

from .session import r_session


def to_python(value: Any) -> Any:
    """An R data frame, matrix, factor or vector as its pandas or NumPy counterpart."""
    with r_session() as robjects:
        from rpy2.robjects import pandas2ri

        return (robjects.default_converter + pandas2ri.converter).rpy2py(value)
