"""Operators, math and NumPy's functions give what they give on NumPy arrays, in the same types."""

import itertools
import math
import operator

import numpy as np
import pytest
from agreement import assert_like_numpy, assert_same, run

import weft

DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split()]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod, operator.pow]
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
BITWISE = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]

V = np.array([0.5, -1.5, 2.5, 3.25], np.float32)
M = np.arange(12.0).reshape(3, 4) * 7 % 5 - 1
CUBE = np.arange(24, dtype=np.int8).reshape(2, 3, 4) * 5


def operators_for(left, right):
    common = np.result_type(left, right)
    if common.kind == "b":
        return [operator.add, operator.mul, operator.truediv, *BITWISE[:3], *COMPARISONS]
    return ARITHMETIC + COMPARISONS + (BITWISE if common.kind != "f" else [])


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_every_pair_of_types(left):
    for right in DTYPES:
        x, y = np.array([-7, 0, 5, 100]).astype(left), np.array([2, 3, 5, 1]).astype(right)
        assert_like_numpy(lambda x, y: [op(x, y) for op in operators_for(left, right)], x, y)


@pytest.mark.parametrize("dtype", DTYPES[1:], ids=str)
@pytest.mark.parametrize("number", [3, 2.5, np.float32(2), np.int16(3)], ids=repr)
def test_numbers_written_or_passed_on_either_side(dtype, number):
    x, ops = np.array([1, 2, 5], dtype), operators_for(dtype, number)
    assert_like_numpy(lambda x: [(op(x, number), op(number, x)) for op in ops], x)
    assert_like_numpy(lambda x, k: [(op(x, k), op(k, x)) for op in ops], x, number)


def test_arithmetic_on_python_numbers_and_sizes_keeps_the_arrays_type():
    assert_like_numpy(lambda x, dt: (x * (dt / 2) ** 2, x / x.shape[0], x.sum() / x.size), V, 0.1)


def test_comparisons_with_integers_out_of_range_are_exact():
    x = np.array([0, 200, 255], np.uint8)
    assert_like_numpy(lambda x, k: (x < 300, x > -1, x == 456, x == k, x < k), x, 456)
    assert_like_numpy(
        lambda x, y: (x < y, y < x, x == y), np.array([-1, 2**62 + 1]), np.array([2**64 - 1, 2**62], "u8")
    )


@pytest.mark.parametrize("dtype", DTYPES[1:-2], ids=str)
def test_a_passed_integer_must_fit_the_type_that_it_meets(dtype):
    f, x, limits = weft.jit(operator.add, device="interp"), np.zeros(1, dtype), np.iinfo(dtype)
    for k in limits.min, limits.max:
        assert_same(f(x, k), x + k)
    for k in limits.min - 1, limits.max + 1, -(2**63), 2**63 - 1:
        if -(2**63) <= k < 2**63 and not limits.min <= k <= limits.max:
            with pytest.raises(OverflowError, match=f"{k} does not fit"):
                f(x, k)


