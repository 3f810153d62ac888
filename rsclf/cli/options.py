"""Groups of flags that several commands share. Each group arrives as one dictionary."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def _flag_group(keyword: str, **flags: dict[str, Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(*args: Any, **kwargs: Any) -> Any:
            values = {name: kwargs.pop(name) for name in flags}
            given = {
                name: value for name, value in values.items() if value not in (None, False, ())
            }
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
        "help": "A YAML file of your own data sets, like datasets.yaml.",
    },
    mirror={
        "metavar": "DIR_OR_URL",
        "help": "Take the registry's files from here instead of their sources. [env: RSCLF_MIRROR]",
    },
    offline={"is_flag": True, "help": "Use only what is built in, cached or in a mirror folder."},
)

file_options = _flag_group(
    "file",
    target={"metavar": "COLUMN", "help": "The labels, by name or position. [default: the last]"},
    nominal={"metavar": "COLUMNS", "multiple": True, "help": "Read these columns as categories."},
    drop={"metavar": "COLUMNS", "multiple": True, "help": "Leave these columns out."},
    groups={"metavar": "COLUMN", "help": "Rows that share a value here stay in one fold."},
    sep={"metavar": "CHAR", "help": "The separator: a character, tab or space. [default: detect]"},
    decimal={"metavar": "CHAR", "help": "The decimal mark: '.' or ','. [default: detect]"},
    encoding={"metavar": "NAME", "help": "The file's text encoding. [default: detect]"},
    no_header={"is_flag": True, "help": "The first row is data. [default: detect]"},
    header={"is_flag": True, "help": "The first row names the columns. [default: detect]"},
    sheet={"metavar": "NAME", "help": "The workbook's sheet. [default: the largest]"},
)
