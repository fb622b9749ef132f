"""The scalar types, whose names are also the casts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from weft._tracing import constants
from weft._tracing.boundary import Operand, give, operation, split, take
from weft._tracing.conversion import convert_leaf, require_fit
from weft._tracing.state import fail
from weft._tracing.terms import Term, cast, map_leaves
from weft._tracing.types import NAMED, Category, Element, Strength, Type

if TYPE_CHECKING:
    import numpy

    from weft._tracing.value import Value

__all__ = ["ScalarType", "bool", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]


class ArrayType:
    """A type such as `weft.f32[:, :]`, to declare the result of a recursive function with."""

    def __init__(self, element: Element, rank: int) -> None:
        self._type = Type(element, rank)

    def __repr__(self) -> str:
        axes = ", ".join(":" * self._type.rank)
        return f"weft.{self._type.element.name}" + (f"[{axes}]" if axes else "")


class ScalarType(ArrayType):
    """A scalar type. Calling it casts, and NumPy takes it as a dtype.

    A cast between integers wraps. One from a float truncates and saturates, and gives 0 for NaN.
    """

    def __init__(self, name: str) -> None:
        super().__init__(NAMED[name], 0)

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The same type in NumPy."""
        import numpy

        return numpy.dtype(self._type.element.numpy_name)

    def __call__(self, x: Operand, /) -> Value:
        return astype(x, self)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> ArrayType:
        given = axes if isinstance(axes, tuple) else (axes,)
        if any(axis != slice(None) for axis in given):
            fail(f"an array type has a ':' for each axis, as in {self}[:, :]")
        return ArrayType(self._type.element, len(given))


bool = ScalarType("bool")
i8, i16, i32, i64 = (ScalarType(f"i{bits}") for bits in (8, 16, 32, 64))
u8, u16, u32, u64 = (ScalarType(f"u{bits}") for bits in (8, 16, 32, 64))
f32, f64 = ScalarType("f32"), ScalarType("f64")


def element_named(dtype: object) -> Element:
    """For a type of Weft, or anything that NumPy takes as a dtype."""
    if isinstance(dtype, ScalarType):
        return dtype._type.element
    import numpy

    try:
        return constants.element_of(numpy.dtype(dtype))  # type: ignore[call-overload]
    except TypeError:
        fail(f"{dtype!r} is none of Weft's types: {', '.join(NAMED)}")


def declared_type(declaration: object) -> Type:
    if isinstance(declaration, ArrayType):
        return declaration._type
    if container := split(declaration):
        return Type(form=container[0], parts=tuple(map(declared_type, container[1])))
    return Type(element_named(declaration))


@operation
def astype(x: Operand, dtype: object) -> Value:
    element = element_named(dtype)

    def converted(leaf: Term) -> Term:
        if leaf.type.strength == Strength.EXTREME:
            return convert_leaf(leaf, element).with_strength(Strength.STRONG)
        return cast(leaf, element)

    if constants.is_number(x) and isinstance(x, int) and element.category == Category.INTEGER:
        require_fit(x, element)
    return give(map_leaves(take(x), converted))
