"""The calls that tie planning, execution and the report together."""

import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from rsclf.analysis.findings import Findings
from rsclf.data.dataset import Dataset
from rsclf.data.in_memory import with_labels
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, RsclfError
from rsclf.evaluation.drawings import drawn_methods, score_grids
from rsclf.execution.compute import compute_results
from rsclf.execution.estimates import within_budget
from rsclf.execution.manifest import record_run
from rsclf.execution.progress import Reporter, showing_progress
from rsclf.execution.saved import share_saved
from rsclf.merge import merge_runs
from rsclf.methods.method import Method
from rsclf.planning.dataset_list import describe_missing
from rsclf.planning.plan import Plan, make_plan
from rsclf.planning.request import ConfigSource, Request, compare_request, make_request
from rsclf.report.build import remove_report, write_report
from rsclf.runs.folder import MANIFEST, check_usable, claim
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run, read_manifest
from rsclf.studies import all_studies
from rsclf.support.formats import FORMATS, formats_named

log = logging.getLogger(__name__)


def compare(
    data: Any,
    target: Any = None,
    *,
    methods: Any = None,
    config: ConfigSource | None = None,
    **options: Any,
) -> Run:
    """Do what ``rsclf compare`` does: cross-validate strong methods on a table, and pick one.

    It shows its progress. In a notebook, the run that it returns displays the results.

    Parameters
    ----------
    data
        A data frame, a path, a data set's name or a ``Dataset``.
    target
        The name of the column of labels, or the labels themselves. The default is the last column.
    methods
        Replaces the default methods, in any form that ``run_benchmark`` takes.
    config
        A config whose keys replace the defaults, as with ``--config``.
    **options
        Any config key, such as ``metric``, ``groups`` or ``drop``. Without ``out``, each call gets
        a new folder in ``results``, and reuses what the call before it computed.

    Examples
    --------
    >>> import rsclf
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> run = rsclf.compare(wine, "target", methods="logistic,majority", repeats=1, format="csv")
    >>> run.leaderboard[["method", "recommended"]]
         method  recommended
    0  logistic         True
    1  majority        False
    """
    if np.ndim(target) and np.ndim(options.get("groups", "")):
        data, target = Dataset("data", data, target, groups=options.pop("groups")), None
    elif np.ndim(target):
        names_columns = not FileOptions.model_fields.keys().isdisjoint(options)
        data = with_labels(data, target) if names_columns else Dataset("data", data, target)
        target = None
    request = compare_request(data, methods, {**options, "target": target}, config)
    with ExitStack() as stack:
        if not request.config.out:
            request = replace(request, out=stack.enter_context(_new_folder(request.out)))
        return _run(request, stack.enter_context(showing_progress()))


