from concurrent.futures import Future

import pytest

from rsclf.evaluation.evaluate import evaluate
from rsclf.evaluation.task import Task
from rsclf.execution.estimates import CostModel, slowness
from rsclf.execution.progress import Clock
from rsclf.execution.scheduler import Scheduler
from rsclf.execution.workers import Workers
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from rsclf.support.memory import available_memory


def cells(methods):
    return make_plan(make_request(None, "iris", methods, {"offline": True, "repeats": 1})).results


def test_longest_first_within_the_memory():
    rounds = [[]]

    class Recording(Workers):
        slots, memory = 2, 10

        def submit(self, problem, task):
            rounds[-1].append(task.seconds)
            future = Future()
            future.set_result(evaluate(problem, task))
            return future

    sizes = {1: 1, 2: 1, 3: 6, 4: 6}
    tasks = {
        cell: [Task(cell.setup, range(10), (0,), seconds, size)]
        for cell, (seconds, size) in zip(cells("rm,rm2,glm,rm-invsig"), sizes.items(), strict=True)
    }
    finished = list(Scheduler(tasks, Recording()).run(lambda _: rounds.append([])))
    assert rounds == [[4, 2], [3, 1], [], []]
    assert [result.status for _, _, result in finished] == ["ok"] * 4


def test_someone_elses_classifier_is_spread_by_folds_and_one_factorisation_is_not():
    forest, ours = cells("random-forest,rm-invsig")
    model = CostModel(ours.problem)
    assert [list(s.splits) for s in model.cost(forest.setup, 2)[1]] == [[n] for n in range(10)]
    assert [s.splits for s in model.cost(ours.setup, 2)[1]] == [range(10)]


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


def test_the_time_left_learns_from_finished_tasks_and_counts_down(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    first, second, third = (Task(None, range(1), (0,), 9.9) for _ in range(3))
    clock = Clock(dict.fromkeys([first, second, third], "slow"))
    clock.start(first)
    clock.finish(first, 19.9)
    assert clock.estimate(slots=1)[1] == pytest.approx(39.6)
    clock.start(second)
    now[0] = 5.0
    assert clock.estimate(slots=1)[1] == pytest.approx(34.6)


def test_progress_is_by_work_and_an_overdue_task_is_not_nearly_done(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    long, short = Task(None, range(1), (0,), 90.0), Task(None, range(1), (0,), 10.0)
    clock = Clock({long: "long", short: "short"})
    clock.start(long)
    now[0] = 45.0
    assert clock.estimate(slots=1) == pytest.approx((0.45, 55.0))
    now[0] = 200.0
    assert clock.estimate(slots=1)[1] == pytest.approx(70.0)


def test_a_slow_machine_lengthens_the_estimate_until_measured_times_say_otherwise():
    first, second = Task(None, range(1), (0,), 80.0), Task(None, range(1), (0,), 10.0)
    clock = Clock({first: "one", second: "other"}, slowness=3.0)
    assert clock.estimate(slots=1)[1] == pytest.approx(270.0)
    clock.finish(first, 80.0)
    assert clock.estimate(slots=1)[1] == pytest.approx(14.0)


@pytest.mark.parametrize(
    ("ticks", "expected"),
    [([0, 9, 10, 10.0343, 11, 12], 2.0), ([0, 0.001, 1, 1.001, 2, 2.001], 1.0)],
)
def test_slowness_is_by_the_best_round_and_never_below_one(monkeypatch, ticks, expected):
    monkeypatch.setattr("rsclf.execution.estimates.perf_counter", iter(ticks).__next__)
    assert slowness(slots=2) == pytest.approx(expected)
