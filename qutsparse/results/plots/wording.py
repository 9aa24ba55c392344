"""What the figures call a fit's score and its outputs."""

from ...design.response import Response
from .style import label

NO_NEEDLES = "No feature cleared the penalty, so there is nothing to draw."


def score_name(response: Response) -> str:
    """The quantity that a selecting model adds up, ready to draw."""
    if response.family == "binomial":
        return f"log-odds of {label(response.name, 20)} = {label(response.classes[1], 20)}"
    names = {"multinomial": "class score", "cox": "log relative hazard"}
    return names.get(response.family) or label(response.name)
