"""Arguments that kernels cannot read where they lie. Imported at the first of them, since it imports NumPy."""

from __future__ import annotations

import dataclasses
import enum
import numbers
import types
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from weft._errors import WeftOverflowError, WeftTypeError, WeftValueError
from weft._tracing.types import Extreme

MOST_AXES = 12
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")

Label = str | int
"""The name of an argument, or its position."""
Fields = tuple[tuple[str, ...], tuple[NDArray[Any], ...], int]


def describe(label: Label) -> str:
    """How errors name an argument."""
    return f"argument {label + 1}" if isinstance(label, int) else f"argument '{label}'"


def convert(value: object, label: Label) -> NDArray[Any] | Fields | list[Any] | None:
    """An array that kernels can read; or the names, arrays and rank of a structured one; or a list of arguments.

    None means that the value is no data, and so is static.
    """
    if isinstance(value, enum.Enum | Extreme):  # They may be numbers too, but would lose their meaning as such.
        return None
    if isinstance(value, list) and not holds_numbers(value):
        return value
    array = as_numpy(value, label)
    if array is None:
        return None
    if array.ndim > MOST_AXES:
        raise WeftValueError(f"{describe(label)} has rank {array.ndim}, and the limit is {MOST_AXES}")
    names = array.dtype.names
    if names:
        fields = tuple(array[name] for name in names)
        for name, field in zip(names, fields):
            if field.ndim != array.ndim:
                raise WeftTypeError(f"the field '{name}' of {describe(label)} is an array, which no element can hold")
        return names, fields, array.ndim
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biu" and not (kind == "f" and size in (4, 8)):
        raise WeftTypeError(
            f"{describe(label)} has the dtype {array.dtype}, but the element types are bool, int8 to int64, "
            "uint8 to uint64, float32 and float64; convert it with astype"
        )
    dense: NDArray[Any] = np.require(array, f"={kind}{size}", ["C", "ALIGNED"])
    # NumPy calls an empty array aligned wherever it starts.
    return dense if dense.size > 0 else np.empty(dense.shape, dense.dtype)


def as_numpy(value: Any, label: Label) -> NDArray[Any] | None:
    """The value as NumPy sees it, without a copy if it can. None if it is neither a number nor an array."""
    if isinstance(value, type) or isinstance(value, str):
        return None
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        raise WeftTypeError(f"{describe(label)} is a masked array; pass its filled() data, or its data and its mask")
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise WeftOverflowError(f"{describe(label)} is an integer that does not fit in 64 bits")
        return np.asarray(int(value), np.int64 if value < 2**63 else np.uint64)
    if isinstance(value, (list, range, numbers.Number)) or any(hasattr(value, name) for name in _ARRAY_PROTOCOLS):
        try:
            return np.asarray(value)
        except ValueError as error:
            raise WeftValueError(f"{describe(label)} is not a regular array: {error}") from None
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def refuse_static(value: object, label: Label) -> NoReturn:
    """Raises the error for an argument that is no data, and cannot be told from others either."""
    has_fields = dataclasses.is_dataclass(value) or isinstance(value, types.SimpleNamespace)
    advice = "; pass arrays in a NamedTuple or dict, and constants in a frozen dataclass" if has_fields else ""
    raise WeftTypeError(
        f"{describe(label)} is taken as static, so it must be hashable, and this {type(value).__name__} is not{advice}"
    )


def refuse_depth(limit: int, label: Label) -> NoReturn:
    """Raises the error for tuples, lists and dicts that go too deep, as one that holds itself does."""
    raise WeftValueError(f"{describe(label)} is nested more than {limit} deep")


def holds_numbers(values: list[Any]) -> bool:
    """Whether the list is the rows of one array, and not several arguments."""
    first: Any = values
    for _ in range(MOST_AXES + 2):
        if type(first) not in (list, tuple):
            return isinstance(first, (numbers.Number, np.generic))
        if not first:
            return True
        first = first[0]
    return False
