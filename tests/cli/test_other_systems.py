import errno
from pathlib import Path

import pytest

from rsclf.errors import InputError
from rsclf.runs.folder import check_usable
from rsclf.support.text import shell_word


def test_a_folder_that_finder_has_shown_is_still_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    check_usable(tmp_path)
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="left alone"):
        check_usable(tmp_path)


def test_a_file_that_is_open_on_windows_is_named(cli, monkeypatch, no_report):
    replace = Path.replace

    def refuse(source, target):
        if target == Path("run", "summary.csv"):
            raise OSError(errno.EACCES, "Access is denied", str(source), None, str(target))
        return replace(source, target)

    command = ["bench", "--offline", "-d", "iris", "-m", "glm", "--repeats", 1, "--out", "run"]
    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", refuse)
        windows.setattr("platform.system", lambda: "Windows")
        result = cli(*command)
    assert f"Error: {Path('run', 'summary.csv')}: Access is denied.\nClose it" in result.stderr
    assert cli(*command).exit_code == 0


@pytest.mark.parametrize(
    ("system", "text", "word"),
    [
        ("Darwin", "R&D cost", "'R&D cost'"),
        ("Windows", "R&D", '"R&D"'),
        ("Windows", 'a "b"', '"a ""b"""'),
        ("Windows", r"C:\data\a.csv", r"C:\data\a.csv"),
    ],
)
def test_a_suggested_word_is_quoted_for_the_systems_shell(monkeypatch, system, text, word):
    monkeypatch.setattr("platform.system", lambda: system)
    assert shell_word(text) == word
