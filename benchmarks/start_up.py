"""The seconds that a new process takes to import the package, fit 100 x 50 and give the summary.

The families take turns with one cache of compiled code, which starts empty.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from .tables import print_header, print_row

PROGRAM = """
import numpy as np, qutsparse as qs
rng = np.random.default_rng(0)
X = rng.standard_normal((100, 50))
y = abs(X[:, 0] - X[:, 1]) + 2 * X[:, 2] + 0.5 * rng.standard_normal(100)
qs.SparseNetwork({}).fit().summary().as_text()
"""
ARGUMENTS = {
    "gaussian": "y, X",
    "binomial": "y > 1, X, family='binomial'",
    "cox": "np.exp(y), X, family='cox', status=np.ones(100)",
}


def seconds_of(program, cache):
    command = [sys.executable, "-c", program]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    start = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    print_header("Family", "First, s", "Later, s")
    with tempfile.TemporaryDirectory() as cache:
        for family, arguments in ARGUMENTS.items():
            program = PROGRAM.format(arguments)
            first, *later = (seconds_of(program, cache) for _ in range(1 + runs))
            print_row(family, f"{first:.0f}", f"{np.median(later):.1f}")


if __name__ == "__main__":
    main()
