"""``rsclf datasets``: list the registry, show how a data set is read, and download."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options, source_options
from rsclf.errors import UnavailableError
from rsclf.support.text import counted, listed, printable, quoted

if TYPE_CHECKING:
    from rsclf.data.dataset import Dataset
    from rsclf.data.kinds import Kind
    from rsclf.data.load import Loader

log = logging.getLogger(__name__)

_MOST = 1000  # columns that `show` lists
_COUNTS = ("rows", "features", "classes", "missing", "share")


def _loader(sources: dict[str, Any]) -> "Loader":
    from rsclf.data.load import Loader
    from rsclf.data.options import SourceOptions

    return Loader(SourceOptions(**sources))


def _echo_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from tabulate import tabulate

    cells = [[printable(cell) for cell in row] for row in rows]
    aligned = ["right" if header in _COUNTS else "left" for header in headers]
    click.echo(tabulate(cells, headers, colalign=aligned, disable_numparse=True))


@click.group()
def datasets() -> None:
    """List, inspect and download data sets."""


@datasets.command("list")
@source_options
def list_(sources: dict[str, Any]) -> None:
    """List the data sets that have a name, and where each would come from."""
    loader, rows = _loader(sources), []
    for name, item in loader.registry.items():
        expect, split = item.entry.expect, item.entry.split
        shape = (expect.rows, expect.features, len(expect.classes)) if expect else ("", "", "")
        test = expect.rows - split.train if expect and split else "rest"
        mark = " *" if item.entry.unlike_paper else ""
        splits = f"{split.train}/{test}" if split else "folds"
        rows.append([name + mark, *shape, splits, loader.availability(name)])
    _echo_table(["name", "rows", "features", "classes", "split", "data"], rows)
    click.echo(
        "\nA split such as 4435/2000 is a fixed number of training and test rows.\n* The rows or "
        "the split differ from those of Toh's 2006 paper.\nFor the details of a data set, run "
        "`rsclf datasets show NAME`."
    )


@datasets.command()
@click.argument("dataset")
@source_options
@file_options
def show(dataset: str, sources: dict[str, Any], file: dict[str, Any]) -> None:
    """Show how DATASET is read: its columns, classes and caveats.

    DATASET is a file, a name from `rsclf datasets list`, openml:ID, openml:NAME, openml-task:ID
    or openml-suite:ID.
    """
    from rsclf.data.options import FileOptions
    from rsclf.support.yaml_files import validate

    loader, options = _loader(sources), validate(file, FileOptions, "File options")
    if (members := loader.expand(dataset)) != [dataset]:
        click.echo("\n".join(members))
        return
    loaded = loader.load(dataset, options)
    _echo_facts(loaded)
    click.echo()
    shown = list(loaded.kinds.items())[:_MOST]
    columns = [[name, *_describe(loaded.X[name], kind)] for name, kind in shown]
    _echo_table(["column", "type", "missing", "values"], columns)
    if loaded.X.shape[1] > _MOST:
        click.echo(f"... and {counted(loaded.X.shape[1] - _MOST, 'more column')}")
    click.echo()
    sizes = loaded.y.value_counts().sort_index()
    classes = [[label, size, f"{size / sizes.sum():.1%}"] for label, size in sizes.items()]
    _echo_table(["class", "rows", "share"], classes)
    for warning in loaded.warnings:
        log.warning("%s", warning)
    click.echo(f"\n{_audit_of(loaded)}")


def _audit_of(dataset: "Dataset") -> str:
    """Return how ``compare`` would split the data set."""
    from rsclf.audit.choice import choose_test, in_time_order
    from rsclf.data.feature_choice import with_text_and_dates, without_ids
    from rsclf.notices import NoticeKind
    from rsclf.report.formats.plain import wrap

    if dataset.schema.is_file and not dataset.paper:
        dataset = without_ids(with_text_and_dates(dataset), ())
    dataset = dataset if dataset.time is None else in_time_order(dataset)
    own_splits = (lambda data: data.splits) if dataset.splits else None
    choice = choose_test(dataset, (), own_splits, stops_at_a_leak=False)
    said = [one.text for one in choice.dataset.notices if one.kind is NoticeKind.AUDIT]
    nothing = "It finds no copies, groups, drift in time or leak that would mislead."
    return wrap(
        printable(f"The audit of compare: {' '.join([*said, choice.misleads]).strip() or nothing}")
    )


def _echo_facts(dataset: "Dataset") -> None:
    n_rows, n_features = dataset.X.shape
    click.echo(
        f"{printable(dataset.name)}: {counted(n_rows, 'row')}, {counted(n_features, 'feature')} "
        f"({len(dataset.nominal)} nominal), {dataset.y.nunique()} classes"
    )
    facts = [("Source", dataset.source), ("Target", dataset.y.name)]
    if dataset.groups is not None:
        facts.append(("Groups", f"{dataset.groups.name} ({dataset.groups.nunique():,} groups)"))
    if splits := dataset.splits:
        sizes = f"{splits[0].n_train:,} training and {len(splits[0].test):,} test rows"
        facts.append(
            ("Splits", sizes if len(splits) == 1 else f"{len(splits)}, the first of {sizes}")
        )
    if paper := dataset.paper:
        facts.append(("Paper", f"number {paper.number}, order {paper.order}, rho {paper.rho:g}"))
    facts += [("Credit", dataset.credit), ("Licence", dataset.licence)]
    facts += [("Caveat", caveat) for caveat in (dataset.unlike_paper, *dataset.caveats)]
    facts += [("Note", note) for note in dataset.notes]
    for label, fact in facts:
        if fact:
            click.echo(f"{label + ':':9}{printable(fact)}")


def _describe(column: Any, kind: "Kind") -> tuple[str, int, str]:
    from rsclf.data.kinds import Date, Text

    missing = int(column.isna().sum())
    if isinstance(kind, Date):
        return "date", missing, f"{kind.spell(column.min())} to {kind.spell(column.max())}"
    if column.dtype == "float64":
        return "numeric", missing, f"{column.min():.10g} to {column.max():.10g}"
    levels = column.cat.categories
    examples = ", ".join(quoted(level, 16) for level in levels[:4])
    if len(levels) > 4:
        examples += ", ..."
    if isinstance(kind, Text):
        return "text", missing, f"{counted(len(levels), 'distinct text')}: {examples}"
    return "nominal", missing, f"{counted(len(levels), 'level')}: {examples}"


@datasets.command(short_help="Download data sets for later use.")
@click.argument("names", nargs=-1, metavar="[DATASET]...")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also copy the files here, as a mirror for a machine with no network.",
)
@source_options
def fetch(names: tuple[str, ...], folder: Path | None, sources: dict[str, Any]) -> None:
    """Download data sets for later use. With no name, download them all."""
    loader = _loader(sources)
    given = [
        part for name in names for part in ([name] if loader.is_file(name) else name.split(","))
    ]
    wanted = dict.fromkeys(
        each for name in given or loader.registry for each in loader.expand(name)
    )
    failed: dict[str, UnavailableError] = {}
    for name in wanted:
        try:
            if folder:
                loader.copy_to_mirror(name, folder)
            else:
                loader.load(name)
        except UnavailableError as error:
            failed[name] = error
            log.warning("%s", str(error).partition("\n")[0])
    ready = f"Ready: {len(wanted) - len(failed)} of {counted(len(wanted), 'data set')}."
    click.echo(ready + (f" Use them with --mirror {printable(folder)}" if folder else ""))
    if failed:
        fix = str(next(iter(failed.values()))).partition("\n")[2]
        raise UnavailableError(f"could not fetch {listed(map(printable, failed))}.\n{fix}")
