"""Signatures, options and arguments of compiled functions."""

import copy
import enum
import functools
import gc
import inspect
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from agreement import assert_same, run

import weft

X = np.arange(4, dtype=np.float32)


class Point(NamedTuple):
    x: object
    y: object


@weft.jit
def scale(x, factor=2, *, shift=0):
    """Scales and shifts."""
    return x * factor + shift


def halve(x):
    return x / 2


def test_traced_once_for_each_element_type_and_rank():
    traces = []
    f = weft.jit(lambda x, k: traces.append(1) or x * k)
    for size, k in [(3, 1.5), (100, -2.0), (0, 1e-3)]:
        x = np.arange(size, dtype=np.float32)
        np.testing.assert_array_equal(f(x, k), x * k, strict=True)
    assert len(traces) == 1
    f(np.ones(3), 1.0)
    f(np.ones((3, 3), np.float32), 1.0)
    assert len(traces) == f.statistics().traces == 3
    assert f.statistics().launches >= 3


def test_numpy_scalars_keep_their_type_and_python_numbers_adapt():
    f = weft.jit(lambda x, k: x * k)
    assert f(X, 2).dtype == f(X, 0.1).dtype == f(X, np.float32(2)).dtype == np.float32
    assert f(X, np.float64(2)).dtype == np.float64
    assert f(np.arange(3, dtype=np.int8), 3).dtype == np.int8
    assert_same(f(X, 2**63), X * 2**63)
    with pytest.raises(OverflowError, match="does not fit i8"):
        f(np.arange(3, dtype=np.int8), 2**63)


@pytest.mark.parametrize("value", [np.float32(0.1), np.int8(-3), np.uint64(2**64 - 1), np.True_, 0.1, -(2**63), 2**63])
def test_scalars_come_back_as_they_went_in(value):
    result = weft.jit(lambda x: x)(value)
    assert result == value
    assert np.asarray(result).dtype == np.asarray(value).dtype
    assert np.isscalar(result)


def test_an_integer_beyond_64_bits_is_refused():
    with pytest.raises(OverflowError, match="argument 'factor'.*64 bits"):
        scale(X, 2**64)


def test_attributes_of_a_callable_object_do_not_hide_the_functions_own():
    class Model:
        def __init__(self):
            self.weight, self.statistics, self._fit = 2, {}, None

        def __call__(self, x):
            return x * self.weight

    f = weft.jit(Model())
    assert_same(f(X), X * 2)
    assert (f.weight, f.statistics().traces) == (2, 1)


def test_keywords_and_defaults():
    f = weft.jit(scale.__wrapped__)
    for result in [f(X, 3), f(X, factor=3), f(factor=3, x=X)]:
        assert result.tolist() == [0, 3, 6, 9]
    assert f.statistics().traces == 1
    assert f(X).tolist() == [0, 2, 4, 6]
    assert f(X, shift=1).tolist() == [1, 3, 5, 7]
    assert f(shift=X, x=X, factor=1).tolist() == [0, 2, 4, 6]
    with pytest.raises(TypeError, match="multiple values"):
        f(X, x=X)
    with pytest.raises(TypeError, match="missing"):
        f()


def test_it_looks_like_the_function():
    assert (scale.__name__, scale.__doc__, scale.__module__) == ("scale", "Scales and shifts.", __name__)
    assert str(inspect.signature(scale)) == "(x, factor=2, *, shift=0)"
    assert weft.jit(functools.partial(scale, factor=5))(X).tolist() == [0, 5, 10, 15]


def test_pickling():
    assert pickle.loads(pickle.dumps(scale)) is scale is copy.deepcopy(scale)
    assert pickle.loads(pickle.dumps(weft.jit(halve)))(X).tolist() == [0, 0.5, 1, 1.5]


def test_methods():
    class Scaler:
        def __init__(self, factor):
            self.factor = factor

        @weft.jit
        def apply(self, x):
            return x * self.factor

    assert [Scaler(factor).apply(X)[1] for factor in (2, 3, 4)] == [2, 3, 4]


@pytest.mark.parametrize("static", ["axis", 1, ["axis"]])
def test_static_arguments(static):
    @weft.jit(static=static)
    def total(x, axis):
        assert type(axis) is int
        return weft.sum(x, axis=axis)

    m = np.arange(6).reshape(2, 3)
    assert total(m, 0).tolist() == total(m, axis=0).tolist() == [3, 5, 7]
    assert total(m, 1).tolist() == [3, 12]
    assert total.statistics().traces == 2
    with pytest.raises(TypeError, match="argument 'axis'.*hashable"):
        total(m, [0])


def test_static_values_that_are_equal_but_differ_have_their_own_traces():
    f = weft.jit(lambda x, k: (x, repr(k)), static="k")
    for k in [1, 1.0, True, 0.0, -0.0, (1,), (1.0,), np.float32(0), np.float32(-0.0), frozenset([1]), frozenset([1.0])]:
        assert f(X, k)[1] == repr(k)


def test_equal_dataclasses_share_a_trace_only_if_their_fields_are_of_one_type():
    @dataclass(frozen=True)
    class Settings:
        factor: float

    f = weft.jit(lambda x, settings: x * settings.factor)
    assert [f(np.arange(3), Settings(k)).dtype.kind for k in (2, 2.0, 2, 2.0)] == ["i", "f", "i", "f"]
    assert f.statistics().traces == 2


