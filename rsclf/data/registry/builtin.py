"""The data sets that need no download: scikit-learn's copies, and those defined by a rule.

Each function returns the features followed by the class.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

# RandomState's streams are frozen, so these samples are the same under every NumPy.
SEED = 0

_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_SEGMENTS = ("top", "upper left", "upper right", "middle", "lower left", "lower right", "bottom")
_LIT = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"


def _from_scikit_learn(loader: str) -> pd.DataFrame:
    from sklearn import datasets  # slow to import

    bunch = getattr(datasets, loader)()
    frame = pd.DataFrame(bunch.data, columns=[str(name) for name in bunch.feature_names])
    return frame.assign(**{"class": bunch.target_names[bunch.target]})


def _has_won(board: str, player: str) -> bool:
    return any(board[i] == board[j] == board[k] == player for i, j, k in _LINES)


def _final_boards() -> Iterator[str]:
    boards = {"b" * 9}
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"}
        over = {board for board in boards if _has_won(board, player) or "b" not in board}
        boards -= over
        yield from over


def _tic_tac_toe() -> pd.DataFrame:
    squares = map(" ".join, product(("top", "middle", "bottom"), ("left", "middle", "right")))
    rows = [
        [*board, "positive" if _has_won(board, "x") else "negative"]
        for board in sorted(_final_boards(), reverse=True)
    ]
    return pd.DataFrame(rows, columns=[*squares, "class"])


def _balance_scale() -> pd.DataFrame:
    rows = [
        (a, b, c, d, "L" if a * b > c * d else "R" if a * b < c * d else "B")
        for a, b, c, d in product(range(1, 6), repeat=4)
    ]
    names = map(" ".join, product(("left", "right"), ("weight", "distance")))
    return pd.DataFrame(rows, columns=[*names, "class"])


def _waveform(n_rows: int = 3600) -> pd.DataFrame:
    """Return rows that are each a random mixture of two of three triangular waves, plus noise."""
    random = np.random.RandomState(SEED)
    h1, h2, h3 = (np.maximum(6 - abs(np.arange(1, 22) - peak), 0) for peak in (11, 15, 7))
    classes = random.randint(3, size=n_rows)
    u = random.uniform(size=(n_rows, 1))
    first, second = np.array([h1, h1, h2])[classes], np.array([h2, h3, h3])[classes]
    X = u * first + (1 - u) * second + random.standard_normal((n_rows, 21))
    # Rounded, so that the last bit of a platform's logarithm cannot change the data.
    frame = pd.DataFrame(X.round(6), columns=[f"x{i}" for i in range(1, 22)])
    return frame.assign(**{"class": classes})


def _led(n_rows: int = 6000) -> pd.DataFrame:
    """Return the seven segments of random digits, with each segment wrong one time in ten."""
    random = np.random.RandomState(SEED)
    lit = np.array([[int(segment) for segment in digit] for digit in _LIT.split()])
    digits = random.randint(10, size=n_rows)
    wrong = random.uniform(size=(n_rows, 7)) < 0.1
    return pd.DataFrame(lit[digits] ^ wrong, columns=_SEGMENTS).assign(**{"class": digits})


def _sparse(n_rows: int = 1100, n_features: int = 50, n_informative: int = 5) -> pd.DataFrame:
    """Return standard normal features, of which only the first few differ between the classes."""
    classes = np.arange(n_rows) % 2
    X = np.random.RandomState(SEED).standard_normal((n_rows, n_features))
    X[:, :n_informative] += 1.2 * classes[:, None]
    frame = pd.DataFrame(X.round(6), columns=[f"x{i + 1}" for i in range(n_features)])
    return frame.assign(**{"class": classes})


BUILTIN: dict[str, Callable[[], pd.DataFrame]] = {
    "balance-scale": _balance_scale,
    "iris": partial(_from_scikit_learn, "load_iris"),
    "led": _led,
    "sparse": _sparse,
    "tic-tac-toe": _tic_tac_toe,
    "waveform": _waveform,
    "wdbc": partial(_from_scikit_learn, "load_breast_cancer"),
    "wine": partial(_from_scikit_learn, "load_wine"),
}
