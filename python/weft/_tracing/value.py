"""The traced value, whose methods are those of a NumPy array."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from weft._operations import arrays, combining, math, scalar_types, selecting, totals
from weft._operations.totals import Axes
from weft._tracing import indexing, terms
from weft._tracing.boundary import Operand, give, give_integer, operation, take
from weft._tracing.operators import Operators
from weft._tracing.refusals import Refusals
from weft._tracing.state import fail
from weft._tracing.types import I64, U64, Category, Strength, Type

if TYPE_CHECKING:
    import numpy


def _dtype(kind: Type) -> Any:
    import numpy

    if kind.form is None:
        return numpy.dtype(kind.element.numpy_name)
    names = kind.form.keys or [f"f{k}" for k in range(len(kind.parts))]
    return numpy.dtype([(str(name), _dtype(part)) for name, part in zip(names, kind.parts)])


def _listed(integers: Any) -> Any:
    """NumPy also takes a range or an array for axes and sizes."""
    if isinstance(integers, Value):
        return integers
    return (
        list(map(operator.index, integers))
        if isinstance(integers, range) or getattr(integers, "ndim", 0) == 1
        else integers
    )


def _bound(limit: Operand, kind: Type, inner: math.Binary, extreme: int) -> Operand:
    """For clip. A Python integer beyond the range of the elements bounds nothing, and is no error."""
    given = take(limit).type
    are_integers = kind.element.category == given.element.category == Category.INTEGER
    if not are_integers or given.strength != Strength.WEAK or given.rank or kind.strength != Strength.STRONG:
        return limit
    return inner(limit, extreme) if given.element.least <= extreme <= given.element.greatest else limit


class Value(Operators, Refusals):
    """A scalar or array inside a function that `weft.jit` is tracing.

    It has an element type and a rank, but no data and no sizes yet: operations on it are recorded, to be compiled.
    Its operators, square brackets and methods are those of a NumPy array.
    """

    __slots__ = ()
    __hash__ = Refusals.__hash__  # Defining == takes it away.

    def __repr__(self) -> str:
        kind = self._term.type
        axes = f"[{', '.join('_' * kind.rank)}]" if kind.rank else ""
        return f"<traced {kind.form.container.__name__ if kind.form else kind.element.name}{axes}>"

    @operation
    def __getitem__(self, key: Any) -> Value:
        return give(indexing.subscript(take(self), key))

    def __round__(self, digits: int | None = None) -> Value:
        return self._whole(math.round) if digits is None else self.round(digits)

    def __floor__(self) -> Value:
        return self._whole(math.floor)

    def __ceil__(self) -> Value:
        return self._whole(math.ceil)

    @operation
    def _whole(self, rounding: math.Unary) -> Value:
        """Python's own rounding makes an integer of a float, which can then be an index or a size."""
        rounded = rounding(self)
        kind = self._term.type
        is_float = kind.form is None and kind.rank == 0 and kind.element.category == Category.FLOAT
        return give_integer(terms.cast(take(rounded), I64)) if is_float else rounded

    def __copy__(self) -> Value:
        return self

    def __deepcopy__(self, memo: object) -> Value:
        return self

    @property
    def ndim(self) -> int:
        """The rank."""
        return self._term.rank

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The element type, as NumPy names it."""
        return _dtype(self._term.type)  # type: ignore[no-any-return]

    @property
    @operation
    def shape(self) -> tuple[Value, ...]:
        """The sizes, which are traced integers."""
        return tuple(map(give_integer, terms.sizes(take(self))))

    @property
    @operation
    def size(self) -> Value:
        """The number of elements, which is a traced integer."""
        return give_integer(terms.product(terms.sizes(take(self))))

    @property
    def T(self) -> Value:
        """With all axes reversed."""
        return self.transpose()

    def astype(self, dtype: object, *, copy: bool = True) -> Value:
        """Cast to a type of Weft or NumPy. Nothing can change a value, so `copy` makes no difference."""
        return scalar_types.astype(self, dtype)

    def copy(self) -> Value:
        """The value itself, since nothing can change it."""
        return self

    @operation
    def transpose(self, *axes: Any) -> Value:
        """With the axes in the given order, or reversed."""
        given = axes[0] if len(axes) == 1 else axes or None
        order = list(reversed(range(self.ndim))) if given is None else indexing.axes_of(_listed(given), self.ndim)
        if len(order) != self.ndim:
            fail(f"transpose needs each of the {self.ndim} axes, but got {len(order)}")
        return give(indexing.permuted(take(self), order))

    @operation
    def swapaxes(self, axis1: int, axis2: int) -> Value:
        """With two axes swapped."""
        order = list(range(self.ndim))
        first, second = indexing.axis_of(axis1, self.ndim), indexing.axis_of(axis2, self.ndim)
        order[first], order[second] = second, first
        return self.transpose(order)

    def reshape(self, *shape: Operand) -> Value:
        """The same elements in another shape, of which one size may be -1."""
        return arrays.reshape(_listed(shape[0]) if len(shape) == 1 else shape, self)

    @operation
    def ravel(self) -> Value:
        """All elements as one vector."""
        return give(indexing.flattened(take(self)))

    flatten = ravel

    def _widened(self, dtype: object) -> Value:
        """In the type that NumPy adds in."""
        kind = self._term.type
        if dtype is None and (kind.form or kind.element.category == Category.FLOAT):
            return self
        return self.astype(dtype or (U64 if kind.element.name[0] == "u" else I64).numpy_name)

    def sum(self, axis: Axes = None, dtype: object = None, *, keepdims: bool = False) -> Value:
        """As in NumPy, which adds small integers in 64 bits. `weft.sum` keeps their type."""
        return totals.sum(self._widened(dtype), axis, keepdims=keepdims)

    def prod(self, axis: Axes = None, dtype: object = None, *, keepdims: bool = False) -> Value:
        """As in NumPy, which multiplies small integers in 64 bits. `weft.product` keeps their type."""
        return totals.product(self._widened(dtype), axis, keepdims=keepdims)

    def mean(self, axis: Axes = None, dtype: object = None, *, keepdims: bool = False) -> Value:
        """The mean of all elements, or along axes."""
        return totals.mean(self if dtype is None else self.astype(dtype), axis, keepdims=keepdims)

    @operation
    def var(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Value:
        """The variance of all elements, or along axes."""
        squares = (self - self.mean(axis, keepdims=True)) ** 2
        shape = terms.sizes(take(self))
        counted = shape if axis is None else [shape[each] for each in indexing.axes_of(axis, self.ndim)]
        return totals.sum(squares, axis, keepdims=keepdims) / math.maximum(
            give_integer(terms.product(counted)) - ddof, 0
        )

    def std(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Value:
        """The standard deviation of all elements, or along axes."""
        return math.sqrt(self.var(axis, ddof=ddof, keepdims=keepdims))

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Value:
        """The least of all elements, or along axes."""
        return totals.min(self, axis=axis, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Value:
        """The greatest of all elements, or along axes."""
        return totals.max(self, axis=axis, keepdims=keepdims)

    any = totals.any
    all = totals.all
    argmin = totals.argmin
    argmax = totals.argmax

    def _along(self, axis: int | None, function: Callable[[Value], Value]) -> Value:
        return function(self.ravel()) if axis is None else arrays.along(axis, function, self)

    def cumsum(self, axis: int | None = None, dtype: object = None) -> Value:
        """The running sums along an axis, or of all elements."""
        return self._widened(dtype)._along(axis, lambda vector: combining.scan(math.add, 0, vector))

    def cumprod(self, axis: int | None = None, dtype: object = None) -> Value:
        """The running products along an axis, or of all elements."""
        return self._widened(dtype)._along(axis, lambda vector: combining.scan(math.multiply, 1, vector))

    def argsort(self, axis: int | None = -1, kind: str | None = None) -> Value:
        """The indices that sort each vector along an axis. It is stable, whatever the `kind`."""
        return self._along(axis, selecting.argsort)

    def dot(self, b: Operand) -> Value:
        """The product of scalars, vectors or matrices."""
        other = arrays.array(b)
        if other.ndim > 2:
            fail("dot takes a second operand of rank 2 at most; for stacks of matrices write a @ b")
        return self * other if 0 in (self.ndim, other.ndim) else totals.matmul(self, other)

    @operation
    def clip(self, min: Operand = None, max: Operand = None) -> Value:
        """Each element held between two bounds."""
        kind = self._term.type
        raised = self if min is None else math.maximum(self, _bound(min, kind, math.maximum, kind.element.least))
        return raised if max is None else math.minimum(raised, _bound(max, kind, math.minimum, kind.element.greatest))

    def round(self, decimals: int = 0) -> Value:
        """Rounded to a number of decimals, with ties to even."""
        scale = 10.0 ** abs(decimals)
        if decimals < 0:
            return (math.round(self / scale) * scale).astype(self.dtype)
        is_exact = decimals == 0 or self._term.type.element.category != Category.FLOAT
        return math.round(self) if is_exact else math.round(self * scale) / scale
