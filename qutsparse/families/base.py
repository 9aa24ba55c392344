"""The base class of every family, which joins the interfaces that the rest of the package uses."""

from typing import Self

import numpy as np

from .outliers import Outliers
from .prediction import Prediction
from .simulation import Simulation
from .variance import Variance


class Response(Variance, Prediction, Outliers, Simulation):
    """A response in its family. A caller that needs only one of the parts asks for that part."""

    def at(self, scores: np.ndarray) -> Self:
        """The response with the maximum-likelihood `parameters` at these scores, if it has any."""
        return self

    def estimated(self, columns: np.ndarray) -> Self:
        """The response with any `parameters` of its deviance fitted jointly with these columns."""
        return self

    def working(self, columns: np.ndarray) -> "Response":
        """The working likelihood for selection, with the overdispersion that `columns` leave."""
        return self
