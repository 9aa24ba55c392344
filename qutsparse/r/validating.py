"""Validation for R, whose new rows are called `newx` and `newy`."""

from typing import Any

from ..errors import InputError
from ..models.loading import load
from ..r_link.wire import Vector
from .objects import counted_from_one, r_object
from .rewording import NEW_ROWS, reworded
from .rows import with_rows


def validate(model: bytes, x: Any = None, y: Any = None, **options: Any) -> Vector:
    fit = counted_from_one(load(model))
    if x is None:
        return r_object(fit.validate(**options))
    try:
        x, y, options = with_rows(x, y, fit.response.name, options)
        return r_object(fit.validate(y, x, **options))
    except InputError as error:
        raise InputError(reworded(str(error), NEW_ROWS)) from error
