"""NumPy's own functions, called on traced values. It is imported only once NumPy makes such a call."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from weft._errors import WeftValueError
from weft._operations import arrays, math, scalar_types, selecting, totals
from weft._operations.arrays import array
from weft._tracing import elementwise, indexing, terms
from weft._tracing.boundary import Function, Operand, give, operation, take
from weft._tracing.lifting import stretched
from weft._tracing.state import fail
from weft._tracing.value import Value

_SAME_NAMES = """add subtract multiply divide floor_divide negative invert sign minimum maximum bitwise_and bitwise_or
bitwise_xor left_shift right_shift hypot equal not_equal less less_equal greater greater_equal floor ceil isnan isinf
sqrt cbrt exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh"""


def _logical(function: Function) -> Function:
    return lambda *operands: function(*map(scalar_types.bool, operands))


def _on_floats(function: Function) -> Function:
    """An integer first becomes the smallest float that holds it."""
    return operation(lambda x: function(give(elementwise.apply("a cast", lambda each: each, [x], elementwise.floats))))


_UFUNCS: dict[str, Function] = {
    **{name: getattr(math, name) for name in _SAME_NAMES.split()},
    "absolute": math.abs,
    "fabs": _on_floats(math.abs),
    "arcsin": math.asin,
    "arccos": math.acos,
    "arctan": math.atan,
    "arctan2": math.atan2,
    "erf": math.erf,
    "erfc": math.erfc,
    "gammaln": math.lgamma,
    "power": math.pow,
    "remainder": math.mod,
    "fmod": math.rem,
    "rint": _on_floats(math.round),
    "matmul": totals.matmul,
    "divmod": lambda x, y: (math.floor_divide(x, y), math.mod(x, y)),
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "exp2": _on_floats(lambda x: 2.0**x),
    "trunc": lambda x: math.where(x < 0, math.ceil(x), math.floor(x)),
    "isfinite": lambda x: ~(math.isnan(x) | math.isinf(x)),
    **dict.fromkeys(["deg2rad", "radians"], _on_floats(lambda x: x * (math.pi / 180))),
    **dict.fromkeys(["rad2deg", "degrees"], _on_floats(lambda x: x * (180 / math.pi))),
    "logical_and": _logical(math.bitwise_and),
    "logical_or": _logical(math.bitwise_or),
    "logical_xor": _logical(math.bitwise_xor),
    "logical_not": _logical(math.invert),
}


def _refuse(name: str) -> Any:
    fail(
        f"numpy.{name} cannot run on a traced value; write it with Weft's operations, such as weft.map, weft.reduce "
        "and weft.scan, or call it outside the jitted function"
    )


def call_ufunc(ufunc: numpy.ufunc, method: str, inputs: Sequence[Operand], options: dict[str, object]) -> Any:
    name = ufunc.__name__
    if "out" in options:
        fail("a traced value cannot be stored in a NumPy array; instead of a += x or out=a write a = a + x")
    if name not in _UFUNCS or method not in ("__call__", "outer"):
        return _refuse(name if method == "__call__" else f"{name}.{method}")
    if options:
        return _refuse(f"{name} with {', '.join(options)}=")
    if method == "outer":
        left, right = map(array, inputs)
        return _UFUNCS[name](left[(..., *[None] * right.ndim)], right)
    return _UFUNCS[name](*inputs)


def _as_method(name: str) -> Function:
    method = getattr(Value, name)

    @functools.wraps(method)
    def function(a: Operand, *arguments: object, **keywords: object) -> Any:
        return method(array(a), *arguments, **keywords)

    return function


def _full_like(a: Value, fill_value: Operand, dtype: object = None) -> Value:
    filling = take(scalar_types.astype(fill_value, dtype or a.dtype))
    return give(stretched("full_like", filling, terms.sizes(take(a))))


def _where(condition: Operand, x: Operand, y: Operand) -> Value:
    return math.where(scalar_types.bool(condition), x, y)


def _expand_dims(a: Operand, axis: int) -> Value:
    whole = array(a)
    return whole[(*[slice(None)] * indexing.axis_of(axis, whole.ndim + 1), None)]


def _stack(items: Sequence[Operand], axis: int = 0) -> Value:
    whole = array(list(items))
    order = list(range(1, whole.ndim))
    order.insert(indexing.axis_of(axis, whole.ndim), 0)
    return whole.transpose(order)


def _on_axis(function: Callable[[Value], Value], a: Value, axis: int) -> Value:
    """For an operation on the outermost axis."""
    return function(a.swapaxes(0, axis)).swapaxes(0, axis)


def _roll(a: Value, shift: Operand, axis: totals.Axes = None) -> Value:
    if axis is None:
        return _roll(a.ravel(), shift, 0).reshape(a.shape)
    for by, each in zip(*_paired(shift, axis)):
        a = _on_axis(functools.partial(arrays.rotate, -scalar_types.i64(by)), a, each)
    return a


def _paired(shift: Operand, axis: Operand) -> list[Sequence[Operand]]:
    """Each is one item or several, and one stands for all."""
    given = [each if isinstance(each, tuple | list) else [each] for each in (shift, axis)]
    count = max(map(len, given))
    if any(len(each) not in (1, count) for each in given):
        fail(f"numpy.roll got {len(given[0])} shifts for {len(given[1])} axes")
    return [[*each] * (count // len(each)) for each in given]


def _flip(m: Value, axis: totals.Axes = None) -> Value:
    axes = range(m.ndim) if axis is None else indexing.axes_of(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if each in axes else 1) for each in range(m.ndim))]


def _with_rank(least: int, items: Sequence[Operand]) -> list[Value]:
    """Each with leading axes added."""
    return [whole[(None,) * max(least - whole.ndim, 0)] for whole in map(array, items)]


def _hstack(items: Sequence[Operand]) -> Value:
    parts = _with_rank(1, items)
    return arrays.concat(*parts, axis=min(parts[0].ndim - 1, 1))


def _concatenate(items: Sequence[Operand], axis: int | None = 0) -> Value:
    if axis is None:
        return arrays.concat(*(array(each).ravel() for each in items))
    return arrays.concat(*items, axis=axis)


def _take(a: Operand, indices: Operand, axis: int | None = None) -> Value:
    whole = array(a)
    if isinstance(indices, tuple):
        indices = list(indices)
    if array(indices).dtype == bool:  # It is no mask here, but zeros and ones.
        indices = scalar_types.i64(indices)
    if axis is None:
        return whole.ravel()[indices]
    return whole[(*[slice(None)] * indexing.axis_of(axis, whole.ndim), indices)]


def _clip(
    a: Operand, a_min: Operand = None, a_max: Operand = None, *, min: Operand = None, max: Operand = None
) -> Value:
    return array(a).clip(min if a_min is None else a_min, max if a_max is None else a_max)


def _diff(a: Value, n: int = 1, axis: int = -1) -> Value:
    if n < 0:
        fail(f"the order of numpy.diff cannot be negative, but is {n}", WeftValueError)
    difference = math.not_equal if a.dtype == bool else math.subtract
    for _ in range(n):
        a = _on_axis(lambda rows: difference(rows[1:], rows[:-1]), a, axis)
    return a


def _norm(x: Value, *, axis: totals.Axes = None, keepdims: bool = False) -> Value:
    floats = x * 1.0
    return math.sqrt(totals.sum(floats * floats, axis, keepdims=keepdims))


_METHODS = "sum prod mean var std min max any all argmin argmax cumsum cumprod argsort dot round ravel swapaxes"

_FUNCTIONS: dict[str, Function] = {
    **{name: _as_method(name) for name in _METHODS.split()},
    "amin": _as_method("min"),
    "amax": _as_method("max"),
    "around": _as_method("round"),
    "copy": lambda a: a,
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
    "size": lambda a: a.size,
    "reshape": lambda a, shape: a.reshape(shape),
    "transpose": lambda a, axes=None: a.transpose(axes),
    "concatenate": _concatenate,
    "hstack": _hstack,
    "vstack": lambda items: arrays.concat(*_with_rank(2, items)),
    "take": _take,
    "clip": _clip,
    "outer": lambda a, b: array(a).ravel()[:, None] * array(b).ravel(),
    "sort": lambda a, axis=-1, kind=None: a._along(axis, selecting.sort),
    "unique": lambda a: selecting.unique(a.ravel()),
    "searchsorted": lambda a, v: selecting.search_sorted(a, v),
    "count_nonzero": lambda a, axis=None: totals.sum(a != 0, axis),
    "diff": _diff,
    "zeros_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, 1, dtype),
    "full_like": _full_like,
    "where": _where,
    "expand_dims": _expand_dims,
    "stack": _stack,
    "roll": _roll,
    "flip": _flip,
    "linalg.norm": _norm,
}


@operation
def call_function(function: Function, arguments: Sequence[Operand], keywords: dict[str, object]) -> Any:
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name not in _FUNCTIONS:
        return _refuse(name)
    try:
        inspect.signature(_FUNCTIONS[name]).bind(*arguments, **keywords)
    except TypeError:
        return _refuse(f"{name} with these arguments")
    return _FUNCTIONS[name](*arguments, **keywords)
