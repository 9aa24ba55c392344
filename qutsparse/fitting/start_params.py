"""Read a network that the user gives as a start."""

from typing import Any

import numpy as np

from ..design.design import Design
from ..errors import InputError


def read_start(
    given: Any, design: Design, hidden: tuple[int, ...] | None
) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """The layers on the standardised columns, or None if they have no neuron to start from."""
    try:
        layers = [(np.array(w, dtype=float), np.array(b, dtype=float).ravel()) for w, b in given]
    except (TypeError, ValueError) as error:
        raise InputError(
            "start_params must be a list of (weights, biases), one for each layer, as res.layers "
            "gives."
        ) from error
    depth = max(len(layers), 2) if hidden is None else len(hidden) + 1
    if len(layers) != depth:
        raise InputError(f"start_params needs {depth} layers with the output, not {len(layers)}.")
    width = int(design.coding.offsets[-1])
    for k, (weights, biases) in enumerate(layers):
        weights = np.atleast_2d(weights)
        shape = (design.response.outputs if k == depth - 1 else len(weights), width)
        if weights.shape != shape or len(biases) != shape[0]:
            raise InputError(
                f"Layer {k + 1} of start_params needs weights of shape {shape} and {shape[0]} "
                f"biases, not {weights.shape} and {len(biases)}."
            )
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise InputError(f"Layer {k + 1} of start_params has a missing or infinite value.")
        if hidden is not None and k < len(hidden) and len(weights) > hidden[k]:
            raise InputError(
                f"Layer {k + 1} of start_params has {len(weights)} neurons, but hidden allows "
                f"{hidden[k]}."
            )
        layers[k] = (weights, biases)
        width = len(weights)
    if not all(len(weights) for weights, _ in layers):
        return None
    first = layers[0][0][:, design.columns]
    return [(first * design.scale, layers[0][1] + first @ design.center), *layers[1:]]
