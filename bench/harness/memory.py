"""Peak memory of the two programs that a naive compiler would make too large."""

from . import references
from .arguments import scratch
from .cases import Case
from .measure import check, module_command, peak_megabytes
from .section import Settings, Table, megabytes, times
from .weft import Job
from .yardsticks import yardstick

LONG_SEQUENCE = 32_768
CHECKED_ROWS = 512


def attention(case: Case, settings: Settings, table: Table) -> None:
    queries, keys, values = arguments = case.arguments()
    with scratch() as folder:
        job = Job.of(settings.weft, case, arguments, folder)
        peak = job.peak_megabytes()
        rows = slice(None, None, max(1, case.n // CHECKED_ROWS))
        check(job.last_answer()[rows], references.attention(queries[rows], keys, values), case.tolerance)
    scores = case.n**2 * queries.itemsize / 1e6
    table.add(case.name, f"{case.n:,}", megabytes(peak), megabytes(scores), "all scores at once", times(peak / scores))


def multigrid(case: Case, settings: Settings, table: Table) -> None:
    arguments = case.arguments()
    with scratch() as folder:
        job = Job.of(settings.weft, case, arguments, folder)
        peak = job.peak_megabytes()
        check(job.last_answer(), yardstick(case.program, arguments)(), case.tolerance)
        theirs = peak_megabytes(module_command("yardsticks", case.program, *job.inputs))
    table.add(case.name, f"{case.n:,}", megabytes(peak), megabytes(theirs), "the yardstick", times(peak / theirs))


def run(settings: Settings) -> Table:
    table = Table("memory", ["Case", "n", "Weft's peak", "Beside", "Which is taken by", "Ratio"])
    for case in settings.cases(["attention-64"]):
        with table.attempt(case.name):
            attention(case.sized(1024 if settings.quick else LONG_SEQUENCE), settings, table)
    for case in settings.cases(["multigrid-256"]):
        with table.attempt(case.name):
            multigrid(case, settings, table)
    return table
