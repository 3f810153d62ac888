"""Turning text into a score for each class: ridge regression on TF-IDF of character n-grams.

Counting the n-grams learns nothing, so all the folds of a table share one count. Everything else
is learnt from a fold's training rows, and all the methods share that work on that fold.
"""

import hashlib
import pickle
import re
import unicodedata
import warnings
from dataclasses import dataclass
from operator import itemgetter
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from rsclf.numerics.arrays import Array
from rsclf.support.folds import divide
from rsclf.support.split import Rows

INNER_FOLDS = 5
_PENALTY = 3.0
_TOLERANCE = 1e-4
_LEAST_ROWS = 2  # an n-gram of a single training row says nothing about any other row
# An n-gram is known by its hash. With this many hashes, hardly any two n-grams share one.
_HASHES = 2**31 - 1
_LONGEST_TEXT = 200_000
# Recent results with their sizes, each under a digest of all that it was computed from. So a result
# can never reach a fold that would not have computed the same.
_memory: LRUCache[bytes, tuple[Any, int]] = LRUCache(2**29, getsizeof=itemgetter(1))
_lock = Lock()
# Chinese, Japanese and Korean characters, and emoji. One or two of these make a word.
_WORD_SIGN = "[\u2600-\u27bf\u2e80-\u9fff\uac00-\ud7af\U0001f000-\U0003ffff]"
_SHORT_WORDS = [re.compile(f"(?=({_WORD_SIGN * length}))") for length in (1, 2)]


@dataclass(frozen=True, eq=False)
class _Counts:
    """How often each n-gram occurs in each of some texts, damped to 1 + log(count).

    ``matrix`` has a row for each text and then an empty one, which a gap's code of −1 picks. Its
    columns are the n-grams whose sorted hashes are ``ngrams``.
    """

    ngrams: Rows
    matrix: sparse.csr_array

    @classmethod
    def of(cls, texts: list[str]) -> "_Counts":
        counter = HashingVectorizer(
            analyzer="char_wb",
            ngram_range=(3, 4),
            preprocessor=_as_words,
            n_features=_HASHES,
            alternate_sign=False,
            norm=None,
        )
        hashed = counter.transform([*texts, ""])
        columns, ngrams = pd.factorize(hashed.indices, sort=True)
        cells = (1 + np.log(hashed.data), columns.astype(hashed.indices.dtype), hashed.indptr)
        return cls(ngrams, sparse.csr_array(cells, shape=(len(texts) + 1, len(ngrams))))

    def tf_idf(self, texts: Rows, ngrams: Rows, idf: Array) -> sparse.csr_array:
        """Return a row of length 1 for each of these texts, with a column for each n-gram given."""
        _, ours, theirs = np.intersect1d(self.ngrams, ngrams, True, return_indices=True)
        weigh = sparse.csr_array((idf[theirs], (ours, theirs)), (len(self.ngrams), len(ngrams)))
        weighted = self.matrix[texts] @ weigh
        return normalize(weighted, copy=False) if len(ngrams) else weighted


