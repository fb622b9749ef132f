"""The types of traced values, and how two of them meet: as in NumPy 2."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple


class Category(enum.IntEnum):
    BOOL = 0
    INTEGER = 1
    FLOAT = 2


class Element(NamedTuple):
    """A scalar type."""

    name: str
    numpy_name: str
    category: Category
    bits: int

    @property
    def is_signed(self) -> bool:
        return self.name[0] == "i"

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1


# In the order of weft::ScalarType.
ELEMENTS = (
    Element("bool", "bool", Category.BOOL, 1),
    *(Element(f"i{bits}", f"int{bits}", Category.INTEGER, bits) for bits in (8, 16, 32, 64)),
    *(Element(f"u{bits}", f"uint{bits}", Category.INTEGER, bits) for bits in (8, 16, 32, 64)),
    *(Element(f"f{bits}", f"float{bits}", Category.FLOAT, bits) for bits in (32, 64)),
)
NAMED = {element.name: element for element in ELEMENTS}
BOOL, I64, U64, F32, F64 = (NAMED[name] for name in ("bool", "i64", "u64", "f32", "f64"))


class Strength(enum.IntEnum):
    """How firmly a value keeps its element type when it meets another."""

    EXTREME = 0  # `lowest` and `highest`, held as infinities, take any type.
    WEAK = 1  # A Python number takes any type of its category or a higher one.
    STRONG = 2


class Extreme(float):
    """An infinity that stands for the least or greatest value of the type that it meets."""


class Form(NamedTuple):
    """The Python container that a tuple or record comes back as."""

    container: type
    keys: tuple[Hashable, ...] = ()


TUPLE = Form(tuple)


class Type(NamedTuple):
    """A leaf, which is a scalar or an array of scalars, or with a `form` a tuple or record.

    An array of records has a rank, and its parts have the same. A record of arrays has rank 0.
    """

    element: Element = BOOL
    rank: int = 0
    strength: Strength = Strength.STRONG
    form: Form | None = None
    parts: tuple[Type, ...] = ()

    def leaves(self) -> Iterator[Type]:
        if self.form is None:
            yield self
        for part in self.parts:
            yield from part.leaves()

    def holds_arrays(self) -> bool:
        return any(leaf.rank > self.rank for leaf in self.leaves())

    def strong(self) -> Type:
        return self._replace(strength=Strength.STRONG, parts=tuple(part.strong() for part in self.parts))

    def with_rank(self, rank: int) -> Type:
        return self._replace(rank=rank, parts=tuple(part.with_rank(rank) for part in self.parts))


def _wider(left: Element, right: Element) -> Element:
    low, high = sorted((left, right), key=lambda element: (element.category, element.bits, element.is_signed))
    if low.category == Category.BOOL or low == high:
        return high
    if high.category == Category.FLOAT:
        return F64 if low.category == Category.INTEGER and low.bits > 16 else high
    if high.least <= low.least and low.greatest <= high.greatest:
        return high
    return NAMED.get(f"i{2 * high.bits}", F64)


def promote(left: Type, right: Type) -> Type:
    """The leaf `left`, with the element type that an operation on it and `right` works in."""
    weaker, stronger = sorted((left, right), key=lambda leaf: leaf.strength)
    if weaker.strength == Strength.STRONG:
        element = _wider(left.element, right.element)
    elif weaker.strength == Strength.EXTREME:
        element = stronger.element
    elif weaker.element.category > stronger.element.category:
        element = weaker.element
    elif stronger.strength == Strength.WEAK and {left.element, right.element} == {I64, U64}:
        element = U64
    else:
        element = stronger.element
    return Type(element, left.rank, stronger.strength)


def alignment(model: Type, other: Type) -> list[int] | None:
    """Where each part of `model` is in `other`: by name if both have names, and else by position."""
    if model.form is None or other.form is None or len(model.parts) != len(other.parts):
        return None
    if not (model.form.keys and other.form.keys):
        return list(range(len(model.parts)))
    if set(model.form.keys) != set(other.form.keys):
        return None
    return [other.form.keys.index(key) for key in model.form.keys]


def join(model: Type, other: Type, leaf: Callable[[Type, Type], Type] = promote) -> Type:
    """`model`, with each leaf combined with its match in `other`. Where they do not match it stays as it is."""
    if model.form is None and other.form is None:
        return leaf(model, other)
    positions = alignment(model, other)
    if positions is None:
        return model
    return model._replace(parts=tuple(join(part, other.parts[k], leaf) for part, k in zip(model.parts, positions)))
