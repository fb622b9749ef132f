"""What Python would like to know of a value that does not exist yet, and what to write instead."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

from weft._errors import WeftAttributeError
from weft._tracing.boundary import Placeholder, give, operation
from weft._tracing.state import fail
from weft._tracing.terms import constant, element_at, sizes

if TYPE_CHECKING:
    from weft._tracing.value import Value

_NO_TRUTH = """a traced value is not known until the program runs, so Python cannot branch on it. Instead of
  a if c else b, if c: ...    write weft.if_else(c, lambda: a, lambda: b), or weft.where(c, a, b) for each element
  while c: ...                write weft.while_loop(state, condition, body)
  and, or, not, a < x < b     write &, | and ~, as in (a < x) & (x < b)
  min(a, b), max(a, b)        write weft.min(a, b) and weft.max(a, b)
  assert c                    write weft.assert_that(c, "why")
To keep an argument a Python value, with a trace for each, write @weft.jit(static="name")"""

NO_INTEGER = """a traced value is not known until the program runs, so it cannot be a Python integer. Instead of
  for i in range(n): ...      write weft.for_loop(n, state, body), or weft.generate(n, f) for independent trips
  table[i]                    write weft.array(table)[i]
  numpy.arange(n), zeros(n)   write weft.iota(n) and weft.replicate(n, 0.0)
  int(x)                      write weft.i64(x)
To keep an argument a Python value, with a trace for each, write @weft.jit(static="name")"""

_NO_FLOAT = (
    "a traced value is not known until the program runs, so it cannot be a Python float. Instead of math.sqrt(x) and "
    "its like write weft.sqrt(x), and instead of float(x) write weft.f64(x)"
)

_NO_ARRAY = """a traced value is not known until the program runs, so NumPy cannot read it. Instead of
  table[i]                    write weft.array(table)[i]
  numpy.array([x, y])         write weft.array([x, y])
  numpy.arange(n), full(n, x) write weft.iota(n) and weft.replicate(n, x)
  numpy.float32(x)            write weft.f32(x)
  out[i] = x                  write out = weft.update(out, i, x)"""

_INSTEAD = {
    "at": "; write weft.update(x, i, v) or weft.scatter(x, indices, values)",
    "item": "; it has no data until the program runs, so return it",
    "tolist": "; it has no data until the program runs, so return it",
}


class Refusals(Placeholder):
    """A value that is known while tracing, such as the size of `weft.array([x, y])`, does answer."""

    __slots__ = ()

    @operation
    def _number(self, refusal: str) -> int | float:
        number = self._checked().number()
        if number is None:
            fail(refusal)
        return number

    @operation
    def _length(self, refusal: str) -> int:
        term = self._checked()
        if term.rank == 0:
            fail(f"a traced {term.describe()} is no array, so it has no length and no elements")
        length = sizes(term)[0].number()
        if length is None:
            fail(f"the size of a traced array is not known until the program runs, so {refusal}")
        return int(length)

    def __bool__(self) -> bool:
        return bool(self._number(_NO_TRUTH))

    def __index__(self) -> int:
        return self._number(NO_INTEGER)  # type: ignore[return-value]

    def __int__(self) -> int:
        return int(self._number(NO_INTEGER))

    def __float__(self) -> float:
        return float(self._number(_NO_FLOAT))

    def __len__(self) -> int:
        return self._length("len(x) cannot give it; write weft.len(x) or x.shape[0]")

    @operation
    def __iter__(self) -> Iterator[Value]:
        length = self._length(
            "Python cannot iterate over it or unpack it. Write weft.map(f, x), weft.fold(f, state, x) or weft.sum(x) "
            "for a loop, x[0], x[1] for single elements, and weft.unzip(x) for the parts of an array of tuples"
        )
        return iter([give(element_at(self._checked(), [constant(i)])) for i in range(length)])

    def __hash__(self) -> NoReturn:
        self._checked()
        fail("a traced value cannot be the key of a dict or the member of a set; write weft.array(table)[i]")

    def __contains__(self, item: object) -> NoReturn:
        fail("'in' needs a Python bool, but a traced array is not known until the program runs; write weft.any(x == v)")

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        self._checked()
        fail(_NO_ARRAY)

    def __setitem__(self, key: object, item: object) -> NoReturn:
        fail(
            "arrays are immutable, so x[i] = v cannot change one; write x = weft.update(x, i, v), "
            "weft.scatter(x, indices, values) or weft.where(mask, v, x)"
        )

    def __format__(self, specification: str) -> str:
        if specification:
            fail('a traced value has no digits yet; to print it when the program runs write weft.trace("label", x)')
        return repr(self)

    def __getattr__(self, name: str) -> Value:
        if name.startswith("_"):
            raise AttributeError(name)
        advice = f"; write weft.{name}(...)" if hasattr(sys.modules["weft"], name) else _INSTEAD.get(name, "")
        fail(f"a traced {self._checked().describe()} has no attribute '{name}'{advice}", WeftAttributeError)
