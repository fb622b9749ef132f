"""Answers from NumPy, for sizes that the yardsticks do not take or that need no yardstick."""

import numpy as np

from .measure import Array


def gemm(a: Array, b: Array) -> Array:
    return a @ b


def min_plus(a: Array, b: Array) -> Array:
    return np.stack([(row[:, None] + b).min(axis=0) for row in a])


def attention(queries: Array, keys: Array, values: Array) -> Array:
    blocks = []
    for first in range(0, len(queries), 256):
        scores = queries[first : first + 256] @ keys.T
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        blocks.append(weights @ values / weights.sum(axis=1, keepdims=True))
    return np.concatenate(blocks)
