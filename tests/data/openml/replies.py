"""Small replies in OpenML's formats, written for these tests.

Data set 61 and task 59 are scikit-learn's iris, under OpenML's ids for it. The rest is made up.
``ROOT`` stands for the server's address, which is only known once it runs.
"""

import hashlib
from functools import cache

import numpy as np
from sklearn.datasets import load_iris

API = "/api/v1/xml/"
ROOT = "http://server.invalid"
IRIS, IRIS_PARQUET, IRIS_SPLITS = "/download/61.arff", "/download/61.pq", "/splits/59.arff"

PETS = """@relation pets
@attribute name string
@attribute legs integer
@attribute furry {false,true}
@attribute kind {chat,éléphant}
@data
""" + "".join(
    f"n{i},{200 + i % 5},{'true' if i % 3 else 'false'},{kind}\n"
    for i, kind in enumerate(["chat", "éléphant"] * 15)
)

SPARSE = """@relation sparse
@attribute y {-1,1}
@attribute a numeric
@attribute b numeric
@data
{1 0.5}
{0 1, 2 3}
{1 2, 2 1}
{0 1}
"""


def fields(**values):
    return "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in values.items())


def document(tag, content):
    return f'<oml:{tag} xmlns:oml="http://openml.org/openml">{content}</oml:{tag}>'.encode()


def api_error(code, message):
    return 412, document("error", fields(code=code, message=message))


def _type_fields(kind):
    if isinstance(kind, str):
        return fields(data_type=kind)
    return fields(data_type="nominal") + "".join(fields(nominal_value=level) for level in kind)


def data_set(data_id, name, arff, target, columns=None, **described):
    """Return the replies about one data set. ``columns`` maps each name to its type or levels."""
    path = f"/download/{data_id}.arff"
    described = {
        "id": data_id,
        "name": name,
        "version": 1,
        "description": "For tests.",
        "format": "ARFF",
        "upload_date": "2020-01-01T00:00:00",
        "status": "active",
        "url": ROOT + path,
        "md5_checksum": hashlib.md5(arff).hexdigest(),
        "default_target_attribute": target,
    } | described
    replies = {
        path: arff,
        f"{API}data/{data_id}": document("data_set_description", fields(**described)),
    }
    if columns:
        features = (
            fields(feature=fields(index=index, name=column) + _type_fields(kind))
            for index, (column, kind) in enumerate(columns.items())
        )
        replies[f"{API}data/features/{data_id}"] = document("data_features", "".join(features))
    return replies


def task(task_id, data_id, target, splits, procedure="crossvalidation", kind=1):
    """Return the replies about one task. ``splits`` maps (repeat, fold) to (train, test)."""
    path = f"/splits/{task_id}.arff"
    repeats, folds = np.max(list(splits), axis=0) + 1
    parameters = "".join(
        f'<oml:parameter name="number_{name}">{value}</oml:parameter>'
        for name, value in [("repeats", repeats), ("folds", folds)]
    )
    inputs = {
        "source_data": fields(data_set=fields(data_set_id=data_id, target_feature=target)),
        "estimation_procedure": fields(
            estimation_procedure=fields(type=procedure, data_splits_url=ROOT + path) + parameters
        ),
    }
    name = {1: "Supervised Classification", 2: "Supervised Regression"}[kind]
    content = fields(task_id=task_id, task_type_id=kind, task_type=name)
    content += "".join(
        f'<oml:input name="{key}">{each}</oml:input>' for key, each in inputs.items()
    )
    lines = ["@relation splits", "@attribute type {TRAIN,TEST}"]
    lines += [*(f"@attribute {name} numeric" for name in ("rowid", "repeat", "fold")), "@data"]
    lines += [
        f"{part},{row},{repeat},{fold}"
        for (repeat, fold), parts in splits.items()
        for part, rows in zip(("TRAIN", "TEST"), parts, strict=True)
        for row in rows
    ]
    return {f"{API}task/{task_id}": document("task", content), path: "\n".join(lines).encode()}


def cross_validation(n_rows, repeats, folds):
    random, splits = np.random.RandomState(0), {}
    for repeat in range(repeats):
        rows = random.permutation(n_rows)
        for fold in range(folds):
            tested = np.arange(n_rows) % folds == fold
            splits[repeat, fold] = rows[~tested], rows[tested]
    return splits


def iris_replies(first_label="setosa"):
    iris = load_iris()
    columns = dict.fromkeys(["sepallength", "sepalwidth", "petallength", "petalwidth"], "numeric")
    labels = [first_label, *iris.target_names[iris.target[1:]]]
    lines = ["@relation iris", *(f"@attribute {name} real" for name in columns)]
    lines += ["@attribute class {setosa,versicolor,virginica}", "@data"]
    lines += [
        ",".join([*map(str, row), label]) for row, label in zip(iris.data, labels, strict=True)
    ]
    described = {"creator": "R. A. Fisher", "parquet_url": ROOT + IRIS_PARQUET}
    arff = "\n".join(lines).encode()
    return data_set(61, "iris", arff, "class", columns | {"class": iris.target_names}, **described)


def _listed(data_id, name, version):
    listing = fields(did=data_id, name=name, version=version, status="active", format="ARFF")
    return fields(dataset=listing)


@cache
def usual_replies():
    """Return what the server holds, by path."""
    suite = fields(
        id=99,
        alias="OpenML-CC18",
        main_entity_type="task",
        name="Two tasks",
        description="For tests.",
        status="active",
        creation_date="2020-01-01T00:00:00",
        creator=1,
        data=fields(data_id=61) + fields(data_id=3),
        tasks=fields(task_id=59) + fields(task_id=30),
    )
    pet_columns = {
        "name": "string",
        "legs": "numeric",
        "furry": ["false", "true"],
        "kind": ["chat", "éléphant"],
    }
    return {
        **iris_replies(),
        **data_set(3, "pets", PETS.encode(), "kind", pet_columns, ignore_attribute="name"),
        **data_set(4, "sparse", SPARSE.encode(), "y", format="Sparse_ARFF", status="deactivated"),
        **task(59, 61, "class", cross_validation(150, 1, 10)),
        **task(30, 3, "kind", cross_validation(30, 11, 2)),
        **task(31, 3, "kind", {(0, 0): (range(10, 30), range(10))}, "holdout"),
        f"{API}data/list/status/active/data_name/iris/limit/10000/offset/0": document(
            "data", _listed(61, "iris", 1) + _listed(969, "iris", 3)
        ),
        f"{API}study/99": document("study", suite),
        f"{API}study/OpenML-CC18": document("study", suite),
    }


def assert_splits_are_those_of(dataset, splits_file):
    ours = {
        f"{part},{row},{split.repeat},{split.fold}"
        for split in dataset.splits
        for part, rows in (("TRAIN", split.train), ("TEST", split.test))
        for row in rows
    }
    lines = splits_file.decode().splitlines()
    assert ours == {line for line in lines if line.startswith(("TRAIN", "TEST"))}
