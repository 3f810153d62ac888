"""The ONNX file: its inputs, the decision rule and its outputs, and the check before writing."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from onnx import helper

from rsclf.data.kinds import Nominal
from rsclf.decisions import DecisionRule
from rsclf.errors import RsclfError
from rsclf.estimators.base import ScoringClassifier, count_outputs, winners
from rsclf.methods.encoder import Encoder
from rsclf.model.model import Model
from rsclf.model.steps import TypedColumns, with_new_levels_first
from rsclf.onnx.classifiers import Answer, answer
from rsclf.onnx.graph import DOUBLE, OPSETS, STRING, Graph, Tensor, where
from rsclf.onnx.steps import as_levels, prepared
from rsclf.support.atomic import output_file
from rsclf.support.failures import describe_exception
from rsclf.support.text import counted, printable

OUTPUTS = PREDICTED, PROBABILITIES, SCORES = "predicted", "probabilities", "scores"
TOLERANCE = 1e-5
_ROWS_TO_CHECK = 1000


def save_onnx(model: Model, path: Path, sample_rows: pd.DataFrame) -> None:
    """Write a model as an ONNX file, if that gives the model's answers for some training rows.

    The rows are as a ``Dataset`` holds them, with every training level among their categories.
    The model's estimator must pass ``can_export``, and it must have no column of text.
    """
    assert model.card is not None
    method = printable(model.card.method)
    fix = f"Choose another method with -m, or save it as {printable(path.stem)}.rsclf."
    try:
        content = _as_onnx(model, sample_rows).SerializeToString()
        difference = _difference(model, content, _rows_to_check(model, sample_rows))
    except Exception as error:  # such as a forest past the format's limit of 2 GB
        raise RsclfError(
            f"Exporting {method} failed. {describe_exception(error)}\n{fix}"
        ) from error
    if difference:
        raise RsclfError(
            f"{printable(path)} was not written, because the ONNX form of {method} does not agree "
            f"with the model: {difference}.\n{fix}"
        )
    with output_file(path) as file:
        file.write(content)


def _as_onnx(model: Model, rows: pd.DataFrame) -> onnx.ModelProto:
    graph, card = Graph(), model.card
    first, *later, estimator = (step for _, step in model.pipeline.steps)
    assert card is not None and isinstance(first, TypedColumns)
    found = answer(estimator, prepared(graph, first, later, rows))
    # A row that the model would refuse, or whose terms overflow, has no finite scores.
    has_answer = found.scores.op("Abs").sum() < np.inf
    chosen = where(has_answer, _decided(model.rule, found, len(card.classes)), np.int64(-1))
    names = np.array([*_class_names(model), ""], object)
    chosen.pick_from(names).op("Squeeze", np.array([1], np.int64)).named(PREDICTED)
    scores, width = PROBABILITIES, len(card.classes)
    if not card.gives_probabilities:
        scores, width = SCORES, count_outputs(width)
    found.scores.named(scores)
    graph.keep_only([PREDICTED, scores])

    tensor = helper.make_tensor_value_info
    inputs = [
        tensor(name, STRING if isinstance(kind, Nominal) else DOUBLE, ["rows", 1])
        for name, kind in first.schema.features.items()
    ]
    outputs = [tensor(PREDICTED, STRING, ["rows"]), tensor(scores, DOUBLE, ["rows", width])]
    proto = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, card.method, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        producer_name="rsclf",
    )
    helper.set_model_props(proto, {"card": card.model_dump_json(exclude={"cutoffs", "profile"})})
    return proto


def _class_names(model: Model) -> list[str]:
    """Return the classes as the training file spells them, which is what ``predict`` writes."""
    assert model.card is not None
    spellings = model.first_step.schema.label_spellings
    return [spellings.get(name, name) for name in model.card.classes]


def _decided(rule: DecisionRule, found: Answer, n_classes: int) -> Tensor:
    """Return the class that the rule gives each row."""
    if not rule.needs_probabilities:
        return found.chosen
    if rule.threshold is None:
        return (-(found.scores @ np.array(rule.costs, np.float64))).argmax()
    is_positive = np.arange(n_classes) == rule.positive
    likeliest_other = (found.scores - 2.0 * is_positive).argmax()
    is_flagged = found.scores.columns([rule.positive]) >= rule.threshold
    return where(is_flagged, np.int64(rule.positive or 0), likeliest_other)


def _rows_to_check(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    """Return rows from all over the sample and, if the model takes them, gaps and new levels."""
    rows = rows.iloc[:: -(-len(rows) // _ROWS_TO_CHECK)]
    takes_gaps = model.pipeline[-1].__sklearn_tags__().input_tags.string or any(
        isinstance(step, Encoder) for _, step in model.pipeline.steps
    )
    if not takes_gaps:
        return rows
    rows = with_new_levels_first(rows.iloc[[0, 0, *range(len(rows))]].reset_index(drop=True))
    rows.iloc[1] = np.nan
    return rows


def _difference(model: Model, content: bytes, rows: pd.DataFrame) -> str | None:
    """Return how a file's answers for these rows differ from the model's, or None."""
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    predicted, scores = session.run(None, {name: _as_input(rows[name]) for name in rows})
    typed, kinds = rows.copy(), model.first_step.schema.features
    for name in rows.select_dtypes("category"):
        typed[name] = as_levels(kinds[name], rows[name])
    expected = model.answer_typed(typed)
    assert expected.scores is not None
    # Decision values have no bounds, so a large one is held to a share of its size.
    errors = (np.abs(scores.T - expected.scores) / np.abs(expected.scores).clip(1)).max(axis=0)
    if n_wrong := np.count_nonzero(~(errors <= TOLERANCE)):
        return (
            f"its {session.get_outputs()[1].name} differ by up to {errors.max():.2g}, in "
            f"{n_wrong:,} of {counted(len(rows), 'row')}"
        )
    # Scores that are this close may still lie on either side of a threshold or a tie.
    rule, names, last = model.rule, np.array(_class_names(model), object), model.pipeline[-1]
    tie = last._tie_tolerance(last.n_features_in_) if isinstance(last, ScoringClassifier) else 0
    by_its_scores = rule.classes(scores.T) if rule.needs_probabilities else winners(scores.T, tie)
    is_wrong = (predicted != names[expected.classes]) & (predicted != names[by_its_scores])
    if is_wrong.any():
        return f"it gives another class to {is_wrong.sum():,} of {counted(len(rows), 'row')}"
    return None


def _as_input(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype(object).fillna("").to_numpy(object)[:, None]
    return column.to_numpy(np.float64)[:, None]
