"""One file for each kind of outcome. `Response` is the interface that the rest of the code uses."""

from .base import Response
from .binomial import Binomial
from .cox import Cox
from .gaussian import Gaussian
from .multinomial import Multinomial

FAMILIES: dict[str, type[Response]] = {
    kind.family: kind for kind in (Gaussian, Binomial, Multinomial, Cox)
}
