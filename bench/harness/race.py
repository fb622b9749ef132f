"""Weft against the yardsticks, on the same inputs and in turn."""

import statistics
import time

from .arguments import scratch
from .cases import Case
from .measure import median_round, median_seconds
from .section import Settings, Table, milliseconds, times
from .weft import Job
from .yardsticks import SPIN_DOWN_SECONDS, yardstick


def compete(case: Case, settings: Settings, table: Table) -> float:
    arguments = case.arguments()
    theirs = yardstick(case.program, arguments)
    modes = [case.math, "default"]
    with scratch() as folder:
        job = Job.of(settings.weft, case, arguments, folder)
        wanted = theirs()
        for mode in modes:
            job.with_math(mode).check(wanted, case.tolerance)
        rounds = []
        for _ in range(settings.rounds):
            theirs()
            their_seconds = median_seconds(theirs, settings.runs)
            time.sleep(SPIN_DOWN_SECONDS)
            rounds.append((their_seconds, [job.with_math(mode).time(settings.runs) for mode in modes]))

    their_seconds, our_seconds = median_round([(seconds, ours[0].seconds) for seconds, ours in rounds])
    default_cost = statistics.median(ours[-1].seconds / ours[0].seconds for _, ours in rounds)
    table.add(
        case.name,
        f"{case.n:,}",
        milliseconds(their_seconds),
        milliseconds(our_seconds),
        times(their_seconds / our_seconds),
        times(default_cost),
        milliseconds(statistics.median(ours[0].compile_seconds for _, ours in rounds)),
    )
    return their_seconds / our_seconds


def run(settings: Settings) -> Table:
    table = Table("race", ["Case", "n", "Yardstick", "Weft", "Weft's speed", "Time in default math", "Compile"])
    speeds = {}
    for case in settings.cases():
        with table.attempt(case.name):
            speeds[case.name] = compete(case, settings, table)
    if speeds:
        table.chart["yardstick"] = speeds
        mean, lowest = statistics.geometric_mean(speeds.values()), min(speeds, key=speeds.__getitem__)
        table.note(f"The geometric mean of Weft's speed is {times(mean)}.")
        table.note(f"The lowest is {times(speeds[lowest])}, on {lowest}.")
    return table
