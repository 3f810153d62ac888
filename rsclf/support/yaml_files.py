"""Reading a YAML file into a pydantic model, with errors that give the line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from rsclf.errors import InputError, suggest
from rsclf.support.text import detect_encoding, listed, printable, quoted

M = TypeVar("M", bound=BaseModel)
Keys = tuple[Any, ...]

MAX_BYTES = 2**20
MAX_DEPTH = 50
MAX_VALUES = 200_000

_TELLING = {"extra_forbidden": 2, "value_error": 2, "missing": 1}  # more so than a wrong type
# Text pasted from a web page has them where YAML needs a plain space, and they look the same.
_NO_BREAK_SPACE = re.compile(r"(^ *-?|[:,])\xa0", re.MULTILINE)
# What a value should have been, by the type of pydantic's error.
_EXPECTED = {
    **dict.fromkeys(["model_type", "dict_type"], "'key: value' pairs"),
    **dict.fromkeys(["list_type", "tuple_type"], "a list such as [a, b]"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    "string_type": "text",
    "literal_error": "{expected}",
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
}
_TAG = "tag:yaml.org,2002:"
# The plain values of YAML 1.2. PyYAML's own are 1.1's, where `no` is false and 1e-4 is text.
_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(_[0-9]{3}){1,5})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]{1,18}[eE][-+]?[0-9]+"
    r"|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """PyYAML's safe loader, reading plain values as YAML 1.2 does."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(f"({form})$")) for tag, form in _PLAIN_VALUES.items()]
    }


class _QuickLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """The same loader in C, where that is installed."""

    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers


def load_shipped_yaml(path: Path, model: type[M]) -> M:
    """Read one of rsclf's own files: faster than ``load_yaml``, but without its checks."""
    return validate(yaml.load(path.read_bytes(), _QuickLoader), model, printable(path))


def load_yaml(path: Path, model: type[M]) -> M:
    """Read a user's file into a model. Any fault raises an InputError that gives the line."""
    where = printable(path)
    text = _read(path, where)
    try:
        return _parse(text, model, where)
    except InputError as error:
        pasted = _NO_BREAK_SPACE.search(text)
        if pasted is None:
            raise
        line = text.count("\n", 0, pasted.end()) + 1
        raise InputError(
            f"{error}\nLine {line} holds a no-break space, which YAML reads as text. Retype it."
        ) from None


def _parse(text: str, model: type[M], where: str) -> M:
    try:
        loader = _Loader(text)
        root = _compose(loader, where)
        content = loader.construct_document(root)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = f", line {mark.line + 1}" if mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(
            f"{where}{line}: this is not valid YAML ({printable(cause)}).\n"
            "Indent with spaces, and put quotes around text that holds ':' or starts with a symbol."
        ) from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        # The last three come from a value that does not fit its explicit tag.
        cause = printable(str(error).partition("\n")[0])
        raise InputError(f"{where}: this is not valid YAML ({cause}).") from None
    return _validate(content, model, where, root)


def validate(content: object, model: type[M], where: str) -> M:
    """Check content that came from Python or from flags. ``where`` starts each message."""
    return _validate(content, model, where, None)


def _read(path: Path, where: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{where}: {error.strerror}.\nCheck the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{where} is larger than {MAX_BYTES >> 20} MB, the limit for YAML.")
    try:
        return content.decode(detect_encoding(content))
    except UnicodeError:
        raise InputError(f"{where} is not text in a known encoding.\nSave it as UTF-8.") from None


def _compose(loader: _Loader, where: str) -> yaml.Node:
    """Return the tree of nodes, once it is known to be within the limits on size and depth."""
    too_deep = InputError(f"{where} is nested more than {MAX_DEPTH} levels deep, the limit.")
    try:
        root = loader.get_single_node()
    except RecursionError:
        raise too_deep from None
    if root is None or root.tag == _TAG + "null":
        raise InputError(f"{where} is empty.\nIt should hold lines of the form 'key: value'.")
    # An alias is visited each time it is used, as validation will visit it.
    pending, seen = [(root, 1)], 1
    while pending:
        node, depth = pending.pop()
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node, where)
            children = [part for pair in node.value for part in pair]
        pending += [(child, depth + 1) for child in children]
        seen += len(children)
        if depth > MAX_DEPTH:
            raise too_deep
        if seen > MAX_VALUES:
            raise InputError(f"{where} expands to more than {MAX_VALUES:,} values, the limit.")
    return root


def _refuse_repeated_keys(node: yaml.MappingNode, where: str) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            line = key.start_mark.line + 1
            if key.value in lines:
                raise InputError(
                    f"{where}, line {line}: the key {quoted(key.value)} is already given on "
                    f"line {lines[key.value]}.\nRemove or rename one of them."
                )
            lines[key.value] = line


def _validate(content: object, model: type[M], where: str, root: yaml.Node | None) -> M:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problems = [(_keys_in(content, problem["loc"]), problem) for problem in error.errors()]
    # Each branch of a union reports a problem. The deepest is in the branch that was meant.
    first = problems[0][0]
    keys, problem = max(
        (item for item in problems if item[0][: len(first)] == first),
        key=lambda item: (len(item[0]), _TELLING.get(item[1]["type"], 0)),
    )
    if problem["type"] == "extra_forbidden":
        place, cause = keys[:-1], _unknown_key(keys[-1], _known_keys(model, problem["loc"][:-1]))
    else:
        place, cause = keys, _cause(problem, [other for at, other in problems if at == keys])
    line = f", line {_line_of(root, keys)}" if root else ""
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)
    parts = [where + line, printable(path.removeprefix(".")), cause]
    raise InputError(": ".join(filter(None, parts)))


def _unknown_key(key: object, known: Sequence[str]) -> str:
    hint = suggest(str(key), known).strip() or f"The keys are {listed(known, 30)}."
    return f"unknown key {quoted(key)}.\n{hint}"


def _cause(problem: Mapping[str, Any], alternatives: Sequence[Mapping[str, Any]]) -> str:
    if problem["type"] == "missing":
        return f"the key {quoted(problem['loc'][-1])} is missing.\nAdd it."
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"]).rstrip()
        return cause if cause.endswith((".", "?")) else f"{cause}."
    wanted = " or ".join(dict.fromkeys(filter(None, map(_wish, alternatives))))
    given = "nothing" if problem["input"] is None else quoted(problem["input"])
    return f"expected {wanted}, but found {given}." if wanted else f"{problem['msg']}."


def _wish(problem: Mapping[str, Any]) -> str:
    """Return what pydantic wanted, in YAML's terms rather than Python's."""
    return _EXPECTED.get(problem["type"], "").format(**problem.get("ctx", {}))


def _keys_in(content: Any, location: Keys) -> Keys:
    """Keep the parts of a pydantic location that are in the content, not names of types."""
    keys = []
    for key in location:
        in_list = isinstance(content, list | tuple) and key in range(len(content))
        if in_list or (isinstance(content, Mapping) and key in content):
            keys.append(key)
            content = content[key]
    return tuple(keys)


def _line_of(node: yaml.Node, keys: Keys) -> int:
    line = node.start_mark.line
    for key in keys:
        if isinstance(node, yaml.SequenceNode):
            node = node.value[key]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for name, value in node.value:
                if name.value == str(key):
                    line, node = name.start_mark.line, value
    return int(line) + 1


def _known_keys(model: type[BaseModel], location: Keys) -> Sequence[str]:
    models = [model]
    for key in location:
        fields = [each.model_fields[key] for each in models if key in each.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for each in models for name, field in each.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
