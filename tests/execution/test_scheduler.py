from concurrent.futures import Future
from contextlib import closing

import numpy as np
import pytest

import rsclf
from rsclf.estimators import members
from rsclf.evaluation.evaluate import evaluate
from rsclf.evaluation.task import Task
from rsclf.execution.estimates import Estimates
from rsclf.execution.scheduler import Scheduler, jobs_of
from rsclf.execution.workers import InProcess, Workers
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from rsclf.support.memory import available_memory
from tests.helpers import blobs, plan_of


def cells(methods):
    return make_plan(make_request(None, "iris", methods, {"offline": True, "repeats": 1})).results


def test_longest_first_within_the_memory():
    rounds = [[]]

    class Recording(Workers):
        slots, memory = 2, 10

        def submit(self, problem, job):
            (task,) = job
            rounds[-1].append(task.seconds)
            future = Future()
            future.set_result([evaluate(problem, task)])
            return future

    sizes = {1: 1, 2: 1, 3: 6, 4: 6}
    tasks = {
        cell: [Task(cell.method, range(10), (0,), seconds, size)]
        for cell, (seconds, size) in zip(cells("rm,rm2,glm,rm-invsig"), sizes.items(), strict=True)
    }
    finished = list(Scheduler(tasks, Recording()).run(lambda _: rounds.append([])))
    assert rounds == [[4, 2], [3, 1], [], []]
    assert [result.status for _, _, result in finished] == ["ok"] * 4


def test_someone_elses_classifier_is_spread_by_folds_and_one_factorisation_is_not():
    forest, ours = cells("random-forest,rm-invsig")
    model = Estimates(ours.dataset)
    assert [list(s.splits) for s in model.tasks(forest.method, 2)] == [[n] for n in range(10)]
    assert [s.splits for s in model.tasks(ours.method, 2)] == [range(10)]


def test_a_containers_limit_caps_the_memory(tmp_path):
    (tmp_path / "memory.current").write_text("700\n")
    (tmp_path / "memory.stat").write_text("anon 500\ninactive_file 200\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert available_memory(tmp_path) == 500
    (tmp_path / "memory.max").write_text("max\n")
    assert available_memory(tmp_path) > 10**6


@pytest.mark.parametrize(
    ("line", "root", "limit", "usage"),
    [
        ("0::/slurm/job/step", "", "memory.max", "memory.current"),
        ("4:memory:/slurm/job/step", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
    ],
)
def test_the_tightest_limit_of_nested_groups_counts(tmp_path, line, root, limit, usage):
    limits = {"slurm": 9000, "slurm/job": 1000, "slurm/job/step": 5000, "slurm/other": 800}
    for group, most in limits.items():
        (folder := tmp_path / root / group).mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / usage).write_text("700\n")
        (folder / "memory.stat").write_text("anon 700\n")
    (tmp_path / "cgroup").write_text(f"7:cpu,cpuacct:/\n{line}\n")
    assert available_memory(tmp_path, tmp_path / "cgroup") == 300


def test_methods_fit_a_shared_member_once_with_the_same_results(monkeypatch):
    fits = []

    def counting(member, *arguments):
        fits.append(member.name)
        return fit_member(member, *arguments)._replace(seconds=100.0)

    fit_member = members.fit_member
    monkeypatch.setattr(members, "fit_member", counting)
    data = rsclf.Dataset("d", *blobs(60, 3, 2))
    planned = plan_of(data, "boosted-trees,compact-blend,neural-net,knn", folds=2).results
    tasks = {one: Estimates(one.dataset).tasks(one.method) for one in planned}
    with closing(InProcess()) as workers:
        ended = list(Scheduler(tasks, workers).run(lambda _: None))
    assert sorted(fits) == sorted(2 * ["boosted-trees", "logistic", "neural-net"])
    assert len(ended) == 8
    for result, task, shared in ended:
        (alone,) = evaluate(result.dataset, task).predictions.values()
        (found,) = shared.predictions.values()
        np.testing.assert_array_equal(found.scores, alone.scores)
        assert shared.fit_seconds // 100 == (result.method.label in ("compact-blend", "neural-net"))
    assert len(jobs_of(tasks, shares_members=False)) == 8
