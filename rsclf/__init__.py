"""Compare classifiers the way Toh (2006) did, exactly and fast.

The names in ``__all__`` are the public interface. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsclf.api import compare, run_benchmark
    from rsclf.data.dataset import Dataset
    from rsclf.data.load import load_dataset
    from rsclf.errors import RsclfError
    from rsclf.estimators.adaptive import AdaptiveKernelClassifier
    from rsclf.estimators.blend import BlendClassifier
    from rsclf.estimators.boosted_trees import BoostedTreesClassifier
    from rsclf.estimators.kernel import ReciprocalSigmoidKernelClassifier
    from rsclf.estimators.logistic import LogisticGLMClassifier
    from rsclf.estimators.neural_net import NeuralNetClassifier
    from rsclf.estimators.polynomial import PolynomialClassifier, ReciprocalSigmoidClassifier
    from rsclf.estimators.polynomial_cv import ReciprocalSigmoidClassifierCV
    from rsclf.estimators.stretchy import StretchyClassifier
    from rsclf.model.storage import load_model
    from rsclf.runs.run import Run, load_run

    __version__: str

__all__ = [
    "AdaptiveKernelClassifier",
    "BlendClassifier",
    "BoostedTreesClassifier",
    "Dataset",
    "LogisticGLMClassifier",
    "NeuralNetClassifier",
    "PolynomialClassifier",
    "ReciprocalSigmoidClassifier",
    "ReciprocalSigmoidClassifierCV",
    "ReciprocalSigmoidKernelClassifier",
    "RsclfError",
    "Run",
    "StretchyClassifier",
    "compare",
    "load_dataset",
    "load_model",
    "load_run",
    "run_benchmark",
]

# Imported on first use, so that `rsclf --help` loads no numerical library.
_HOMES = {
    "AdaptiveKernelClassifier": "estimators.adaptive",
    "BlendClassifier": "estimators.blend",
    "BoostedTreesClassifier": "estimators.boosted_trees",
    "Dataset": "data.dataset",
    "LogisticGLMClassifier": "estimators.logistic",
    "NeuralNetClassifier": "estimators.neural_net",
    "PolynomialClassifier": "estimators.polynomial",
    "ReciprocalSigmoidClassifier": "estimators.polynomial",
    "ReciprocalSigmoidClassifierCV": "estimators.polynomial_cv",
    "ReciprocalSigmoidKernelClassifier": "estimators.kernel",
    "RsclfError": "errors",
    "Run": "runs.run",
    "StretchyClassifier": "estimators.stretchy",
    "compare": "api",
    "load_dataset": "data.load",
    "load_model": "model.storage",
    "load_run": "runs.run",
    "run_benchmark": "api",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rsclf")
    if name in _HOMES:
        return getattr(import_module(f"rsclf.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'rsclf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
