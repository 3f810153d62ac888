import re

import numpy as np
import pandas as pd
import pytest

from rsclf.data.load import Loader, load_dataset
from rsclf.data.options import SourceOptions
from rsclf.data.registry.entries import read_registries
from rsclf.data.registry.recipes import content_checksum
from rsclf.errors import InputError, UnavailableError
from rsclf.support.paths import shipped_folder

ENTRIES = {name: item.entry for name, item in read_registries(None).items()}


def coded(dataset):
    codes = {name: dataset.X[name].cat.codes + 1 for name in dataset.nominal}
    return dataset.X.assign(**codes).to_numpy()


def test_the_registry_covers_the_paper():
    papers = [entry.paper for entry in ENTRIES.values() if entry.paper]
    assert [paper.number for paper in papers] == list(range(1, 41))
    assert sum(paper.retuned_order is not None for paper in papers) == 14
    assert sum(bool(entry.split and entry.paper) for entry in ENTRIES.values()) == 6
    assert sum(bool(entry.builtin) for entry in ENTRIES.values()) == 8
    assert all(entry.credit and entry.licence and entry.expect for entry in ENTRIES.values())


def test_all_but_four_downloads_have_a_second_source():
    alone = [
        name
        for name, entry in ENTRIES.items()
        if not entry.openml and any(len(file.urls) < 2 for file in entry.files)
    ]
    assert alone == ["shuttle-landing", "bupa", "smoking", "dna"]


def test_a_mirror_can_be_made_on_windows_and_macos():
    paths = {file.path for entry in ENTRIES.values() for file in entry.files}
    assert len({path.casefold() for path in paths}) == len(paths)
    unsafe = r"(?i)[<>:\"|?*]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)"
    assert not [path for path in paths if re.search(unsafe, path)]


def test_the_quick_loader_reads_the_registry_as_the_careful_one_does():
    as_a_users = read_registries(shipped_folder() / "datasets.yaml")
    assert {name: item.entry for name, item in as_a_users.items()} == ENTRIES


@pytest.mark.parametrize("name", ENTRIES)
def test_every_entry_loads_as_described(request, name):
    entry = ENTRIES[name]
    mirror = None if entry.builtin else request.getfixturevalue("mirror")
    dataset = load_dataset(name, mirror=mirror, offline=True)
    assert dataset.X.shape == (entry.expect.rows, entry.expect.features)
    assert [str(label) for label in dataset.y.unique()] == list(entry.expect.classes)
    assert dataset.X.notna().all(axis=None)
    assert {str(dtype) for dtype in dataset.X.dtypes} <= {"float64", "category"}
    assert dataset.X.index.equals(dataset.y.index)
    if entry.openml:
        assert content_checksum(dataset) == entry.openml.content
    if entry.split:
        (split,) = dataset.splits
        assert (split.n_train, split.n_rows) == (entry.split.train, entry.expect.rows)
        assert (split.train.max() < split.test.min()) != entry.split.drawn


@pytest.mark.parametrize(("name", "target"), [("tic-tac-toe", 10), ("balance-scale", 1)])
def test_a_rule_gives_the_published_rows(mirror, name, target):
    def rows(dataset):
        return sorted(zip(map(tuple, dataset.X.to_numpy()), dataset.y, strict=True))

    published = load_dataset(mirror / f"uci/{name}/{name}.data", target=target)
    assert rows(load_dataset(name)) == rows(published)


def test_files_are_read_without_options_as_pandas_reads_them(mirror):
    for entry in ENTRIES.values():
        if entry.read.no_header and not entry.recipe.model_fields_set:
            path = mirror / entry.files[0].path
            sep = "," if "," in path.read_text() else r"\s+"
            plain = pd.read_csv(path, sep=sep, header=None)
            target = int(entry.read.target or plain.shape[1])
            X = load_dataset(path, target=target).X.select_dtypes("number")
            features = plain.drop(columns=target - 1).select_dtypes("number")
            np.testing.assert_allclose(X, features, rtol=1e-15)


def test_levels_give_the_papers_codes(mirror):
    def first_row(name):
        return coded(load_dataset(name, mirror=mirror))[0].tolist()

    assert first_row("tic-tac-toe") == [1, 1, 1, 1, 2, 2, 1, 2, 2]
    assert first_row("votes")[9:12] == [3, 2, 3]
    assert first_row("mushroom")[:4] == [3, 4, 1, 1]
    assert first_row("dna")[:4] == [2, 4, 1, 3]
    assert first_row("car") == [1] * 6
    assert load_dataset("smoking", mirror=mirror).nominal == []


