"""The results of a sparse network."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..kernels.activation import activate
from ..records import record
from .selection import SelectionResults


@record("network_effect")
@dataclass(frozen=True)
class NetworkEffect:
    """A plain network. Its last layer is linear."""

    layers: list[tuple[np.ndarray, np.ndarray]]
    activation: str

    @property
    def parameters(self) -> int:
        """Those of the first layer, which is the one that selects."""
        weights, biases = self.layers[0]
        return int(np.count_nonzero(weights)) + len(biases)

    def _forward(self, xt: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        values, slopes = xt, []
        for weights, biases in self.layers[:-1]:
            values, slope = activate(weights @ values + biases[:, None], self.activation == "relu")
            slopes.append(slope)
        weights, biases = self.layers[-1]
        return weights @ values + biases[:, None], slopes

    def values(self, xt: np.ndarray) -> np.ndarray:
        return self._forward(xt)[0]

    def slopes(self, xt: np.ndarray, weights: np.ndarray) -> np.ndarray:
        back = (weights / weights.sum())[None, None, :] * np.eye(len(self.layers[-1][0]))[..., None]
        for (matrix, _), slope in zip(self.layers[:0:-1], self._forward(xt)[1][::-1], strict=True):
            back = (matrix.T @ back) * slope
        return back.sum(axis=2) @ self.layers[0][0]


@record("network_results")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NetworkResults(SelectionResults):
    """A fitted network.

    Attributes:
        starts: How many starts were tried, of which `starts_agreeing` reached the best fit.
    """

    effect: NetworkEffect
    method: str
    starts: int
    starts_agreeing: int

    @property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(weights, biases) for each layer, in the user's units, with the live neurons only.

        Applied to the columns of `params`, with the activation between layers, they give the
        score apart from the covariates' part.
        """
        inputs = self.inputs
        layers = [(weights.copy(), biases.copy()) for weights, biases in self.effect.layers]
        scaled, biases = layers[0][0] / inputs.scale, layers[0][1]
        first = np.zeros((len(scaled), self.slopes.shape[1]))
        first[:, inputs.columns] = scaled
        layers[0] = (first, biases - scaled @ inputs.center)
        layers[-1] = (layers[-1][0], layers[-1][1] + self.offset)
        return layers

    @property
    def n_neurons(self) -> int:
        """The number of live neurons in the first layer."""
        return len(self.effect.layers[0][0])

    @property
    def first_layer(self) -> Any:
        """The live first-layer weights, as neurons x features, in the user's units."""
        weights, coding = self.layers[0][0], self.inputs.coding
        return pd.DataFrame(weights, columns=list(coding.labels)) if coding.named else weights

    def _title(self) -> str:
        return "Sparse Network Results"

    def _own_facts(self) -> list[tuple[str, Any]]:
        widths = [len(weights) for weights, _ in self.effect.layers[:-1]]
        return [
            ("Method", self.method),
            ("Activation", self.effect.activation),
            ("Neurons", ", ".join(map(str, widths if self.n_neurons else [0]))),
            ("Starts agreeing", f"{self.starts_agreeing} of {self.starts}"),
        ]

    def _selection_note(self) -> str:
        if self.method == "paper" and len(self.table) and self.threshold is not None:
            return (
                "The published method's rate of false alarms depends on the units of the response "
                "and can be far above alpha. The default method holds it near alpha."
            )
        return super()._selection_note()

    def _own_notes(self) -> list[str]:
        if self.method == "paper" or not len(self.table):
            return []
        notes = [
            "Strength is a needle's evidence as a multiple of what the threshold demands. Shape is "
            "nonlinear when a bend gains more than its extra weights would by chance."
        ]
        if any(self.table["acts_with"]):
            notes.append("Needles act together when the effect of one depends on the other.")
        return notes
