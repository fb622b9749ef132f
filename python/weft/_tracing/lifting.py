"""Laying operands over one another: part by part, then element by element."""

import functools
from collections.abc import Callable, Sequence

from weft._errors import WeftValueError
from weft._tracing.state import builder, current, fail
from weft._tracing.terms import (
    Term,
    are_same,
    checked,
    compose,
    constant,
    element_at,
    same_size,
    scalar,
    sizes,
    tabulate,
    trees,
)
from weft._tracing.types import alignment


def over_parts(name: str, operands: Sequence[Term], function: Callable[[Sequence[Term]], Term]) -> Term:
    """`function` of the leaves that meet. A leaf meets every part of a tuple or record."""
    model = next((operand.type for operand in operands if not operand.is_leaf), None)
    if model is None or model.form is None:
        return function(operands)
    columns = []
    for operand in operands:
        if operand.is_leaf:
            columns.append([operand] * len(model.parts))
            continue
        positions = alignment(model, operand.type)
        if not positions:
            fail(f"{name} cannot match the parts of {' and '.join(each.describe() for each in operands)}")
        parts = operand.parts()
        columns.append([parts[k] for k in positions])
    holds_arrays = any(operand.type.holds_arrays() for operand in operands)
    rank = 0 if holds_arrays else max(operand.rank for operand in operands)
    return compose(model.form, [over_parts(name, row, function) for row in zip(*columns)], rank)


def note_short(size: Term) -> None:
    """For the size of a slice such as `0:1`. It is 1, and so fits any size, unless the slice is empty."""
    current().short_sizes.append(size)


def _is_short(size: Term) -> bool:
    if (number := size.number()) is not None:
        return number == 1
    return any(builder().in_scope(each.tree) and are_same(each, size) for each in current().short_sizes)


def _met(short: Sequence[Term], others: Sequence[Term]) -> Term:
    """The size that those of one axis make together."""
    if not others:
        least = functools.reduce(functools.partial(scalar, "min"), short)
        if least.number() is None and not _is_short(least):
            note_short(least)
        return least
    met = functools.reduce(same_size, others)
    for size in short:
        if size.number() is None:
            fits = scalar("or", scalar("eq", size, 1), scalar("eq", size, met))
            builder().require(fits.tree, "size mismatch: {} and {}", trees([met, size]))
    return met


def _first(size: Term) -> Term:
    """The index 0. The check never fails, but keeps the read inside a loop that may have no trips."""
    zero = constant(0)
    return checked(scalar("inbounds", zero, size), zero, "index 0 is out of bounds for size {}", size)


class Broadcast:
    """The shape that others make together. An axis from `x[:, None]` or `x[:, 0:1]` fits any size."""

    def __init__(self, shapes: Sequence[Sequence[Term]]) -> None:
        self._stretched: list[dict[int, Term]] = [{} for _ in shapes]  # By axis, counted from the end.
        self.shape: list[Term] = []
        for axis in range(-max(map(len, shapes), default=0), 0):
            own = {k: shape[axis] for k, shape in enumerate(shapes) if len(shape) >= -axis}
            short = {k: size for k, size in own.items() if _is_short(size)}
            met = _met([*short.values()], [size for k, size in own.items() if k not in short])
            self.shape.append(met)
            for k, size in short.items():
                if size.number() == 1 or not are_same(size, met):
                    self._stretched[k][axis] = size
        self._ranks = [len(shape) for shape in shapes]

    def elements_at(self, arrays: Sequence[Term], indices: Sequence[Term]) -> list[Term]:
        return [
            element_at(array, [_first(short[axis]) if axis in short else indices[axis] for axis in range(-rank, 0)])
            for array, rank, short in zip(arrays, self._ranks, self._stretched)
        ]


def stretched(name: str, array: Term, shape: Sequence[Term]) -> Term:
    """`array`, repeated so as to have this shape."""
    if array.rank > len(shape):
        fail(f"{name} cannot fill an array of rank {len(shape)} with {array.describe()}", WeftValueError)
    broadcast = Broadcast([sizes(array), shape])
    shape = [same_size(*pair) for pair in zip(shape, broadcast.shape)]
    return tabulate(name, shape, lambda at: broadcast.elements_at([array], at)[0])


def over_axes(name: str, leaves: Sequence[Term], function: Callable[..., Term]) -> Term:
    """`function` of the scalars that meet."""
    if not any(leaf.rank for leaf in leaves):
        return function(*leaves)
    broadcast = Broadcast([sizes(leaf) for leaf in leaves])
    return tabulate(name, broadcast.shape, lambda at: function(*broadcast.elements_at(leaves, at)))
