"""Simulation studies: scenarios by methods by repetitions.

>>> study = qs.studies.run(["P2", "L8"], ["network", "lasso"], repetitions=200, n_jobs=-1)
>>> study.table
"""

from ..baselines.sample import Sample, Selection
from .methods import method
from .planting import planted
from .runner import run
from .scenarios import scenario
from .study import Study

__all__ = ["Sample", "Selection", "Study", "method", "planted", "run", "scenario"]
