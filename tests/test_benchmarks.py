"""Each script in benchmarks/ runs, at a tiny size."""

import logging
import runpy
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
SHARED = {"common", "simulated"}
# Each script's arguments, some words of its output, and any package that only it needs.
TINY = {
    "advice": (
        "--runs 1 --signal-runs 1 --rows 60 --repeats 1 --cases stratified "
        "--methods logistic,majority",
        "recommends on signal",
    ),
    "audit": ("--tables 0 --large 300", "rows of people"),
    "blend": ("-d adult.csv", "compact-blend"),
    "commands": (
        "--release rsclf -d iris --repeats 1 --tries 1 --only ci,report,check,table4,engine,"
        "baselines,compare-telco,explain-telco,fit,predict,one-row",
        "| one-row",
    ),
    "decisions": ("--runs 1 --first-cases 1", "250 rows"),
    "exactness": ("-d iris --methods rm-invsig", "rm-invsig"),
    "expected": ("--runs 1 --cases 100-easy", "100-easy"),
    "gate": ("--runs 1 --harmful-runs 1", "one split"),
    "large_tables": ("--rows 300 --parts logistic", "ratio"),
    "low_rank": ("--rows 300", "8n²"),
    "model_check": ("--worlds 1 --training-rows 200", "no signal"),
    "nested": ("-d iris --peer-folds 1 --method rm-invsig-tuned", "times our time"),
    "onnx_export": ("--tables . --methods logistic", "1 of 1", "onnxruntime"),
    "predict": ("--rows 200 --tries 1", "The probabilities differ"),
    "table4": ("-d iris", "times our time", "cvmatrix"),
    "table6": ("-d iris --above-rows 0", "times our time"),
    "table7": ("-d iris --peer-folds 1", "The faster peer", "glum"),
    "text": ("-d midwest_survey --folds 1 --methods logistic", "midwest_survey"),
    "wide_files": ("--rows 20 --columns 30 --repeats 1", "30"),
}


@pytest.fixture
def tables():
    random, n_rows = np.random.RandomState(0), 60
    table = pd.DataFrame({"x": random.randn(n_rows), "plan": random.choice(["a", "b"], n_rows)})
    table["target"] = np.where(table.x + random.randn(n_rows) / 2 > 0, "yes", "no")
    for name in ("small.csv.xz", "adult.csv"):
        table.to_csv(name, index=False)
    table.set_axis([f"c{at}" for at in table.index]).to_csv("telco.csv", index_label="customerID")
    words = [" ".join(random.choice([f"word{at}" for at in range(50)], 4)) for _ in table.index]
    table = table.assign(What_would_you_call_the_part_of_the_country_you_live_in_now=words)
    table.assign(target=table.index % 3).to_csv("midwest_survey.csv", index=False)


@pytest.fixture
def run_script(monkeypatch, caplog, cli):
    """Run a script, and the programs that it starts, in this process: imports are slow."""

    def run_script(path, *arguments):
        monkeypatch.setattr(sys, "argv", [str(path), *arguments])
        runpy.run_path(str(path), run_name="__main__")

    def run_program(command, cwd=".", env=None):
        program, *arguments = (str(part) for part in command if part != "-P")
        with chdir(cwd):
            if program == "rsclf" or arguments[0] == "-m":
                result = cli(*arguments[2 * (program != "rsclf") :])
                assert result.exit_code == 0, result.output
            elif arguments[0] == "-c":
                Path("program.py").write_text(arguments[1])
                run_script("program.py", *arguments[2:])
            else:
                run_script(*arguments)
        return {"seconds": 1.0, "CPU seconds": 1.0, "peak GB": 1.0}

    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr("common.run_program", run_program)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr("rsclf.execution.compute._IN_PROCESS_SECONDS", np.inf)
    monkeypatch.setattr("rsclf.report.canvas.render", lambda draw: {"png": b"", "pdf": b""})
    # Both put back what a script changes.
    with threadpool_limits(limits=1), caplog.at_level(logging.INFO, "rsclf"):
        yield run_script
    logging.disable(logging.NOTSET)


def test_every_script_is_listed():
    assert {path.stem for path in BENCHMARKS.glob("*.py")} == {*TINY, *SHARED}


@pytest.mark.parametrize("name", TINY)
def test_the_script_runs(name, tables, run_script, capsys):
    arguments, expected, *packages = TINY[name]
    for package in packages:
        pytest.importorskip(package)
    run_script(BENCHMARKS / f"{name}.py", *arguments.split())
    assert expected in capsys.readouterr().out


def test_a_program_is_measured_and_its_failure_is_shown():
    run_program = runpy.run_path(str(BENCHMARKS / "common.py"))["run_program"]
    assert list(run_program([sys.executable, "-c", ""])) == ["seconds", "CPU seconds", "peak GB"]
    with pytest.raises(SystemExit, match="the cause"):
        run_program([sys.executable, "-c", "raise SystemExit('the ' + 'cause')"])
