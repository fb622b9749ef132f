"""The variants of each case: which entry point of variants.weft, on which inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import references
from .arguments import Arguments
from .measure import Array


@dataclass(frozen=True)
class Variant:
    """An entry point of variants.weft, named after the program and the suffix, that gives the case's answer."""

    suffix: str
    spelling: str
    adapt: Callable[[Arguments], Arguments] | None = None  # from the case's arguments to its own
    width: int = 1  # the size of its elements, relative to the case's


@dataclass(frozen=True)
class OddSize:
    """The case's own program, at a size just under its own that no vector or tile divides."""

    reference: Callable[..., Array] | None = None  # without one, the yardstick


def widened(arguments: Arguments) -> Arguments:
    return [a.astype(np.float64) if getattr(a, "dtype", None) == np.float32 else a for a in arguments]


def second_transposed(arguments: Arguments) -> Arguments:
    return [arguments[0], arguments[1].T]


def as_rows(arguments: Arguments) -> Arguments:
    """The scalars, and then one array whose columns are the vectors."""
    scalars = [a for a in arguments if np.ndim(a) == 0]
    return [*scalars, np.stack(arguments[len(scalars) :], axis=1)]


F64 = Variant("f64", "f64", widened, width=2)
INDEXED = Variant("indexed", "comprehensions")
MAP = Variant("map", "map")
ROWS = Variant("rows", "one array of rows", as_rows)
B_TRANSPOSED = Variant("b_transposed", "second operand transposed", second_transposed)

VARIANTS: dict[str, list[Variant | OddSize]] = {
    "nbody-10k": [INDEXED, Variant("rows", "rows, not records"), OddSize()],
    "multigrid-256": [Variant("stencil", "stencil"), Variant("indexed", "interpolation by index")],
    "attention-64": [Variant("matmul", "matmul"), INDEXED, F64, OddSize(references.attention)],
    "saxpy": [MAP, ROWS, F64],
    "inner": [Variant("reduce", "reduce of a comprehension"), ROWS, F64],
    "black_scholes": [ROWS, F64],
    "gemm": [
        Variant("matmul", "matmul"),
        Variant("map", "map and dot"),
        Variant("a_transposed", "first operand transposed", lambda operands: [operands[0].T, operands[1]]),
        B_TRANSPOSED,
        Variant("loop", "a sequential loop"),
        Variant("along", "along an axis of all products"),
        F64,
        Variant("flat", "one flat index"),
        Variant("offsets", "operands read at i * n + j"),
        OddSize(references.gemm),
    ],
    "min_plus": [MAP, B_TRANSPOSED, OddSize(references.min_plus)],
    "prefix": [
        Variant("exscan", "exscan, then add"),
        Variant("i64", "i64", lambda arguments: [arguments[0].astype(np.int64)], width=2),
    ],
    "positives": [Variant("indices", "filter indices, then gather"), Variant("flat_map", "flat_map"), F64],
    "counts": [INDEXED, Variant("i32", "i32 indices and counts")],
    "spmv": [Variant("indexed", "a sum for each row"), F64],
    "kmeans_step": [INDEXED, F64],
    "sobel": [Variant("indexed", "clamped indices"), F64, OddSize()],
    "mandelbrot": [MAP, Variant("flat", "one flat index"), Variant("f64", "f64", width=2)],
}
