"""Each operation of the language, against NumPy or plain Python."""

import operator
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from agreement import assert_same, run

import weft

X = np.array([3, -1, 4, 1, -5, 9, 2, 6], np.float32)
K = np.array([2, 0, 1, 2, 3, 0, 2, 1], np.int32)
M = np.arange(12, dtype=np.int32).reshape(3, 4) * 7 % 5
ORDER = np.argsort(K, kind="stable")


class Point(NamedTuple):
    x: object
    y: object

    def length2(self):
        return self.x * self.x + self.y * self.y


def f32(*items):
    return np.array(items, np.float32)


def blurred(mode, **options):
    padded = np.pad(M, 1, mode, **options)
    return padded[:-2, 1:-1] + padded[1:-1, 2:]


def blur(edge):
    return lambda x, k, m: weft.stencil(lambda at: at(-1, 0) + at(0, 1), edge, m)


CASES = {
    "len": (lambda x, k, m: (weft.len(m), weft.shape(m), weft.shape(x)), (3, (3, 4), 8)),
    "iota": (lambda x, k, m: weft.iota(k[4]), np.arange(3)),
    "replicate": (
        lambda x, k, m: (weft.replicate(2, x), weft.replicate([1, 2], 0.5)),
        (np.stack([X, X]), np.full((1, 2), 0.5)),
    ),
    "generate": (lambda x, k, m: weft.generate((2, 3), lambda i, j: x[j] * i), np.outer(f32(0, 1), X[:3])),
    "array": (
        lambda x, k, m: (weft.array([0, 0.5, x[0]]), weft.array([[1, 2]], weft.u8)),
        (f32(0, 0.5, 3), np.uint8([[1, 2]])),
    ),
    "map": (lambda x, k, m: weft.map(lambda a, b: a * b, x, k), X * K),
    "map of rows": (lambda x, k, m: weft.map(lambda row: [row[0], weft.sum(row)], m), np.int32([M[:, 0], M.sum(1)]).T),
    "mapi": (lambda x, k, m: weft.mapi(lambda i, a: a + i, k), K + np.arange(8, dtype=np.int32)),
    "zip": (lambda x, k, m: weft.unzip(weft.map(lambda a, b: (b, a), weft.zip(x, k))), (K, X)),
    "reduce": (lambda x, k, m: weft.reduce(operator.add, 0, x), X.sum()),
    "reduce in order": (lambda x, k, m: weft.reduce(lambda a, b: weft.where(b != 0, b, a), 0, k[:6]), K[4]),
    "reduce rows": (lambda x, k, m: weft.reduce(max, weft.lowest, m), M.max(0)),
    "reduce pairs": (lambda x, k, m: weft.reduce(lambda a, b: a + b, 0, (x, k)), (X.sum(), np.int32(11))),
    "reduce bools": (lambda x, k, m: weft.reduce(np.add, 0, x > 0), np.int64(6)),
    "reduce_comm": (lambda x, k, m: weft.reduce_comm(weft.min, weft.highest, k[:0]), np.int32(2**31 - 1)),
    "scan": (lambda x, k, m: weft.scan(weft.add, 0, x), X.cumsum()),
    "scan along an axis": (lambda x, k, m: weft.scan(weft.add, 0, m, axis=1), M.cumsum(1, "i4")),
    "concat of a list": (lambda x, k, m: weft.concat([m, m[:, :1]], axis=1), np.hstack([M, M[:, :1]])),
    "exscan": (lambda x, k, m: weft.exscan(weft.add, 0.0, k), (K.cumsum() - K) * 1.0),
    "fold": (lambda x, k, m: weft.fold(lambda s, digit: 10 * s + digit, 0, k), np.int32(20123021)),
    "traverse": (lambda x, k, m: weft.traverse(weft.max, weft.lowest, k), np.maximum.accumulate(K)),
    "sum": (
        lambda x, k, m: (weft.sum(m), weft.sum(m, axis=0), weft.sum(x > 0)),
        (M.sum(dtype="i4"), M.sum(0, "i4"), np.int64(6)),
    ),
    "product": (lambda x, k, m: weft.product(x), X.prod()),
    "mean": (lambda x, k, m: (weft.mean(x), weft.mean(m, axis=-1)), (X.mean(), M.mean(-1))),
    "any": (lambda x, k, m: (weft.any(x > 8), weft.all(m > 0, axis=0)), (np.True_, (M > 0).all(0))),
    "min": (lambda x, k, m: (weft.min(x), weft.min(x, 0), weft.max(m, axis=1)), (X.min(), np.minimum(X, 0), M.max(1))),
    "argmin": (lambda x, k, m: (weft.argmin(x), weft.argmax(m, axis=0)), (X.argmin(), M.argmax(0))),
    "along": (lambda x, k, m: (weft.along(0, weft.sort, m), weft.along(1, sum, m)), (np.sort(M, 0), M.sum(1, "i4"))),
    "where": (lambda x, k, m: weft.select(x > 0, x, 0), np.maximum(X, 0)),
    "count": (lambda x, k, m: weft.count(lambda a: a < 0, x), 2),
    "filter": (lambda x, k, m: weft.filter(lambda a: a > 2, x), X[X > 2]),
    "partition": (lambda x, k, m: weft.partition(lambda a: a > 2, x), (X[X > 2], X[X <= 2])),
    "flat_map": (lambda x, k, m: weft.flat_map(lambda n: weft.replicate(n, n), k), np.repeat(K, K)),
    "flat_map of lists": (
        lambda x, k, m: weft.flat_map(lambda a: weft.if_else(a > 0, lambda: [], lambda: [a, 0]), x),
        f32(-1, 0, -5, 0),
    ),
    "gather": (lambda x, k, m: weft.gather(x, k), X[K]),
    "scatter": (lambda x, k, m: weft.scatter(x[:4], k - 1, x), f32(6, 2, -5, 1)),
    "scatter_unique": (lambda x, k, m: weft.scatter_unique(x[:3], [2, 0], 7), f32(7, -1, 7)),
    "histogram": (lambda x, k, m: weft.histogram(weft.add, 0, 5, k, x), np.float32(np.bincount(K, X, 5))),
    "histogram of counts": (lambda x, k, m: weft.histogram(weft.add, 0, 4, k, 1), np.bincount(K)),
    "segmented_reduce": (lambda x, k, m: weft.segmented_reduce(weft.add, 0, [3, 0, 5], x), f32(6, 0, 13)),
    "segmented_scan": (lambda x, k, m: weft.segmented_scan(weft.add, 0, [2, 2], x[:4]), f32(3, 2, 4, 5)),
    "sort": (lambda x, k, m: (weft.sort(x), weft.argsort(k), weft.unique(k)), (np.sort(X), ORDER, np.unique(K))),
    "sort_by": (lambda x, k, m: weft.sort_by(lambda key, _: key, (k, x)), (K[ORDER], X[ORDER])),
    "sort_with": (lambda x, k, m: weft.sort_with(operator.gt, x), np.sort(X)[::-1]),
    "group_by": (
        lambda x, k, m: weft.group_by(lambda a: a > 0, x),
        (np.array([False, True]), np.array([2, 6]), f32(-1, -5, 3, 4, 1, 9, 2, 6)),
    ),
    "search_sorted": (lambda x, k, m: weft.search_sorted(weft.sort(k), 1.5), np.int64(4)),
    "concat": (lambda x, k, m: weft.concat([0], x[:2], [1.5]), f32(0, 3, -1, 1.5)),
    "reverse": (lambda x, k, m: (weft.reverse(m), weft.rotate(3, x)), (M[::-1], np.roll(X, -3))),
    "transpose": (
        lambda x, k, m: (weft.transpose(m), weft.flatten(m), weft.reshape((2, -1), m)),
        (M.T, M.ravel(), M.reshape(2, 6)),
    ),
    "update": (
        lambda x, k, m: weft.update(weft.update(m[:2, :2], 0, 7), (1, k[2]), 8),
        np.int32([[7, 7], [M[1, 0], 8]]),
    ),
    "wrap": (blur(weft.wrap), blurred("wrap")),
    "clamp": (blur(weft.clamp), blurred("edge")),
    "mirror": (blur(weft.mirror), blurred("reflect")),
    "fill": (blur(weft.fill(9)), blurred("constant", constant_values=9)),
    "dot": (lambda x, k, m: (weft.dot(x, x), weft.matmul(m, m.T)), (X @ X, M @ M.T)),
    "assert": (lambda x, k, m: (weft.assert_that(k >= 0, x), weft.assert_(x[0] > 0, "why", k)), (X, K)),
    "on": (lambda x, k, m: weft.on("cpu", lambda: x * 2), X * 2),
    "expect_trips": (lambda x, k, m: weft.for_loop(weft.expect_trips(5, k[0]), x, lambda i, s: s + 1), X + 2),
}


