"""What the extension module calls to trace a function, or to make a call part of a trace."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from weft._core import Builder, Site, Tree, TreeType
from weft._errors import Error, WeftRecursionError, WeftTypeError
from weft._tracing import constants
from weft._tracing.boundary import Placeholder, give, is_data, operation, split, take
from weft._tracing.conversion import assign
from weft._tracing.records import build
from weft._tracing.refusals import NO_INTEGER
from weft._tracing.sites import is_users
from weft._tracing.state import Trace, builder, current, fail, opened
from weft._tracing.terms import Term, from_tree_type, record_form, to_tree_type, wrap
from weft._tracing.types import ELEMENTS, TUPLE, Form, Strength, Type, join

_ENDLESS = (
    "calls are nested too deeply to trace. Both branches of weft.if_else are traced, so a function that calls itself "
    "on traced values needs the decorator @weft.recursive"
)


class Kind(enum.IntEnum):
    LEAF = 0
    STATIC = 1
    TUPLE = 2
    LIST = 3
    NAMED_TUPLE = 4
    DICT = 5
    FIELDS = 6


class Layout(NamedTuple):
    """The struct of that name in tracing.hpp."""

    kind: int
    element: int = 0
    rank: int = 0
    weak: bool = False
    object: Any = None
    parts: Sequence[Layout] = ()


def _form(layout: Layout) -> Form:
    if layout.kind == Kind.NAMED_TUPLE:
        return Form(layout.object, tuple(layout.object._fields))
    if layout.kind == Kind.DICT:
        return Form(dict, layout.object)
    return record_form(layout.object) if layout.kind == Kind.FIELDS else TUPLE


def _type(layout: Layout) -> Type:
    if layout.kind == Kind.LEAF:
        return Type(ELEMENTS[layout.element], layout.rank, Strength.WEAK if layout.weak else Strength.STRONG)
    whole = Type(form=_form(layout), parts=tuple(map(_type, layout.parts)))
    return whole.with_rank(layout.rank) if layout.rank else whole


def _argument(layout: Layout) -> Any:
    if layout.kind == Kind.STATIC:
        return layout.object
    if layout.kind == Kind.LEAF or layout.rank:
        kind = _type(layout)
        return give(Term(builder().parameter(to_tree_type(kind)), kind))
    parts = [_argument(part) for part in layout.parts]
    return parts if layout.kind == Kind.LIST else build(_form(layout), parts)


def _container(form: Form, parts: list[Layout], rank: int = 0) -> Layout:
    if form.container is dict:
        return Layout(Kind.DICT, rank=rank, object=form.keys, parts=parts)
    if form.container is type(None):
        return Layout(Kind.STATIC)
    return Layout(Kind.NAMED_TUPLE if form.keys else Kind.TUPLE, rank=rank, object=form.container, parts=parts)


def _layout(kind: Type) -> Layout:
    if kind.form is None:
        return Layout(
            Kind.LEAF, ELEMENTS.index(kind.element), kind.rank, kind.rank == 0 and kind.strength != Strength.STRONG
        )
    return _container(kind.form, [_layout(part) for part in kind.parts], kind.rank)


def _result(item: object, results: list[Tree]) -> Layout:
    if isinstance(item, str):
        return Layout(Kind.STATIC, object=item)
    if isinstance(item, list):
        return Layout(Kind.LIST, parts=[_result(part, results) for part in item])
    if container := split(item):
        return _container(container[0], [_result(part, results) for part in container[1]])
    if not is_data(item):
        message = (
            f"this function returns something of type {type(item).__name__}, but a compiled one can return only numbers, arrays, and "
            "tuples, named tuples, lists and dicts of them"
        )
        raise WeftTypeError(builder().site.describe(message))
    term = take(item)
    results.append(term.tree)
    return _layout(term.type)


def _site_of(function: object) -> Site:
    """Where the user's function begins. For one of Weft's own, where it is called."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    if code is None or str(function.__module__).startswith("weft."):
        return current().sites.here()
    return current().sites.at(code, code.co_firstlineno)


def _where_raised(error: Exception) -> Site:
    site, entry = builder().site, error.__traceback__
    while entry is not None:
        if is_users(entry.tb_frame):
            site = current().sites.at(entry.tb_frame.f_code, entry.tb_lineno, entry.tb_lasti)
        entry = entry.tb_next
    return site


def _run(function: Callable[..., object], arguments: Layout, keywords: Layout) -> object:
    try:
        return function(*_argument(arguments), **_argument(keywords))
    except Error:
        raise
    except RecursionError as error:
        raise WeftRecursionError(_where_raised(error).describe(_ENDLESS)) from None
    except TypeError as error:
        if not str(error).startswith("expected a sequence of integers") or "<traced" not in str(error):
            raise
        # As in numpy.zeros(n), where NumPy drops the refusal for words of its own.
        raise WeftTypeError(_where_raised(error).describe(NO_INTEGER)) from error


def trace(
    fresh: Builder, function: Callable[..., object], arguments: Layout, keywords: Layout
) -> tuple[Layout, list[Tree], list[object]]:
    """Gives the layout of the result, its values, and the constants that follow the arguments."""
    with opened(Trace(fresh, sys._getframe())) as state:
        fresh.site = _site_of(function)
        results: list[Tree] = []
        layout = _result(_run(function, arguments, keywords), results)
        return layout, results, [array for array, _ in state.constants.values()]


def _as_argument(item: object) -> object:
    """As a call from outside would pass it, so that `2 * item` means the same. Only a lone number stays Python's."""
    from weft._data import holds_numbers

    if isinstance(item, list):
        return give(take(item)) if item and holds_numbers(item) else [_as_argument(part) for part in item]
    if container := split(item):
        form, parts = container
        return build(form, [give(take(each)) if type(each) in (int, float) else _as_argument(each) for each in parts])
    is_array = isinstance(item, range) or constants.is_array(item)
    return give(take(item)) if is_array and not isinstance(item, Placeholder) else item


@operation
def call_function(
    function: Callable[..., object], statics: Sequence[object], arguments: Sequence[object], keywords: dict[str, object]
) -> object:
    """A jitted function gets its data as placeholders here too."""

    def passed(label: object, item: object) -> object:
        return item if label in statics else _as_argument(item)

    return function(
        *(passed(*each) for each in enumerate(arguments)), **{name: passed(name, keywords[name]) for name in keywords}
    )


def _keep_arrays(wanted: Type, given: Type) -> Type:
    return given if given.rank and given.strength == Strength.STRONG else wanted


@operation
def call_entry(
    name: str,
    names: list[str],
    types: list[TreeType],
    stage: Callable[[Builder, list[Tree]], Tree],
    arguments: Sequence[object],
    keywords: dict[str, object],
) -> object:
    """Numbers convert to the types of a `.weft` function's parameters. Arrays must have them."""
    if len(arguments) > len(names) or sorted(keywords) != sorted(names[len(arguments) :]):
        got = ", ".join([f"{len(arguments)} by position", *keywords])
        fail(f"{name} takes the arguments ({', '.join(each or '_' for each in names)}), but got {got}")
    values = []
    for k, item in enumerate([*arguments, *(keywords[each] for each in names[len(arguments) :])]):
        what, term = f"argument {k + 1} of {name}", take(item)
        converted = assign(what, term, join(from_tree_type(types[k]), term.type, _keep_arrays))
        values.append(builder().conform(what, converted.tree, types[k]))
    return give(wrap(stage(builder(), values)))
