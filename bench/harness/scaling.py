"""How time and memory grow when a program is given ten times the work."""

import time
from typing import NamedTuple

from .arguments import scratch
from .cases import Case
from .measure import check, median_seconds
from .section import Settings, Table, megabytes, milliseconds, times
from .weft import Job
from .yardsticks import SPIN_DOWN_SECONDS, yardstick

MOST_RUNS = 3
SMALLER_SIZES = {
    "nbody-10k": 5000,
    "multigrid-256": 128,
    "quickhull-disk": 2 * 10**6,
    "attention-64": 4096,
    "gemm": 1024,
    "positives": 10**7,
    "ordered": 2 * 10**6,
    "kmeans_step": 300_000,
    "sobel": 2560,
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    yardstick_seconds: float


def grown(case: Case) -> Case:
    if case.program == "multigrid":  # whose side is a power of two
        return case.sized(2 * case.n)
    return case.sized(32 * round(case.n * 10 ** (1 / case.power) / 32))  # some yardsticks take only multiples of 32


def cost(case: Case, settings: Settings) -> Cost:
    runs = min(settings.runs, MOST_RUNS)
    arguments = case.arguments()
    theirs = yardstick(case.program, arguments)
    with scratch() as folder:
        job = Job.of(settings.weft, case, arguments, folder)
        peak = job.peak_megabytes()
        check(job.last_answer(), theirs(), case.tolerance)
        their_seconds = median_seconds(theirs, runs)
        time.sleep(SPIN_DOWN_SECONDS)
        return Cost(job.time(runs).seconds, peak, their_seconds)


def run(settings: Settings) -> Table:
    headings = ["Case", "Smaller n", "Larger n", "Work", "Time", "Yardstick's time", "Peak memory"]
    table = Table("scaling", [*headings, "Larger time", "Larger peak"])
    for case in settings.cases(SMALLER_SIZES):
        smaller = case if settings.quick else case.sized(SMALLER_SIZES[case.name])
        larger = grown(smaller)
        with table.attempt(case.name):
            before, after = cost(smaller, settings), cost(larger, settings)
            table.add(
                case.name,
                f"{smaller.n:,}",
                f"{larger.n:,}",
                times(larger.work / smaller.work),
                times(after.seconds / before.seconds),
                times(after.yardstick_seconds / before.yardstick_seconds),
                times(after.megabytes / before.megabytes),
                milliseconds(after.seconds),
                megabytes(after.megabytes),
            )
    return table
