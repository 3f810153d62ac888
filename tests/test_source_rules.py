"""The source leaves other packages and the interpreter's modules alone."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "rsclf"
ADAPTER = SOURCE / "data/openml/client.py"
_CHANGES_A_DICT = {"setdefault", "update", "pop", "popitem", "clear"}


def is_private(dotted_name):
    parts = dotted_name.split(".")
    return any(part == "internals" or (part[:1] == "_" and part[-2:] != "__") for part in parts)


def imports(tree):
    """Yield the local name and the full name of everything imported from another package."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if not (prefix + alias.name).startswith("rsclf"):
                    yield (alias.asname or alias.name).partition(".")[0], prefix + alias.name


def violations(code):
    tree = ast.parse(code)
    imported = list(imports(tree))
    foreign = {local for local, _ in imported}
    found = [full for _, full in imported if is_private(full)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            name = ast.unparse(node)
            # os._exit is documented, despite its spelling.
            private = (
                name.partition(".")[0] in foreign and is_private(node.attr) and name != "os._exit"
            )
            changes = node.attr in _CHANGES_A_DICT and name.startswith("sys.modules.")
            found += [name] * (private or changes)
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            found += [ast.unparse(node)] * (ast.unparse(node.value) == "sys.modules")
    return found


def test_no_source_file_writes_to_sys_modules_or_uses_a_private_name():
    files = (path for path in SOURCE.rglob("*.py") if path != ADAPTER)
    found = {str(path.relative_to(SOURCE)): violations(path.read_bytes()) for path in files}
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize(
    "code",
    [
        "sys.modules['a'] = b",
        "del sys.modules['a']",
        "sys.modules.setdefault('a', b)",
        "from a._b import c",
        "from a import _b",
        "from pandas.api.internals import c",
        "import a.b; a.b._c()",
    ],
)
def test_each_kind_of_violation_is_found(code):
    assert len(violations(code)) == 1
