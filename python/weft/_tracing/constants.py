"""Python numbers and captured arrays, as part of a program."""

from typing import Any

from weft._errors import WeftOverflowError, WeftValueError
from weft._tracing.state import builder, current, fail
from weft._tracing.terms import Term, compose, constant, record_form, tabulate, to_tree_type, viewed, wrap
from weft._tracing.types import BOOL, ELEMENTS, F64, I64, U64, Element, Extreme, Strength, Type

_LARGEST_LITERAL = 64  # Of elements. A larger array is passed to each run, which keeps it out of the compiler.


def is_number(item: object) -> bool:
    """Whether it is one of Python's own numbers. NumPy's float64 derives from float, but has a type to keep."""
    return isinstance(item, int | float) and not hasattr(item, "dtype")


def is_array(item: object) -> bool:
    """Whether it is real data that NumPy can read. That includes its scalars."""
    return hasattr(type(item), "__array__") or hasattr(type(item), "__dlpack__") or isinstance(item, memoryview)


def element_of(dtype: Any) -> Element:
    """For a NumPy dtype."""
    for element in ELEMENTS:
        if element.numpy_name == dtype.name:
            return element
    fail(f"Weft has no type like {dtype}; it has {', '.join(element.numpy_name for element in ELEMENTS)}")


def of_number(number: int | float) -> Term:
    if isinstance(number, float):
        return constant(number, F64).with_strength(Strength.EXTREME if isinstance(number, Extreme) else Strength.WEAK)
    if not I64.least <= number <= U64.greatest:
        fail(f"the Python integer {number:#x} does not fit 64 bits; write it as a float", WeftOverflowError)
    element = BOOL if isinstance(number, bool) else I64 if number <= I64.greatest else U64
    return constant(number, element).with_strength(Strength.WEAK)


def of_numbers(numbers: list[Any]) -> Term:
    """For a list of Python numbers, or of such lists."""
    import numpy

    try:
        array = numpy.array(numbers)
    except ValueError:
        fail("the rows of this list have different sizes", WeftValueError)
    return of_array(array if array.size else array.astype(bool)).with_strength(Strength.WEAK)


def of_array(data: Any) -> Term:
    import numpy

    if isinstance(data, numpy.ma.MaskedArray):
        fail("a masked array cannot be traced; pass its data and its mask as two arrays")
    only_dlpack = hasattr(data, "__dlpack__") and not hasattr(data, "__array__")
    array: Any = numpy.from_dlpack(data) if only_dlpack else numpy.asarray(data)
    if names := array.dtype.names:
        fields = [of_array(array[name]) for name in names]
        return compose(record_form(names), fields, array.ndim if {each.rank for each in fields} == {array.ndim} else 0)
    element = element_of(array.dtype)
    shape = [constant(size) for size in array.shape]
    if array.size == 0:
        return tabulate("an empty array", shape, lambda _: constant(0, element))
    if array.size <= _LARGEST_LITERAL:
        # A table that is read in a branch must not be built there for each element.
        return wrap(builder().outermost(lambda: _literal(array.tolist(), element).tree))
    return viewed(_parameter(array, element), shape)


def _literal(items: Any, element: Element) -> Term:
    if not isinstance(items, list):
        return constant(items, element)
    return wrap(builder().array_of([_literal(item, element).tree for item in items]))


def _parameter(array: Any, element: Element) -> Term:
    """Found by content, since the function may change an array between two uses of it."""
    import numpy

    content = array.astype(element.numpy_name, copy=False).tobytes()
    kind, constants = Type(element, 1), current().constants
    if (element, content) not in constants:
        vector = numpy.frombuffer(content, element.numpy_name)
        constants[element, content] = vector, builder().parameter(to_tree_type(kind))
    return Term(constants[element, content][1], kind)
