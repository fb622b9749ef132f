"""Weft beside the same programs in JAX and Numba."""

import importlib.util
import statistics
import subprocess

import numpy as np

from .arguments import scratch
from .cases import Case
from .measure import Array, Failure, check, module_command, output_of
from .paths import BUILD
from .section import Settings, Table, milliseconds, times
from .weft import Job
from .yardsticks import yardstick

RIVALS = ("JAX", "Numba")
LIMIT_SECONDS = 40
# Both allocate their results afresh in every call. By default glibc hands large blocks back to the kernel, and the
# page faults would then be most of what is timed. One arena, because the others are unmapped when they empty.
ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    "MALLOC_TOP_PAD_": str(2**28),
    "MALLOC_ARENA_MAX": "1",
    "JAX_PLATFORMS": "cpu",
    "NUMBA_CACHE_DIR": str(BUILD / "numba"),
}


def time_rival(rival: str, case: Case, job: Job, wanted: Array, runs: int) -> float | str:
    """Returns its time, or why there is none."""
    answer = job.folder / f"{rival}.npy"
    words = module_command("rival_child", rival.lower(), case.program, runs, answer, *job.inputs)
    try:
        report = output_of(words, ENVIRONMENT, LIMIT_SECONDS).strip()
        if report == "absent":
            return report
        check(np.load(answer), wanted, case.tolerance)
    except subprocess.TimeoutExpired:
        return f"over {LIMIT_SECONDS} s"
    except Failure as failure:
        raise Failure(f"{rival}: {failure}") from None
    return float(report)


def compete(case: Case, rivals: list[str], settings: Settings, table: Table) -> None:
    arguments = case.arguments()
    wanted = yardstick(case.program, arguments)()
    with scratch() as folder:
        job = Job.of(settings.weft, case, arguments, folder)
        job.check(wanted, case.tolerance)
        outcomes = {rival: time_rival(rival, case, job, wanted, settings.runs) for rival in rivals}
        ours = job.time(settings.runs).seconds
    cells = [case.name, milliseconds(ours)]
    for rival, outcome in outcomes.items():
        if isinstance(outcome, str):
            cells += [outcome, ""]
        else:
            table.chart.setdefault(rival, {})[case.name] = outcome / ours
            cells += [milliseconds(outcome), times(outcome / ours)]
    table.add(*cells)


def run(settings: Settings) -> Table:
    rivals = [rival for rival in RIVALS if importlib.util.find_spec(rival.lower())]
    table = Table("rivals", ["Case", "Weft", *(heading for rival in rivals for heading in (rival, f"{rival} / Weft"))])
    if not rivals:
        print("Neither JAX nor Numba is installed. ./dev bench --rivals installs them.")
        return table
    for case in settings.cases():
        with table.attempt(case.name):
            compete(case, rivals, settings, table)
    for rival, ratios in table.chart.items():
        mean = times(statistics.geometric_mean(ratios.values()))
        table.note(f"{rival} takes {mean} Weft's time, as the geometric mean of {len(ratios)} cases.")
    return table
