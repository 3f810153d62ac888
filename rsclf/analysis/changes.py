"""How a run's data sets, settings and software differ from its baseline's.

The gate names these changes to explain a result, but only the results decide whether it passes.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from rsclf.analysis.tuning import value_text
from rsclf.runs.records import Result
from rsclf.runs.run import Run


def changed_dataset_names(run: Run, baseline: Run) -> list[str]:
    """Return a phrase for each data set that only one of the runs has."""
    sides = [("baseline", baseline, run), ("run", run, baseline)]
    return [
        f"{name} is only in the {title}"
        for title, side, other in sides
        for name in side.datasets
        if name not in other.datasets
    ]


def changed_parameters(run: Run, baseline: Run) -> list[str]:
    """Return a phrase for each setting that differs between the runs."""

    def settings(side: Run, result: Result) -> dict[str, Any]:
        grid: dict[str, Any] = {
            f"the grid of {name}": values for name, values in result.grid.items()
        }
        if trials := side.methods[result.method].trials:
            grid["trials"] = trials
        preprocessing, paper = result.preprocessing, side.datasets[result.dataset].paper
        if preprocessing == "paper" and paper and paper.divisor:
            preprocessing += f" with the divisor {paper.divisor:g}"
        record = side.datasets[result.dataset]
        at = record.positive_position
        positive = {} if at is None else {"the positive class": record.classes[at]}
        return {
            "use": result.use,
            "preprocessing": preprocessing,
            **positive,
            **result.params,
            **grid,
        }

    datasets_of: dict[tuple[str, str], list[str]] = {}
    for key in sorted(run.results.keys() & baseline.results.keys()):
        before, after = baseline.results[key], run.results[key]
        # A result that failed early may hold no parameters, which is no change to them.
        if all(result.status == "ok" or result.params for result in (before, after)):
            for change in _differences(settings(baseline, before), settings(run, after)):
                datasets_of.setdefault((key[1], change), []).append(key[0])
    seeds = _differences({"seed": baseline.manifest.seed}, {"seed": run.manifest.seed})
    return [*seeds] + [
        f"{method}: {change} (on {', '.join(datasets)})"
        for (method, change), datasets in datasets_of.items()
    ]


def changed_software(run: Run, baseline: Run) -> list[str]:
    """Return a phrase for each version or local source file that differs between the runs."""
    changes = list(_differences(_software(baseline), _software(run)))
    for label in sorted(run.methods.keys() & baseline.methods.keys()):
        before, after = baseline.methods[label].sources, run.methods[label].sources or {}
        known = before or {}
        edited = sorted(name for name in known | after if known.get(name) != after.get(name))
        if edited and before is None:
            changes.append(f"{label}: the baseline does not record its source, which may differ")
        elif edited:
            changes.append(f"{label}: the source of {', '.join(edited)} has changed")
    return changes


def _software(run: Run) -> dict[str, Any]:
    environment = run.manifest.environment
    return {
        "Python": environment.python,
        "platform": environment.platform,
        **environment.libraries,
        "BLAS": ", ".join(sorted(environment.blas)),
        "rsclf's source": environment.source_fingerprint[:12],
    }


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for name in dict.fromkeys([*before, *after]):
        old, new = (
            value_text(side[name]) if name in side else "absent" for side in (before, after)
        )
        if old != new:
            yield f"{name} was {old}, and is {new}"
