"""A family, which brings together what each part of the package needs of it."""

from typing import Self

import numpy as np

from .outliers import Outliers
from .prediction import Prediction
from .simulation import Simulation
from .variance import Variance


class Response(Variance, Prediction, Outliers, Simulation):
    """A response in its family. A caller that needs only one of the parts asks for that part."""

    def at(self, scores: np.ndarray) -> Self:
        """With the `parameters` that suit these scores best."""
        return self

    def estimated(self, columns: np.ndarray) -> Self:
        """With any `parameters` that the deviance needs, fitted jointly with these columns."""
        return self

    def working(self, columns: np.ndarray) -> "Response":
        """The likelihood for selection, which allows for the noise that these columns leave."""
        return self
