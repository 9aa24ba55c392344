"""One file for each kind of outcome. `Response` is the interface that the rest of the code uses."""

from .base import Response
from .binomial import Binomial
from .cox import Cox
from .gaussian import Gaussian
from .matched import Matched
from .multinomial import Multinomial
from .negative_binomial import NegativeBinomial
from .ordinal import Ordinal
from .poisson import Poisson
from .trials import Trials

FAMILIES: dict[str, type[Response]] = {
    kind.family: kind
    for kind in (Gaussian, Binomial, Multinomial, Cox, Poisson, NegativeBinomial, Ordinal)
}
# Each of these takes its family's place when the argument of its name is given.
VARIANTS: dict[str, type[Response]] = {"trials": Trials, "matched": Matched}
KINDS = FAMILIES | VARIANTS
