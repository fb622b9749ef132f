"""`weft run` as a whole process: with an empty kernel cache, and with the kernels of an earlier run."""

import json
import shutil
import statistics
import time
from pathlib import Path

import numpy as np

from .arguments import scratch
from .measure import Array, Failure, check, output_of
from .paths import EXAMPLES
from .section import Settings, Table, milliseconds

MATRIX = np.arange(16).reshape(4, 4)
ROW = np.array([3, -1, 4, -1, 5, -9, 2, 6])

# For an entry point of kernels.weft, its arguments and its result.
PROGRAMS: dict[str, tuple[list[Array], Array]] = {
    "saxpy": ([np.array(2), ROW, ROW], 3 * ROW),
    "inner": ([ROW, ROW], np.array(ROW @ ROW)),
    "positives": ([ROW], ROW[ROW > 0]),
    "gemm": ([MATRIX, MATRIX], MATRIX @ MATRIX),
    "kmeans_step": ([MATRIX, MATRIX[::3]], MATRIX.reshape(2, 2, 4).mean(axis=1)),
}


def measure(name: str, settings: Settings, cache: Path) -> list[str]:
    arguments, wanted = PROGRAMS[name]
    words = [EXAMPLES / "kernels.weft", "--entry", name, "--json", *(json.dumps(each.tolist()) for each in arguments)]
    environment = {"WEFT_CACHE_DIR": str(cache), "WEFT_CACHE_SIZE": ""}

    def seconds() -> float:
        start = time.perf_counter()
        output = output_of([settings.weft, "run", *words], environment)
        elapsed = time.perf_counter() - start
        check(np.array(json.loads(output)), wanted, 1e-6)
        return elapsed

    first, later = [], []
    for _ in range(settings.runs * settings.rounds):
        shutil.rmtree(cache, ignore_errors=True)
        first.append(seconds())
        later.append(seconds())
    report = json.loads(output_of([settings.weft, "explain", *words], environment))
    if report["kernels_compiled"] > 0:
        raise Failure("a later run still compiles")
    return [str(report["kernels_loaded"]), *(milliseconds(statistics.median(each)) for each in (first, later))]


def run(settings: Settings) -> Table:
    table = Table("startup", ["Case", "Kernels", "First run", "Second run"])
    for name in filter(settings.picks, PROGRAMS):
        with table.attempt(name), scratch() as folder:
            table.add(name, *measure(name, settings, folder / "cache"))
    return table
