"""Laying operands over one another: part by part, then element by element."""

from collections.abc import Callable, Sequence

from weft._tracing.state import fail
from weft._tracing.terms import Term, compose, constant, element_at, same_size, sizes, tabulate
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


class Broadcast:
    """The shape that others make together. An axis known to have size 1, as from `x[:, None]`, fits any size."""

    def __init__(self, shapes: Sequence[Sequence[Term]]) -> None:
        self._stretches = [[size.number() == 1 for size in shape] for shape in shapes]
        met: list[Term | None] = [None] * max(map(len, shapes), default=0)
        for shape, stretches in zip(shapes, self._stretches):
            for axis in range(-len(shape), 0):
                if not stretches[axis]:
                    known = met[axis]
                    met[axis] = shape[axis] if known is None else same_size(known, shape[axis])
        self.shape = [size or constant(1) for size in met]

    def elements_at(self, arrays: Sequence[Term], indices: Sequence[Term]) -> list[Term]:
        elements = []
        for array, stretches in zip(arrays, self._stretches):
            own = indices[len(indices) - len(stretches) :]
            elements.append(element_at(array, [constant(0) if fits else i for i, fits in zip(own, stretches)]))
        return elements


def over_axes(name: str, leaves: Sequence[Term], function: Callable[..., Term]) -> Term:
    """`function` of the scalars that meet."""
    if not any(leaf.rank for leaf in leaves):
        return function(*leaves)
    broadcast = Broadcast([sizes(leaf) for leaf in leaves])
    return tabulate(name, broadcast.shape, lambda at: function(*broadcast.elements_at(leaves, at)))
