"""`python -m harness.rival_child LIBRARY PROGRAM RUNS ANSWER ARG...` times one rival program.

It saves the answer, and prints the median time or "absent".
"""

import importlib
import sys

import numpy as np

from .arguments import load
from .measure import median_seconds

BUDGET_SECONDS = 1.0  # a slow program is timed fewer times


def main(library: str, program: str, runs: str, answer: str, *inputs: str) -> None:
    programs = importlib.import_module(f".programs_{library}", __package__)
    if not hasattr(programs, program):
        print("absent")
        return
    call = programs.bind(getattr(programs, program), load(inputs))
    np.save(answer, np.asarray(call()))
    print(median_seconds(call, int(runs), BUDGET_SECONDS))


if __name__ == "__main__":
    main(*sys.argv[1:])
