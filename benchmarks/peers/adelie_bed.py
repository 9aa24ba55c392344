"""Print the seconds of adelie's default lasso path on a .bed, apart from converting the file.

Usage: python adelie_bed.py BED RESPONSE THREADS MOST_SECONDS
"""

import sys
import time

import adelie
import numpy as np
from bed_reader import open_bed

path, y, threads = sys.argv[1], np.fromfile(sys.argv[2]), int(sys.argv[3])
bed, parts = open_bed(path), []
for start in range(0, bed.sid_count, 20_000):
    handler = adelie.io.snp_unphased(f"{path}.{start}.snpdat")
    handler.write(bed.read(np.s_[:, start : start + 20_000], "int8", "F"), n_threads=threads)
    parts.append(adelie.matrix.snp_unphased(handler, n_threads=threads, dtype=np.float32))
X, start = adelie.matrix.concatenate(parts, axis=1), time.perf_counter()
state = adelie.grpnet(
    X,
    adelie.glm.gaussian(y.astype(np.float32)),
    n_threads=threads,
    progress_bar=False,
    exit_cond=lambda state: time.perf_counter() - start > float(sys.argv[4]),
)
print(time.perf_counter() - start, len(state.lmdas))
