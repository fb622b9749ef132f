"""Traced values as the package itself holds them, and the steps that the rest is built from."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from weft._core import Tree, TreeType
from weft._tracing.state import builder, current
from weft._tracing.types import I64, NAMED, TUPLE, Element, Form, Strength, Type


class Term(NamedTuple):
    """A value of the builder, with what the builder does not know of its type: containers and strengths."""

    tree: Tree
    type: Type

    @property
    def rank(self) -> int:
        return self.type.rank

    @property
    def is_leaf(self) -> bool:
        return self.type.form is None

    def parts(self) -> list[Term]:
        return [Term(*part) for part in zip(self.tree.parts, self.type.parts)]

    def leaves(self) -> list[Term]:
        return [self] if self.is_leaf else [leaf for part in self.parts() for leaf in part.leaves()]

    def with_strength(self, strength: Strength) -> Term:
        return Term(self.tree, self.type._replace(strength=strength))

    def number(self) -> int | float | None:
        """The value of a scalar that is known while tracing."""
        return builder().number_of(self.tree)

    def describe(self) -> str:
        return str(builder().type_of(self.tree))


@functools.lru_cache(maxsize=256)
def record_form(names: tuple[str, ...]) -> Form:
    """For a record that comes with no class: from a structured array, or from a `.weft` function."""
    container = collections.namedtuple("Record", names, rename=True)  # type: ignore[misc]
    container._names = names  # type: ignore[attr-defined]
    return Form(container, names)


def _names(form: Form) -> list[str]:
    """The names of the parts, and one more that says which form it is. The operations carry it along unread."""
    if form == TUPLE:
        return []
    forms = current().forms
    if form not in forms:
        forms.append(form)
    return [*map(str, form.keys), f"#{forms.index(form)}"]


def from_tree_type(given: TreeType) -> Type:
    if given.element:
        return Type(NAMED[given.element], given.rank)
    names, parts = given.names, tuple(map(from_tree_type, given.parts))
    if len(names) > len(parts):
        form = current().forms[int(names[-1][1:])]
    else:
        form = record_form(tuple(names)) if names else TUPLE
    return Type(rank=given.rank, form=form, parts=parts)


def to_tree_type(given: Type) -> TreeType:
    if given.form is None:
        return TreeType.of_leaf(given.element.name, given.rank)
    parts = [to_tree_type(part) for part in given.parts]
    return TreeType.of_parts(bool(given.form.keys), given.rank, _names(given.form), parts)


def wrap(tree: Tree) -> Term:
    return Term(tree, from_tree_type(builder().type_of(tree)))


def trees(terms: Sequence[Term]) -> list[Tree]:
    return [term.tree for term in terms]


def compose(form: Form, parts: Sequence[Term], rank: int = 0) -> Term:
    """A tuple or record. With a rank, the parts must be known to have one shape."""
    tree = Tree.of_parts(bool(form.keys), rank, _names(form), trees(parts))
    return Term(tree, Type(rank=rank, form=form, parts=tuple(part.type for part in parts)))


def map_leaves(term: Term, function: Callable[[Term], Term], rank: int | None = None) -> Term:
    if term.type.form is None:
        return function(term)
    parts = [map_leaves(part, function, rank) for part in term.parts()]
    return compose(term.type.form, parts, term.rank if rank is None else rank)


def zipped(term: Term) -> Term:
    """A tuple or record of arrays of one rank as the array of such. Anything else stays as it is."""
    ranks = {leaf.rank for leaf in term.type.leaves()}
    if len(ranks) != 1 or ranks == {term.rank}:
        return term
    builder().zip(trees(term.leaves()))  # It checks the sizes.
    return map_leaves(term, lambda leaf: leaf, ranks.pop())


def constant(number: int | float, element: Element = I64) -> Term:
    return Term(builder().constant(element.name, number), Type(element))


def scalar(op: str, *operands: Term | int) -> Term:
    """An operation of weft::ScalarOp on operands of one type, which plain integers take too."""
    element = next((each.type.element for each in reversed(operands) if isinstance(each, Term)), I64)
    terms = [each if isinstance(each, Term) else constant(each, element) for each in operands]
    return wrap(builder().apply(op, trees(terms)))


def cast(term: Term, element: Element) -> Term:
    return wrap(builder().cast(element.name, term.tree))


def checked(holds: Term, term: Term, message: str, *shown: Term) -> Term:
    """The scalar `term`, or a run-time error. The message has a "{}" for each of `shown`."""
    return Term(builder().check(holds.tree, term.tree, message, trees(shown)), term.type)


def sizes(array: Term) -> list[Term]:
    return [Term(size, Type(I64)) for size in builder().sizes(array.tree)]


def product(factors: Sequence[Term]) -> Term:
    return functools.reduce(functools.partial(scalar, "mul"), factors, constant(1))


def are_same(left: Term, right: Term) -> bool:
    """Whether two integers are known to be equal while tracing."""
    return scalar("eq", left, right).number() == 1


def same_size(left: Term, right: Term) -> Term:
    return Term(builder().same_size(left.tree, right.tree), Type(I64))


def tabulate(name: str, shape: Sequence[Term], function: Callable[[list[Term]], Term]) -> Term:
    """`function` of the indices at each place of a shape, whose sizes are not negative."""
    if not shape:
        return function([])
    return wrap(builder().tabulate(name, trees(shape), lambda at: function([Term(i, Type(I64)) for i in at]).tree))


def element_at(array: Term, indices: Sequence[Term]) -> Term:
    """Unchecked."""
    if not indices:
        return array
    return Term(builder().element_at(array.tree, trees(indices)), array.type.with_rank(array.rank - len(indices)))


def viewed(array: Term, shape: Sequence[Term]) -> Term:
    """The same elements in another shape. Unchecked."""
    return Term(builder().viewed(array.tree, trees(shape)), array.type.with_rank(len(shape)))
