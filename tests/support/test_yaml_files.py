from typing import Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, field_validator

from rsclf.errors import InputError
from rsclf.support.yaml_files import load_yaml, validate


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid")
    path: str
    target: str = ""


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")
    items: list[str | Item] = []
    folds: int = 10
    strict: bool = False
    metric: Literal["accuracy", "macro-f1"] = "accuracy"
    anything: Any = None

    @field_validator("folds")
    @classmethod
    def at_least_two(cls, folds):
        if folds < 2:
            raise ValueError("use at least 2 folds")
        return folds


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
        return load_yaml(tmp_path / "a.yaml", Settings)

    return load


def test_plain_values_are_those_of_yaml_1_2(load):
    settings = load("strict: yes\nanything: [1e-4, no, on, 2024-01-02, 1:30, 010, 1_000, true, ~]")
    assert settings.strict is True
    assert settings.anything == [1e-4, "no", "on", "2024-01-02", "1:30", "010", 1000, True, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_files_are_read(load, encoding):
    assert load("items:\r\n  - Zürich\r\n", encoding).items == ["Zürich"]


def test_anchors_can_be_merged_and_overridden(load):
    settings = load("items:\n - &a {path: p, target: t}\n - {<<: *a, target: u}")
    assert settings.items[1] == Item(path="p", target="u")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
MISTAKES = {
    "folds: 3\nfolds: 4": 'line 2: the key "folds" is already given on line 1',
    "strict: no\nfolds:\xa03\nitems: []": "Line 2 holds a no-break space",
    "items:\n\xa0\xa0- a": "Line 2 holds a no-break space",
    "strict: no\nfold: 3": 'line 2: unknown key "fold".\nDid you mean "folds"?',
    "zzz: 3": "The keys are items, folds, strict, metric and anything.",
    "items:\n - a\n - path: p\n   targt: t": 'line 4: items[1]: unknown key "targt".\nDid you mean',
    "items:\n - target: t": 'line 2: items[0]: the key "path" is missing',
    "items:\n - [a]": "expected text or 'key: value' pairs",
    "\nfolds: 1": "line 2: folds: use at least 2 folds.",
    "folds: ten": 'folds: expected a whole number, but found "ten"',
    "metric: f1": "expected 'accuracy' or 'macro-f1', but found \"f1\"",
    "- a": "expected 'key: value' pairs",
    "# only a comment": "is empty",
    "items:\n\t- a": "line 2: this is not valid YAML",
    "folds: \0": "not valid YAML",
    "folds: !!int x": "not valid YAML",
    "anything: !!python/name:os.getcwd": "not valid YAML",
    "anything: " + "[" * 60 + "]" * 60: "more than 50 levels deep",
    "anything: " + "[" * 900: "more than 50 levels deep",
    "anything: &a [*a]": "more than 50 levels deep",
    ALIASES: "more than 200,000 values",
    "#" * 2**21: "larger than 1 MB",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_explained(load, text):
    with pytest.raises(InputError, match=r"a\.yaml") as error:
        load(text)
    assert MISTAKES[text] in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.yaml: No such file"):
        load_yaml(tmp_path / "gone.yaml", Settings)


def test_python_content_gets_the_same_message_without_a_line():
    with pytest.raises(InputError, match=r"^options: folds: use at least 2 folds\.$"):
        validate({"folds": 0}, Settings, "options")
