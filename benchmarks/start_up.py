"""The cost of a new process: the first fit ever, and import plus a small fit afterwards.

The targets are 10 s and 1.5 s. A summary also needs the findings, and statsmodels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from .tables import milliseconds, print_header, print_row

IMPORTS = "import numba, pandas, scipy.linalg, scipy.sparse, scipy.special"
FIT = """
import numpy as np, qutsparse as qs
X = np.random.default_rng(0).standard_normal((100, 50))
y = abs(X[:, 0] - X[:, 1]) + X[:, 2] + 0.5 * np.random.default_rng(1).standard_normal(100)
qs.{}
"""
MODELS = {
    "network": "SparseNetwork(y, X).fit()",
    "network, with its summary": "SparseNetwork(y, X).fit().summary().as_text()",
    "paper": "SparseNetwork(y, X, method='paper').fit()",
    "lasso": "SparseLinear(y, X).fit()",
    "support vector machine": "SupportVectorMachine(y > 1, X).fit()",
}


def seconds_of(code, cache):
    environment, start = os.environ | {"NUMBA_CACHE_DIR": cache}, time.perf_counter()
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    print_header("Model", "First ever, s", "Later, ms", "The imports, ms", "Ratio")
    for name, model in MODELS.items():
        with tempfile.TemporaryDirectory() as cache:
            first = seconds_of(FIT.format(model), cache)
            pairs = [
                [seconds_of(code, cache) for code in (FIT.format(model), IMPORTS)]
                for _ in range(runs)
            ]
        ours, imports = np.transpose(pairs)
        ratio = np.median(ours) / np.median(imports)
        print_row(name, f"{first:.0f}", milliseconds(ours), milliseconds(imports), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
