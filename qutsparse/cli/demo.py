"""`qutsparse demo`: hide real features among decoys, and see which come back."""

from typing import Any

import click

import qutsparse as qs

from .fit import fit
from .rewording import reworded

_DECOYS = 490


@click.command()
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Shuffles the decoys.")
def demo(seed: int) -> None:
    """Find real measurements hidden among decoys. Needs no file and no network."""
    y, X, real = _haystack(seed)
    click.echo(
        f"The progress of diabetes in {len(X)} patients (Efron, Hastie, Johnstone and Tibshirani\n"
        f"2004). Their {len(real)} real measurements are hidden among {_DECOYS} decoys: copies of "
        "the same\ncolumns, each shuffled between patients.\n"
    )
    results = qs.SparseNetwork(y, X).fit(seed=seed)
    found = [name for name in results.needles if name in real]
    decoys = [name for name in results.needles if name not in real]
    click.echo(
        f"{reworded(str(results.summary()), fit)}\n\n"
        f"Real measurements found: {', '.join(found) or 'none'}\n"
        f"Decoys mistaken for needles: {', '.join(decoys) or 'none'} of {_DECOYS}\n\n"
        "Try your own data: qutsparse fit FILE --target COLUMN --out results"
    )


def _haystack(seed: int) -> tuple[Any, Any, list[str]]:
    """The response, the real and decoy columns in random order, and the names of the real ones."""
    import numpy as np
    import pandas as pd
    from sklearn.datasets import load_diabetes

    real, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    real.columns = [
        *("age", "sex", "bmi", "blood_pressure", "cholesterol", "ldl", "hdl", "cholesterol_ratio"),
        *("log_triglycerides", "glucose"),
    ]
    rng = np.random.default_rng(seed)
    copies = real.to_numpy()[:, np.arange(_DECOYS) % real.shape[1]]
    names = [f"decoy_{k + 1}" for k in range(_DECOYS)]
    X = real.join(pd.DataFrame(rng.permuted(copies, axis=0), columns=names))
    return y.rename("progression"), X.iloc[:, rng.permutation(X.shape[1])], list(real)
