"""The file that ``rsclf fit`` writes, and loading it.

It is a zip archive. Its first member, ``model.json``, is the model's card as plain text, and
``cutoffs.json`` and ``profile.json`` are the card's long tables. The others are skops' form of the
pipeline and the labels. Unlike pickle, skops builds only objects of types that the reader trusts,
so opening a model does not run whatever code the file names.
"""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import skops.io
from pydantic import ValidationError
from sklearn.exceptions import InconsistentVersionWarning

from rsclf.errors import InputError, RsclfError
from rsclf.methods.building import import_target, trusted_names
from rsclf.model.card import FORMAT_VERSION, ModelCard
from rsclf.model.model import Model
from rsclf.model.trusted_types import TRUSTED_TYPES
from rsclf.model.upgrade import upgrade_steps, with_todays_names
from rsclf.support.atomic import output_file, refuse_to_replace
from rsclf.support.failures import describe_exception, missing_openmp
from rsclf.support.text import listed, printable, shell_word

CARD = "model.json"
# The card's long tables, each of which has a member of its own.
_TABLES = ("cutoffs", "profile")
_MOST_UNPACKED_BYTES = 8 * 2**30
# A model holds only arrays of these libraries, and rsclf's own part has the format's version.
_ANY_VERSION = {"python", "rsclf", "numpy", "scipy", "pandas"}
_FIT_AGAIN = "Write it again with `rsclf fit RUN --out MODEL`."


def check_model_path(path: Path) -> None:
    """Raise InputError if saving a model here would replace a file of another kind."""
    refuse_to_replace(path, "The model", "a saved model", _is_model)


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()[:1] == [CARD] and b'"rsclf model"' in archive.read(CARD)
    except zipfile.BadZipFile:
        return False


def save_model(model: Model, path: Path, sample: pd.DataFrame) -> list[str]:
    """Write a model, and return the types in it that a reader will have to consent to.

    It is first loaded again, and must give the same answers for the ``sample`` of typed rows.
    """
    assert model.card is not None
    parts = {
        "pipeline": model.pipeline,
        "run_labels": model.run_labels,
        "own_labels": model.own_labels,
    }
    try:
        content = skops.io.dumps(parts)
        types: list[str] = skops.io.get_untrusted_types(data=content)
        copy = Model(**skops.io.loads(content, trusted=types), rule=model.rule)
        # A method that draws random numbers as it predicts does not even agree with itself.
        if not _agree(model, copy, sample) and _agree(model, model, sample):
            raise ValueError("Its copy gives other answers.")
    except Exception as error:
        raise RsclfError(
            f"{printable(model.card.method)} holds something that skops cannot save. "
            f"{describe_exception(error)}\n"
            "Choose another method with -m, or pickle the pipeline that Run.refit() returns."
        ) from None
    with (
        output_file(path) as file,
        zipfile.ZipFile(file, "w") as archive,
        zipfile.ZipFile(io.BytesIO(content)) as stored,
    ):
        archive.writestr(CARD, model.card.model_dump_json(indent=2, exclude={*_TABLES}) + "\n")
        for table in _TABLES:
            archive.writestr(f"{table}.json", model.card.model_dump_json(include={table}))
        for name in stored.namelist():
            archive.writestr(name, stored.read(name), zipfile.ZIP_DEFLATED, compresslevel=1)
    return sorted(set(types) - TRUSTED_TYPES)


def _agree(model: Model, other: Model, rows: pd.DataFrame) -> bool:
    """Return whether two models give the same scores or, without scores, the same classes."""
    one, two = model.answer_typed(rows), other.answer_typed(rows)
    if one.scores is None or two.scores is None:
        return one.answer is two.answer and np.array_equal(one.classes, two.classes)
    return bool(np.allclose(one.scores, two.scores))


def load_model(path: str | os.PathLike[str], *, trust: str | Iterable[str] = ()) -> Model:
    """Load a model that ``rsclf fit`` or ``Run.save`` wrote, as a fitted scikit-learn classifier.

    It takes a data frame with the training columns, in any order and with any others. Its
    ``predict`` follows the saved decision rule, and its ``card`` says what it is.

    Parameters
    ----------
    path
        The model's file.
    trust
        Types beyond those of rsclf's own methods that the file may hold, as ``module.Class``.
        Their modules are imported and their code runs, so name only those that you know.

    Examples
    --------
    >>> import rsclf
    >>> run = rsclf.compare("iris", methods="logistic", repeats=1, format="csv")
    >>> _ = run.save("iris.rsclf")
    >>> model = rsclf.load_model("iris.rsclf")
    >>> model.predict(rsclf.load_dataset("iris").X.head(1)).tolist()
    ['setosa']
    """
    path = Path(path)
    card, trust = read_card(path), trusted_names(trust)
    other_software = _other_software(path, card)
    try:
        content = with_todays_names(path)
        _require_trust(path, skops.io.get_untrusted_types(data=content), trust)
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            parts = skops.io.loads(content, trusted=[*TRUSTED_TYPES, *trust])
        upgrade_steps(parts["pipeline"])
        model = Model(**parts, rule=card.rule, card=card)
        _require_own_card(path, model, card)
    except RsclfError:
        raise
    except Exception as error:
        if other_software and not missing_openmp(error):
            raise InputError(
                f"{other_software.cause}, which cannot read this {printable(card.method)} model "
                f"({describe_exception(error)}).\n{other_software.fix}"
            ) from None
        raise InputError(
            f"{printable(path)} cannot be loaded. {describe_exception(error)}\n"
            + (missing_openmp(error) or f"It may be damaged. {_FIT_AGAIN}")
        ) from None
    if other_software:
        cause, fix = other_software
        warnings.warn(f"{cause}, so it may fail or give other answers. {fix}", stacklevel=2)
    return model


