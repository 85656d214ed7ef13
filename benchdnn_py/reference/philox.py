"""The library's random numbers: Philox 4x32-10 (Salmon et al., 2011), counted by each element's place in memory."""

import re

import numpy as np

from benchdnn_py.core.attr import Dropout
from benchdnn_py.core.plan import Array, Region, Tensor
from benchdnn_py.core.tags import LETTERS, for_rank

_LOW, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)


def kept(dropout: Dropout, tensor: Tensor, region: Region) -> Array:
    """Which elements dropout keeps."""
    index, seed = _offsets(tensor, region), dropout.seed % 2**64
    if dropout.offset:
        quad = index & ~np.uint64(3)
        words = philox([dropout.offset & 0xFFFFFFFF, dropout.offset >> 32, quad, quad >> _HALF], (seed, seed >> 32))
        word = np.choose((index - quad).astype(np.intp), words)
    else:
        word = _short_word(index, seed)
    return word > 0xFFFFFFFF * float(np.float32(dropout.probability))


def rounding_bias(seed: int, bits: int, tensor: Tensor, region: Region) -> Array:
    """The random `bits` bits that stochastic rounding adds to each element's significand before it truncates."""
    index, place = np.divmod(_offsets(tensor, region), np.uint64(32 // bits))
    return (_short_word(index, seed) >> place * np.uint64(bits) & np.uint64(2**bits - 1)).astype(np.uint32)


def _short_word(index: Array, seed: int) -> Array:
    """The library's 32-bit form counts in all four words, rounds the third down again, and so takes a fixed word."""
    quad = index & ~np.uint64(3)
    return philox([quad, quad + np.uint64(1), quad, quad + np.uint64(3)], (seed, seed))[2]


def philox(counter: list[Array | int], key: tuple[int, int]) -> list[Array]:
    a, b, c, d = (np.asarray(word, np.uint64) & _LOW for word in counter)
    for turn in range(10):
        first, second = (
            np.uint64((half + turn * step) % 2**32) for half, step in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)
        )
        left, right = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = (right >> _HALF) ^ b ^ first, right & _LOW, (left >> _HALF) ^ d ^ second, left & _LOW
    return [a, b, c, d]


def _offsets(tensor: Tensor, region: Region) -> Array:
    """Where the elements of `region` lie. Left to itself, the library lays them out as the reference does."""
    places = list(np.ogrid[region])
    if tensor.strides:
        return np.asarray(sum(place * stride for place, stride in zip(places, tensor.strides, strict=True)), np.uint64)
    chosen = "".join(LETTERS[axis] for axis in tensor.order or ()) if tensor.tag == "any" else ""
    tag = for_rank(chosen or ("abx" if tensor.tag in ("any", "undef") else tensor.tag), len(places))
    sizes, offset, stride = list(tensor.dims), np.zeros((), np.int64), 1
    for block, letter in reversed(re.findall(r"([0-9]*)([a-l])", tag.lower())):
        axis = LETTERS.index(letter)
        size = int(block) if block else sizes[axis]
        offset, stride = offset + places[axis] % size * stride, stride * size
        places[axis], sizes[axis] = places[axis] // size, -(-sizes[axis] // size)
    return offset.astype(np.uint64)