@contextmanager
def _new_folder(stem: Path) -> Iterator[Path]:
    """Make and yield the first of NAME, NAME-2, NAME-3, ... that does not exist."""
    earlier, folder = None, stem
    for number in count(2):
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            earlier, folder = folder, stem.with_name(f"{stem.name}-{number}")
    if earlier:
        share_saved(earlier, folder)
    at_the_start = set(folder.rglob("*"))
    try:
        yield folder
    except RsclfError:
        # Bad input is found before anything is written, and should leave no folder behind.
        if set(folder.rglob("*")) == at_the_start:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def run_benchmark(
    config: ConfigSource | None = None,
    *,
    datasets: Any = None,
    methods: Any = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """Do what ``rsclf bench`` does, and return the run.

    A method that fails does not raise: see ``status`` in the run's ``summary``.

    Parameters
    ----------
    config
        A shipped config's name, a YAML file, or a dictionary of the same keys.
    datasets
        Names, paths, data frames, ``Dataset`` objects, or dictionaries as in a config.
    methods
        Names and estimators, or a dictionary from label to estimator, name or config entry.
    out
        The run folder.
    **options
        Any other config key, such as ``repeats`` or ``target``. It wins over the config. With
        ``strict=True``, anything failed or skipped raises ``RsclfError`` once the run is saved.

    Examples
    --------
    >>> from rsclf import ReciprocalSigmoidClassifier, run_benchmark
    >>> tuned = {"use": ReciprocalSigmoidClassifier(), "grid": {"order": [1, 2]}}
    >>> methods = {"tuned": tuned, "guess": "majority"}
    >>> run = run_benchmark(datasets="iris", methods=methods, repeats=1, format="csv")
    >>> run.summary.set_index("method")["mean"].idxmax()
    'tuned'
    """
    return _run(make_request(config, datasets, methods, {**options, "out": out}), lambda _: None)


def _run(request: Request, report: Reporter) -> Run:
    run = execute(request, report).run
    if request.config.strict and fell_short(run, strict=True):
        raise RsclfError(f"Some methods failed or were skipped.\nSee the report in {run.path}.")
    return Run(run.path, request)


def execute(request: Request, report: Reporter = lambda _: None) -> Findings:
    """Compute the run, store it and write its report. Return what the report was made from."""
    started = time.perf_counter()
    plan = checked_plan(request)
    drawings, usual = drawn_methods(plan), request.out
    numbers = count(2)
    while True:
        # The folder is held first, because another run may be filling it at this moment.
        with claim(plan.request.out):
            if not _would_replace_other_data(plan):
                if plan.request.out != usual:
                    log.info("%s holds a run on other data, so it is left alone.", usual)
                return _compute(plan, drawings, report, started)
        # The folders are side by side, so the plan's paths from the run folder still hold.
        request = replace(plan.request, out=usual.with_name(f"{usual.name}-{next(numbers)}"))
        plan = replace(plan, request=request)


def _would_replace_other_data(plan: Plan) -> bool:
    """Return whether a folder that the user did not name holds a run on a file that this lacks.

    A file that was edited or moved is still the same file. A config has a folder of its own name.
    """
    request, folder = plan.request, plan.request.out
    is_configs_own = request.command == "bench" and request.datasets is None
    if request.config.out or is_configs_own or not (folder / MANIFEST).exists():
        return False
    try:
        earlier = read_manifest(folder).datasets
    except InputError:  # It is damaged or half saved, and running again is how to mend that.
        return False

    def identities(record: DatasetRecord) -> set[str]:
        place = record.origin and (record.origin.from_run or record.origin.reference)
        return {record.fingerprint, place or f"{record.name} in memory"}

    ours = set().union(*map(identities, plan.records))
    files = (one for one in earlier if request.command == "compare" or _is_file(one))
    return any(ours.isdisjoint(identities(record)) for record in files)


def _is_file(record: DatasetRecord) -> bool:
    return bool(record.origin and record.origin.from_run)


def _compute(plan: Plan, drawings: list[Method], report: Reporter, started: float) -> Findings:
    try:
        work = compute_results(plan, report)
        record_run(work, score_grids(plan, drawings), time.perf_counter() - started)
        return _report_on(plan.request.out, formats_named(plan.request.config.format))
    except KeyboardInterrupt as interrupt:
        raise type(interrupt)(_how_to_go_on(plan)) from None
    except OSError as error:
        error.add_note(_how_to_go_on(plan))
        raise


def merge_and_report(folders: Sequence[Path], out: Path, formats: Sequence[str]) -> Findings:
    """Merge stored runs into ``out``, and write its report. Return what that was made from."""
    chosen = formats_named(formats)
    check_usable(out)
    # Findings refuses a run whose own files disagree.
    merge_runs([Findings(Run(folder)).run for folder in folders], out)
    with claim(out):
        return _report_on(out, chosen)


def _report_on(folder: Path, formats: Sequence[str]) -> Findings:
    """Write the report of a run that has just been stored, in place of any earlier one."""
    findings = Findings(Run(folder))
    if set(formats) != set(FORMATS):
        remove_report(folder)
    write_report(findings, all_studies, formats=formats)
    return findings


def checked_plan(request: Request) -> Plan:
    """Return the plan of a request, once its run folder is known to be usable."""
    check_usable(request.out)
    plan = make_plan(request)
    if plan.missing:
        log.warning("%s", describe_missing(plan.missing, len(plan.records)))
    return within_budget(plan) if request.config.skip_costly else plan


def fell_short(run: Run, *, strict: bool) -> bool:
    """Return whether a method failed or, if ``strict``, anything was skipped or missing."""
    statuses = {result.status for result in run.manifest.results}
    skipped = "skipped" in statuses or bool(run.manifest.missing_datasets)
    return "failed" in statuses or (strict and skipped)


def _how_to_go_on(plan: Plan) -> str:
    """Return the advice for a run that was cut short."""
    config = plan.request.config
    advice = "The finished work is saved, and the same command computes the rest"
    advice += " if you leave out --fresh." if config.fresh else "."
    if not config.resume and any(result.method.provenance.sources for result in plan.results):
        advice += (
            " Add --resume to reuse the results of your own classes whose source is unchanged."
        )
    return advice
