"""A command replaces only a file, or a run, of the kind that it writes."""

import os
import shutil
import stat
from pathlib import Path

import pytest

import rsclf
from rsclf.support.atomic import PARTIAL_SUFFIX
from tests.helpers import write_table

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = ["--repeats", 1, "--folds", 2, "--jobs", 1, "-m", "logistic"]
COMMANDS = {
    "p.csv": "predict m.rsclf t.csv --keep plan --reasons 1 --out",
    "n.rsclf": "fit run -m logistic --out",
    "j.xml": "check run --baseline run --junit",
    "k.xml": "check m.rsclf --on t.csv --junit",
}


@pytest.fixture
def model(cli, tmp_path):
    write_table(tmp_path / "t.csv")
    cli("bench", "-d", "t.csv", *QUICK, "--out", "run")
    cli("fit", "run", "-m", "logistic", "--out", "m.rsclf")


@pytest.mark.parametrize("name", COMMANDS)
def test_only_an_earlier_output_is_replaced_and_it_keeps_its_permissions(cli, model, name):
    path, arguments = Path(name), [*COMMANDS[name].split(), name]
    shutil.copy("t.csv", path)
    result = cli(*arguments)
    assert (result.exit_code, f"would replace {name}" in result.stderr) == (2, True)
    assert path.read_bytes() == Path("t.csv").read_bytes()
    path.write_bytes(b"")
    path.chmod(0o600)
    for _ in range(2):
        assert cli(*arguments).exit_code in (0, 1)
        assert path.stat().st_size
    assert os.name != "posix" or stat.S_IMODE(path.stat().st_mode) == 0o600


def test_answers_have_no_name_until_they_are_complete(cli, model, monkeypatch):
    """So a command that is killed leaves none. What it leaves at the very end, the next removes."""
    leftover = Path(f".p.csv.0123{PARTIAL_SUFFIX}")
    leftover.write_text("predicted")
    before, meanwhile = set(Path().iterdir()), []
    with monkeypatch.context() as patch:
        patch.setattr(
            "rsclf.model.predict_file.log_notices", lambda *_: meanwhile.extend(Path().iterdir())
        )
        assert cli("predict", "m.rsclf", "t.csv", "--out", "p.csv").exit_code == 0
    assert os.name != "posix" or set(meanwhile) == before
    assert not leftover.exists()


def test_a_run_on_another_file_of_the_same_name_gets_a_folder_of_its_own(cli, tmp_path):
    def compare(year, seed):
        Path(year).mkdir(exist_ok=True)
        write_table(tmp_path / year / "data.csv", seed=seed)
        assert cli("compare", f"{year}/data.csv", *QUICK).exit_code == 0
        runs = {path.name: rsclf.load_run(path) for path in Path("results").iterdir()}
        return {name: run.datasets["data"].origin.reference[:4] for name, run in runs.items()}

    assert compare("2023", 0) == {"compare-data": "2023"}
    both = {"compare-data": "2023", "compare-data-2": "2024"}
    assert compare("2024", 1) == both
    assert compare("2024", 2) == compare("2023", 3) == both
    assert cli("predict", "results/compare-data-2", "2024/data.csv", "-m", "logistic").stdout


def test_a_merge_replaces_only_an_earlier_merge_of_the_same_runs(cli, tmp_path):
    write_table(tmp_path / "t.csv")
    for name in ("knn", "glm", "ridge"):
        cli("bench", "-d", "t.csv", *QUICK[:-1], name, "--out", name)
    assert cli("merge", "knn", "glm", "--out", "all").exit_code == 0
    assert cli("merge", "knn", "glm", "ridge", "--out", "all").exit_code == 0
    for out in ("ridge", "all"):
        before = Path(out, "run.json").read_bytes()
        result = cli("merge", "knn", "glm", "--out", out)
        assert (result.exit_code, "holds another run" in result.stderr) == (2, True)
        assert Path(out, "run.json").read_bytes() == before


def test_an_export_spares_a_table_that_merely_begins_as_its_own_does(cli, model):
    Path("out/t").mkdir(parents=True)
    Path("out/t/data.csv").write_text("row,seat\n1,2\n")
    assert cli("export", "run", "--to", "out").exit_code == 2
    assert Path("out/t/data.csv").read_text() == "row,seat\n1,2\n"