@pytest.mark.parametrize("name", CASES)
def test_operation(name):
    function, expected = CASES[name]
    assert_same(weft.jit(function)(X, K, M), expected)


def test_every_name_of_the_language_is_there():
    library = (Path(__file__).parents[2] / "src/text/library.cpp").read_text()
    names = set(re.findall(r'^    \{"(\w+)",', library, re.MULTILINE))
    assert len(names) > 80
    assert [name for name in [*names, "pi", "inf", "nan", "lowest", "highest"] if not hasattr(weft, name)] == []


def test_draws_are_those_of_the_text(tmp_path):
    (tmp_path / "draws.weft").write_text("def main(s: i64) = (uniform(s, iota(5)), normal(s, iota(5)))")
    draws = run(lambda s: (weft.uniform(s, weft.iota(5)), weft.normal(s, weft.iota(5))), 7)
    assert_same(draws, tuple(weft.load(tmp_path / "draws.weft").main(7)))


def test_trace_prints_when_the_program_runs(capfd):
    assert run(lambda x: weft.trace("first", x[0]) + 1, X) == 4
    assert "first: 3.0" in capfd.readouterr().err


def test_named_tuples_keep_their_class_and_methods():
    class Size(NamedTuple):
        x: object
        y: object

    def f(ps):
        far = weft.filter(lambda p: p.length2() > 20, ps)
        return weft.map(lambda p: Size(*(2 * p - p)._replace(y=0)), far), far.x, far["y"], weft.sum(far), far[-1]

    sizes, xs, ys, total, last = run(f, Point(X, X + 1))
    kept = X[X * X + (X + 1) ** 2 > 20]
    assert (type(sizes), type(total), type(last)) == (Size, Point, Point)
    assert_same(
        (sizes, xs, ys, total, last),
        ((kept, np.zeros(5, int)), kept, kept + 1, (kept.sum(), kept.sum() + 5), (X[7], X[7] + 1)),
    )