def test_float_division_and_powers_at_the_edges():
    values = [1.0, -1.0, 0.1, 0.0, 7.5, -np.inf, np.inf, np.nan]
    x, y = map(np.array, zip(*itertools.product(values, values)))
    assert_like_numpy(lambda x, y: (x // y, x % y, divmod(x, y), x**3, x**4, x**0.5, x**-1, x**2), x, y)


def test_unary_operators():
    assert_like_numpy(lambda x, k: (-x, +x, abs(x), ~k, ~(x > 0), -k), V, np.array([3, -4], np.int8))
    assert_same(run(lambda x: (round(x), math.floor(x), math.ceil(x)), V), (np.rint(V), np.floor(V), np.ceil(V)))


MATH = "sqrt cbrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh floor ceil round isnan isinf"


@pytest.mark.parametrize("name", [*MATH.split(), "abs", "sign"])
def test_math(name):
    for x in np.array([0.25, 0.5, -0.75, np.nan], np.float32), np.array([1, 0, 4]):
        with np.errstate(all="ignore"):
            assert_same(run(getattr(weft, name), x), getattr(np, name)(x).astype(getattr(np, name)(x).dtype))
        assert_like_numpy(lambda x: getattr(np, name)(x), x)


def test_math_that_numpy_spells_otherwise():
    x, k = np.array([0.5, 2.5]), np.array([-7, 6], np.int32)
    for name in "erf", "erfc", "lgamma":
        assert_same(run(getattr(weft, name), x), np.array([getattr(math, name)(each) for each in x]))
    assert_same(run(lambda x: (weft.hypot(x, 2), weft.atan2(x, -1)), x), (np.hypot(x, 2), np.atan2(x, -1)))
    assert_same(run(lambda x: weft.fma(x, 2, 1), x), 2 * x + 1)
    got = run(lambda k: (weft.quot(k, 2), weft.rem(k, 2), weft.popcount(k), weft.clz(k)), k)
    assert_same(got, list(np.array([[-3, 3], [-1, 0], [30, 2], [0, 29]], np.int32)))


def test_casts():
    x = np.array([-1.9, 300.0, np.nan])
    got = run(lambda x: (weft.u8(x), x.astype(np.int16), x.astype("float32"), weft.bool(x), x.astype(x.dtype)), x)
    assert_same(got, (np.uint8([0, 255, 0]), np.int16([-1, 300, 0]), np.float32(x), x != 0, x))
    assert_same(
        run(lambda k: (weft.u8(k), weft.i8(weft.lowest), weft.f32(1 / 2)), 300),
        (np.uint8(44), np.int8(-128), np.float32(0.5)),
    )
    assert np.zeros(1, weft.f32).dtype == weft.f32 == np.dtype(np.float32)


def test_attributes_are_known_while_tracing():
    def look(m):
        assert (m.ndim, m.dtype, len(m.shape), repr(m)) == (2, np.float64, 2, "<traced f64[_, _]>")
        return m.shape, m.size

    assert run(look, M) == ((3, 4), 12)


NUMPY_PROGRAMS = """
m + v; m - m[:, :1].sum(1)[:, None]; v[:, None] * v; v[None, :, None] + m[:, None, :]; m - m.mean(1, keepdims=True)
m @ v; v @ m.T; m @ m.T; v @ v; c @ m.T; c @ c.transpose(0, 2, 1); c @ v; m.T[None] @ c; np.ones(3) @ m
m.T; c.T; c.transpose(1, 2, 0); c.swapaxes(0, -1); c.reshape(-1, 4); c.reshape((4, 6)); c.ravel(); c.flatten()
c.sum(); c.sum(1); c.sum((0, 2), keepdims=True); c.prod(0); c.mean(); c.mean(axis=-1); (m > 0).sum(0); (m > 0).max(0)
m.min(); m.max(0); c.min(axis=(1, 2)); m.argmin(); m.argmax(1); c.argmin(0, keepdims=True); m.any(0); m.all()
m.var(); m.std(0, ddof=1); v.std(); c.cumsum(); m.cumsum(1); v.cumprod(); m.clip(0, 2); v.round(1); (c * 1).round(-1)
v.argsort(); m.dot(v); v.dot(2.0 * v); m.copy(); v * [1, 2, 3, 4] * np.float64(1); np.arange(4) * v; np.ones((3, 1)) + v
np.sum(m, axis=0); np.max(m); np.where(m > 0, m, 0); np.where(v > 0, 1.0, 0.0); np.maximum(v, 0); np.dot(m, v)
np.concatenate([m, m * 2], axis=1); np.concatenate([v, [1.5]]) * np.float64(1); np.stack([v, v * 2], axis=1)
np.roll(m, 1, axis=1); np.roll(m, -2); np.flip(m); np.flip(m, 1); np.sort(m); np.sort(m, axis=0); np.unique(m)
np.diff(m); np.outer(v, m); np.add.outer(v, m); np.linalg.norm(m, axis=1); np.expand_dims(m, -1); np.clip(v, 0, 1)
np.zeros_like(m); np.ones_like(v, dtype=bool); np.full_like(c, 7); np.count_nonzero(m); np.searchsorted(np.sort(v), m)
np.square(v); np.trunc(v); np.isfinite(v); np.logical_and(m, v); np.logical_not(v); np.exp2(v); np.fmod(m, 2)
np.degrees(v); np.reshape(m, (2, -1)); np.transpose(c, (0, 2, 1)); np.shape(m); np.power(v, 2); np.arctan2(v, m)
np.roll(m, (1, -1), (0, 1)); np.roll(c, 1, (0, 2)); np.flip(c, (0, -1)); np.hstack([v, v[0]]); np.hstack([m, m])
np.vstack([m, v]); np.concatenate([m, m], None); np.take(m, [5, -1]); np.take(m, [1, 0], 1); np.clip(v, min=0)
np.clip(v, a_min=None, a_max=1); np.argsort(v, kind="stable"); c.mean(0, np.float32); v.astype(float, copy=False)
np.full_like(m, v); np.full_like(m, m[:, :1]); np.full_like(c, [1, 2, 3, 4]); np.zeros_like(m[:, :1]) + m; np.around(v)
np.roll(m, np.uint8(1), 0); np.roll(m, (1, 2)); np.roll(v[0], 1); np.take(v, v > 0); np.take(v, (0, -1)); v[range(0)]
np.fabs(c.astype("i2")); np.rint(c.astype("i4")); np.exp2(c.astype("i2")); np.radians(c.astype("i2")); np.dot(c, 3)
np.diff(m > 0); np.diff(m, 2); np.diff(m, 0, 0); np.clip(c, -200, 200); c.clip(max=c.size * 10); m * range(4)
v[:1].reshape(()); m.reshape(np.array([2, 6])); c.transpose(np.array([1, 0, 2])); np.transpose(m, range(2))
"""


@pytest.mark.parametrize("text", [each.strip() for each in NUMPY_PROGRAMS.strip().replace("\n", ";").split(";")])
def test_numpy_programs(text):
    assert_like_numpy(eval(f"lambda v, m, c: {text}"), V, M, CUBE)


def test_a_filling_must_fit_the_array():
    for wrong in (
        lambda v, m: np.full_like(v, m),
        lambda v, m: np.full_like(m[:1], m),
        lambda v, m: np.full_like(m.T, v),
    ):
        with pytest.raises(weft.WeftValueError):
            run(wrong, V, M)


def test_captured_arrays_are_constants_of_any_size():
    small, large = np.arange(6).reshape(2, 3), np.arange(10**5, dtype=">f4")[::-1]
    f = weft.jit(lambda i: (weft.array(small)[1, i], weft.array(large)[i], weft.sum(large > i)))
    assert_same(f(2), (small[1, 2], np.float32(99997), np.int64(99997)))
    small[:], large[:] = 0, 0
    assert_same(f(1), (np.int64(4), np.float32(99998), np.int64(99998)))
    assert len(f.listing("ir", 1).splitlines()) < 60


def test_a_small_table_is_built_outside_the_branch_that_reads_it():
    f = weft.jit(lambda k: weft.map(lambda i: weft.if_else(i > 0, lambda: weft.array(V)[i], lambda: 0), k))
    assert_same(f(np.array([2, -1])), np.float32([2.5, 0]))
    assert "scratch" not in f.listing("loops", np.array([2]))


def test_a_captured_array_may_change_between_its_uses():
    def twice(x):
        buffer = np.zeros(100)
        first = x + buffer
        buffer += 1
        return first, x + buffer

    assert_like_numpy(twice, np.arange(100.0))
