"""Bringing a model file of an older format up to date, as it is loaded.

A file names the class of each object in it, and holds its attributes. So a class that moves needs
a line in ``MOVED``, and one whose attributes change needs a line in ``upgrade_steps``.
"""

import io
import json
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from rsclf.data.privacy import HashedLookup
from rsclf.data.schema import Schema
from rsclf.estimators.blend import BlendClassifier
from rsclf.methods.encoder import Encoder
from rsclf.methods.expansion import Expander
from rsclf.methods.relabelled import Relabelled

# From each stored name to today's class.
MOVED = {
    "rsclf.data.dataset.Reading": "rsclf.data.schema.Schema",
    "rsclf.estimators.adaptive_input.Vocabulary": "rsclf.estimators.vocabulary.Vocabulary",
}

# The boosters' losses name the first as their module in scikit-learn 1.8, and the second since.
_LOSS_MODULES = ("_loss", "sklearn._loss._loss")
# The member in which skops describes the objects.
_OBJECTS = "schema.json"


def with_todays_names(path: Path) -> bytes:
    """Return a model file's content, with each class that has moved under its present name."""
    content = io.BytesIO()
    with zipfile.ZipFile(path) as stored, zipfile.ZipFile(content, "w") as renamed:
        for name in stored.namelist():
            member = stored.read(name)
            if name == _OBJECTS:
                member = json.dumps(json.loads(member, object_hook=_renamed)).encode()
            renamed.writestr(name, member)
    return content.getvalue()


def _renamed(node: dict[str, Any]) -> dict[str, Any]:
    if today := MOVED.get(f"{node.get('__module__')}.{node.get('__class__')}"):
        node["__module__"], _, node["__class__"] = today.rpartition(".")
    elif node.get("__module__") in _LOSS_MODULES:
        loss = getattr(import_module(_LOSS_MODULES[-1]), str(node.get("__class__")))
        node["__module__"] = loss.__module__
    return node


def upgrade_steps(pipeline: Pipeline) -> None:
    """Give a stored pipeline's steps the attributes that their classes have gained."""
    for _, step in pipeline.steps:
        if isinstance(step, Encoder) and not hasattr(step, "may_be_sparse"):
            step.may_be_sparse = False
        if isinstance(step, Expander) and not hasattr(step, "aliases_"):
            step.aliases_ = {
                name: HashedLookup.of({text: text for text in texts})
                for name, texts in step.levels_.items()
            }
        for part in [step.estimator, step.estimator_] if isinstance(step, Relabelled) else [step]:
            if isinstance(part, BlendClassifier) and not hasattr(part, "members"):
                part.members = ("adaptive-kernel", "boosted-trees", "logistic")
            # scikit-learn 1.8 takes the later default for True.
            if isinstance(part, SVC) and getattr(part, "probability", "deprecated") == "deprecated":
                part.probability = False
        if isinstance(getattr(step, "reading", None), Schema):
            step.schema = _schema_of_format_1(vars(step).pop("reading").__dict__)


def _schema_of_format_1(stored: dict[str, Any]) -> Schema:
    """Return the schema of a format that lists a file's columns, or else only the features."""
    schema = Schema(
        dict.fromkeys(stored["columns"], "left-out"),
        stored["kinds"],
        is_file=stored["target"] in stored["columns"],
        has_header=stored["has_header"],
        sep=stored["sep"],
        decimal=stored["decimal"],
        encoding=stored["options"].get("encoding"),
        first_index=stored["first_index"],
        label_spellings=stored["label_spellings"],
    )
    return schema.with_role("feature", stored["kinds"]).with_role("target", [stored["target"]])