def _as_words(text: str) -> str:
    """Return a text in one case and Unicode form, followed by its words of one or two signs."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]} {text[-_LONGEST_TEXT // 2 :]}"
    text = unicodedata.normalize("NFKC", text).casefold()
    if text.isascii():
        return text
    return " ".join([text, *(word for form in _SHORT_WORDS for word in form.findall(text))])


@dataclass(frozen=True, eq=False)
class TextScorer:
    """What is learnt from a column of text. It holds the hashes of n-grams, and no text.

    A text's score for a class says how much likelier that class is than in the average training
    row. ``weights`` has a row for each n-gram, and a column for each class or the second of two.
    """

    ngrams: Rows
    idf: Array
    weights: Array
    offset: Array

    def scores(self, column: pd.Categorical) -> Array:
        """Return the scores of rows that it was not trained on."""
        counts = _recall(_digest(column.categories.tolist()))
        if counts is None:
            column = column.remove_unused_categories()
            counts = _Counts.of(column.categories.tolist())
        texts, text_of_row = np.unique(column.codes, return_inverse=True)
        scores = counts.tf_idf(texts, self.ngrams, self.idf) @ self.weights + self.offset
        return np.asarray(scores[text_of_row])


def learn_text(
    column: pd.Categorical, labels: Rows, groups: Rows | None, in_time_order: bool
) -> tuple[TextScorer, Array]:
    """Return the scorer of these training rows, and their own scores from inner folds.

    ``labels`` are positions among the classes. The scorer would flatter its own training rows, and
    a method would then trust the text too much. So each row is scored by a fit that did not see it.
    Rows that no inner fold tests, which are the earliest in time order, score 0. If the rows allow
    no inner folds at all, a method cannot learn what a score means, so every text scores 0.
    """
    all_texts = column.categories.tolist()
    texts_key = _digest(all_texts)
    key = _digest(texts_key, column.codes, labels, groups, in_time_order)
    learnt: tuple[TextScorer, Array | None] | None = _recall(key)
    if learnt is None:
        if (counts := _recall(texts_key)) is None:
            counts = _Counts.of(all_texts)
            _remember(texts_key, counts, 12 * counts.matrix.nnz)
        learnt = scorer, held_out = _learn(counts, column.codes, labels, groups, in_time_order)
        n_scores = len(labels) * len(scorer.offset)
        _remember(key, learnt, 12 * len(scorer.idf) + scorer.weights.nbytes + 8 * n_scores)
    scorer, held_out = learnt
    if held_out is None:
        warnings.warn(
            "Some fits learnt no scores from the text, because their training rows have too few "
            "groups to hold one out.",
            stacklevel=1,
        )
        held_out = np.zeros((len(labels), len(scorer.offset)))
    return scorer, held_out


def _learn(
    counts: _Counts, codes: Rows, labels: Rows, groups: Rows | None, in_time_order: bool
) -> tuple[TextScorer, Array | None]:
    """Return the scorer, and the rows' held-out scores or None if they allow no inner folds."""
    texts, text_of_row, rows_of_text = np.unique(codes, return_inverse=True, return_counts=True)
    rows_with = rows_of_text @ counts.matrix[texts].astype(bool)
    recurs = rows_with >= _LEAST_ROWS
    ngrams, idf = counts.ngrams[recurs], 1 + np.log((1 + len(codes)) / (1 + rows_with[recurs]))
    X = counts.tf_idf(texts, ngrams, idf)
    indicators = np.eye(labels.max() + 1)[labels]
    targets = indicators[:, 1:] if indicators.shape[1] == 2 else indicators
    splits = divide(labels, INNER_FOLDS, groups, in_time_order=in_time_order)
    if not splits:
        n_scores = targets.shape[1]
        return TextScorer(ngrams, idf, np.zeros((len(ngrams), n_scores)), np.zeros(n_scores)), None
    held_out = np.zeros(targets.shape)
    for split in splits:
        weights, offset = _ridge(X, text_of_row[split.train], targets[split.train])
        held_out[split.test] = X[text_of_row[split.test]] @ weights + offset
    return TextScorer(ngrams, idf, *_ridge(X, text_of_row, targets)), held_out


def _ridge(X: sparse.csr_array, text_of_row: Rows, targets: Array) -> tuple[Array, Array]:
    """Return the weights and offset of the ridge regression that predicts the centred targets.

    With their mean left in, text that says nothing would still tell the inner folds apart. Rows
    with equal text are fitted as one weighted row. All the classes are solved for together, in the
    dual form, which is several times quicker than scikit-learn's ``Ridge``.
    """
    texts, n_rows = np.unique(text_of_row, return_counts=True)
    X, root, shares = X[texts], np.sqrt(n_rows)[:, None], n_rows / len(targets)
    means = pd.DataFrame(targets - targets.mean(axis=0)).groupby(text_of_row).mean().to_numpy()

    def weights_of(dual: Array) -> Array:
        return np.asarray(X.T @ (root * dual.reshape(means.shape)))

    def times_system(dual: Array) -> Array:
        fitted = X @ weights_of(dual)
        return np.asarray((root * (fitted - shares @ fitted)).ravel() + _PENALTY * dual)

    system = LinearOperator((means.size, means.size), times_system, dtype=np.float64)
    weights = weights_of(cg(system, (root * means).ravel(), rtol=_TOLERANCE, atol=1e-9)[0])
    return weights, -shares @ (X @ weights)


def _digest(*values: Any) -> bytes:
    return hashlib.sha256(pickle.dumps(values)).digest()


def _recall(key: bytes) -> Any:
    with _lock:
        return _memory.get(key, (None, 0))[0]


def _remember(key: bytes, result: Any, n_bytes: int) -> None:
    if n_bytes <= _memory.maxsize:
        with _lock:
            _memory[key] = result, n_bytes
