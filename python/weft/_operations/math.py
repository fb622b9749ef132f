"""Operators as functions, and math. All of these lift over arrays, tuples and records."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from weft._tracing import elementwise
from weft._tracing.boundary import Operand, give, operation, take
from weft._tracing.elementwise import Domain, OnScalars, floats, floats_only, or_on_bools, quotients, same
from weft._tracing.lifting import over_axes, over_parts
from weft._tracing.state import builder, fail
from weft._tracing.terms import Term, scalar, wrap
from weft._tracing.types import Extreme

if TYPE_CHECKING:
    from weft._core import Tree
    from weft._tracing.value import Value

__all__ = [
    "abs", "acos", "add", "asin", "atan", "atan2", "bitwise_and", "bitwise_or", "bitwise_xor", "cbrt", "ceil", "clz",
    "cos", "cosh", "divide", "equal", "erf", "erfc", "exp", "expm1", "floor", "floor_divide", "fma", "greater",
    "greater_equal", "highest", "hypot", "inf", "invert", "isinf", "isnan", "left_shift", "less", "less_equal",
    "lgamma", "log", "log1p", "log2", "log10", "lowest", "maximum", "minimum", "mod", "multiply", "nan", "negative",
    "normal", "not_equal", "pi", "popcount", "pow", "quot", "rem", "right_shift", "round", "select", "sign", "sin",
    "sinh", "sqrt", "subtract", "tan", "tanh", "uniform", "where",
]  # fmt: skip

pi = 3.141592653589793
inf = float("inf")
nan = float("nan")
lowest: float = Extreme("-inf")
highest: float = Extreme("inf")


class Unary(Protocol):
    def __call__(self, x: Operand, /) -> Value: ...


class Binary(Protocol):
    def __call__(self, x: Operand, y: Operand, /) -> Value: ...


def _published(name: str, doc: str, function: Callable[..., Value]) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return operation(function)


def _on_scalars(op: str | OnScalars) -> OnScalars:
    return functools.partial(scalar, op) if isinstance(op, str) else op


def _unary(name: str, doc: str, domain: Domain = floats, op: str | OnScalars = "") -> Unary:
    def function(x: Operand, /) -> Value:
        return give(elementwise.apply(name, _on_scalars(op or name), [x], domain))

    return _published(name, doc, function)  # type: ignore[no-any-return]


def _binary(name: str, doc: str, op: str | OnScalars, domain: Domain = same) -> Binary:
    def function(x: Operand, y: Operand, /) -> Value:
        return give(elementwise.apply(name, _on_scalars(op), [x, y], domain))

    return _published(name, doc, function)  # type: ignore[no-any-return]


def _comparison(name: str, doc: str, op: str, swapped: bool = False) -> Binary:
    def function(x: Operand, y: Operand, /) -> Value:
        return give(elementwise.compare(op, y, x) if swapped else elementwise.compare(op, x, y))

    return _published(name, doc, function)  # type: ignore[no-any-return]


add = _binary("add", "`x + y`.", or_on_bools("add", "or"))
subtract = _binary("subtract", "`x - y`.", "sub")
multiply = _binary("multiply", "`x * y`.", or_on_bools("mul", "and"))
divide = _binary("divide", "`x / y`, which is a float also for integers.", "div", quotients)
floor_divide = _binary("floor_divide", "`x // y`, rounded down.", elementwise.floor_divide)
mod = _binary("mod", "`x % y`, with the sign of `y`.", "floormod")
pow = _binary("pow", "`x ** y`. A negative exponent of an integer is an error.", elementwise.power)
quot = _binary("quot", "The quotient, which for integers is truncated.", "div")
rem = _binary("rem", "The remainder, with the sign of `x`.", "rem")
minimum = _binary("minimum", "The lesser of two values, or NaN if either is.", "min")
maximum = _binary("maximum", "The greater of two values, or NaN if either is.", "max")
bitwise_and = _binary("bitwise_and", "`x & y`, on integers or bools.", "and")
bitwise_or = _binary("bitwise_or", "`x | y`, on integers or bools.", "or")
bitwise_xor = _binary("bitwise_xor", "`x ^ y`, on integers or bools.", "xor")
left_shift = _binary("left_shift", "`x << y`. A count that is negative or too large gives 0.", "shl")
right_shift = _binary("right_shift", "`x >> y`. A count that is negative or too large gives 0 or -1.", "shr")
hypot = _binary("hypot", "The length of the vector `(x, y)`.", "hypot", floats)
atan2 = _binary("atan2", "The angle of the point whose ordinate is the first argument, in radians.", "atan2", floats)

equal = _comparison("equal", "`x == y`.", "eq")
not_equal = _comparison("not_equal", "`x != y`.", "ne")
less = _comparison("less", "`x < y`.", "lt")
less_equal = _comparison("less_equal", "`x <= y`.", "le")
greater = _comparison("greater", "`x > y`.", "lt", swapped=True)
greater_equal = _comparison("greater_equal", "`x >= y`.", "le", swapped=True)

negative = _unary("negative", "`-x`.", same, "neg")
invert = _unary("invert", "`~x`: the opposite of a bool, or an integer with its bits flipped.", same, "not")
abs = _unary("abs", "The absolute value.", same)
sign = _unary("sign", "-1 or 1. A zero or a NaN is returned as it is.", same)
popcount = _unary("popcount", "How many bits of an integer are set.", same)
clz = _unary("clz", "How many zero bits an integer begins with.", same)
floor = _unary("floor", "Rounded down, in the same type.", same, floats_only("floor"))
ceil = _unary("ceil", "Rounded up, in the same type.", same, floats_only("ceil"))
round = _unary(
    "round", "Rounded to the nearest whole number, with ties to even, in the same type.", same, floats_only("round")
)
isnan = _unary("isnan", "Whether it is NaN.")
isinf = _unary("isinf", "Whether it is an infinity.")
sqrt = _unary("sqrt", "The square root.")
cbrt = _unary("cbrt", "The cube root.")
exp = _unary("exp", "e to the power of `x`.")
expm1 = _unary("expm1", "`exp(x) - 1`, accurate near 0.")
log = _unary("log", "The natural logarithm.")
log1p = _unary("log1p", "`log(1 + x)`, accurate near 0.")
log2 = _unary("log2", "The logarithm to base 2.")
log10 = _unary("log10", "The logarithm to base 10.")
sin = _unary("sin", "The sine, of radians.")
cos = _unary("cos", "The cosine, of radians.")
tan = _unary("tan", "The tangent, of radians.")
asin = _unary("asin", "The inverse sine, in radians.")
acos = _unary("acos", "The inverse cosine, in radians.")
atan = _unary("atan", "The inverse tangent, in radians.")
sinh = _unary("sinh", "The hyperbolic sine.")
cosh = _unary("cosh", "The hyperbolic cosine.")
tanh = _unary("tanh", "The hyperbolic tangent.")
erf = _unary("erf", "The error function.")
erfc = _unary("erfc", "`1 - erf(x)`, accurate for large `x`.")
lgamma = _unary("lgamma", "The logarithm of the gamma function's absolute value.")


@operation
def fma(x: Operand, y: Operand, z: Operand, /) -> Value:
    """`x * y + z`, rounded once."""
    return give(elementwise.apply("fma", _on_scalars("fma"), [x, y, z], floats))


@operation
def where(condition: Operand, x: Operand, y: Operand, /) -> Value:
    """`x` where the condition holds and `y` elsewhere. Both are evaluated; `if_else` evaluates only one."""
    if callable(x) or callable(y):
        fail("where and select take values; for functions, of which only one runs, write weft.if_else")
    return give(elementwise.choose(condition, x, y))


select = where


def _draw(name: str, method: Callable[[Tree, Tree], Tree], seed: Operand, i: Operand) -> Value:
    def on_scalars(left: Term, right: Term) -> Term:
        return wrap(method(left.tree, right.tree))

    return give(over_parts(name, [take(seed), take(i)], lambda leaves: over_axes(name, leaves, on_scalars)))


@operation
def uniform(seed: Operand, i: Operand) -> Value:
    """Draw `i` of a counter-based generator (Philox), as an f64 in [0, 1). It has the same bits on every device."""
    return _draw("uniform", builder().uniform, seed, i)


@operation
def normal(seed: Operand, i: Operand) -> Value:
    """Draw `i` of a counter-based generator (Philox), as a standard normal f64."""
    return _draw("normal", builder().normal, seed, i)
