"""Selecting, scattering and ordering the elements of an array."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from weft._core import Tree
from weft._operations.arrays import filling, on_trees
from weft._tracing.boundary import Function, Operand, give, give_integer, operation, take, take_array
from weft._tracing.conversion import alike, assign, spread
from weft._tracing.state import builder
from weft._tracing.terms import sizes, wrap, zipped

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = [
    "argsort", "count", "filter", "flat_map", "group_by", "partition", "scatter", "scatter_unique", "search_sorted",
    "sort", "sort_by", "sort_with", "unique",
]  # fmt: skip


@operation
def count(p: Function, a: Operand) -> Value:
    """How many elements pass the test `p`."""
    return give_integer(wrap(builder().count(on_trees("count", p), take_array(a).tree)))


@operation
def filter(p: Function, a: Operand) -> Value:
    """The elements that pass the test `p`, in order."""
    return give(wrap(builder().filter(on_trees("filter", p), take_array(a).tree)))


@operation
def partition(p: Function, a: Operand) -> tuple[Value, Value]:
    """The elements that pass the test `p`, and the others, each in order."""
    passing, failing = wrap(builder().partition(on_trees("partition", p), take_array(a).tree)).parts()
    return give(passing), give(failing)


@operation
def flat_map(f: Function, a: Operand) -> Value:
    """The arrays `f(a[i])`, of any lengths, joined."""
    pieces = on_trees("flat_map", f)
    return give(wrap(builder().flat_map(lambda item: zipped(wrap(pieces(item))).tree, take_array(a).tree)))


def _scatter(method: Callable[[Tree, Tree, Tree], Tree], dest: Operand, indices: Operand, values: Operand) -> Value:
    target, places = take_array(dest), take(indices)
    items = assign("each value of scatter", spread(take_array(values), target.type), target.type)
    if items.rank == 0:
        items = filling(sizes(places) + sizes(target)[1:], items)
    return give(wrap(method(target.tree, places.tree, items.tree)))


@operation
def scatter(dest: Operand, indices: Operand, values: Operand) -> Value:
    """`dest` with `values[k]` at `indices[k]`. One value may stand for all.

    A negative index is skipped, one too large is an error, and the last duplicate wins.
    """
    return _scatter(builder().scatter, dest, indices, values)


@operation
def scatter_unique(dest: Operand, indices: Operand, values: Operand) -> Value:
    """As `scatter`, but cheaper, for indices of which none comes twice."""
    return _scatter(builder().scatter_unique, dest, indices, values)


@operation
def sort(a: Operand) -> Value:
    """The elements or rows, ascending. It is stable, NaN comes last, and tuples and rows compare from the left."""
    return give(wrap(builder().sort(take_array(a).tree)))


@operation
def argsort(a: Operand) -> Value:
    """The indices in the order of `sort`."""
    return give(wrap(builder().argsort(take_array(a).tree)))


@operation
def sort_by(key: Function, a: Operand) -> Value:
    """The elements in the stable, ascending order of their keys."""
    return give(wrap(builder().sort_by(on_trees("sort_by", key), take_array(a).tree)))


@operation
def sort_with(less: Function, a: Operand) -> Value:
    """The elements in the stable order that `less(x, y)` gives."""
    return give(wrap(builder().sort_with(on_trees("sort_with", less), take_array(a).tree)))


@operation
def unique(a: Operand) -> Value:
    """The distinct elements or rows, ascending."""
    return give(wrap(builder().unique(take_array(a).tree)))


@operation
def group_by(key: Function, a: Operand) -> tuple[Value, Value, Value]:
    """The distinct keys ascending, the lengths of their groups, and the elements in the order of the groups."""
    keys, lengths, elements = wrap(builder().group_by(on_trees("group_by", key), take_array(a).tree)).parts()
    return give(keys), give(lengths), give(elements)


@operation
def search_sorted(a: Operand, x: Operand) -> Value:
    """The first index in the sorted `a` whose element is not less than `x`. For an array `x`, an array of them."""
    array, sought = alike([take_array(a), take_array(x)])
    return give(wrap(builder().search_sorted(array.tree, sought.tree)))
