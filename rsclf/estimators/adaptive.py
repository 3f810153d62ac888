"""A kernel classifier that tunes itself by exact leave-one-out."""

from typing import Self

from numpy.typing import ArrayLike

from rsclf.estimators.costs import Shape, require_room
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.adaptive.model import fit_adaptive
from rsclf.support.threads import single_blas_thread


class AdaptiveKernelClassifier(TableClassifier):
    """Sigmoids of each column, learnt column weights, and a blend of kernel ridge fits.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.
    Above 1,000 rows it adds an additive fit and fits the kernels locally, so that its time grows
    about in proportion to the rows.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import AdaptiveKernelClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 4, "calls": [5, 0, 7, 1, None, 2, 6, 1]})
    >>> model = AdaptiveKernelClassifier().fit(X, ["left", "stayed"] * 4)
    >>> new = pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, None]})
    >>> model.predict(new).tolist()
    ['left', 'stayed']
    >>> model.predict_proba(new).shape
    (2, 2)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model, or raise ``MemoryError`` beforehand if there is no room for it."""
        table, nominal, codes = self._read_training(X, y)
        features = FeatureMap.learn(table, nominal)
        width = len(nominal) + len(features.indicators.columns)
        require_room(self, Shape(len(table), len(nominal), width, len(self.classes_)))
        with single_blas_thread():
            self._model = fit_adaptive(features, table, codes).model
        return self
