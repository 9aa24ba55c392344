"""The arguments of a model that describe its data."""

from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError
from ..families import FAMILIES, KINDS
from ..options import check_choice

_STUDY_ARGUMENTS = ("weights", "strata", "clusters")
# For each argument that only some families take, such as `status`, the names of those families.
OWNERS = {
    name: list(
        dict.fromkeys(k.family for k in KINDS.values() if name in (*k.arguments, *k.options))
    )
    for kind in KINDS.values()
    for name in (*kind.arguments, *kind.options)
    if name not in _STUDY_ARGUMENTS
}
ROW_ARGUMENTS = (*OWNERS, *_STUDY_ARGUMENTS)


@dataclass(frozen=True)
class DesignArguments:
    """The arguments that describe the data. Those in `ROW_ARGUMENTS` may name a column of exog."""

    family: str = "gaussian"
    status: Any = None
    unpenalized: Any = None
    adjust: str = "spline"
    groups: Any = None
    weights: Any = None
    strata: Any = None
    clusters: Any = None
    missing: str = "raise"
    background: Any = "auto"
    positive: Any = None
    normalize: str | None = None
    offset: Any = None
    trials: Any = None
    matched: Any = None
    entry: Any = None
    layer: str | None = None
    treatment: Any = None
    cause: Any = None
    prior: Any = None

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> "DesignArguments":
        """Pick these arguments out of those of a model's constructor."""
        return cls(
            **{own.name: arguments[own.name] for own in fields(cls) if own.name in arguments}
        )

    def check(self) -> None:
        check_choice("family", self.family, FAMILIES)
        check_choice("adjust", self.adjust, ("spline", "linear"))
        check_choice("missing", self.missing, ("raise", "drop", "impute"))
        if self.normalize is not None:
            check_choice("normalize", self.normalize, ("log_cpm", "clr"))
        if self.cause is not None and self.family != "cox":
            raise InputError(f"cause= belongs to family='cox', but the family is {self.family!r}.")
