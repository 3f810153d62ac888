import sys

import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rsclf.methods.provenance import provenance_of
from tests.helpers import blobs, plan_of

MODEL = """
from sklearn.dummy import DummyClassifier


class Constant(DummyClassifier):
    def fit(self, X, y):
        from .helpers import choice

        self.set_params(strategy="constant", constant=choice.LABEL)
        return super().fit(X, y)
"""
BENCH = ("bench", "-d", "iris", "--repeats", 1, "--folds", 2, "--format", "csv", "--jobs", 1)


@pytest.fixture
def choice(tmp_path, monkeypatch):
    """Return a helper module's file, which a user's class imports only when it is fitted."""
    (tmp_path / "ourlab" / "helpers").mkdir(parents=True)
    (tmp_path / "ourlab" / "__init__.py").touch()
    (tmp_path / "ourlab" / "model.py").write_text(MODEL)
    (tmp_path / "ourlab" / "unused.py").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "ourlab" / "helpers" / "choice.py"
    path.write_text("LABEL = 'setosa'\n")
    yield path
    for name in [name for name in sys.modules if name.startswith("ourlab")]:
        del sys.modules[name]


def test_resume_reuses_a_class_only_until_a_helper_is_edited(cli, choice, tmp_path):
    command = (*BENCH, "-m", "ourlab.model:Constant", "--out", "run", "--resume")
    cli(*command)
    cli("check", "run", "--baseline", "before", "--accept")
    (tmp_path / "unused.py").write_text("edited = True\n")
    assert "Reusing 1 of 1" in cli(*command).stderr

    choice.write_text("LABEL = 'virginica'\n")
    assert "Reusing" not in cli(*command).stderr
    assert ",setosa,virginica," in (tmp_path / "run" / "confusion.csv").read_text()
    gate = cli("check", "run", "--baseline", "before").stdout
    assert "ourlab.helpers.choice" in gate
    assert "ourlab.unused" not in gate


def test_an_installed_librarys_result_is_reused_without_asking(cli, tmp_path):
    command = (*BENCH, "-m", "lightgbm:LGBMClassifier", "--out", "run")
    cli(*command)
    assert "Reusing 1 of 1" in cli(*command).stderr
    assert '"lightgbm": "' in (tmp_path / "run" / "run.json").read_text()


def test_a_local_function_inside_a_librarys_object_counts_as_local_code():
    plain = make_pipeline(FunctionTransformer(abs), GaussianNB())
    assert provenance_of(None, plain, {}).sources == {}
    local = make_pipeline(FunctionTransformer(lambda X: X), GaussianNB())
    assert __name__ in provenance_of(None, local, {}).sources


def test_the_key_covers_what_an_object_has_learnt():
    def key(seed):
        model = FrozenEstimator(GaussianNB().fit(*blobs(30, 4, 3, seed)))
        return plan_of("iris", {"m": model}).results[0].key

    assert key(0) == key(0) != key(1)


def test_a_class_with_no_file_is_known_by_its_code():
    def defined(body):
        space = {"__name__": "a_notebook"}
        exec(f"def make():\n    return {body}", space)
        return provenance_of(space["make"], GaussianNB(), {}).sources

    assert defined(1) == defined(1) != defined(2)
