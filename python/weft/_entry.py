"""Entry points of scripts, which declare the types that their arguments must be brought to."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weft._array import Array
from weft._data import Label, as_numpy, describe
from weft._errors import WeftOverflowError, WeftTypeError
from weft._jit import Function

if TYPE_CHECKING:
    from weft._script import Script

_ON_CUDA = (2, 13)  # DLPack's device types for its own memory and for managed memory.


class _Declared(NamedTuple):
    text: str
    element: type[np.generic] | None  # None for a tuple or a record.
    rank: int
    names: list[str]
    parts: list[tuple[Any, ...]]


class Entry(Function):
    """An entry point of a script."""

    def __init__(self, script: Script, name: str, parameters: list[tuple[str, tuple[Any, ...]]]) -> None:
        names = [label or None for label, _ in parameters]
        super().__init__(lambda *args, **kwargs: script._parsed.stage(name, args, kwargs), script._options, names)
        self._script = script
        self._labels: list[Label] = [label or position for position, label in enumerate(names)]
        self._types = [_Declared(*declared) for _, declared in parameters]
        self.__name__ = self.__qualname__ = name
        declared = ", ".join(f"{label or '_'}: {each.text}" for label, each in zip(names, self._types))
        self.__doc__ = f"{name}({declared})"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._script, self.__name__)

    def _fit(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        rest = self._labels[len(args) :]
        if len(args) > len(self._labels) or set(kwargs) != set(rest):
            given = f"{len(args)} by position" + (f", and {', '.join(kwargs)} by name" if kwargs else "")
            raise WeftTypeError(f"{self.__doc__} takes {len(self._labels)} arguments, but got {given}")
        values = (*args, *(kwargs[str(label)] for label in rest))
        return tuple(map(_conform, values, self._types, self._labels))


def _conform(value: Any, declared: _Declared, label: Label) -> Any:
    if declared.element is None:
        parts = zip(_parts_of(value, declared, label), declared.parts)
        fitted = tuple(_conform(part, _Declared(*each), label) for part, each in parts)
        return dict(zip(declared.names, fitted)) if declared.names else fitted
    dtype = np.dtype(declared.element)
    if _goes_as_it_is(value, dtype, declared.rank):
        return value
    array = as_numpy(list(value) if isinstance(value, tuple) else value, label)
    if array is None or array.dtype.kind not in "biuf":
        raise _mismatch(declared, label, f"a {type(value).__name__}" if array is None else f"of {array.dtype}")
    is_written_out = isinstance(value, list | tuple) or type(value) in (int, float)
    if is_written_out and array.size == 0:
        array = array.reshape(array.shape + (0,) * (declared.rank - array.ndim))
    if array.ndim != declared.rank:
        raise _mismatch(declared, label, f"of rank {array.ndim}")
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, copy=False)
    rounds = dtype.kind == "f" and (is_written_out or array.ndim == 0)
    if converted is not array and not rounds:
        _require_unchanged(array, converted, declared, label)
    return converted


def _goes_as_it_is(value: Any, dtype: np.dtype[Any], rank: int) -> bool:
    """The next call with such a value then takes the quick way. The trace checks an array that lies on a GPU."""
    if type(value) in (int, float):
        is_small = isinstance(value, float) or -(2**63) <= value < 2**63
        return rank == 0 and is_small and (dtype.kind == "f" or (dtype == np.int64 and isinstance(value, int)))
    if isinstance(value, Array):
        return value.dtype == dtype and value.ndim == rank
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _ON_CUDA


def _require_unchanged(array: NDArray[Any], converted: NDArray[Any], declared: _Declared, label: Label) -> None:
    with np.errstate(all="ignore"):
        changed = ((converted != array) | (converted.astype(array.dtype) != array)) & ~(
            np.isnan(converted) & np.isnan(array)
        )
    if np.any(changed):
        error = WeftOverflowError if array.dtype.kind in "iu" else WeftTypeError
        advice = f"; write astype(numpy.{converted.dtype}) if that is meant" if array.ndim > 0 else ""
        raise error(
            f"{describe(label)} must be {declared.text}, and converting it from {array.dtype} "
            f"would change {array[changed].flat[0]}{advice}"
        )


def _parts_of(value: Any, declared: _Declared, label: Label) -> list[Any]:
    """Of a tuple or record; of an array of them, the array of each part."""
    if isinstance(value, list) and declared.rank > 0:
        rows = [_parts_of(row, declared._replace(rank=declared.rank - 1), label) for row in value]
        return [[row[position] for row in rows] for position in range(len(declared.parts))]
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        value = dict(zip(value._fields, value))
    if isinstance(value, Mapping) and declared.names:
        if set(value) != set(declared.names):
            raise _mismatch(declared, label, f"a record of {', '.join(map(str, value))}")
        return [value[name] for name in declared.names]
    parts = list(value.values()) if isinstance(value, Mapping) else value
    if not isinstance(parts, tuple | list):
        raise _mismatch(declared, label, f"a {type(value).__name__}")
    if len(parts) != len(declared.parts):
        raise _mismatch(declared, label, f"a tuple of {len(parts)}")
    return list(parts)


def _mismatch(declared: _Declared, label: Label, actual: str) -> WeftTypeError:
    return WeftTypeError(f"{describe(label)} must be {declared.text}, but is {actual}")
