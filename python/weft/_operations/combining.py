"""Reductions, scans and folds with the user's operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from weft._core import Tree
from weft._operations.arrays import along, filling
from weft._tracing.boundary import Function, Operand, call, give, operation, take, take_array
from weft._tracing.conversion import Guess, convert, spread
from weft._tracing.state import builder
from weft._tracing.terms import Term, sizes, trees, wrap
from weft._tracing.types import join

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = [
    "exscan", "fold", "histogram", "reduce", "reduce_comm", "scan", "segmented_reduce", "segmented_scan", "traverse",
]  # fmt: skip


def _combine(name: str, op: Function, ne: Operand, values: Term, *between: Term) -> Value:
    """Works in the type that holds the elements, the neutral element and what the operator gives."""
    neutral = spread(take(ne), values.type)
    guess = Guess(join(values.type.strong(), neutral.type))

    def operator(left: Tree, right: Tree) -> Tree:
        return guess.fit(call(name, op, give(wrap(left)), give(wrap(right)))).tree

    def attempt() -> Tree:
        method: Callable[..., Tree] = getattr(builder(), name)
        start, elements = convert(neutral, guess.type), convert(values, guess.type)
        return method(operator, lambda _: start.tree, *trees(between), elements.tree)

    return give(wrap(guess.settle(attempt)))


def _combine_along(name: str, op: Function, ne: Operand, a: Operand, axis: int | None) -> Value:
    if axis is None:
        return _combine(name, op, ne, take_array(a))
    return along(axis, lambda vector: _combine(name, op, ne, take(vector)), a)


@operation
def reduce(op: Function, ne: Operand, a: Operand, *, axis: int | None = None) -> Value:
    """The elements or rows combined in order, or `ne` if there are none. `op` is associative, and `ne` neutral.

    With an `axis`, here and in the scans, it works on every vector along that axis.
    """
    return _combine_along("reduce", op, ne, a, axis)


@operation
def reduce_comm(op: Function, ne: Operand, a: Operand, *, axis: int | None = None) -> Value:
    """As `reduce`, for an operator that also commutes."""
    return _combine_along("reduce_comm", op, ne, a, axis)


@operation
def scan(op: Function, ne: Operand, a: Operand, *, axis: int | None = None) -> Value:
    """What `reduce` gives for each prefix, with its last element."""
    return _combine_along("scan", op, ne, a, axis)


@operation
def exscan(op: Function, ne: Operand, a: Operand, *, axis: int | None = None) -> Value:
    """What `reduce` gives for each prefix, without its last element."""
    return _combine_along("exscan", op, ne, a, axis)


@operation
def segmented_reduce(op: Function, ne: Operand, lengths: Operand, a: Operand) -> Value:
    """`reduce` on each segment. Segments may be empty, and their lengths add up to that of `a`."""
    return _combine("segmented_reduce", op, ne, take_array(a), take(lengths))


@operation
def segmented_scan(op: Function, ne: Operand, lengths: Operand, a: Operand) -> Value:
    """`scan` on each segment. Segments may be empty, and their lengths add up to that of `a`."""
    return _combine("segmented_scan", op, ne, take_array(a), take(lengths))


@operation
def histogram(op: Function, ne: Operand, bins: Operand, indices: Operand, values: Operand) -> Value:
    """`values[k]` combined into bin `indices[k]` by an operator that commutes. One value may stand for all.

    A negative index is skipped, and one too large is an error.
    """
    places = take(indices)
    return _combine("histogram", op, ne, filling(sizes(places), take_array(values)), take(bins), places)


def _fold(name: str, f: Function, init: Operand, a: Operand) -> Term:
    start, array = take(init), take_array(a)
    guess = Guess(start.type)

    def step(state: Tree, item: Tree) -> Tree:
        return guess.fit(call(name, f, give(Term(state, guess.type)), give(wrap(item)))).tree

    tree = guess.settle(lambda: getattr(builder(), name)(step, convert(start, guess.type).tree, array.tree))
    return Term(tree, guess.type) if name == "fold" else wrap(tree)


@operation
def fold(f: Function, init: Operand, a: Operand) -> Value:
    """The last state of the sequential `state = f(state, a[i])`."""
    return give(_fold("fold", f, init, a))


@operation
def traverse(f: Function, init: Operand, a: Operand) -> Value:
    """The state of `fold` after each element."""
    return give(_fold("traverse", f, init, a))
