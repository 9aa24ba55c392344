"""The command line. Commands import what they need when they run, so that help is instant."""

import click

from .._version import __version__
from .demo import demo
from .doctor import doctor
from .finemap import finemap
from .fit import fit
from .many import many
from .power import power
from .predict import predict
from .program import Program
from .simulate import simulate
from .validate import validate


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="qutsparse")
def main() -> None:
    """Find the few features that matter among thousands.

    \b
    Examples:
      qutsparse demo
      qutsparse fit growth.csv --target growth --out results
      qutsparse predict results new_samples.csv
      qutsparse validate results second_cohort.csv
    """


main.add_command(demo)
main.add_command(doctor)
main.add_command(finemap)
main.add_command(fit)
main.add_command(many)
main.add_command(power)
main.add_command(predict)
main.add_command(simulate)
main.add_command(validate)
