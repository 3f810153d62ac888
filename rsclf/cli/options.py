"""Groups of flags that several commands share. Each group arrives as one dictionary."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def _is_given(value: object) -> bool:
    return not (value is None or value is False or value == ())


def _flag_group(keyword: str, **flags: dict[str, Any]) -> Callable[[Command], Command]:
    """Return a decorator that adds these flags to a command.

    The command gets one argument, named ``keyword``: a dictionary of the flags that were given.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(*args: Any, **kwargs: Any) -> Any:
            values = {name: kwargs.pop(name) for name in flags}
            given = {name: value for name, value in values.items() if _is_given(value)}
            return command(*args, **kwargs, **{keyword: given})

        for name, settings in reversed(flags.items()):
            click.option("--" + name.replace("_", "-"), name, **settings)(gathered)
        return gathered

    return decorate


source_options = _flag_group(
    "sources",
    registry={
        "type": click.Path(path_type=Path),
        "metavar": "FILE",
        "help": "A YAML file that gives names to your own data sets.",
    },
    mirror={
        "metavar": "DIR_OR_URL",
        "help": "Take named data sets from this copy, and not from their sources. [env: "
        "RSCLF_MIRROR]",
    },
    offline={
        "is_flag": True,
        "help": "Download nothing. Built-in and cached data sets and mirror folders still work.",
    },
)

file_options = _flag_group(
    "file",
    target={
        "metavar": "COLUMN",
        "help": "The column to predict, by name or position. [default: the last]",
    },
    nominal={"metavar": "COLUMNS", "multiple": True, "help": "Read these columns as categories."},
    text={"metavar": "COLUMNS", "multiple": True, "help": "Learn from the words in these columns."},
    dates={"metavar": "COLUMNS", "multiple": True, "help": "Learn from these dates or times."},
    date_format={
        "metavar": "FORMAT",
        "multiple": True,
        "help": "How dates are written, such as %d/%m/%Y, or COLUMN=FORMAT for one column.",
    },
    drop={"metavar": "COLUMNS", "multiple": True, "help": "Leave these columns out."},
    groups={
        "metavar": "COLUMN",
        "help": "Never split rows with the same value in this column, such as one patient's, "
        "between training and testing.",
    },
    time={
        "metavar": "COLUMN",
        "help": "Order the rows by this column, train on earlier rows and test on later ones.",
    },
    sep={"metavar": "CHAR", "help": "The separator: a character, tab or space. [default: detect]"},
    decimal={"metavar": "CHAR", "help": "The decimal mark: '.' or ','. [default: detect]"},
    encoding={"metavar": "NAME", "help": "The file's text encoding. [default: detect]"},
    no_header={"is_flag": True, "help": "The first row is data. [default: detect]"},
    header={"is_flag": True, "help": "The first row names the columns. [default: detect]"},
    sheet={
        "metavar": "NAME",
        "help": "The workbook's sheet, or the SQLite table. [default: the largest]",
    },
    skip_rows={
        "metavar": "LINES",
        "multiple": True,
        "help": "Ignore these lines, counted from 1. For two extra heading rows: 2,3.",
    },
)

_COSTS = {
    "metavar": "COSTS",
    "help": "What mistakes cost: miss=200,false-alarm=20[,hit=20], or a CSV file with a row for "
    "each true class and a column for each predicted one.",
}
_FORMAT: dict[str, Any] = {
    "metavar": "LIST",
    "multiple": True,
    "help": "The report's formats: any of md, csv, tex and html, separated by commas. "
    "[default: all]",
}

