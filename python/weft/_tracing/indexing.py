"""Square brackets, as in NumPy."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import NamedTuple, SupportsIndex, TypeAlias

from weft._errors import WeftIndexError, WeftValueError
from weft._tracing import constants
from weft._tracing.boundary import Placeholder, take
from weft._tracing.lifting import Broadcast, note_short
from weft._tracing.state import builder, fail
from weft._tracing.terms import (
    Term,
    are_same,
    cast,
    checked,
    constant,
    element_at,
    product,
    same_size,
    scalar,
    sizes,
    tabulate,
    trees,
    viewed,
    wrap,
)
from weft._tracing.types import BOOL, I64, U64, Category

_NEAR = 1 << 20  # A constant bound up to this cannot make a slice's arithmetic overflow.


class _Index(NamedTuple):
    """An integer, an array of them, or a mask."""

    term: Term
    is_known: bool  # While tracing. Only then does a negative one count from the end.

    @property
    def is_mask(self) -> bool:
        return self.term.type.element == BOOL


class _Run(NamedTuple):
    """The positions that a slice picks."""

    first: Term
    step: Term
    length: Term


_Entry: TypeAlias = _Index | slice | EllipsisType | None


def _is_traced(item: object) -> bool:
    return any(map(_is_traced, item)) if isinstance(item, list | tuple) else isinstance(item, Placeholder)


def _entries(item: object) -> list[_Entry]:
    if isinstance(item, slice | EllipsisType | None):
        return [item]
    if isinstance(item, tuple) and _is_traced(item):
        return [entry for part in item for entry in _entries(part)]
    term = take(list(item) if isinstance(item, tuple) else item)
    if item.__class__ in (list, tuple, range) and not item:
        term = cast(term, I64)
    for leaf in term.type.leaves():
        if leaf.element.category == Category.FLOAT or (leaf.element == BOOL and leaf.rank == 0):
            fail(f"an index must be an integer, a slice, or an array of integers or bools, but is {term.describe()}")
    return [_Index(leaf, not _is_traced(item)) for leaf in term.leaves()]


def _axes_used(entry: _Entry) -> int:
    if isinstance(entry, _Index):
        return entry.term.rank if entry.is_mask else 1
    return int(isinstance(entry, slice))


def _bound(item: object) -> Term | None:
    if item is None:
        return None
    if constants.is_number(item) and isinstance(item, int):
        return constant(min(max(item, -I64.greatest), I64.greatest))
    term = take(item)
    if not term.is_leaf or term.rank or term.type.element.category != Category.INTEGER:
        fail(f"the parts of a slice must be integers, but one is {term.describe()}")
    return cast(scalar("min", term, I64.greatest) if term.type.element == U64 else term, I64)


def _from_start(bound: Term, size: Term, least: int | None, greatest: Term | None) -> Term:
    """Counts a negative bound from the end, and clamps it."""
    below = scalar("add", bound, size)
    below = below if least is None else scalar("max", below, least)
    return scalar(
        "select", scalar("lt", bound, 0), below, bound if greatest is None else scalar("min", bound, greatest)
    )


def _is_near(bound: Term) -> bool:
    number = bound.number()
    return number is not None and abs(number) <= _NEAR


def _ends(start: Term | None, stop: Term | None, size: Term, forwards: bool) -> tuple[Term, Term]:
    """The first position, and how far from it the slice stops, which may be negative."""
    if not forwards:
        last = scalar("sub", size, 1)
        first = _from_start(start, size, -1, last) if start else last
        return first, scalar("sub", first, _from_start(stop, size, -1, last) if stop else -1)
    # A clamp that matters only to an empty slice is left out, so that x[1:-1] is a plain offset and a plain size.
    first = _from_start(start, size, 0, None if _is_near(start) else size) if start else constant(0)
    end = _from_start(stop, size, None if _is_near(stop) else 0, size) if stop else size
    return first, scalar("sub", end, first)


def _picks_one(start: Term | None, stop: Term | None) -> bool:
    """Whether it is `i : i + 1`, `:1` or `-1:`, which is empty only where the array has no such element."""
    if stop is None:
        return start is not None and start.number() == -1
    return are_same(scalar("add", start or constant(0), 1), stop) or are_same(
        scalar("sub", stop, 1), start or constant(0)
    )


def _run(given: slice, size: Term) -> _Run:
    start, stop, step = _bound(given.start), _bound(given.stop), _bound(given.step) or constant(1)
    if not start and not stop and step.number() in (1, -1):
        return _Run(constant(0) if step.number() == 1 else scalar("sub", size, 1), step, size)
    if (known := step.number()) == 0:
        fail("the step of a slice cannot be 0", WeftValueError)
    if known is not None:
        first, span = _ends(start, stop, size, known > 0)
    else:
        builder().require(scalar("ne", step, 0).tree, "the step of a slice cannot be 0", [])
        pairs = zip(_ends(start, stop, size, True), _ends(start, stop, size, False))
        first, span = (scalar("select", scalar("lt", 0, step), *pair) for pair in pairs)
    stride = scalar("abs", scalar("max", step, -I64.greatest))
    count = scalar("add", scalar("floordiv", scalar("sub", span, 1), stride), 1)
    length = scalar("max", count, 0)
    if known == 1 and _picks_one(start, stop):
        note_short(length)
    return _Run(first, step, length)


def position(index: Term, size: Term, is_known: bool) -> Term:
    """A scalar index as a checked i64."""
    wide = cast(index, I64)
    if is_known and index.type.element.is_signed:
        wide = scalar("select", scalar("lt", wide, 0), scalar("add", wide, size), wide)
    return checked(scalar("inbounds", wide, size), wide, "index {} is out of bounds for size {}", index, size)


def flattened(array: Term) -> Term:
    """All elements as one vector."""
    return viewed(array, [product(sizes(array))]) if array.rank else subscript(array, None)


def _chosen(mask: Term, array: Term) -> Term:
    """The elements where a mask of the same shape holds."""
    pairs = builder().zip([flattened(mask).tree, flattened(array).tree])
    return wrap(builder().filter(lambda pair: pair.parts[0], pairs).parts[1])


def _places(mask: Term) -> list[_Index]:
    """The indices at which a mask holds, with a vector for each axis."""
    shape = sizes(mask)
    grids = [tabulate("indexing", shape, operator.itemgetter(axis)) for axis in range(mask.rank)]
    return [_Index(_chosen(mask, grid), False) for grid in grids]


def subscript(array: Term, key: object) -> Term:
    entries = [entry for item in (key if isinstance(key, tuple) else (key,)) for entry in _entries(item)]
    used = sum(map(_axes_used, entries))
    if used > array.rank:
        count = f"{used} {'index' if used == 1 else 'indices'}"
        fail(f"{array.describe()} has rank {array.rank}, but is given {count}", WeftIndexError)
    if sum(entry is ... for entry in entries) > 1:
        fail("an index can have only one '...'", WeftIndexError)

    indices = [entry for entry in entries if isinstance(entry, _Index)]
    if entries and len(indices) == len(entries):
        if all(each.term.rank == 0 and (not each.is_known or (each.term.number() or 0) >= 0) for each in indices):
            return wrap(builder().index(array.tree, trees([each.term for each in indices])))
        if len(indices) == 1 and indices[0].is_mask and used == array.rank:
            for mine, its in zip(sizes(array), sizes(indices[0].term)):
                same_size(mine, its)
            return _chosen(indices[0].term, array)
    return _general(array, entries, array.rank - used)


def _general(array: Term, entries: Sequence[_Entry], spare_axes: int) -> Term:
    shape = sizes(array)
    picks: list[_Run | _Index | Term] = []  # For each axis of the array. A Term is a checked position.
    axes: list[int | None] = []  # For each axis of the result but the index arrays', the one that it runs along.
    axes_before_indices: list[int] = []
    for entry in entries:
        if isinstance(entry, _Index):
            axes_before_indices.append(len(axes))
            if entry.is_mask:
                for mine, its in zip(shape[len(picks) :], sizes(entry.term)):
                    same_size(mine, its)
                picks += _places(entry.term)
            else:
                picks.append(entry if entry.term.rank else position(entry.term, shape[len(picks)], entry.is_known))
        elif entry is None:
            axes.append(None)
        else:
            for given in [entry] if isinstance(entry, slice) else [slice(None)] * spare_axes:
                axes.append(len(picks))
                picks.append(_run(given, shape[len(picks)]))

    # The axes of index arrays go where those are written if they are side by side, and else first.
    written = [k for k, entry in enumerate(entries) if isinstance(entry, _Index)]
    where = axes_before_indices[0] if written and written[-1] - written[0] < len(written) else 0
    gathers = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, _Index)}
    runs = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, _Run)}
    index_arrays = [pick.term for pick in gathers.values()]
    broadcast = Broadcast([sizes(each) for each in index_arrays])
    counts = [constant(1) if axis is None else runs[axis].length for axis in axes]

    def element(at: list[Term]) -> Term:
        shared = slice(where, where + len(broadcast.shape))
        places = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, Term)}
        for (axis, pick), index in zip(gathers.items(), broadcast.elements_at(index_arrays, at[shared])):
            places[axis] = position(index, shape[axis], pick.is_known)
        for along, counter in zip(axes, at[: shared.start] + at[shared.stop :]):
            if along is not None:
                places[along] = scalar("add", runs[along].first, scalar("mul", counter, runs[along].step))
        return element_at(array, [places[axis] for axis in range(len(picks))])

    return tabulate("indexing", counts[:where] + broadcast.shape + counts[where:], element)


def axis_of(axis: object, rank: int) -> int:
    """An axis that the user names, counted from the first."""
    known = take(axis).number() if isinstance(axis, Placeholder) else axis
    if not isinstance(known, SupportsIndex):
        fail('an axis must be an integer that is known while tracing; to pass one, write @weft.jit(static="axis")')
    number = operator.index(known)
    if not -rank <= number < rank:
        fail(f"an array of rank {rank} has no axis {number}", WeftValueError)
    return number % rank


def axes_of(axes: object, rank: int) -> list[int]:
    numbers = [axis_of(axis, rank) for axis in (axes if isinstance(axes, tuple | list) else [axes])]
    if len(set(numbers)) < len(numbers):
        fail(f"the axes {axes} name one axis twice", WeftValueError)
    return numbers


def permuted(array: Term, axes: Sequence[int]) -> Term:
    """Axis k of the result is `axes[k]` of the array."""
    if list(axes) == list(range(array.rank)):
        return array
    shape = sizes(array)
    return tabulate(
        "transpose",
        [shape[axis] for axis in axes],
        lambda at: element_at(array, [at[axes.index(axis)] for axis in range(array.rank)]),
    )
