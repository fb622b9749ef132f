"""Running one operation on real data, outside any trace."""

import functools
import numbers
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from weft._tracing.constants import is_array
from weft._tracing.sites import users_frames


class _Input(NamedTuple):
    """Stands for an array among the arguments of an operation."""

    position: int


def _replace_leaves(item: Any, function: Callable[[Any], object]) -> Any:
    """Goes through tuples, named tuples, lists and dicts."""
    if isinstance(item, dict):
        return {key: _replace_leaves(part, function) for key, part in item.items()}
    if isinstance(item, list):
        return [_replace_leaves(part, function) for part in item]
    if isinstance(item, tuple) and not isinstance(item, _Input):
        return tuple.__new__(type(item), [_replace_leaves(part, function) for part in item])
    return function(item)


def _key(item: Any) -> Hashable:
    """Tells apart all that traces differently. A class's own `==` and `repr` need not."""
    if isinstance(item, dict):
        return dict, *((_key(name), _key(part)) for name, part in item.items())
    if isinstance(item, list | tuple):
        return type(item), *map(_key, item)
    return type(item), item.hex() if isinstance(item, float) else item


@functools.lru_cache(maxsize=128)
def _slot(key: Hashable) -> list[Callable[..., object]]:
    return []


def run(operation: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]) -> Any:
    """Compiles once for each line and each choice of the arguments that are not arrays.

    With a function among those it compiles every time, since what that function captures may have changed.
    """
    from weft import ScalarType, Value, jit

    arrays: list[object] = []
    others: list[object] = []

    def extract(item: object) -> object:
        if isinstance(item, Value):
            item._checked()
        if isinstance(item, numbers.Integral) or not is_array(item):  # A NumPy integer may be an axis.
            others.append(item)
            return item
        arrays.append(item)
        return _Input(len(arrays) - 1)

    pattern = _replace_leaves((arguments, keywords), extract)

    def apply(*inputs: object) -> object:
        given, named = _replace_leaves(
            pattern, lambda item: inputs[item.position] if isinstance(item, _Input) else item
        )
        return operation(*given, **named)

    if not all(isinstance(item, numbers.Real | str | ScalarType | None) for item in others):
        return jit(apply)(*arrays)
    place = tuple((frame.f_code.co_filename, frame.f_lineno) for frame in users_frames(None))
    slot = _slot((operation, place, _key(pattern)))
    if not slot:
        slot.append(jit(apply))
    return slot[0](*arrays)
