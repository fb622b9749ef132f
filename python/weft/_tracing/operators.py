"""Python's operators, for traced values and for the tuples that hold them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from weft._operations import math, totals
from weft._tracing.boundary import Operand, is_data, operation, take
from weft._tracing.state import fail
from weft._tracing.types import Category

if TYPE_CHECKING:
    from weft._tracing.value import Value


def _operator(function: math.Binary, reflected: bool = False) -> Callable[[Any, Operand], Value]:
    def method(self: Any, other: Operand) -> Value:
        if other is None or not is_data(other):
            return NotImplemented  # type: ignore[no-any-return]
        return function(other, self) if reflected else function(self, other)

    return method


def _both_ways(function: math.Binary) -> tuple[Callable[[Any, Operand], Value], Callable[[Any, Operand], Value]]:
    return _operator(function), _operator(function, reflected=True)


@operation
def _multiply(x: Operand, y: Operand, /) -> Value:
    for sequence, other in (x, y), (y, x):
        if type(sequence) in (list, tuple):
            count = take(other).type
            if count.form is None and count.rank == 0 and count.element.category == Category.INTEGER:
                fail(
                    f"Python cannot repeat a {type(sequence).__name__} a traced number of times; write "
                    "weft.replicate(n, x), or weft.multiply(items, n) to multiply each item"
                )
    return math.multiply(x, y)


class Operators:
    __slots__ = ()

    __add__, __radd__ = _both_ways(math.add)
    __sub__, __rsub__ = _both_ways(math.subtract)
    __mul__, __rmul__ = _both_ways(_multiply)
    __truediv__, __rtruediv__ = _both_ways(math.divide)
    __floordiv__, __rfloordiv__ = _both_ways(math.floor_divide)
    __mod__, __rmod__ = _both_ways(math.mod)
    __pow__, __rpow__ = _both_ways(math.pow)
    __matmul__, __rmatmul__ = _both_ways(totals.matmul)
    __and__, __rand__ = _both_ways(math.bitwise_and)
    __or__, __ror__ = _both_ways(math.bitwise_or)
    __xor__, __rxor__ = _both_ways(math.bitwise_xor)
    __lshift__, __rlshift__ = _both_ways(math.left_shift)
    __rshift__, __rrshift__ = _both_ways(math.right_shift)
    __lt__ = _operator(math.less)
    __le__ = _operator(math.less_equal)
    __gt__ = _operator(math.greater)
    __ge__ = _operator(math.greater_equal)
    __eq__ = _operator(math.equal)  # type: ignore[assignment]
    __ne__ = _operator(math.not_equal)  # type: ignore[assignment]

    def __divmod__(self, other: Operand) -> tuple[Value, Value]:
        return math.floor_divide(self, other), math.mod(self, other)

    def __rdivmod__(self, other: Operand) -> tuple[Value, Value]:
        return math.floor_divide(other, self), math.mod(other, self)

    def __neg__(self) -> Value:
        return math.negative(self)

    def __pos__(self) -> Value:
        return self  # type: ignore[return-value]

    def __invert__(self) -> Value:
        return math.invert(self)

    def __abs__(self) -> Value:
        return math.abs(self)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Operand, **options: object) -> Any:
        from weft._tracing import numpy_calls

        return numpy_calls.call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: object, arguments: Any, keywords: dict[str, object]) -> Any:
        from weft._tracing import numpy_calls

        return numpy_calls.call_function(function, arguments, keywords)
