"""What the benchmark scripts share. They all run on one thread, ours and the peers alike."""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from rsclf.evaluation.evaluate import combine, evaluate
from rsclf.execution.estimates import Estimates
from rsclf.methods.preprocessing import Paper
from rsclf.numerics.expansions import expand, reciprocal_sigmoid
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from rsclf.runs.fingerprints import blas_builds


def start(description, **defaults):
    """Parse the options, hold every library to one thread, and describe the machine."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("-d", "--datasets", help="comma-separated names")
    for name, default in defaults.items():
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, type=type(default), default=default, help="default: %(default)s")
    options = parser.parse_args()
    threadpool_limits(limits=1)
    print(f"{processor()}, {os.cpu_count()} cores; {', '.join(blas_builds())}\n")
    return options


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()


def cells(config, methods, datasets=None, cross_validated=True):
    plan = make_plan(make_request(config, datasets, methods, {"strict": True}))
    if plan.missing:
        sys.exit("Some data sets could not be had. Fetch them, or name the others with -d.")
    return [cell for cell in plan.results if cell.record.folds > 1 or not cross_validated]


def timed(work, *args):
    started = time.perf_counter()
    result = work(*args)
    return result, time.perf_counter() - started


def run_ours(cell):
    """The work that `rsclf bench` does for a cell. Returns its result, and each split's classes."""
    problem, setup = cell.dataset, cell.method
    tasks = Estimates(problem).tasks(setup)
    outcome = combine(setup, len(problem.splits), [evaluate(problem, task) for task in tasks])
    if outcome.status != "ok":
        sys.exit(f"{cell.title}: {outcome.reason}")
    return outcome, [one.classes for one in outcome.predictions.values()]


def paper_inputs(cell):
    """The coded and scaled features, the class numbers, and the (train, test) pairs."""
    problem = Paper(divisor=cell.record.paper.divisor).applied(cell.dataset)
    return problem.values, problem.codes, [(split.train, split.test) for split in problem.splits]


def rm2_of_phi(X, order):
    return np.ascontiguousarray(expand(reciprocal_sigmoid(X), "rm2", order))


def targets(codes):
    """Indicators, or one column of ±1 for two classes: the peers get the same saving as we do."""
    indicators = np.eye(int(codes.max()) + 1)[codes]
    return indicators if indicators.shape[1] > 2 else indicators[:, 1:] - indicators[:, :1]


def classes_of(scores):
    scores = scores.reshape(len(scores), -1)
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)


def differences(ours, theirs):
    """How many predictions differ, over the splits that the peer ran and did not fail."""
    pairs = zip(ours, theirs, strict=False)
    return sum(int((mine != other).sum()) for mine, other in pairs if other is not None)


def matmul_rate():
    """Floating-point operations per second in a large matrix product, on one thread."""
    A, B = np.random.RandomState(0).rand(2, 2500, 2500)
    return 2 * len(A) ** 3 / min(timed(np.matmul, A, B)[1] for _ in range(3))


def run_command(*arguments):
    """Run rsclf. Returns seconds, and the peak memory of all its processes together, in GB."""
    return run_program([sys.executable, "-m", "rsclf", *arguments])


def run_program(command, **options):
    """Run any command, with the options of Popen. Returns what run_command does."""
    started, peak, command = time.perf_counter(), 0, list(map(str, command))
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(command, **quiet, **options)
    while process.poll() is None:
        try:
            family = [psutil.Process(process.pid)]
            family += family[0].children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.Error:
            pass
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return time.perf_counter() - started, peak / 1e9


def show(rows):
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)
