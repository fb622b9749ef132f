"""Reductions with a fixed operator, and products of vectors and matrices."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from weft._core import Tree
from weft._operations import math
from weft._tracing.boundary import Operand, give, operation, take, take_array
from weft._tracing.conversion import alike
from weft._tracing.indexing import axes_of, axis_of, flattened, subscript
from weft._tracing.lifting import Broadcast
from weft._tracing.state import builder, fail
from weft._tracing.terms import Term, cast, map_leaves, sizes, tabulate, wrap
from weft._tracing.types import BOOL, F64, I64, Category, Element

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = ["all", "any", "argmax", "argmin", "dot", "matmul", "max", "mean", "min", "product", "sum"]

Axes: TypeAlias = int | tuple[int, ...] | None


def _retyped(term: Term, choose: Callable[[Element], Element]) -> Term:
    return map_leaves(term, lambda leaf: cast(leaf, choose(leaf.type.element)))


def _numbers(a: Operand) -> Term:
    return _retyped(take(a), lambda element: I64 if element == BOOL else element)


def _total(method: Callable[[Tree], Tree], array: Term, axis: Axes, keepdims: bool) -> Value:
    if array.type.form and array.type.holds_arrays():
        return give(map_leaves(array, lambda leaf: take(_total(method, leaf, axis, keepdims))))
    axes = list(range(array.rank)) if axis is None else axes_of(axis, array.rank)
    tree = array.tree
    if len(axes) == array.rank:
        tree = method(tree)
    else:
        for each in sorted(axes, reverse=True):
            tree = builder().along(each, method, tree)
    if keepdims:
        return give(subscript(wrap(tree), tuple(None if each in axes else slice(None) for each in range(array.rank))))
    return give(wrap(tree))


@operation
def sum(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Value:
    """The sum of all elements, or along axes, in their own type. Bools are counted."""
    return _total(builder().sum, _numbers(a), axis, keepdims)


@operation
def product(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Value:
    """The product of all elements, or along axes, in their own type."""
    return _total(builder().product, _numbers(a), axis, keepdims)


@operation
def mean(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Value:
    """The mean of all elements, or along axes. That of integers is an f64."""
    values = _retyped(take(a), lambda element: element if element.category == Category.FLOAT else F64)
    return _total(builder().mean, values, axis, keepdims)


@operation
def any(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Value:
    """Whether some element is true, of all or along axes."""
    return _total(builder().any, cast(take(a), BOOL), axis, keepdims)


@operation
def all(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Value:
    """Whether every element is true, of all or along axes."""
    return _total(builder().all, cast(take(a), BOOL), axis, keepdims)


def _extreme(method: Callable[[Tree], Tree], a: Operand, axis: Axes, keepdims: bool) -> Value:
    array = take(a)
    if array.is_leaf and array.type.element == BOOL:
        return give(cast(take(_total(method, _numbers(a), axis, keepdims)), BOOL))
    return _total(method, array, axis, keepdims)


def _refuse_axis(name: str, axis: Axes, keepdims: bool) -> None:
    if axis is not None or keepdims:
        fail(f"{name} takes either two values, or one array and an axis")


@operation
def min(a: Operand, b: Operand = None, /, *, axis: Axes = None, keepdims: bool = False) -> Value:
    """The least of all elements, or along `axis=`; or with two arguments the lesser of each pair. NaN wins."""
    if b is None:
        return _extreme(builder().min, a, axis, keepdims)
    _refuse_axis("min", axis, keepdims)
    return math.minimum(a, b)


@operation
def max(a: Operand, b: Operand = None, /, *, axis: Axes = None, keepdims: bool = False) -> Value:
    """The greatest of all elements, or along `axis=`; or with two arguments the greater of each pair. NaN wins."""
    if b is None:
        return _extreme(builder().max, a, axis, keepdims)
    _refuse_axis("max", axis, keepdims)
    return math.maximum(a, b)


def _index_of_extreme(method: Callable[[Tree], Tree], a: Operand, axis: int | None, keepdims: bool) -> Value:
    array = take(a)
    if axis is not None:
        return _total(method, array, axis_of(axis, array.rank), keepdims)
    return _total(lambda whole: method(flattened(wrap(whole)).tree), array, None, keepdims)


@operation
def argmin(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Value:
    """The first index of the least element or of a NaN: along an axis, or else in the flattened array."""
    return _index_of_extreme(builder().argmin, a, axis, keepdims)


@operation
def argmax(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Value:
    """The first index of the greatest element or of a NaN: along an axis, or else in the flattened array."""
    return _index_of_extreme(builder().argmax, a, axis, keepdims)


@operation
def dot(a: Operand, b: Operand) -> Value:
    """The product of two vectors."""
    left, right = alike([take_array(a), take_array(b)])
    return give(wrap(builder().dot(left.tree, right.tree)))


@operation
def matmul(a: Operand, b: Operand) -> Value:
    """`a @ b`: the product of vectors and matrices. Axes before the last two hold stacks of matrices."""
    factors = alike([take_array(a), take_array(b)])
    broadcast = Broadcast([sizes(factor)[:-2] for factor in factors])

    def one_product(at: list[Term]) -> Term:
        left, right = broadcast.elements_at(factors, at)
        method = builder().dot if left.rank == right.rank == 1 else builder().matmul
        return wrap(method(left.tree, right.tree))

    return give(tabulate("matmul", broadcast.shape, one_product))
