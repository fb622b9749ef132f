"""Functions that call themselves on traced values."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from weft._core import Declared, Tree
from weft._operations.scalar_types import declared_type
from weft._tracing.boundary import Function, give, is_data, operation, take
from weft._tracing.conversion import Guess, assign, convert
from weft._tracing.state import builder, current, fail, thread
from weft._tracing.terms import Term, compose, to_tree_type, trees
from weft._tracing.types import TUPLE, Type

if TYPE_CHECKING:
    import inspect

__all__ = ["recursive"]

_P = ParamSpec("_P")
_R = TypeVar("_R")

_MOST_VERSIONS = 8  # Of one function, inside one another, with different arguments that are no data.


class ResultUnknown(BaseException):
    """Leaves a branch that calls a function whose result type is still being looked for."""

    def __init__(self, definition: _Definition) -> None:
        self.definition = definition


class _Definition:
    """One call from outside. Each defines the function anew, since what it captures may differ."""

    def __init__(self, function: Function, bound: inspect.BoundArguments, returns: Type | None) -> None:
        self.function = function
        self.statics = _statics(bound)
        self._bound = bound
        self._name = str(getattr(function, "__name__", "recursive"))
        self._arguments = _data(bound)
        self._parameters = Guess(self._arguments.type)
        self._is_declared = returns is not None
        self._result = Guess(returns) if returns else None
        self._declared: Declared | None = None

    def call(self, bound: inspect.BoundArguments) -> Term:
        arguments = self._parameters.fit(_data(bound))
        if self._result is None or self._declared is None:
            raise ResultUnknown(self)
        return Term(builder().call(self._declared, trees(arguments.parts())), self._result.type)

    def define_and_call(self) -> Term:
        def attempt() -> Term:
            result = self._result = self._result or Guess(self._probe())
            return result.settle(lambda: self._define(result))

        current().definitions.append(self)
        try:
            return self._parameters.settle(attempt)
        finally:
            current().definitions.pop()

    def _run(self, parameters: Term) -> Term:
        names = [name for name in self._bound.arguments if name not in self.statics]
        self._bound.arguments.update(zip(names, map(give, parameters.parts())))
        return take(self.function(*self._bound.args, **self._bound.kwargs))

    def _probe(self) -> Type:
        """The type of a base case. What the function builds on the way stays out of the program."""
        types = []

        def body() -> Tree:
            result = self._run(convert(self._arguments, self._parameters.type))
            types.append(result.type)
            return result.tree

        try:
            builder().branch(body)
        except ResultUnknown as unknown:
            if unknown.definition is not self:
                raise
            fail(
                f"no branch of a weft.if_else tells the result type of {self._name} without calling it; give it a base "
                "case, or declare the type, as in @weft.recursive(returns=weft.f64[:])"
            )
        return types[0]

    def _define(self, result: Guess) -> Term:
        types = self._parameters.type.parts

        def body(parameters: list[Tree]) -> Tree:
            term = self._run(compose(TUPLE, [Term(*pair) for pair in zip(parameters, types)]))
            return (
                assign(f"the result of {self._name}", term, result.type) if self._is_declared else result.fit(term)
            ).tree

        self._declared = builder().declare_function(
            self._name, list(map(to_tree_type, types)), to_tree_type(result.type)
        )
        builder().define_function(self._declared, body)
        arguments = convert(self._arguments, self._parameters.type)
        return Term(builder().call(self._declared, trees(arguments.parts())), result.type)


def _statics(bound: inspect.BoundArguments) -> dict[str, object]:
    return {name: item for name, item in bound.arguments.items() if not is_data(item)}


def _data(bound: inspect.BoundArguments) -> Term:
    return take(tuple(item for item in bound.arguments.values() if is_data(item)))


@operation
def _call(function: Function, returns: object, arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
    import inspect

    bound = inspect.signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    running = [definition for definition in current().definitions if definition.function is function]
    for definition in running:
        if definition.statics == _statics(bound):
            return give(definition.call(bound))
    if len(running) == _MOST_VERSIONS:
        fail(f"a recursive call must pass on the same functions and strings, but {', '.join(_statics(bound))} changes")
    return give(_Definition(function, bound, None if returns is None else declared_type(returns)).define_and_call())


@overload
def recursive(function: Callable[_P, _R], /, *, returns: object = None) -> Callable[_P, _R]: ...
@overload
def recursive(*, returns: object = None) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]: ...
def recursive(function: Function | None = None, /, *, returns: object = None) -> Any:
    """A decorator that lets a function call itself, or others so decorated, on traced values.

    Tail calls use no stack, and independent calls run in parallel. The type of the result comes from a branch of
    `if_else` that does not recurse, or else from `returns`: `weft.i64`, `weft.f32[:, :]`, or a tuple or record of such.
    """
    if function is None:
        return functools.partial(recursive, returns=returns)

    @functools.cache
    def compiled() -> Function:
        from weft import jit

        return jit(wrapper)

    @functools.wraps(function)
    def wrapper(*arguments: object, **keywords: object) -> object:
        if thread.trace is None:
            return compiled()(*arguments, **keywords)
        return _call(function, returns, arguments, keywords)

    return wrapper
