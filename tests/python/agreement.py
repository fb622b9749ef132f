"""Comparing what Weft computes with what NumPy does."""

import numpy as np

import weft


def assert_same(actual, expected):
    """In structure, element type, shape and value."""
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_same(*pair)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=100 * np.finfo(expected.dtype).eps, atol=1e-12)
    else:
        np.testing.assert_array_equal(actual, expected)


def run(function, *arguments):
    """On the interpreter, which starts at once. What is under test here ends with the IR."""
    return weft.jit(function, device="interp")(*arguments)


def assert_like_numpy(function, *arguments):
    with np.errstate(all="ignore"):
        expected = function(*arguments)
    assert_same(run(function, *arguments), expected)
