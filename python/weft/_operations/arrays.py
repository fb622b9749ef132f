"""Making arrays, mapping over them and rearranging them."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING

from weft._core import Tree
from weft._operations.scalar_types import astype
from weft._tracing import terms
from weft._tracing.boundary import (
    Function,
    Operand,
    call,
    give,
    give_integer,
    operation,
    take,
    take_array,
    take_integers,
)
from weft._tracing.conversion import alike, assign
from weft._tracing.indexing import axis_of, flattened, permuted, position
from weft._tracing.state import builder, fail
from weft._tracing.terms import Term, compose, scalar, trees, wrap
from weft._tracing.types import I64, TUPLE, Category

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = [
    "along", "array", "concat", "constant", "flatten", "gather", "generate", "iota", "len", "map", "mapi", "replicate",
    "reshape", "reverse", "rotate", "shape", "transpose", "unzip", "update", "zip",
]  # fmt: skip


def on_trees(name: str, function: Function) -> Callable[..., Tree]:
    """The user's function as the builder calls it."""
    return lambda *arguments: call(name, function, *(give(wrap(each)) for each in arguments)).tree


@operation
def array(items: Operand, dtype: object = None) -> Value:
    """A list of elements or rows, or a captured NumPy array, as a traced array. A traced index can then read it."""
    if isinstance(items, list) and not items and dtype is None:
        dtype = float
    return give(wrap(take(items).tree)) if dtype is None else astype(items, dtype)


constant = array


@operation
def len(a: Operand) -> Value:
    """The size of the outermost axis."""
    return give_integer(wrap(builder().len(take_array(a).tree)))


@operation
def shape(a: Operand) -> Value:
    """All sizes, as a tuple, or one integer for a vector. `a.shape` is always a tuple."""
    return give_integer(wrap(builder().shape(take_array(a).tree)))


@operation
def iota(n: Operand) -> Value:
    """The i64 vector of 0 to `n - 1`."""
    return give(wrap(builder().iota(take(n).tree)))


@operation
def replicate(n: Operand, x: Operand) -> Value:
    """`n` copies of an element or row. `n` may be a shape."""
    return give(wrap(builder().replicate(take_integers(n).tree, take(x).tree)))


@operation
def generate(shape: Operand, f: Function) -> Value:
    """`f(i, j, ...)` at every index of a shape, which is an integer or a tuple of them."""

    def element(indices: list[Tree]) -> Tree:
        return call("generate", f, *(give_integer(wrap(index)) for index in indices)).tree

    return give(wrap(builder().generate(take_integers(shape).tree, element)))


@operation
def map(f: Function, *arrays: Operand) -> Value:
    """`f(a[i], b[i], ...)` for each `i`, in parallel. The elements may be rows."""
    sources = [take_array(each).tree for each in arrays]
    return give(wrap(builder().map(lambda items: on_trees("map", f)(*items), sources)))


@operation
def mapi(f: Function, *arrays: Operand) -> Value:
    """`f(i, a[i], b[i], ...)` for each `i`, in parallel."""

    def element(items: list[Tree]) -> Tree:
        return call("mapi", f, give_integer(wrap(items[0])), *(give(wrap(each)) for each in items[1:])).tree

    return give(wrap(builder().mapi(element, [take_array(each).tree for each in arrays])))


@operation
def zip(*arrays: Operand) -> Value:
    """The array of tuples `(a[i], b[i], ...)`."""
    return give(wrap(builder().zip([take_array(each).tree for each in arrays])))


@operation
def unzip(a: Operand) -> Value:
    """An array of tuples or records as a tuple or record of arrays."""
    return give(wrap(builder().unzip(take_array(a).tree)))


@operation
def along(axis: int, f: Function, a: Operand) -> Value:
    """`f` of every vector along an axis: `along(0, weft.sum, m)` gives the sums of the columns."""
    source = take_array(a)
    return give(wrap(builder().along(axis_of(axis, source.rank), on_trees("along", f), source.tree)))


@operation
def gather(a: Operand, indices: Operand) -> Value:
    """`a[indices[k]]` at each `k`. A negative index is an error."""
    return give(wrap(builder().gather(take_array(a).tree, take_array(indices).tree)))


def filling(shape: list[Term], item: Term) -> Term:
    """`item`, repeated along the leading axes of `shape` that it lacks."""
    return terms.tabulate("replicate", shape[: builtins.max(builtins.len(shape) - item.rank, 0)], lambda _: item)


@operation
def update(a: Operand, index: Operand, v: Operand) -> Value:
    """`a` with one element or row replaced; `index` may be a tuple. It is in place if `a` is not used again."""
    source, indices = take_array(a), take_integers(index).leaves()
    shape = terms.sizes(source)
    for axis, (each, size) in enumerate(builtins.zip(indices, shape)):
        number = each.number()
        if isinstance(number, int) and number < 0:
            indices[axis] = position(each, size, is_known=True)
    item = filling(shape[builtins.len(indices) :], assign("the value given to update", take(v), source.type))
    return give(wrap(builder().update(source.tree, compose(TUPLE, indices).tree, lambda _: item.tree)))


@operation
def concat(*arrays: Operand, axis: int = 0) -> Value:
    """The arrays joined along an axis. They may also come as one list or tuple."""
    if builtins.len(arrays) == 1 and isinstance(arrays[0], list | tuple) and not hasattr(arrays[0], "_fields"):
        arrays = tuple(arrays[0])
    if not arrays:
        fail("concat needs at least one array")
    parts = alike([take_array(each) for each in arrays])
    if axis == 0 or any(part.rank != parts[0].rank for part in parts):
        return give(wrap(builder().concat(trees(parts))))
    order = list(range(parts[0].rank))
    joined = axis_of(axis, parts[0].rank)
    order[0], order[joined] = joined, 0
    return give(permuted(wrap(builder().concat([permuted(part, order).tree for part in parts])), order))


@operation
def reverse(a: Operand) -> Value:
    """The elements or rows, backwards."""
    return give(wrap(builder().reverse(take_array(a).tree)))


@operation
def rotate(k: Operand, a: Operand) -> Value:
    """`a[(i + k) % n]` at each `i`."""
    return give(wrap(builder().rotate(take(k).tree, take_array(a).tree)))


@operation
def transpose(a: Operand) -> Value:
    """With the two outer axes swapped. `a.T` reverses all axes."""
    return give(wrap(builder().transpose(take_array(a).tree)))


@operation
def flatten(a: Operand) -> Value:
    """With the two outer axes merged. `a.ravel()` merges all axes."""
    return give(wrap(builder().flatten(take_array(a).tree)))


@operation
def reshape(shape: Operand, a: Operand) -> Value:
    """The same elements in another shape. A size written as -1 is worked out."""
    source, wanted = take_array(a), take_integers(shape)
    if wanted.rank:
        fail(f"reshape takes the shape first and the array last, but its shape is {wanted.describe()}")
    sizes = wanted.leaves()
    if not sizes:
        return give(terms.element_at(take(reshape(1, a)), [terms.constant(0)]))
    unknown = [axis for axis, size in enumerate(sizes) if size.number() == -1]
    if builtins.len(unknown) == 1 and all(size.type.element.category == Category.INTEGER for size in sizes):
        others = terms.product([terms.cast(size, I64) for axis, size in enumerate(sizes) if axis != unknown[0]])
        sizes[unknown[0]] = scalar("div", terms.product(terms.sizes(source)), scalar("max", others, 1))
        wanted = compose(TUPLE, sizes)
    return give(wrap(builder().reshape(wanted.tree, (source if source.rank else flattened(source)).tree)))
