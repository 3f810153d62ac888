"""Building a data frame from blocks of text cells, without holding a large file as text."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.files.numbers import plain_numbers

# Some rows of a file: their line numbers, and an Arrow array with a list of cells for each.
Block = tuple[NDArray[np.int64], pa.Array]
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def frame_from_blocks(
    blocks: Callable[[], Iterator[Block]],
    names: list[str],
    numeric: list[int],
    source: str,
    decimal: str | None,
) -> pd.DataFrame:
    """Return the rows as a frame whose index holds their line numbers.

    The columns at the ``numeric`` positions are converted to numbers as each block arrives, and the
    others stay text. If a numeric column turns out to hold something else, ``blocks`` is called
    again, and that column stays text too.
    """
    textual = sorted(set(range(len(names))) - set(numeric))
    places: list[NDArray[np.int64]] = []
    numbers, texts = [], []
    plain, n_rows = numeric, 0
    for lines, rows in blocks():
        n_rows += len(lines)
        limits.check_shape(source, n_rows, len(names))
        values = plain_numbers(_by_column(rows, plain), decimal)
        if values is None:
            plain = [i for i in plain if plain_numbers(_by_column(rows, [i]), decimal) is not None]
            if len(places) < 2:  # little is lost by starting again now
                break
        else:
            places.append(lines)
            numbers.append(values.reshape(len(plain), len(lines)).copy())
            texts.append(_by_column(rows, textual).cast(pa.large_string()))
    if plain != numeric:
        del numbers, texts
        return frame_from_blocks(blocks, names, plain, source, decimal)
    index = pd.Index(np.concatenate([np.empty(0, np.int64), *places]))
    header = pd.Index(names, dtype="str")
    matrix = _joined(numbers, len(numeric), n_rows)
    words = {names[at]: _text_column(texts, places, count) for count, at in enumerate(textual)}
    parts = [
        pd.DataFrame(matrix.T, index, header[numeric], copy=False),
        pd.DataFrame(words, index, copy=False),
    ]
    pa.default_memory_pool().release_unused()
    return pd.concat(parts, axis=1)[header]


def _joined(blocks: list[NDArray[np.float64]], n_columns: int, n_rows: int) -> NDArray[np.float64]:
    """Return the blocks side by side. Unlike np.concatenate, it frees each once it is copied."""
    matrix, end = np.empty((n_columns, n_rows)), n_rows
    while blocks:
        block = blocks.pop()
        matrix[:, end - block.shape[1] : end] = block
        end -= block.shape[1]
    return matrix


def _text_column(texts: list[pa.Array], places: list[NDArray[np.int64]], count: int) -> Any:
    """Return text column number ``count``. Each of ``texts`` holds one block, column by column."""
    sizes = map(len, places)
    chunks = [cells.slice(count * size, size) for cells, size in zip(texts, sizes, strict=True)]
    return pd.arrays.ArrowStringArray(pa.chunked_array(chunks, pa.large_string()), dtype=_TEXT)


def _by_column(rows: pa.Array, positions: list[int]) -> pa.Array:
    """Return the cells at these positions, one column after another."""
    starts = rows.offsets.to_numpy()[:-1]
    wanted = np.add.outer(np.array(positions, np.int64), starts)
    return pc.utf8_trim_whitespace(rows.values.take(wanted.ravel()))
