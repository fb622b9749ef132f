"""What Weft is raced against: the OpenMP of yardsticks.cpp, OpenBLAS, and NumPy's sort.

`python -m harness.yardsticks PROGRAM ARG...` runs one once, so that its memory can be measured.
"""

import ctypes
import functools
import hashlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .arguments import Arguments, load
from .measure import Array, output_of
from .paths import BENCH, BUILD

Call = Callable[[], Array]

SPIN_DOWN_SECONDS = 0.3  # until the idle threads of a yardstick have stopped spinning


@functools.cache
def library(math: str) -> ctypes.CDLL:
    source = BENCH / "yardsticks.cpp"
    compile_it = ["g++", "-std=c++20", "-O3", "-march=native", "-fopenmp", "-fPIC", math, "-c"]
    # The processor is in the name, so that a build folder that was copied to another machine is not trusted.
    target = output_of(["g++", "-march=native", "-Q", "--help=target"])
    digest = hashlib.sha256(f"{compile_it}{target}{source.read_text()}".encode()).hexdigest()[:16]
    shared = BUILD / "yardsticks" / f"{digest}.so"
    if not shared.exists():
        shared.parent.mkdir(parents=True, exist_ok=True)
        code, partial = shared.with_suffix(".o"), shared.with_suffix(".partial")
        output_of([*compile_it, source, "-o", code])
        # Linked apart, because -ffast-math here would flush the whole process's subnormals to zero.
        output_of(["g++", "-shared", "-fopenmp", code, "-lm", "-o", partial])
        partial.rename(shared)
    return ctypes.CDLL(str(shared))


def to_c(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ctypes.c_void_p)
    return ctypes.c_double(value) if isinstance(value, float) else ctypes.c_int64(value)


def openmp(program: str, inputs: Arguments, out: Array) -> Call:
    function = library("-ffp-contract=off" if program == "quickhull" else "-ffast-math")[program]
    function.restype = ctypes.c_int64
    raw = [to_c(value) for value in (*inputs, out)]

    def call() -> Array:
        length = function(*raw)
        return out[:length] if program in ("quickhull", "positives") else out

    return call


def yardstick(program: str, arguments: Arguments) -> Call:
    """Binds a yardstick to the program's arguments. Every call overwrites the last one's answer."""
    match program, arguments:
        case "gemm", [a, b]:
            product = np.empty_like(a)
            return lambda: np.matmul(a, b, out=product)
        case "ordered", [x]:
            return lambda: np.sort(x)
        case "nbody", [steps, dt, bodies]:
            return openmp(program, [steps, dt, len(bodies), bodies], np.empty((len(bodies), 3)))
        case "multigrid", [cycles, v]:
            return openmp(program, [cycles, len(v), v], np.empty(()))
        case "quickhull", [x, y]:
            return openmp(program, [len(x), x, y], np.empty((len(x) + 2, 2)))
        case "attention", [queries, _, _]:
            return openmp(program, [*queries.shape, *arguments], np.empty_like(queries))
        case "saxpy", [a, x, y]:
            return openmp(program, [a, len(x), x, y], np.empty_like(x))
        case "inner", [x, y]:
            return openmp(program, [len(x), x, y], np.empty((), np.float32))
        case "black_scholes" | "min_plus" | "prefix" | "positives" | "sobel", [first, *_]:
            return openmp(program, [len(first), *arguments], np.empty_like(first))
        case "counts", [x]:
            return openmp(program, [len(x), x], np.empty(256, np.int64))
        case "spmv", [lengths, *_]:
            return openmp(program, [len(lengths), *arguments], np.empty(len(lengths), np.float32))
        case "kmeans_step", [points, centres]:
            return openmp(program, [*points.shape, len(centres), points, centres], np.empty_like(centres))
        case "mandelbrot", [n]:
            return openmp(program, [n], np.empty((n, n), np.int32))
    raise ValueError(f"no yardstick runs {program} on {len(arguments)} arguments")


if __name__ == "__main__":
    yardstick(sys.argv[1], load(sys.argv[2:]))()