def test_dicts_are_records_in_any_order():
    def step(i, state):
        return {"b": state["a"] + state["b"], "a": state["b"]}

    assert run(lambda n: weft.for_loop(n, {"a": 0, "b": 1}, step), 10) == {"a": 55, "b": 89}


def test_structured_arrays_are_arrays_of_records():
    items = np.array([(2.0, 1), (1.0, 3)], [("size", "f4"), ("a b", "i2")])

    def f(items):
        return items.size, weft.sort_by(lambda item: item.size, items)["a b"], weft.map(lambda item: item["a b"], items)

    expected = items["size"], np.int16([3, 1]), items["a b"]
    assert_same(run(f, items), expected)
    assert_same(run(lambda: f(weft.array(items))), expected)


def test_jitted_functions_and_scripts_join_the_trace(tmp_path):
    (tmp_path / "lib.weft").write_text("def far(ps: {x: f32, y: f32}[n], by: f32) = filter(p => p.x > by, ps)")
    far, pick = weft.load(tmp_path / "lib.weft").far, weft.jit(lambda table, i: table[i])
    assert_same(run(lambda x, k: (far(Point(x, -x), by=4).y, pick(X, k)), X, K), (-X[X > 4], X[K]))
    assert pick.statistics().traces == 0


def test_operations_run_outside_a_trace():
    assert_same(weft.sum(M, axis=0), M.sum(0, "i4"))
    assert_same([weft.max(X, bound) for bound in (0, 2.0)], [np.maximum(X, 0), np.maximum(X, 2)])
    assert_same([weft.map(lambda a: a * scale, X) for scale in (2, 3)], [X * 2, X * 3])
    assert_same(weft.f32(0.5), np.float32(0.5))


def test_an_operation_outside_a_trace_tells_apart_records_that_print_alike():
    class Terse(Point):
        def __repr__(self):
            return "Terse"

    class Other(Terse):
        pass

    results = [weft.multiply(kind(X, y), 2) for kind, y in [(Terse, 1), (Terse, 2), (Other, 2)]]
    assert [(type(each), each.y) for each in results] == [(Terse, 2), (Terse, 4), (Other, 4)]
