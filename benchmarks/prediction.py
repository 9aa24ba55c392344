"""Held-out loss on real data sets, in five folds repeated three times.

crc_cohorts leaves out each study in turn, and labor has its own second cohort. The peers are
cv.glmnet's lasso and ridge at lambda.min, and ranger, on the same rows. They run in the Rscript
that QUTSPARSE_PEERS names.
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import qutsparse as qs
from qutsparse.design.folds import make_folds

from . import matrices
from .runs import study_parser
from .tables import print_header, print_row
from .timing import run_r_peer

SETS = [
    *("riboflavin", "gasoline", "wheat", "alon", "khan", "golub", "hess_pcr", "nki70"),
    *("sorlie_survival", "crc_cohorts", "labor"),
]
FOLDS = 5
METHODS = ("Averaged", "Plain", "cv.glmnet", "Ridge", "ranger")


def study_of(name):
    """The response, the features and the model's other arguments."""
    if name == "crc_cohorts":
        table = matrices.table(name)
        arguments = {"family": "binomial", "strata": table["study"].to_numpy()}
        return table["crc"].to_numpy(), table.iloc[:, 5:].to_numpy(), arguments
    if name == "labor":
        table = pd.concat([matrices.table("labor_train"), matrices.table("labor_valid")])
        women = np.char.add(table["woman"].to_numpy(str), second_cohort().astype(str))
        return table["DOS"].to_numpy(), table.iloc[:, 2:].to_numpy(), {"clusters": women}
    (family, columns), table = matrices.TABLES[name], matrices.table(name)
    status = table["event"].to_numpy() if family == "cox" else None
    return (
        table[columns[0]].to_numpy(),
        matrices.features(name),
        {"family": family, "status": status},
    )


def second_cohort():
    return np.repeat(
        [False, True], [len(matrices.table(f"labor_{own}")) for own in ("train", "valid")]
    )


def model_of(name):
    y, X, arguments = study_of(name)
    return qs.SparseNetwork(y, X, **arguments)


def held_rows(name, arguments):
    design = model_of(name).design
    if name == "crc_cohorts":
        return np.unique(design.rows.strata)[:, None] == design.rows.strata
    if name == "labor":
        return second_cohort()[None]
    folds = (make_folds(design, FOLDS, arguments.seed + k) for k in range(arguments.runs))
    return np.array([own == fold for own in folds for fold in range(FOLDS)])


def ours(name, held):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    res, X = model_of(name).take(np.flatnonzero(~held)).fit(n_jobs=1), study_of(name)[1]
    both = (res.predict(X, which="linear", average=average) for average in (True, False))
    return [np.atleast_2d(np.transpose(scores)) for scores in both]


def peers(name, held):
    response = model_of(name).design.response
    given = {"y": response.values, "x": study_of(name)[1].T, "held": held} | response.extras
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
    held = {name: held_rows(name, arguments) for name in arguments.sets}
    theirs = parallel(delayed(peers)(name, rows) for name, rows in held.items())
    print_header("Data", *METHODS, "Averaged over cv.glmnet", "Plain over cv.glmnet")
    for (name, rows), other in zip(held.items(), theirs, strict=True):
        own = parallel(delayed(ours)(name, one) for one in rows)
        each = losses(model_of(name).design.response, np.concatenate([own, other], axis=1), rows)
        means = each.mean(axis=0)
        ratios.append(means / means[2])
        cells = (f"{mean:.3g}" for mean in means)
        print_row(name, *cells, *(f"{ratio:.2f}" for ratio in ratios[-1][:2]))
    overall = [f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0))]
    print_row("Geometric mean over cv.glmnet", *overall, *overall[:2])


if __name__ == "__main__":
    main()
