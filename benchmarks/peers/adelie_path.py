"""Time adelie's path on the problem in a folder. It needs adelie alone, in any environment.

Usage: python adelie_path.py FOLDER GROUP_SIZE RUNS
"""

import sys
import time
from pathlib import Path

import adelie
import numpy as np

folder, size, runs = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
y, lams = np.fromfile(folder / "y"), np.fromfile(folder / "lams")
X = np.fromfile(folder / "x").reshape(-1, len(y)).T
seconds = []
for _ in range(1 + runs):
    start = time.perf_counter()
    state = adelie.grpnet(
        X,
        adelie.glm.gaussian(y),
        groups=np.arange(0, X.shape[1], size),
        lmda_path=lams,
        early_exit=False,
        progress_bar=False,
    )
    seconds.append(time.perf_counter() - start)
np.array(seconds[1:]).tofile(folder / "seconds")
state.betas.toarray().tofile(folder / "coef")
