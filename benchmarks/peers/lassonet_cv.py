"""Time LassoNet with five folds on the problem in a folder. It needs lassonet alone.

Usage: python lassonet_cv.py FOLDER NEURONS RUNS
"""

import sys
import time
from pathlib import Path

import numpy as np
from lassonet import LassoNetRegressorCV

folder, neurons, runs = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
y = np.fromfile(folder / "y")
X = np.fromfile(folder / "x").reshape(-1, len(y)).T
seconds = []
for run in range(runs):
    model = LassoNetRegressorCV(hidden_dims=(neurons,), cv=5, verbose=0, torch_seed=run)
    start = time.perf_counter()
    model.fit(X, (y - y.mean()) / y.std())
    seconds.append(time.perf_counter() - start)
np.array(seconds).tofile(folder / "seconds")
np.asarray(model.best_selected_, dtype=float).tofile(folder / "coef")
