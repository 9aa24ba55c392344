"""Held-out loss on eleven real data sets, in five folds repeated three times.

The peers are cv.glmnet's lasso and ridge at lambda.min, and ranger, on the same folds. They run in
the Rscript that QUTSPARSE_PEERS names. The target is a geometric mean of at most 1 over the lasso,
and no set above 1.2.
"""

import warnings

import numpy as np
from joblib import Parallel, delayed

import qutsparse as qs
from qutsparse.design.folds import make_folds

from . import matrices
from .runs import study_parser
from .tables import print_header, print_row
from .timing import run_r_peer

SETS = [
    *("riboflavin", "gasoline", "wheat", "bardet", "concrete", "alon", "khan", "golub"),
    *("hess_pcr", "nki70", "sorlie_survival"),
]
FOLDS = 5
METHODS = ("Averaged", "Plain", "cv.glmnet", "Ridge", "ranger")


def model_of(name):
    (family, columns), table = matrices.TABLES[name], matrices.table(name)
    status = table["event"].to_numpy() if family == "cox" else None
    y = table[columns[0]].to_numpy()
    return qs.SparseNetwork(y, matrices.features(name), family=family, status=status)


def held_rows(model, arguments):
    folds = (make_folds(model.design, FOLDS, arguments.seed + k) for k in range(arguments.runs))
    return np.array([own == fold for own in folds for fold in range(FOLDS)])


def ours(name, held):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    res, X = model_of(name).take(np.flatnonzero(~held)).fit(n_jobs=1), matrices.features(name)
    both = (res.predict(X, which="linear", average=average) for average in (True, False))
    return [np.atleast_2d(np.transpose(scores)) for scores in both]


def peers(name, held):
    response = model_of(name).design.response
    given = {"y": response.values, "x": matrices.features(name).T, "held": held} | response.extras
    scores = run_r_peer("predict.R", given, ["scores"], response.family)[0]
    return np.frombuffer(scores).reshape(len(held), 3, -1, held.shape[1])


def losses(response, scores, held):
    """Training sets x methods."""
    return np.array([
        [response.held_out_deviance(np.array(own), rows) / rows.sum() for own in methods]
        for methods, rows in zip(scores, held, strict=True)
    ])  # fmt: skip


def main():
    parser = study_parser(__doc__, runs=3)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments = parser.parse_args()
    parallel, ratios = Parallel(arguments.jobs), []
    held = {name: held_rows(model_of(name), arguments) for name in arguments.sets}
    theirs = parallel(delayed(peers)(name, rows) for name, rows in held.items())
    print_header("Data", *METHODS, "Averaged over cv.glmnet", "Plain over cv.glmnet")
    for (name, rows), other in zip(held.items(), theirs, strict=True):
        own = parallel(delayed(ours)(name, one) for one in rows)
        each = losses(model_of(name).design.response, np.concatenate([own, other], axis=1), rows)
        means, errors = each.mean(axis=0), each.std(axis=0, ddof=1) / np.sqrt(len(each))
        ratios.append(means / means[2])
        cells = (f"{mean:.3g} ± {error:.2g}" for mean, error in zip(means, errors, strict=True))
        print_row(name, *cells, *(f"{ratio:.2f}" for ratio in ratios[-1][:2]))
    overall = [f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0))]
    print_row("Geometric mean over cv.glmnet", *overall, *overall[:2])


if __name__ == "__main__":
    main()
