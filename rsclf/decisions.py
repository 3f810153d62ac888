"""Decision rules, which turn a method's scores into the classes that a user acts on."""

from dataclasses import dataclass

from rsclf.metrics import Values
from rsclf.support.split import Rows


@dataclass(frozen=True)
class DecisionRule:
    """The default rule: take the class that the method itself predicts.

    A rule holds only plain values, so that it can be stored with a run or a model.
    """

    def decide(self, own_classes: Rows, probabilities: Values | None) -> Rows:
        """Return each row's class, as its position in the data set's list of classes.

        ``own_classes`` is (..., rows), and holds the method's own choices. ``probabilities`` is
        (..., classes, rows), or None for a method that gives none.
        """
        return own_classes
