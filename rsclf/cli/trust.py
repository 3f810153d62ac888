"""The option by which a user lets a run folder or a model file run code from outside rsclf."""

import click

trust_option = click.option(
    "--trust",
    multiple=True,
    metavar="NAMES",
    callback=lambda _, __, given: [name for item in given for name in item.split(",")],
    help="Let the run or the model use these classes from outside rsclf, such as mylab:MyNet. "
    "Their code will run.",
)