run_options = _flag_group(
    "run",
    repeats={
        "type": click.IntRange(min=1),
        "metavar": "N",
        "help": "How many times to repeat the cross-validation, with new folds each time.",
    },
    folds={
        "type": click.IntRange(min=2),
        "metavar": "K",
        "help": "How many parts to divide the rows into. Each part is tested once.",
    },
    splits={
        "metavar": "KIND",
        "help": "How to divide the rows: auto (compare's default: an audit of the table chooses), "
        "stratified (bench's default), grouped, holdout (one split), subsample (random splits) or "
        "forward (train on earlier rows, and test on later ones).",
    },
    keep={
        "multiple": True,
        "metavar": "COLUMNS",
        "help": "Use these columns as ordinary features, whatever the audit makes of them.",
    },
    sample={
        "type": click.IntRange(min=10),
        "metavar": "N",
        "help": "Compare on a random sample of N rows. fit and predict still use them all.",
    },
    seed={
        "type": click.IntRange(min=0),
        "metavar": "S",
        "help": "The random seed for the folds and the methods. [default: 0]",
    },
    metric={
        "metavar": "NAME",
        "help": "The score that methods are ranked by and tuned for. `rsclf methods` lists the "
        "metrics.",
    },
    positive={
        "metavar": "CLASS",
        "help": "The class that you want to find. Precision, recall, F1 and costs refer to it. "
        "[default: yes, true or 1, or else the rarer of two]",
    },
    costs=_COSTS,
    jobs={
        "type": click.IntRange(min=1),
        "metavar": "N",
        "help": "How many cores to use. [default: all]",
    },
    cluster={"metavar": "ADDRESS", "help": "Compute on the Dask cluster whose scheduler is here."},
    timeout={
        "type": click.FloatRange(min=0, min_open=True),
        "metavar": "SECONDS",
        "help": "Fail a method that computes for longer than this on one data set.",
    },
    out={
        "metavar": "DIR",
        "help": "The folder for the results and the report. [default: a folder in results/]",
    },
    format=_FORMAT,
    leaderboard={"is_flag": True, "help": "Report a leaderboard and curves for each data set."},
    strict={"is_flag": True, "help": "Exit with status 1 if a method or a data set is skipped."},
    fresh={"is_flag": True, "help": "Compute everything again, ignoring saved results."},
    resume={
        "is_flag": True,
        "help": "Also reuse the saved results of your own classifiers, if their source is "
        "unchanged.",
    },
    dry_run={
        "is_flag": True,
        "help": "Show what would run, with its estimated time and memory, and stop.",
    },
)


def _share(_: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (0 < value <= 1 or (value == 0 and option.name == "threshold")):
        raise click.BadParameter(f"{value:g} is not between 0 and 1. For 80%, give 0.8.")
    return value


_SHARE = {"type": float, "callback": _share, "metavar": "P"}
_rule_flags = _flag_group(
    "rule",
    costs=_COSTS,
    threshold=_SHARE | {"help": "Predict the positive class when its probability is at least P."},
    precision=_SHARE
    | {"help": "Choose a threshold at which this share of the positive predictions is right."},
    recall=_SHARE | {"help": "Choose a threshold that finds this share of the positive rows."},
)


def rule_options(command: Command) -> Command:
    """Add the flags that ask for a decision rule. The command gets a RuleRequest, as ``rule``."""

    @_rule_flags
    @wraps(command)
    def with_request(*args: Any, rule: dict[str, Any], **kwargs: Any) -> Any:
        from rsclf.data.costs import read_rule

        return command(*args, rule=read_rule(**rule), **kwargs)

    return with_request


method_option = click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    metavar="METHOD",
    help="A method to run: a name from `rsclf methods` or the config, or your own module:Class. "
    "For several, repeat it or use commas.",
)


format_option = click.option("--format", "formats", **_FORMAT)


def run_method_options(command: Command) -> Command:
    """Add -m and -d, which choose the method to fit and the data set to fit it on."""
    method = click.option(
        "-m",
        "--method",
        metavar="METHOD",
        help="Which of the run's methods to use. [default: the recommended one]",
    )
    dataset = click.option(
        "-d",
        "--dataset",
        metavar="DATASET",
        help="Which of the run's data sets to use, or the data file's new path if it has moved.",
    )
    return method(dataset(command))
