"""Operators and math functions, with NumPy's rules for types."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from weft._tracing.boundary import Operand, take
from weft._tracing.conversion import convert_leaf
from weft._tracing.lifting import over_axes, over_parts
from weft._tracing.state import fail
from weft._tracing.terms import Term, cast, scalar
from weft._tracing.types import BOOL, F32, F64, U64, Category, Strength, Type, promote

OnScalars: TypeAlias = Callable[..., Term]
Domain: TypeAlias = Callable[[Type], Type]  # From the operands' common type to the one that the work is done in.


def same(common: Type) -> Type:
    return common


def floats(common: Type) -> Type:
    """The smallest float that holds the values."""
    return promote(common, Type(F32)) if common.strength == Strength.STRONG else common._replace(element=F64)


def quotients(common: Type) -> Type:
    return common if common.element.category == Category.FLOAT else common._replace(element=F64)


def _common(types: Sequence[Type]) -> Type:
    return functools.reduce(promote, sorted(types, key=lambda each: -each.strength))


def _in_type(name: str, common: Type, leaves: Sequence[Term], function: OnScalars, *untouched: Term) -> Term:
    """Scalars are converted once, ahead of any loop."""
    leaves = [leaf if leaf.rank else convert_leaf(leaf, common.element) for leaf in leaves]
    skip = len(untouched)
    result = over_axes(
        name,
        [*untouched, *leaves],
        lambda *scalars: function(*scalars[:skip], *(convert_leaf(each, common.element) for each in scalars[skip:])),
    )
    is_weak = common.strength != Strength.STRONG and result.rank == 0 and result.type.element != BOOL
    return result.with_strength(Strength.WEAK if is_weak else Strength.STRONG)


def apply(name: str, function: OnScalars, operands: Sequence[Operand], domain: Domain = same) -> Term:
    def on_leaves(leaves: Sequence[Term]) -> Term:
        return _in_type(name, domain(_common([leaf.type for leaf in leaves])), leaves, function)

    return over_parts(name, [take(operand) for operand in operands], on_leaves)


def choose(condition: Operand, then: Operand, otherwise: Operand) -> Term:
    def on_leaves(leaves: Sequence[Term]) -> Term:
        test, *choices = leaves
        if test.type.element != BOOL:
            fail(f"the condition of where must be bool, but is {test.describe()}; compare it with 0")
        return _in_type(
            "where", _common([each.type for each in choices]), choices, functools.partial(scalar, "select"), test
        )

    return over_parts("where", [take(condition), take(then), take(otherwise)], on_leaves)


def _compared_as(leaf: Term, other: Term) -> Type:
    """A Python integer that may not fit the other side is compared in its own type."""
    own, target, number = leaf.type, other.type.element, leaf.number()
    if own.strength != Strength.WEAK or not own.element.category == target.category == Category.INTEGER:
        return own
    fits = number is not None and target.least <= number <= target.greatest and other.type.strength == Strength.STRONG
    return own if fits else own.strong()


def _compare_across_signs(op: str, left: Term, right: Term) -> Term:
    """For a signed integer and a u64, which no type holds both of."""
    is_left_signed = left.type.element.is_signed
    if_negative = scalar(op, *((-1, 0) if is_left_signed else (0, -1)))
    is_negative = scalar("lt", left if is_left_signed else right, 0)
    return scalar("select", is_negative, if_negative, scalar(op, cast(left, U64), cast(right, U64)))


def compare(op: str, left: Operand, right: Operand) -> Term:
    def on_leaves(leaves: Sequence[Term]) -> Term:
        types = [_compared_as(*leaves), _compared_as(*reversed(leaves))]
        common = _common(types)
        if common.element == F64 and all(each.element.category == Category.INTEGER for each in types):
            return over_axes("a comparison", leaves, functools.partial(_compare_across_signs, op))
        return _in_type("a comparison", common, leaves, functools.partial(scalar, op))

    return over_parts("a comparison", [take(left), take(right)], on_leaves)


def is_float(term: Term) -> bool:
    return term.type.element.category == Category.FLOAT


def or_on_bools(op: str, logical: str) -> OnScalars:
    return lambda x, y: scalar(logical if x.type.element == BOOL else op, x, y)


def floats_only(op: str) -> OnScalars:
    """For rounding, which leaves an integer as it is."""
    return lambda x: scalar(op, x) if is_float(x) else x


def floor_divide(x: Term, y: Term) -> Term:
    if not is_float(x):
        return scalar("floordiv", x, y)
    # From the exact remainder, since x / y may round up to the next integer: 1 // 0.1 is 9.
    rest = scalar("rem", x, y)
    whole = scalar("round", scalar("div", scalar("sub", x, rest), y))
    is_over = scalar("and", scalar("ne", rest, 0), scalar("ne", scalar("lt", rest, 0), scalar("lt", y, 0)))
    floor = scalar("select", is_over, scalar("sub", whole, 1), whole)
    return scalar("select", scalar("eq", y, 0), scalar("div", x, y), floor)


def power(x: Term, y: Term) -> Term:
    """The usual constant exponents take a few instructions instead of a call."""
    exponent = y.number()
    if exponent in (3, 4) and x.type.element != BOOL:
        square = scalar("mul", x, x)
        return scalar("mul", square, x if exponent == 3 else square)
    if is_float(x) and exponent in (0.5, -1):
        return scalar("sqrt", x) if exponent == 0.5 else scalar("div", 1, x)
    return scalar("pow", x, y)
