"""Rewrite the content of an older file, before any of it becomes an object."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_NO_FINDINGS = "This model was saved before findings existed. They need a new fit."


def _record(tag: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"record": tag, "fields": fields}


def _from_version_1(content: Any) -> Any:
    """Split a fit into its parts and its model, and tag each response by its family.

    In version 1 a fit was one flat record that held its model, and a response named its family in a
    field.
    """
    if not isinstance(content, dict) or not content.get("record", "").endswith("_results"):
        return content
    tag = content["record"]
    fit = content["fields"]
    model = (fit.pop("model") or _record("", {}))["fields"]

    def gather(part: str, names: str) -> dict[str, Any]:
        return _record(part, {name: fit.pop(name) for name in names.split() if name in fit})

    design = [model["design"]["fields"]] if model else []
    for fields in design:
        fields["matrix"] = _record("dense", {"values": fields.pop("xt")})
    for fields in (fit, *design):
        own = fields["response"]["fields"] | {"weights": fields["rows"]["fields"]["weights"]}
        if status := own.pop("status"):
            own["extras"] = {"dict": [["status"], [status]]}
        fields["response"] = _record(own.pop("family"), own)
    if tag == "network_results":
        fit["details"] = gather("network_details", "method starts starts_agreeing")
    elif tag != "svm_results":
        fit["details"] = gather("penalty_details", "penalty loss gap path size exact df")
    if "details" in fit:
        fit["predictor"] = gather("predictor", "inputs effect offset covariate_coef")
        fit["in_sample"] = gather(
            "in_sample", "used_values scores residuals deviance null_deviance"
        )
        fit["remarks"] = {"tuple": [_NO_FINDINGS]}
        tag = "selection"
    return _record("saved_fit", {"fit": _record(tag, fit), **model})


def _records(content: Any, *tags: str) -> Iterator[dict[str, Any]]:
    """The fields of each record with one of these tags."""
    if isinstance(content, dict):
        if content.get("record") in tags:
            yield content["fields"]
        content = list(content.values())
    for part in content if isinstance(content, list) else ():
        yield from _records(part, *tags)


_LABEL = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,()'"]+"""
_NAMED_ROWS = re.compile(rf" \(rows (?:{_LABEL})(?:, (?:{_LABEL}))*(?: and [\d,]+ more)?\)")


def _from_version_2(content: Any) -> Any:
    """Take the samples' names out of notes, and drop a probability that was stored twice.

    In version 2, findings given a background repeated their probability as `given_background`.
    """
    for fields in _records(content, "confidence"):
        if fields.pop("with_background"):
            fields["sets"]["fields"]["given_background"] = None
    for fields in _records(content, "selection", "design"):
        if "notes" in fields:
            fields["notes"]["tuple"] = [_NAMED_ROWS.sub("", n) for n in fields["notes"]["tuple"]]
    return content


# The entry under k rewrites version k as version k + 1.
MIGRATIONS: dict[int, Callable[[Any], Any]] = {1: _from_version_1, 2: _from_version_2}
FORMAT_VERSION = len(MIGRATIONS) + 1