def test_waveform_follows_its_definition():
    dataset = load_dataset("waveform")
    h1, h2, h3 = (np.maximum(6 - abs(np.arange(1, 22) - peak), 0) for peak in (11, 15, 7))
    means = np.array([h1 + h2, h1 + h3, h2 + h3]) / 2
    np.testing.assert_allclose(dataset.X.groupby(dataset.y).mean(), means, atol=0.2)
    assert dataset.X.x1.std() == pytest.approx(1, abs=0.05)


def test_led_segments_are_wrong_one_time_in_ten():
    dataset = load_dataset("led")
    lit = dataset.X.groupby(dataset.y).mean()
    assert lit.round().sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]
    assert abs(lit - lit.round()).mean(axis=None) == pytest.approx(0.1, abs=0.01)


@pytest.fixture
def own(tmp_path):
    (tmp_path / "a.csv").write_text("size,w,score\nS,1,10\nL,?,20\n*,3,30\n")
    (tmp_path / "b.csv").write_text("size,w,score\nL,4,5\n")
    (tmp_path / "c.csv").write_text("other,score\n1,5\n")

    def own(entry, name="mine"):
        (tmp_path / "sets.yaml").write_text(f"datasets:\n  {name}: {{{entry}}}\n")
        return load_dataset(name, registry=tmp_path / "sets.yaml", offline=True)

    return own


RECIPE = (
    "recipe: {drop_incomplete: yes, wildcards: {size: [S, L]}, levels: {1: [S, M, L]},"
    " bins: {edges: [10, 25], labels: [low, mid, high]}, merge_classes: {mid: low}}"
)


def test_a_users_registry_can_use_local_files_and_override_a_name(own):
    dataset = own(f"files: [a.csv, b.csv], {RECIPE}, split: {{train: 3}}", name="iris")
    assert coded(dataset).tolist() == [[1, 1], [1, 3], [3, 3], [3, 4]]
    assert dataset.y.tolist() == ["low", "high", "high", "low"]
    assert dataset.splits[0].test.tolist() == [3]
    assert dataset.paper is None
    assert "Rare classes" in dataset.warnings[0]


SHA = "a" * 64


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("credit: me", "give either files or builtin"),
        ("builtin: irs", 'Did you mean "iris"'),
        ("files: gone.csv", "gone.csv is not a file"),
        ("files: [a.csv, c.csv]", "c.csv has other columns"),
        (f"files: {{path: a.csv, sha256: {SHA}}}", "has another sha256"),
        ("files: {path: a, urls: 'http://127.0.0.1/a'}", "needs its sha256"),
        (f"files: {{path: ../a, sha256: {SHA}, urls: 'http://127.0.0.1/a'}}", "inside a mirror"),
        (f"files: {{path: a, sha256: {SHA}, urls: 'ftp://127.0.0.1/a'}}", "must start with http"),
        ("files: a.csv, read: {taget: w}", 'line 2.*\nDid you mean "target"'),
        ("files: a.csv, recipe: {levels: {size: [S, L]}}", 'line 4: column "size" holds "\\*"'),
        ("files: a.csv, recipe: {levels: {sise: [S]}}", 'Did you mean "size"'),
        ("files: a.csv, recipe: {indicators: 2}", "not runs of 2 indicators"),
        ("files: a.csv, recipe: {bins: {edges: [1], labels: [a]}}", "one more label"),
        ("files: a.csv, split: {train: 3}", "leaves none to test"),
        ("builtin: iris, expect: {rows: 9, features: 4, classes: {}}", "rows to be 9.*gives 150"),
    ],
)
def test_a_wrong_entry_is_explained(own, entry, message):
    with pytest.raises(InputError, match=message):
        own(entry)


def test_a_mirror_is_checked_and_is_the_only_source(tmp_path, monkeypatch):
    monkeypatch.setenv("RSCLF_MIRROR", str(tmp_path))
    loader = Loader(SourceOptions())
    with pytest.raises(UnavailableError, match=r"zoo: the mirror has no uci/zoo/zoo\.data"):
        loader.load("zoo")
    (tmp_path / "uci/zoo").mkdir(parents=True)
    (tmp_path / "uci/zoo/zoo.data").write_text("1,2\n")
    with pytest.raises(UnavailableError, match="wrong checksum"):
        loader.load("zoo")
    with pytest.raises(InputError, match="is not a folder"):
        load_dataset("zoo", mirror=tmp_path / "typo")


def test_a_file_without_a_header_keeps_its_text_and_dates(own, tmp_path):
    rows = [f"2024-03-0{1 + i % 3},note number {i},{i % 4},{'ab'[i % 2]}" for i in range(12)]
    (tmp_path / "d.csv").write_text("\n".join(rows))
    dataset = own("files: d.csv, read: {no_header: true, dates: 1, text: 2, groups: 1}")
    kinds = {name: kind.summary()["kind"] for name, kind in dataset.kinds.items()}
    assert kinds == {"x1": "date", "x2": "text", "x3": "numeric"}
    assert dataset.groups.nunique() == 3
