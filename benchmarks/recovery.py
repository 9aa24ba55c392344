"""How often the selected set is exactly the true one, at default settings."""

from qutsparse.studies import scenario

from .runs import study_parser, study_rows
from .shapes import SHAPES, shape
from .tables import mean_of, print_header, print_row

NONLINEAR = ["P1", "P2", "P4", "A8", "A14", "A20", "A30"]
HARDER = [
    scenario(name, **change)
    for name in ("P4", "A8", "L8")
    for change in ({"correlation": 0.5}, {"correlation": 0.8}, {"noise": "t"})
]
# Each part is a list of (scenario, methods).
PARTS = {
    "standard": [
        *((scenario(name), ["network"]) for name in NONLINEAR),
        *((scenario(name), ["network", "concave"]) for name in ("L8", "L12", "L16")),
    ],
    "wide": [(scenario(name, p=20_000), ["network"]) for name in NONLINEAR[:3]],
    "shapes": [(shape(name), ["network"]) for name in SHAPES],
    "harder": [(recipe, ["network"]) for recipe in HARDER],
    "scarce": [(scenario("L8", n=n), ["network", "glmnet_1se"]) for n in (30, 40, 50)],
    "outcomes": [
        (scenario(name), ["network", "additive", "glmnet_1se"])
        for name in ("two-class", "survival")
    ],
    "peers": [(scenario(name), ["lasso", "glmnet_1se"]) for name in ("P4", "A8", "L8")],
}


def main():
    parser = study_parser(__doc__, runs=200)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    print(f"Means of {arguments.runs} runs, with standard errors.")
    for part in arguments.parts:
        print_header(
            *("Scenario", "n x p", "Method", "Exact recovery"),
            *("Share of needles found", "False discovery rate", "Prediction error"),
        )
        for recipe, methods in PARTS[part]:
            for row in study_rows(recipe, methods, arguments):
                print_row(
                    *(row.scenario, f"{recipe.n} x {recipe.p:,}", row.method),
                    mean_of(row, "exact_recovery"),
                    f"{row.true_positive_rate:.3f}",
                    f"{row.false_discovery_rate:.3f}",
                    f"{row.prediction_error:.3f}",
                )


if __name__ == "__main__":
    main()
