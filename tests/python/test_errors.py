"""Mistakes are Python exceptions that name the user's line and say what to write."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import assert_same, run

import weft

X = np.array([3, -1, 4], np.float32)
K = np.array([2, 0, 7], np.uint8)


def forever(x):
    return weft.if_else(x[0] > 0, lambda: x, lambda: forever(x + 1))


WHILE_TRACING = [
    (lambda x, k: x if x[0] > 0 else -x, TypeError, "weft.if_else"),
    (lambda x, k: (x > 0) and (x < 2), TypeError, r"&, \| and ~"),
    (lambda x, k: max(x[0], x[1]), TypeError, "weft.max"),
    (lambda x, k: weft.map(lambda p: 1 if p == p else 0, (x, k)), TypeError, "weft.if_else"),
    (lambda x, k: range(k[0]), TypeError, "weft.for_loop"),
    (lambda x, k: np.zeros(k[0]), TypeError, "weft.replicate"),
    (lambda x, k: [0.0] * weft.len(x), TypeError, "weft.replicate"),
    (lambda x, k: {0: 1}[k[0]], TypeError, "key of a dict"),
    (lambda x, k: x.sort(), AttributeError, "write weft.sort"),
    (lambda x, k: int(x[0]), TypeError, "weft.i64"),
    (lambda x, k: math.sqrt(x[0]), TypeError, "weft.sqrt"),
    (lambda x, k: len(x), TypeError, "weft.len"),
    (lambda x, k: sum(x), TypeError, "weft.sum"),
    (lambda x, k: 1 in x, TypeError, "weft.any"),
    (lambda x, k: x.__setitem__(0, 1), TypeError, "weft.update"),
    (lambda x, k: X[k[0]], TypeError, r"weft.array\(table\)"),
    (lambda x, k: np.array([x[0], x[1]]), TypeError, "weft.array"),
    (lambda x, k: np.median(x), TypeError, "numpy.median cannot run"),
    (lambda x, k: np.sum(x, where=x > 0), TypeError, "numpy.sum with these arguments"),
    (lambda x, k: np.add(X, x, out=X.copy()), TypeError, r"a = a \+ x"),
    (lambda x, k: f"{x[0]:.2f}", TypeError, "weft.trace"),
    (lambda x, k: x.tolist(), AttributeError, "no attribute 'tolist'"),
    (lambda x, k: x & 1, TypeError, "takes integers or bool"),
    (lambda x, k: k + 300, OverflowError, "300 does not fit u8"),
    (lambda x, k: weft.u8(-1), OverflowError, "-1 does not fit u8"),
    (lambda x, k: x + np.ones(3, complex), TypeError, "no type like complex128"),
    (lambda x, k: x.astype("text"), TypeError, "none of Weft's types"),
    (lambda x, k: x + [[1], [2, 3]], ValueError, "different sizes"),
    (lambda x, k: x[0, 0], IndexError, "has rank 1, but is given 2 indices"),
    (lambda x, k: x[x], TypeError, "an index must be an integer"),
    (lambda x, k: x[::0], ValueError, "cannot be 0"),
    (lambda x, k: weft.sum(x, axis=1), ValueError, "no axis 1"),
    (lambda x, k: weft.sum(x, axis=k[0]), TypeError, "known while tracing"),
    (lambda x, k: weft.map(x, abs), TypeError, "functions come first"),
    (lambda x, k: weft.map(lambda a, b: a, x), TypeError, "map passes 1 argument"),
    (lambda x, k: weft.map(lambda a: None, x), TypeError, "holds nothing"),
    (lambda x, k: weft.map(abs, x[0]), TypeError, "map needs an array"),
    (lambda x, k: weft.filter(lambda a: a, x), TypeError, "must be bool, but is f32"),
    (lambda x, k: weft.reshape(x, (3, 1)), TypeError, "the shape first"),
    (lambda x, k: weft.update(k, 0, 0.5), TypeError, "must be u8, but is f64"),
    (lambda x, k: weft.if_else(x[0] > 0, x, -x), TypeError, "lambda: x"),
    (lambda x, k: weft.if_else(x > 0, lambda: 1, lambda: 2), TypeError, "weft.where"),
    (lambda x, k: weft.if_else(x[0] > 0, lambda: x, lambda: x[0]), TypeError, r"must be f32\[_\], but is f32"),
    (lambda x, k: weft.for_loop(3, 0, lambda i, s: (s, s)), TypeError, r"must be i64, but is \(i64, i64\)"),
    (lambda x, k: weft.stencil(lambda at: at(1), "wrap", x), TypeError, "weft.wrap"),
    (lambda x, k: weft.on("gpu", lambda: x), ValueError, "no device"),
    (lambda x, k: object(), TypeError, "of type object"),
    (lambda x, k: x[(None,) * 12], TypeError, "rank 13"),
]

WHILE_RUNNING = [
    (lambda x, k: x[k], IndexError, "index 7 is out of bounds for size 3"),
    (lambda x, k: weft.map(lambda i: x[i], k), IndexError, "index 7 is out of bounds for size 3"),
    (lambda x, k: 1 // k, ZeroDivisionError, "division by zero"),
    (lambda x, k: x + x[1:], ValueError, "size mismatch: 3 and 2"),
    (lambda x, k: x[k[1:] > 0], ValueError, "size mismatch: 3 and 2"),
    (lambda x, k: x.reshape(2, -1), ValueError, "size mismatch in reshape"),
    (lambda x, k: x[:: k[1]], ValueError, "cannot be 0"),
    (lambda x, k: weft.max(x[3:]), ValueError, "max of an empty array"),
    (lambda x, k: weft.iota(weft.len(x) - 4), ValueError, "size -1 is negative"),
    (lambda x, k: k + weft.len(x) * 100, OverflowError, "300 does not fit u8"),
    (lambda x, k: weft.assert_that(x[1] > 0, "a {sign}", x), AssertionError, "a {sign}"),
    (lambda x, k: weft.iota(weft.len(x) << 50), MemoryError, "out of memory"),
]


@pytest.mark.parametrize(("function", "kind", "words"), WHILE_TRACING + WHILE_RUNNING)
def test_mistake(function, kind, words):
    with pytest.raises(kind, match=words) as caught:
        weft.jit(function)(X, K)
    assert isinstance(caught.value, weft.Error)
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}:")


def test_a_run_time_error_shows_the_line_and_the_calls_that_led_there():
    def inner(x, i):
        return 2 * x[i]

    def outer(x, i):
        return inner(x, i)

    f = weft.jit(outer)
    with pytest.raises(IndexError) as caught:
        f(X, 3)
    _, line, _, call = str(caught.value).splitlines()
    assert line.strip() == "return 2 * x[i]"
    assert call.startswith(f"  in inner, called from {__file__}:{outer.__code__.co_firstlineno + 1}")
    assert f(X, 2) == 8


def test_plain_recursion_names_the_decorator():
    with pytest.raises(RecursionError, match="@weft.recursive"):
        run(forever, X)


def test_a_value_cannot_leave_its_trace():
    kept = []
    run(lambda x: kept.append(x) or weft.stencil(lambda at: kept.append(at) or 0, weft.wrap, x), X)
    for use in (
        lambda: kept[0] + 1,
        lambda: np.asarray(kept[0]),
        lambda: run(lambda x: x + kept[0], X),
        lambda: run(abs, kept[0]),
    ):
        with pytest.raises(weft.Error, match="outside its trace"):
            use()
    with pytest.raises(weft.Error, match="outside the function that got it"):
        kept[1](0)
    with ThreadPoolExecutor(1) as pool, pytest.raises(weft.Error, match="on that thread"):
        run(lambda x: pool.submit(abs, x).result(), X)


def test_a_value_cannot_leave_its_scope():
    def leak(x):
        inside = []
        weft.map(lambda a: inside.append(a * 2) or a, x)
        return inside[0]

    with pytest.raises(weft.Error, match=f"outside its scope: it was made at .*:{leak.__code__.co_firstlineno + 2}:"):
        run(leak, X)


def test_the_users_own_exception_passes_through_and_leaves_the_trace_usable():
    def broken(*_):
        raise KeyError("mine")

    def recover(x):
        for attempt in (
            lambda: weft.map(lambda a: weft.for_loop(2, a, broken), x),
            lambda: weft.if_else(x[0] > 0, lambda: x[9], broken),
            lambda: weft.recursive(broken, returns=weft.i64)(x),
        ):
            with pytest.raises(KeyError, match="mine"):
                attempt()
        return x + 1

    with pytest.raises(KeyError, match="mine"):
        run(broken, X)
    assert_same(weft.jit(recover)(X), X + 1)
