"""`FOLDER ENTRY RUNS ARG...` times an export named "case". It prints the seconds, and saves the answer beside it."""

import ctypes
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .arguments import load
from .measure import Array


def c_type(name: str) -> Any:
    return getattr(ctypes, f"c_{name.removesuffix('_t')}")


def aligned(array: Array) -> Array:
    """At the start of a huge page, as the `weft` command has its inputs."""
    page = 2 << 20
    room = np.empty(array.nbytes + 2 * page, np.uint8)
    copy: Array = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % page)
    copy[...] = array
    return copy


def main(folder: Path, entry: str, runs: int, words: list[str]) -> None:
    library = ctypes.CDLL(str(folder / "libcase.so"))
    library.case_last_error.restype = ctypes.c_char_p
    prototype = (folder / "case.h").read_text().split(f" case_{entry}(")[1].split(")")[0]
    # The header has a line for the context, for each argument and for the result.
    *inputs, (result_type, *result_sizes) = (
        re.findall(r"(\w+)\** \w+(?:,|$)", line) for line in prototype.split("\n")[2:]
    )

    arguments: list[object] = []
    values = [aligned(value) if isinstance(value, np.ndarray) else value for value in load(words)]
    for (name, *sizes), value in zip(inputs, values, strict=True):
        arguments += (
            [ctypes.c_void_p(value.ctypes.data), *map(ctypes.c_int64, value.shape)] if sizes else [c_type(name)(value)]
        )
    shape = [ctypes.c_int64() for _ in result_sizes]
    result = (ctypes.POINTER(c_type(result_type)) if shape else c_type(result_type))()
    arguments += map(ctypes.byref, [result, *shape])

    function, times = library[f"case_{entry}"], []
    for _ in range(runs + 1):
        library.case_free(result if shape else None)
        start = time.perf_counter()
        status = function(None, *arguments)
        times.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(library.case_last_error().decode())
    answer = np.ctypeslib.as_array(result, [size.value for size in shape]) if shape else np.array(result)
    np.save(folder / "answer.npy", answer)
    print(statistics.median(times[1:]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4:])
