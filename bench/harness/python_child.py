"""usage: NAME CALLS RUNS. Checks a call's answer, and prints the median seconds that one takes when it is warm."""

import statistics
import sys
import timeit

import numpy as np

import weft

from .measure import check
from .paths import EXAMPLES


def main(name: str, calls: int, runs: int) -> None:
    x, y = np.arange(8, dtype=np.float32), np.ones(8, np.float32)
    saxpy = weft.jit(lambda a, x, y: a * x + y)
    function, call, wanted = {
        "python-call": (saxpy, "f(2.0, x, y)", 2 * x + y),
        "python-call-scalar": (weft.jit(lambda x, y: weft.sum(x * y)), "f(x, y)", x @ y),
        "python-call-keywords": (saxpy, "f(a=2.0, x=x, y=y)", 2 * x + y),
        "python-call-script": (weft.load(EXAMPLES / "kernels.weft").saxpy, "f(2.0, x, y)", 2 * x + y),
    }[name]
    names = {"f": function, "x": x, "y": y}
    check(np.asarray(eval(call, names)), np.asarray(wanted), 0)
    print(statistics.median(timeit.repeat(call, globals=names, number=calls, repeat=runs)) / calls)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
