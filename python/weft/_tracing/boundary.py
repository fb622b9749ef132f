"""Between the objects that the user's code handles and the terms behind them."""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from weft._tracing import constants, eager
from weft._tracing.conversion import alike
from weft._tracing.state import builder, current, fail, thread
from weft._tracing.terms import Term, compose, map_leaves, trees, wrap, zipped
from weft._tracing.types import TUPLE, Form, Strength

if TYPE_CHECKING:
    from weft._tracing.value import Value

_P = ParamSpec("_P")
_R = TypeVar("_R")

Operand: TypeAlias = Any  # A traced value, a number, an array, or a tuple, named tuple, dict or list of these.
Function: TypeAlias = Callable[..., Operand]


class Placeholder:
    """A term in the user's hands. It is good only in its own trace, and in the scope that made it."""

    __slots__ = ("_site", "_term", "_token")

    def __init__(self, term: Term) -> None:
        trace = current()
        self._term, self._token, self._site = term, trace.token, trace.builder.site

    def _checked(self) -> Term:
        trace = thread.trace
        if trace is None or trace.token is not self._token:
            fail(
                f"a traced value is used outside its trace: it was made at {self._site.position}, and is good only "
                "while weft.jit runs that function, and on that thread; return it from there, or pass it as an argument"
            )
        if not trace.builder.in_scope(self._term.tree):
            fail(
                f"a traced value is used outside its scope: it was made at {self._site.position}, in a loop body, "
                "branch or mapped function that has ended; return it from there"
            )
        return self._term


def operation(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a public function: its nodes name the user's line, and outside a trace it is compiled and run."""

    @functools.wraps(function)
    def staged(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        trace = thread.trace
        if trace is None:
            return eager.run(staged, arguments, keywords)  # type: ignore[no-any-return]
        enclosing, trace.builder.site = trace.builder.site, trace.sites.here()
        try:
            return function(*arguments, **keywords)
        finally:
            trace.builder.site = enclosing

    return staged


def split(item: object) -> tuple[Form, Sequence[object]] | None:
    """The form and parts of a tuple, named tuple, dict or None."""
    if item is None:
        return Form(type(None)), ()
    if isinstance(item, dict):
        return Form(dict, tuple(item)), tuple(item.values())
    if not isinstance(item, tuple):
        return None
    container: Any = getattr(item, "_container", type(item))
    fields = getattr(container, "_names", getattr(container, "_fields", ()))
    return Form(container, tuple(fields)) if fields else TUPLE, item


def is_data(item: object) -> bool:
    return isinstance(item, Placeholder | int | float | list | range | tuple | dict | None) or constants.is_array(item)


def _holds_only_numbers(item: object) -> bool:
    return all(map(_holds_only_numbers, item)) if isinstance(item, list) else type(item) in (int, float, bool)


def take(item: Operand) -> Term:
    if isinstance(item, Placeholder):
        return item._checked()
    if constants.is_number(item):
        return constants.of_number(item)
    if container := split(item):
        return compose(container[0], [take(part) for part in container[1]])
    if isinstance(item, list | range):
        items = list(item)
        if _holds_only_numbers(items):
            return constants.of_numbers(items)
        return wrap(builder().array_of(trees(alike([take(each) for each in items]))))
    if constants.is_array(item):
        return constants.of_array(item)
    advice = "functions come first and arrays last" if callable(item) else "a record is a named tuple or a dict"
    fail(f"expected a number, an array, or a tuple or record of them, but got a {type(item).__name__}; {advice}")


def take_array(item: Operand) -> Term:
    """Where an array is needed, a tuple or record of arrays stands for the array of such."""
    return zipped(take(item))


def take_integers(item: Operand) -> Term:
    """For a shape or an index, which may also be written as a list."""
    return take(tuple(item) if isinstance(item, list) else item)


def give(term: Term) -> Value:
    """Tuples and records come back as Python's own, though type checkers see a Value, which unpacks and has fields."""
    from weft._tracing.records import as_object

    return as_object(term)  # type: ignore[no-any-return]


def give_integer(term: Term) -> Value:
    """Sizes and counters behave as Python's integers do: `x / weft.len(x)` keeps the type of `x`."""
    return give(map_leaves(term, lambda leaf: leaf.with_strength(Strength.WEAK)))


def _accepts(function: Function, count: int) -> bool:
    import inspect

    try:
        signature = inspect.signature(function)
    except ValueError:  # Some builtins do not tell.
        return True
    try:
        signature.bind(*[None] * count)
    except TypeError:
        return False
    return True


def call(name: str, function: Function, *arguments: object) -> Term:
    """Runs the function given to an operation. One of several parameters accepts a tuple, and the reverse."""
    if not callable(function):
        fail(f"{name} needs a function, such as a lambda, but got {type(function).__name__}")
    if any(function is getattr(builtins, each) for each in ("min", "max", "sum", "len", "any", "all")):
        function = getattr(sys.modules["weft"], function.__name__)
    choices = [arguments]
    if arguments and isinstance(arguments[-1], tuple):
        choices.append((*arguments[:-1], *arguments[-1]))
    if len(arguments) > 1:
        choices.append((arguments,))
    for choice in choices:
        if _accepts(function, len(choice)):
            return take(function(*choice))
    count = len(arguments)
    fail(f"{name} passes {count} argument{'s' * (count != 1)} to its function, which does not take that number")
