"""Branches, loops, checks and hints."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from weft._core import Branch, Tree
from weft._operations.recursion import ResultUnknown
from weft._tracing.boundary import Function, Operand, call, give, give_integer, operation, take
from weft._tracing.conversion import Guess, convert
from weft._tracing.state import builder, fail
from weft._tracing.terms import Term, to_tree_type, wrap
from weft._tracing.types import BOOL, Type, join

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = ["assert_", "assert_that", "expect_trips", "for_loop", "if_else", "on", "trace", "while_loop"]


def _branch(function: Function, finish: Callable[[Term], Term]) -> tuple[Branch, Type]:
    types = []

    def body() -> Tree:
        result = finish(call("if_else", function))
        types.append(result.type)
        return result.tree

    return builder().branch(body), types[0]


def _conformed(term: Term, to: Type) -> Term:
    what = "the second branch of this if, like the first,"
    return Term(builder().conform(what, convert(term, to).tree, to_tree_type(to)), to)


@operation
def if_else(condition: Operand, then: Callable[[], Operand], otherwise: Callable[[], Operand]) -> Value:
    """`then()` if the condition holds, and else `otherwise()`. Both are traced, but only one runs."""
    if not (callable(then) and callable(otherwise)):
        fail(
            "if_else takes functions, as in weft.if_else(c, lambda: x, lambda: y); for values write weft.where(c, x, y)"
        )
    if isinstance(condition, bool):
        return give(call("if_else", then if condition else otherwise))
    test = take(condition)
    if test.rank or not test.is_leaf or test.type.element != BOOL:
        advice = "to choose element by element write weft.where(c, x, y)" if test.rank else "compare it with 0"
        fail(f"the condition of if_else must be bool, but is {test.describe()}; {advice}")

    # While a recursive function looks for the type of its result, a branch that does not recurse tells it.
    try:
        first, first_type = _branch(then, lambda term: term)
    except ResultUnknown:
        return give(call("if_else", otherwise))
    try:
        second, common = _branch(otherwise, lambda term: _conformed(term, join(first_type, term.type)))
    except ResultUnknown:
        return give(call("if_else", then))
    if common.strong() != first_type.strong():
        first, _ = _branch(then, lambda term: _conformed(term, common))
    return give(Term(builder().choose(test.tree, first, second), common))


@operation
def for_loop(n: Operand, state: Operand, body: Function) -> Value:
    """The state after `state = body(i, state)` for each `i` below `n`.

    The state may be a tuple or record, and its arrays may change size. `for_loop(n, body, state)` means the same.
    """
    if callable(state):
        state, body = body, state
    trips, start = take(n), take(state)
    guess = Guess(start.type)

    def trip(counter: Tree, current: Tree) -> Tree:
        return guess.fit(call("for_loop", body, give_integer(wrap(counter)), give(Term(current, guess.type)))).tree

    tree = guess.settle(lambda: builder().for_loop(trips.tree, convert(start, guess.type).tree, trip))
    return give(Term(tree, guess.type))


@operation
def while_loop(state: Operand, condition: Function, body: Function | Operand) -> Value:
    """The state after `state = body(state)` for as long as `condition(state)` holds.

    The state may be a tuple or record, and its arrays may change size. `while_loop(condition, body, state)` means the
    same.
    """
    if callable(state):
        state, condition, body = body, state, condition
    start = take(state)
    guess = Guess(start.type)

    def test(current: Tree) -> Tree:
        return call("while_loop", condition, give(Term(current, guess.type))).tree

    def trip(current: Tree) -> Tree:
        return guess.fit(call("while_loop", body, give(Term(current, guess.type)))).tree

    tree = guess.settle(lambda: builder().while_loop(convert(start, guess.type).tree, test, trip))
    return give(Term(tree, guess.type))


@operation
def assert_that(condition: Operand, why: Operand = "", x: Operand = None) -> Value:
    """The language's `assert`: `x`, or an error when the program runs. Every element of an array must hold.

    Write `assert_that(condition, x)`, `assert_that(condition, "why", x)` or just `assert_that(condition, "why")`.
    """
    if not isinstance(why, str):
        if x is not None:
            fail(f"the reason given to assert_that must be a string, but is a {type(why).__name__}")
        why, x = "", why
    value = take(x)
    builder().assert_that(take(condition).tree, why, value.tree)
    return give(value)


assert_ = assert_that


def _text(what: str, item: object) -> str:
    if not isinstance(item, str):
        fail(f"{what} comes first and must be a string, but is a {type(item).__name__}")
    return item


@operation
def trace(label: str, x: Operand) -> Value:
    """`x`, which is also printed to standard error when the program runs, a bounded number of times."""
    value = take(x)
    builder().trace(_text("the label of trace", label), value.tree)
    return give(value)


@operation
def on(device: str, f: Callable[[], Operand]) -> Value:
    """`f()`, with its kernels held to a device such as "cpu" or "cuda:0"."""
    return give(wrap(builder().on(_text("the device of on", device), lambda: call("on", f).tree)))


@operation
def expect_trips(n: Operand, x: Operand) -> Value:
    """`x`, which is a loop's count or condition. It tells placement that the loop makes about `n` trips."""
    value = take(x)
    return give(Term(builder().expect_trips(take(n).tree, value.tree), value.type))
