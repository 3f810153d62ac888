"""Refusing, before any fit, a method or a table that cannot be written as an ONNX file."""

from pathlib import Path

from rsclf.analysis.findings import Findings
from rsclf.analysis.rules import with_probabilities
from rsclf.data.kinds import Nominal, Text
from rsclf.data.schema import Schema
from rsclf.decisions import DecisionRule
from rsclf.errors import InputError, how_to_install
from rsclf.methods.catalogue import CATALOGUE
from rsclf.methods.method import Method
from rsclf.planning.plan import PlannedResult
from rsclf.refit.inputs import stored_method
from rsclf.runs.run import Run
from rsclf.support.atomic import refuse_to_replace, start_of
from rsclf.support.failures import describe_exception
from rsclf.support.text import listed, printable, quoted, shell_word


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def check_onnx_path(path: Path) -> None:
    """Raise InputError if the export would replace a file of another kind."""
    # An ONNX file starts with its version, and then the program that made it.
    refuse_to_replace(
        path,
        "The model",
        "an ONNX file of rsclf's",
        lambda old: start_of(old, 9)[2:] == b"\x12\x05rsclf",
    )


def require_exportable(run: Run, result: PlannedResult, schema: Schema, rule: DecisionRule) -> None:
    """Raise InputError unless the method's model can be exported, and name one that can."""
    try:
        from rsclf.onnx import OUTPUTS
    except ImportError as error:
        raise InputError(
            f"An ONNX file cannot be written. {describe_exception(error)}\n{how_to_install('onnx')}"
        ) from None
    if text := [name for name, kind in schema.features.items() if isinstance(kind, Text)]:
        raise InputError(
            f"No method can be exported to ONNX with the free text in {listed(map(quoted, text))}."
            f"\nCompare again with --drop {printable(shell_word(','.join(text)))}, or save the "
            "model as a .rsclf file."
        )
    if taken := [name for name in OUTPUTS if name in schema.features]:
        raise InputError(
            f"Column {quoted(taken[0])} has the name of an output of the ONNX file.\n"
            "Rename it and compare again, or save the model as a .rsclf file."
        )
    if obstacle := _obstacle(result.method, schema):
        raise InputError(
            f"{printable(obstacle)} cannot be exported to ONNX.\n"
            + printable(_alternative(run, result.record.name, schema, rule))
        )


def _obstacle(method: Method, schema: Schema) -> str | None:
    """Return the part of a method that cannot be exported, or None."""
    from rsclf.onnx import can_export

    if not can_export(method.estimator):
        return method.label
    name = method.preprocessing.name
    has_levels = any(isinstance(kind, Nominal) for kind in schema.features.values())
    if name == "raw" or (name == "none" and has_levels):
        return f'{method.label}, with its preprocessing "{name}",'
    return None


def _alternative(run: Run, dataset: str, schema: Schema, rule: DecisionRule) -> str:
    """Return the advice to fit the run's best method that can be exported, and follow the rule."""
    findings = Findings(run)
    leaders, guessing = findings.leaders[dataset], findings.guessing[dataset]
    labels = leaders.order
    for label in with_probabilities(run, dataset, labels) if rule.needs_probabilities else labels:
        # A user's own code is not imported merely to give advice.
        record = run.methods[label]
        entry = None if record.is_object else CATALOGUE.get(record.use)
        if entry is None or entry.extra or not guessing.is_passed_by(label):
            continue
        if not _obstacle(stored_method(run, run.datasets[dataset], label, {}), schema):
            standing = "It is significantly worse than the best. " if leaders.tied else ""
            if label in leaders.tied:
                standing = "It is tied with the best. "
            return f"The best that can is {label}. {standing}Pass -m {shell_word(label)}."
    return "Compare again with a method that can, such as -m compact-blend."
