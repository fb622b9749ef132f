"""Stencils, and what they read at the edges."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from weft._core import Tree
from weft._tracing import terms
from weft._tracing.boundary import Operand, call, give, operation, take, take_array
from weft._tracing.conversion import assign, spread
from weft._tracing.state import builder, current, fail

if TYPE_CHECKING:
    from weft._tracing.value import Value

__all__ = ["Edge", "clamp", "fill", "mirror", "stencil", "wrap"]


class Edge(NamedTuple):
    """What a stencil reads outside its array: `weft.wrap`, `weft.clamp`, `weft.mirror` or `weft.fill(v)`."""

    rule: str  # As a string it stays static where an edge is the argument of a jitted function.
    value: Operand = 0


_RULES = ("wrap", "clamp", "mirror", "fill")  # In the order of ops::Edge::Rule.

wrap, clamp, mirror = Edge("wrap"), Edge("clamp"), Edge("mirror")


def fill(v: Operand) -> Edge:
    """The edge of a stencil that reads `v` everywhere outside the array."""
    return Edge("fill", v)


@operation
def stencil(f: Callable[[Callable[..., Value]], Operand], edge: Edge, a: Operand) -> Value:
    """`f(at)` at every index, where `at(di, dj, ...)` reads a neighbour.

    Outside the array, `edge` is `weft.wrap`, `weft.clamp`, `weft.mirror` (the edge is not repeated) or `weft.fill(v)`.
    """
    if not isinstance(edge, Edge):
        fail("the edge of a stencil is weft.wrap, weft.clamp, weft.mirror or weft.fill(value)")
    source = take_array(a)

    def element(read: Callable[[list[Tree]], Tree]) -> Tree:
        trace, is_running = current(), True

        @operation
        def at(*offsets: Operand) -> Value:
            if not is_running or current() is not trace:
                fail("the 'at' of a stencil is used outside the function that got it")
            return give(terms.wrap(read([take(offset).tree for offset in offsets])))

        try:
            return call("stencil", f, at).tree
        finally:
            is_running = False

    def outside(_: object) -> Tree:
        return assign("the value given to fill", spread(take(edge.value), source.type), source.type).tree

    return give(terms.wrap(builder().stencil(element, _RULES.index(edge.rule), outside, source.tree)))
