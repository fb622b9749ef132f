"""The race's programs, and the inputs that they are run on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from .arguments import Arguments
from .paths import EXAMPLES

f32, i32 = np.float32, np.int32


def bodies(rng: Generator, n: int, steps: int) -> Arguments:
    return [steps, 1e-4 / steps, rng.random((n, 7))]


def charges(rng: Generator, n: int) -> Arguments:
    grid = np.zeros((n, n, n))
    grid.put(rng.choice(grid.size, 20, replace=False), [1, -1] * 10)
    return [4, grid]


def square(rng: Generator, n: int) -> Arguments:
    return list(rng.random((2, n)) * 2 - 1)


def disk(rng: Generator, n: int) -> Arguments:
    x, y = square(rng, n)
    return [np.sqrt(abs(x)) * np.cos(np.pi * y), np.sqrt(abs(x)) * np.sin(np.pi * y)]


def parabola(rng: Generator, n: int) -> Arguments:
    """A fiftieth of the points are distinct, and all of those are on the hull."""
    x = np.round(square(rng, n)[0] * (n // 100))
    return [x, x * x]


def tokens(rng: Generator, n: int, d: int) -> Arguments:
    return list(rng.random((3, n, d), f32) - 0.5)


def vectors(rng: Generator, n: int) -> Arguments:
    return list(rng.random((2, n), f32))


def options(rng: Generator, n: int) -> Arguments:
    return [rng.uniform(low, high, n).astype(f32) for low, high in ((5, 30), (1, 100), (0.25, 10))]


def sparse_matrix(rng: Generator, n: int) -> Arguments:
    lengths = rng.geometric(1 / 16, n) - 1
    columns = ((np.repeat(np.arange(n), lengths) + rng.integers(0, 4096, int(lengths.sum()))) % n).astype(i32)
    return [lengths, columns, rng.random(len(columns), f32), rng.random(n, f32)]


def clusters(rng: Generator, n: int) -> Arguments:
    return [rng.random((n, 16), f32), rng.random((32, 16), f32)]


@dataclass(frozen=True)
class Case:
    name: str  # the program, then perhaps a hyphen and a label
    make: Callable[[Generator, int], Arguments]
    n: int
    tolerance: float
    power: int = 1  # the work grows as n to this power

    @property
    def program(self) -> str:
        return self.name.partition("-")[0]

    @property
    def source(self) -> tuple[Path, str]:
        """The file and its entry point."""
        own = EXAMPLES / f"{self.program}.weft"
        return (own, "main") if own.exists() else (EXAMPLES / "kernels.weft", self.program)

    @property
    def math(self) -> str:
        """The mode that matches the yardstick's. A hull is exact only if every height rounds the same way."""
        return "strict" if self.program == "quickhull" else "fast"

    @property
    def work(self) -> int:
        return int(self.n**self.power)

    def arguments(self) -> list[Any]:
        return list(self.make(np.random.default_rng(1), self.n))

    def sized(self, n: int) -> "Case":
        return replace(self, n=n)

    def shrunk(self) -> "Case":
        """At a size that takes no time, and that every yardstick accepts."""
        return self.sized({1: 2**14, 2: 128, 3: 32}[self.power])


CASES = {
    case.name: case
    for case in (
        Case("nbody-1k", lambda rng, n: bodies(rng, n, steps=100), 1000, 1e-9, power=2),
        Case("nbody-10k", lambda rng, n: bodies(rng, n, steps=1), 10_000, 1e-9, power=2),
        Case("multigrid-256", charges, 256, 1e-8, power=3),
        Case("quickhull-square", square, 10**7, 0),
        Case("quickhull-disk", disk, 10**7, 0),
        Case("quickhull-parabola", parabola, 10**7, 0),
        Case("attention-64", lambda rng, n: tokens(rng, n, d=64), 8192, 1e-3, power=2),
        Case("attention-128", lambda rng, n: tokens(rng, n, d=128), 4096, 1e-3, power=2),
        Case("saxpy", lambda rng, n: [1.5, *vectors(rng, n)], 2**25, 1e-6),
        Case("inner", vectors, 2**25, 1e-5),
        Case("black_scholes", options, 2**22, 1e-5),
        Case("gemm", lambda rng, n: list(rng.random((2, n, n), f32)), 1024, 1e-5, power=3),
        Case("min_plus", lambda rng, n: list(rng.integers(0, 10**6, (2, n, n), i32)), 1024, 0, power=3),
        Case("prefix", lambda rng, n: [rng.integers(0, 50, n, i32)], 2**25, 0),
        Case("positives", lambda rng, n: [rng.random(n, f32) - 0.5], 2**25, 0),
        Case("counts", lambda rng, n: [rng.integers(0, 256, n, np.uint8)], 2**25, 0),
        Case("ordered", lambda rng, n: [rng.random(n, f32)], 2**24, 0),
        Case("spmv", sparse_matrix, 2**20, 1e-5),
        Case("kmeans_step", clusters, 10**6, 1e-3),
        Case("sobel", lambda rng, n: [rng.random((n, n), f32)], 4096, 1e-5, power=2),
        Case("mandelbrot", lambda _, n: [n], 2048, 2e-2, power=2),  # rounding moves points on the boundary
    )
}
