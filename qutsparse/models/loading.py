"""Open a saved fit."""

import os
from typing import IO, Any

from ..errors import InputError
from ..fitted.finemapped import FineMapped
from ..fitted.selection import NetworkDetails, SelectedFit
from ..storage import archive
from ..storage.schema import SavedFit
from . import results
from .linear import SparseAdditive, SparseLinear
from .network import SparseNetwork
from .summary import SummaryResults
from .svm import SupportVectorMachine


def load(path: str | os.PathLike[str] | IO[bytes] | bytes) -> Any:
    """The results that `save` wrote, from a path, a binary file object or bytes.

    Raises:
        InputError: The file is truncated, is not a model, or comes from a newer release.
    """
    saved = archive.read(path)
    if isinstance(saved, FineMapped):
        return SummaryResults(**vars(saved))
    if not isinstance(saved, SavedFit):
        raise InputError("The file does not hold a qutsparse fit.")
    model, results_class = _classes_of(saved.fit)
    return results_class.of(saved.fit, saved.design and model.assemble(saved.design, saved.spec))


def _classes_of(fit: Any) -> tuple[Any, type[results.Results]]:
    if not isinstance(fit, SelectedFit):
        return SupportVectorMachine, results.SupportVectorResults
    if isinstance(fit.details, NetworkDetails):
        return SparseNetwork, results.NetworkResults
    if fit.details.df is None:
        return SparseLinear, results.LinearResults
    return SparseAdditive, results.AdditiveResults
