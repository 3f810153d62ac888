"""Looking strings up without holding their text, for levels that a model knows only by a hash.

ONNX can neither hash a string nor give its characters, but it can match patterns. So each bit of a
character's number has a pattern, which tests one fixed position. Padding a string on the left by
every amount brings each of its characters to that position.
"""

import hashlib
import string
from typing import Any

import numpy as np

from rsclf.numerics.arrays import block_slices
from rsclf.onnx.graph import INTEGER, ML, Tensor, hstack

# With these sizes every sum is a whole number below 2^53, which a double holds exactly.
_PRIME, _N_SUMS, _LARGEST_WEIGHT = 2**26 - 5, 16, 2**22


def hashed_lookup(text: Tensor, codes: dict[str, int], default: int) -> Tensor:
    """Return each string's code, from a table that holds only salted hashes of about 48 bits."""
    # A string's end has the number 0, and a character outside the alphabet has every bit set.
    alphabet = sorted(set(string.printable).union(*codes))
    number_of = {character: number for number, character in enumerate(alphabet, 1)}
    n_bits, length = (len(alphabet) + 1).bit_length(), max(map(len, codes)) + 1
    random = np.random.default_rng(list(hashlib.sha256(repr(codes).encode()).digest()))
    mixing = random.integers(_PRIME, size=(n_bits * length, _N_SUMS)).astype(np.float64)
    weights = random.integers(_LARGEST_WEIGHT, size=(_N_SUMS, 1)).astype(np.float64)

    def hashed(bits: Any) -> Any:
        sums = bits @ mixing % _PRIME
        return sums * sums % _PRIME @ weights

    numbers = np.zeros((len(codes), 1, length), np.int32)
    for row, key in zip(numbers, codes, strict=True):
        row[0, : len(key)] = [number_of[character] for character in key]
    keys = []
    for block in block_slices(len(numbers), len(mixing)):
        bits = numbers[block] >> np.arange(n_bits)[:, None] & 1
        keys += hashed(bits.reshape(-1, len(mixing))).astype(np.int64).ravel().tolist()

    padding = np.array([" " * n for n in reversed(range(length))], object)
    shifted, found = text.graph.op("StringConcat", padding, text), []
    for bit in range(n_bits):
        unset = "".join(rf"\x{{{ord(one):x}}}" for one, n in number_of.items() if not n >> bit & 1)
        found.append(shifted.op("RegexFullMatch", pattern=f"(?s).{{{length - 1}}}[^{unset}].*"))
    hashes: Tensor = hashed(hstack(found).cast())
    return hashes.cast(INTEGER).op(
        "LabelEncoder",
        domain=ML,
        keys_int64s=keys,
        values_int64s=list(codes.values()),
        default_int64=default,
    )
