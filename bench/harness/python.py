"""What the Python package costs: a warm call on 8 elements, and its import."""

import statistics
import sys

from .measure import module_command, output_of
from .paths import BENCH, BUILD
from .section import Settings, Table, milliseconds

ENVIRONMENT = {"PYTHONPATH": f"{BENCH}:{BUILD / 'python'}"}
CALLS = {
    "python-call": "`a * x + y`, with an array for a result",
    "python-call-scalar": "`weft.sum(x * y)`, with a number for a result",
    "python-call-keywords": "`a * x + y`, with its arguments by name",
    "python-call-script": "`saxpy` from `weft.load`",
}
IMPORT = "import time; start = time.perf_counter(); import weft; print(time.perf_counter() - start)"


def run(settings: Settings) -> Table:
    table = Table("python", ["Case", "What is timed", "Time"], text_columns=2)
    for name in filter(settings.picks, CALLS):
        with table.attempt(name):
            calls = 100 if settings.quick else 20_000
            seconds = float(output_of(module_command("python_child", name, calls, settings.runs), ENVIRONMENT))
            table.add(name, CALLS[name], f"{seconds * 1e9:,.0f} ns")
    if settings.picks("python-import"):
        with table.attempt("python-import"):
            times = [float(output_of([sys.executable, "-c", IMPORT], ENVIRONMENT)) for _ in range(settings.runs)]
            table.add("python-import", "`import weft` in a new process", milliseconds(statistics.median(times)))
    return table
