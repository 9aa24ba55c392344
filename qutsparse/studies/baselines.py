"""The baselines as methods of a study."""

from dataclasses import dataclass

import numpy as np

from ..baselines.comparing import BUILT_IN
from ..baselines.rule import Task
from ..baselines.sample import Sample, Selection
from ..design.arguments import DesignArguments
from ..design.build import build_design
from ..kernels.threads import serial_blas

_KIND_OF_LABEL = {label: kind for kind in BUILT_IN.values() for label in kind.labels}


@dataclass(frozen=True)
class BaselineMethod:
    """The baseline with this label: call it with a sample."""

    name: str

    def __post_init__(self) -> None:
        _KIND_OF_LABEL[self.name]().prepare()  # without R, stop before any run

    def __call__(self, sample: Sample) -> Selection:
        baseline = _KIND_OF_LABEL[self.name]()
        design = build_design(sample.y, sample.X, DesignArguments(**sample.arguments))
        with serial_blas():
            rules = baseline.fit(Task(design, design, seed=sample.seed, n_jobs=1))
        rule = rules[baseline.labels.index(self.name)]
        chosen = set(rule.needles)
        support = np.array([name in chosen for name in design.coding.names])
        if sample.X_new is None:
            return Selection(support)
        return Selection(support, design.response.mean(rule.scores(sample.X_new)).T)