def test_an_enum_of_integers_is_static():
    Mode = enum.IntEnum("Mode", "UP DOWN")
    f = weft.jit(lambda x, mode: x * mode if mode is Mode.DOWN else x)
    assert [f(X, mode)[1] for mode in Mode] == [1, 2]


def test_edges_and_extremes_may_be_arguments():
    shifted = weft.jit(lambda edge, x: weft.stencil(lambda at: at(1), edge, x), device="interp")
    edges = [weft.wrap, weft.clamp, weft.mirror, weft.fill(8), weft.fill(9), weft.fill(weft.highest)]
    assert [shifted(edge, np.arange(3, dtype=np.int8))[-1] for edge in edges] == [0, 2, 1, 8, 9, 127]
    assert_same(run(weft.reduce, weft.max, weft.lowest, np.zeros(0, np.int8)), np.int8(-128))


def test_old_traces_make_room_for_new_ones():
    f = weft.jit(lambda x, g: g(x), device="interp")
    functions = [lambda x, k=k: x + k for k in range(300)]
    assert [f(1, g) for g in functions] == list(range(1, 301))
    alive = [weakref.ref(g) for g in functions]
    del functions
    gc.collect()
    assert sum(each() is not None for each in alive) == 256
    assert f.statistics().traces == 300


@pytest.mark.parametrize("item", [[1, 2], (1, 2.5), range(3), [[1.0], [2.0]], (X, 1), ([1, 2], (3, 4))], ids=str)
def test_an_argument_means_the_same_inside_another_trace(item):
    double = weft.jit(lambda item: item * 2, device="interp")
    assert_same(run(lambda: double(item)), double(item))


def test_static_arguments_stay_as_they_are_inside_another_trace():
    seen = []
    note = weft.jit(lambda a, b, c: seen.extend([a, b, c]), static=("a", "b", "c"))
    run(lambda: note((1, 2), np.int64(3), c=range(2)))
    assert list(map(type, seen)) == [tuple, np.int64, range]


def test_a_numpy_integer_may_be_an_axis_outside_a_trace():
    m = np.arange(6).reshape(2, 3)
    for axis in np.arange(2):
        assert_same(weft.sum(m, axis=axis), m.sum(axis))


def test_what_is_no_data_is_static():
    Mode = enum.Enum("Mode", "UP DOWN")

    @weft.jit
    def f(x, mode, then, bias):
        return then(x if mode in ("up", Mode.UP) else -x) + (0 if bias is None else bias)

    assert f(X, "up", halve, None)[2] == f(X, Mode.UP, halve, None)[2] == 1
    assert f(X, "down", scale, 10.0)[2] == 6

    @dataclass
    class Mutable:
        mode: str

    with pytest.raises(TypeError, match="argument 'mode'.*frozen"):
        f(X, Mutable("up"), halve, None)


def test_trees_go_in_and_come_out():
    f = weft.jit(lambda p, d, rows: (Point(p.y, p.x), {"sum": d["a"] + d["b"]}, [row + 1 for row in rows]))
    point, totals, rows = f(Point(X, 2.0), {"a": 1, "b": X}, [X, X[:2]])
    assert type(point) is Point and point.x == 2 and point.y.tolist() == X.tolist()
    assert totals["sum"].tolist() == [1, 2, 3, 4]
    assert [row.tolist() for row in rows] == [[1, 2, 3, 4], [1, 2]]
    assert f(Point(X, 2.0), {"b": 1, "a": X}, [X, X])[1]["sum"][0] == 1


def test_many_arguments_and_results():
    results = weft.jit(lambda *xs: xs[::-1])(*(X + k for k in range(100)))
    assert [result[0] for result in results] == list(range(99, -1, -1))


def test_a_list_that_holds_itself_is_refused():
    loop = [X]
    loop.append(loop)
    with pytest.raises(ValueError, match="nested"):
        scale(loop)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"math": "loose"}, "'strict'"),
        ({"threads": 0}, "1 to 1024"),
        ({"static": "y"}, "'y'"),
        ({"device": "tpu"}, "tpu"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(weft.Error, match=message):
        weft.jit(halve, **options)(X)


def test_options_reach_the_compiler():
    def f(x):
        return x * x + x

    assert "fma" in weft.jit(f).listing("loops", X)
    assert "fma" not in weft.jit(f, math="strict").listing("loops", X)
    interpreted = weft.jit(device="interp")(f)
    assert interpreted(X).tolist() == [0, 2, 6, 12]
    assert interpreted.statistics().launches == 0


def test_explain_names_the_kernel_and_its_line():
    text = weft.jit(halve, device="cpu").explain(X)
    assert "map" in text and f"test_calls.py:{halve.__code__.co_firstlineno + 1}" in text


def test_devices():
    assert [device.name for device in weft.devices()][:2] == ["cpu", "interp"]


def test_threads_share_one_trace():
    traces = []
    f = weft.jit(lambda x, k: traces.append(1) or weft.sum(x * k))
    start = threading.Barrier(8)

    def work(k):
        start.wait()
        return {int(f(np.arange(100_000), k)) for _ in range(20)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [{k * 4_999_950_000} for k in range(8)]
    assert len(traces) == 1


def test_a_function_in_a_cycle_is_collected():
    class Owner:
        pass

    owner = Owner()
    owner.f = weft.jit(lambda owner, x: x)
    owner.f(owner, X)
    seen = weakref.ref(owner)
    del owner
    gc.collect()
    assert seen() is None
