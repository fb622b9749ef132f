"""Tuples and records in the user's hands."""

import functools
from collections.abc import Sequence
from typing import Any

from weft._errors import WeftValueError
from weft._tracing.boundary import give, operation, take
from weft._tracing.operators import Operators
from weft._tracing.state import fail
from weft._tracing.terms import Term
from weft._tracing.types import BOOL, Form
from weft._tracing.value import Value


class Tuple(Operators, tuple[Any, ...]):  # type: ignore[misc]
    """A tuple of traced values. Operators work on its parts, as in the language, where Python would join or repeat."""

    __slots__ = ()

    def __bool__(self) -> bool:
        leaves = take(self).leaves()
        if all(leaf.type.element == BOOL for leaf in leaves):  # Most likely `if p == q`.
            return all(give(leaf) for leaf in leaves)
        return True

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return dict(zip(getattr(self, "_names", getattr(self, "_fields", ())), self))[key]
        return tuple.__getitem__(self, key)


@functools.lru_cache(maxsize=256)
def _with_operators(container: type) -> type[tuple[Any, ...]]:
    """The operators that a named tuple defines itself come first."""
    if container is tuple:
        return Tuple
    return type(container.__name__, (container, Tuple), {"__slots__": (), "_container": container})


def build(form: Form, parts: Sequence[Any]) -> Any:
    if form.container is dict:
        return dict(zip(form.keys, parts))
    if form.container is type(None):
        return None
    is_traced = len(parts) > 0 and all(isinstance(part, Operators) for part in parts)
    return tuple.__new__(_with_operators(form.container) if is_traced else form.container, parts)


class RecordArray(Value):
    """An array of tuples or records. `ps.x` and `ps["x"]` are the array of a field."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        # A field hides a method of its name, such as `size` or `max`.
        if name in object.__getattribute__(self, "_term").type.form.keys:
            return _field(self, name)
        return object.__getattribute__(self, name)

    def __getitem__(self, key: Any) -> Value:
        return _field(self, key) if isinstance(key, str) else super().__getitem__(key)


@operation
def _field(array: RecordArray, name: str) -> Value:
    term = take(array)
    if term.type.form is None or name not in term.type.form.keys:
        fail(f"{term.describe()} has no field '{name}'", WeftValueError)
    return give(term.parts()[term.type.form.keys.index(name)])


def as_object(term: Term) -> Any:
    if term.type.form is None:
        return Value(term)
    return RecordArray(term) if term.rank else build(term.type.form, [as_object(part) for part in term.parts()])
