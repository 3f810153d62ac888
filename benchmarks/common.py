"""What the benchmark scripts share. Work in their own process runs on one thread."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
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

OURS = [sys.executable, "-m", "rsclf"]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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
    A, B = np.random.RandomState(0).rand(2, 1500, 1500)
    return 2 * len(A) ** 3 / min(timed(np.matmul, A, B)[1] for _ in range(3))


def run_program(command, **options):
    """Run a command, with Popen's options. Return its times and its processes' peak memory."""
    started, before, peak = time.perf_counter(), os.times(), 0
    command = list(map(str, command))
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, **options)
        while process.poll() is None:
            with suppress(psutil.Error):  # from a process that has just ended
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{errors.read()}{' '.join(command)} exited with {process.returncode}")
    return {
        "seconds": time.perf_counter() - started,
        "CPU seconds": sum(os.times()[2:4]) - sum(before[2:4]),
        "peak GB": peak / 1e9,
    }


def show(rows, digits=".2f"):
    print(tabulate(rows, "keys", tablefmt="github", floatfmt=digits), end="\n\n", flush=True)
