"""Bringing values to a type, and finding the type that a loop's state settles on."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from weft._errors import WeftOverflowError
from weft._tracing.lifting import over_axes
from weft._tracing.state import fail
from weft._tracing.terms import Term, cast, checked, compose, scalar, zipped
from weft._tracing.types import BOOL, U64, Category, Element, Strength, Type, alignment, join

_T = TypeVar("_T")


def require_fit(number: int | float, element: Element) -> None:
    if not element.least <= number <= element.greatest:
        fail(f"the Python integer {number} does not fit {element.name}", WeftOverflowError)


def _narrowed(integer: Term, element: Element) -> Term:
    number, source = integer.number(), integer.type.element
    if number is not None:
        require_fit(number, element)
        return cast(integer, element)
    if source == U64:
        fits = scalar("le", integer, element.greatest)
    elif element == U64:
        fits = scalar("le", 0, integer)
    else:  # As a bounds check, which a loop over a counter tests ahead.
        fits = scalar("inbounds", scalar("sub", integer, element.least), 1 << element.bits)
    return cast(checked(fits, integer, f"the Python integer {{}} does not fit {element.name}", integer), element)


def convert_leaf(leaf: Term, element: Element) -> Term:
    """A cast, but one that a Python integer has to survive."""
    source = leaf.type
    if source.element == element:
        return leaf
    if source.strength == Strength.EXTREME and element == BOOL:
        return scalar("lt", 0, leaf)
    if source.strength == Strength.WEAK and source.element.category == element.category == Category.INTEGER:
        return over_axes(element.name, [leaf], lambda integer: _narrowed(integer, element))
    return cast(leaf, element)


def convert(term: Term, to: Type) -> Term:
    """`term` with the elements and containers of `to`. Its ranks stay, and so do parts that do not match.

    The operation that gets the result reports what is left.
    """
    if to.form is None:
        return convert_leaf(term, to.element).with_strength(to.strength) if term.is_leaf else term
    positions = alignment(to, term.type)
    if positions is None:
        return term
    parts = term.parts()
    converted = [convert(parts[k], part) for k, part in zip(positions, to.parts)]
    result = compose(to.form, converted, 0 if to.holds_arrays() else term.rank)
    return zipped(result) if to.rank else result


def spread(term: Term, model: Type) -> Term:
    """A scalar stands for every part of a tuple or record."""
    if model.form is None or not term.is_leaf or term.rank:
        return term
    return compose(model.form, [spread(term, part) for part in model.parts])


def alike(terms: Sequence[Term]) -> list[Term]:
    """The terms in the type that they have in common."""
    # A weak integer, a weak float and an f32 have f32 in common, but only if the strong one comes first.
    common = functools.reduce(join, sorted((term.type for term in terms), key=lambda each: -each.strength))
    return [convert(term, common) for term in terms]


def assign(what: str, term: Term, to: Type) -> Term:
    """Converts as a store into an array does, except that a float never becomes an integer, nor a number a bool."""

    def allowed(target: Type, source: Type) -> Type:
        if source.element.category > target.element.category and source.strength != Strength.EXTREME:
            fail(
                f"{what} must be {target.element.name}, but is {source.element.name}; convert one side with a cast "
                f"such as weft.{target.element.name}(x) or weft.{source.element.name}(x)"
            )
        return target

    return convert(term, join(to, term.type, allowed))


class _Widened(BaseException):
    """Abandons an attempt. It passes through the user's code, which must not catch it as an Exception."""

    def __init__(self, guess: "Guess") -> None:
        self.guess = guess


class Guess:
    """The type of a value that feeds back into the function that computes it. It widens until the two agree."""

    def __init__(self, start: Type) -> None:
        self.type = start

    def fit(self, term: Term) -> Term:
        wider = join(self.type, term.type)
        if wider != self.type:
            self.type = wider
            raise _Widened(self)
        return convert(term, self.type)

    def settle(self, attempt: Callable[[], _T]) -> _T:
        """Repeats `attempt` until no `fit` in it widens the type."""
        while True:
            try:
                return attempt()
            except _Widened as widened:
                if widened.guess is not self:
                    raise
