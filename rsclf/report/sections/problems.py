"""What the run left out, and what could make its results mislead."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rsclf.notices import NoticeKind
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Column, Entry, Table
from rsclf.runs.records import MergedRun
from rsclf.runs.run import Run
from rsclf.support.text import capital, listed, sentence

# The notes that are listed with the report's methods, and not among its problems.
ROUTINE = {
    NoticeKind.READING,
    NoticeKind.TEXT_OR_DATES,
}


def blocks(run: Run) -> list[Block]:
    """Return a list of the problems, and a table of the notes on single results."""
    missing = defaultdict(list)
    for record in run.manifest.missing_datasets:
        missing[sentence(record.reason)].append(record.name)
    items = about_the_results(run)
    items += [f"Not available: {listed(names, None)}. {why}" for why, names in missing.items()]
    items += about_the_data(run)
    found: list[Block] = [Bullets(items)] if items else []
    rows = [
        [Entry(result.dataset), Entry(result.method), Entry(sentence(note))]
        for result in run.results.values()
        for note in result.notes
    ]
    if rows:
        columns = [entries.DATASET, entries.METHOD, Column("Note", is_text=True)]
        title = "Notes on single results"
        found.append(Table("notes", title, columns, rows, n_keys=2, is_appendix=len(rows) > 15))
    return found


def about_the_test(run: Run, *, with_objections: bool) -> list[str]:
    """Return what the audit chose for each data set. A recommendation gives its own objections."""
    return [
        f"{name}: " * (len(run.datasets) > 1)
        + "The test misleads. " * (text == record.misleads)
        + text
        for name, record in run.datasets.items()
        for text in record.about_the_test
        if with_objections or text != record.misleads
    ]


def about_the_data(run: Run) -> list[str]:
    """Return the warnings about each data set, and then the notes on what was left out of it.

    Routine choices in reading a file are not here, but with the report's methods.
    """
    items = []
    for name, record in run.datasets.items():
        for notice in sorted(record.notices, key=lambda notice: not notice.is_warning):
            if notice.is_warning:
                items.append(f"Warning on {name}: {sentence(notice.text)}")
            elif notice.kind not in (*ROUTINE, NoticeKind.AUDIT):
                items.append(f"{f'{name}: ' * (len(run.datasets) > 1)}{sentence(notice.text)}")
    return items


def about_the_results(run: Run) -> list[str]:
    """Return sentences on results that failed, were left out, or come from unlike merged runs."""
    by_reason: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for key, result in run.results.items():
        if result.status != "ok":
            by_reason[result.status, sentence(result.reason)].append(key)
    for record in run.datasets.values():
        for method, reason in record.left_out_methods.items():
            by_reason["left out", capital(sentence(reason))].append((record.name, method))
    return [
        f"{status.capitalize()}: {_name_results(run, keys)}. {reason}".strip()
        for (status, reason), keys in sorted(by_reason.items())
    ] + list(_about_the_merge(run.manifest.merged_from))


def _about_the_merge(parts: Sequence[MergedRun]) -> Iterator[str]:
    """Yield what differed between the runs that a merged run was made from."""
    names = listed(dict.fromkeys(part.name for part in parts))
    machines = {part.machine for part in parts}
    hardware = {(part.environment.platform, *part.environment.blas) for part in parts}
    if len(machines - {None}) > 1 or (None in machines and len(hardware) > 1):
        yield f"Merged from {names}. The times come from different machines: do not compare them."
    elif None in machines:
        yield (
            f"Merged from {names}. The times may come from different machines, since rsclf 0.2.0 "
            "and earlier did not record theirs."
        )
    versions: dict[str, dict[str, None]] = defaultdict(dict)
    for part in parts:
        for library, version in part.environment.libraries.items():
            versions[library][version] = None
    if mixed := [f"{name} ({listed(each)})" for name, each in versions.items() if len(each) > 1]:
        yield f"The merged runs used different versions of {listed(mixed)}."


def _name_results(run: Run, keys: list[tuple[str, str]]) -> str:
    """Name some results briefly, with the methods that share their data sets together."""
    datasets_of = defaultdict(list)
    for dataset, method in keys:
        datasets_of[method].append(dataset)
    methods_on = defaultdict(list)
    for method, datasets in datasets_of.items():
        methods_on[tuple(datasets)].append(method)
    return "; ".join(
        f"{listed(methods, 7)} on "
        + ("every data set" if 2 < len(names) == len(run.datasets) else listed(names, 9))
        for names, methods in methods_on.items()
    )
