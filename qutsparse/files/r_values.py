"""The objects in an RData or RDS file, in the form in which the R package sends its own."""

import warnings
from typing import Any

import numpy as np

from ..errors import InputError
from ..r_link import wire
from ..r_link.wire import Vector

_CODE = ("LANG", "CLO", "ENV")  # a classed list that holds one of these is a fitted model
_WHOLE = {"LGL": wire.LOGICAL, "INT": wire.INTEGER}


def read_vectors(content: bytes) -> tuple[Vector | None, list[str]]:
    """The data in a file, and the kinds of the functions, models and the like that are left out.

    The objects of an RData file come as a named list.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rdata warns of what it cannot tell from the bytes alone
        parsed = _parse(content)
    left_out: list[str] = []
    return _vector(parsed.object, left_out), left_out


def _parse(content: bytes) -> Any:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    def sequence(state: Any) -> Any:
        """rdata's own leaves the last two values off a falling one, such as 6:1."""
        count, first, step = map(int, state.value)
        info = DEFAULT_ALTREP_MAP[b"compact_intseq"](state)[0]
        return info, (first + step * np.arange(count)).astype(np.int32)

    try:
        return parse_data(
            content, altrep_constructor_dict={**DEFAULT_ALTREP_MAP, b"compact_intseq": sequence}
        )
    except (NotImplementedError, ValueError) as error:
        if "RObjectType" not in str(error):
            raise
        raise InputError(
            "It holds an R object that only R can read, such as a fitted model with its "
            "environments. In R, save the table alone with saveRDS()."
        ) from error


def _vector(node: Any, left_out: list[str]) -> Vector | None:
    kind = node.info.type.name
    if kind == "NILVALUE":
        return None
    if kind == "LIST":
        items = _pairs(node)
        values = [_vector(item, left_out) for item in items.values()]
        return Vector(wire.LIST, values, {"names": Vector(wire.STRING, list(items))})
    own = {name: _vector(item, []) for name, item in _pairs(node.attributes).items()}
    attributes = {name: value for name, value in own.items() if value is not None}
    classes = attributes["class"].values if "class" in attributes else []
    if kind in _WHOLE:
        whole = np.ma.filled(node.value.astype(np.int32), wire.NA_INTEGER)
        return Vector(_WHOLE[kind], whole, attributes)
    if kind == "REAL":
        return wire.doubles(np.array(np.ma.getdata(node.value), dtype=float), attributes)
    if kind == "STR":
        return Vector(wire.STRING, list(map(_text, node.value)), attributes)
    if kind == "VEC" and not (classes and any(p.info.type.name in _CODE for p in node.value)):
        return Vector(wire.LIST, [_vector(part, left_out) for part in node.value], attributes)
    kinds = {"CLO": "function", "CPLX": "complex"}
    left_out.append(classes[0] if classes else kinds.get(kind, "code"))
    return None


def _pairs(node: Any) -> dict[str, Any]:
    """The items of a pairlist, by their tags."""
    found: dict[str, Any] = {}
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag and (node.tag.referenced_object or node.tag)
        name = _text(symbol.value) if symbol else None
        item, node = node.value
        found[name or f"x{len(found) + 1}"] = item
    return found


def _text(node: Any) -> str | None:
    from rdata.parser import CharFlags

    if node.value is None:
        return None
    return wire.text_of(node.value, latin1=bool(node.info.gp & CharFlags.LATIN1))