def read_card(path: Path) -> ModelCard:
    """Return a saved model's card, without loading the model."""
    source = printable(path)
    if path.suffix.lower() == ".onnx":
        raise InputError(
            f"{source} is for an ONNX runtime, and rsclf does not read it.\n"
            "Save the model again as a .rsclf file."
        )
    if not path.is_file():
        cause = "is a folder, not a saved model" if path.is_dir() else "does not exist"
        raise InputError(f"{source} {cause}.\nGive a file that `rsclf fit RUN --out MODEL` wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise ValueError(f"It unpacks to over {_MOST_UNPACKED_BYTES // 2**30} GB")
            content = json.loads(archive.read(CARD))
            for name in {f"{table}.json" for table in _TABLES}.intersection(archive.namelist()):
                content |= json.loads(archive.read(name))
        version = int(content["format_version"])
    except Exception as error:
        raise InputError(
            f"{source} is not a model that `rsclf fit` saved, or it is damaged "
            f"({describe_exception(error)}).\n"
            "Give the model or the run folder first, and the file of new rows second."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{source} has the model format {version}, and this rsclf reads up to "
            f"{FORMAT_VERSION}.\nUpgrade rsclf."
        )
    try:
        return ModelCard.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{source} is damaged: {CARD}, at {place}: {first['msg']}.\n{_FIT_AGAIN}"
        ) from None


def _require_own_card(path: Path, model: Model, card: ModelCard) -> None:
    """Raise InputError if the card, which is plain text, does not describe the fitted model."""
    schema = model.first_step.schema
    agrees = {
        "classes": card.classes == list(map(str, model.run_labels)),
        "class_counts": len(card.class_counts) in (0, len(model.run_labels)),
        "target": card.target == schema.target,
        "columns": set(card.columns) == set(schema.features),
        "gives_probabilities": card.gives_probabilities == hasattr(model, "predict_proba"),
    }
    if wrong := [key for key, is_right in agrees.items() if not is_right]:
        raise InputError(
            f'{printable(path)} is damaged: "{wrong[0]}" in its {CARD} is not that of the fitted '
            f"model.\n{_FIT_AGAIN}"
        )


def _require_trust(path: Path, types: list[str], trust: frozenset[str]) -> None:
    """Raise InputError if the file holds a type that the user has not consented to."""
    if unknown := sorted(set(types) - TRUSTED_TYPES - trust):
        raise InputError(
            f"{printable(path)} holds {printable(listed(unknown, None))}, which rsclf does not "
            "know. Loading the model would run that code.\nIf you trust it, pass "
            f"{as_trust_option(unknown)}, or load_model(path, trust={unknown!r})."
        )
    for name in set(types) - TRUSTED_TYPES:
        # A user's module is looked for in the current folder, as it is for a run.
        import_target(name.rpartition(".")[0] + ":__name__", [Path()])


def as_trust_option(types: list[str]) -> str:
    """Return the option that consents to these types, as it would be typed."""
    return f"--trust {printable(shell_word(','.join(types)))}"


class _Mismatch(NamedTuple):
    cause: str
    fix: str


def _other_software(path: Path, card: ModelCard) -> _Mismatch | None:
    """Return a message if a library whose objects the model holds now has another version."""
    saved = {name: version for name, version in card.versions.items() if name not in _ANY_VERSION}
    installed = {name: _installed_version(name) for name in saved}
    names = [name for name in saved if saved[name] != installed[name]]
    if not names:
        return None
    then = listed(f"{name} {saved[name]}" for name in names)
    now = listed(f"{name} {installed[name]}" if installed[name] else f"no {name}" for name in names)
    pins = " ".join(f"{name}=={saved[name]}" for name in names)
    return _Mismatch(
        printable(f"{path} was saved with {then}, but this is {now}"),
        printable(f"Install what saved it, with `pip install {pins}`, or fit it again here."),
    )


def _installed_version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except (metadata.PackageNotFoundError, ValueError):
        return None
