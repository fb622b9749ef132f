"""Exported libraries beside the JIT, on the same inputs and in turn."""

import json
import statistics
import time

import numpy as np

from .arguments import scratch
from .cases import Case
from .measure import Failure, median_round, module_command, output_of
from .section import Settings, Table, milliseconds, times
from .weft import Job

NAMES = ["nbody-1k", "multigrid-256", "quickhull-disk", "attention-64", "saxpy", "black_scholes", "gemm", "positives"]


def compete(case: Case, settings: Settings, table: Table) -> float:
    file, entry = case.source
    with scratch() as folder:
        job = Job.of(settings.weft, case, case.arguments(), folder)
        start = time.perf_counter()
        options = ["--entry", entry, "--math", case.math, "--device", "cpu", "--name", "case", "-o", folder]
        output_of([settings.weft, "export", file, *options])
        export_seconds = time.perf_counter() - start

        child = module_command("export_child", folder, entry, settings.runs, *job.inputs)
        quiet = {"OPENBLAS_NUM_THREADS": "1"}  # or NumPy's idle threads would spin beside the library's
        rounds = [
            (job.time(settings.runs).seconds, json.loads(output_of(child, quiet))) for _ in range(settings.rounds)
        ]
        exported = job.last_answer()
        output_of(job.words("run", "-o", folder / "answer.npy"))
        if not np.array_equal(exported, job.last_answer()):
            raise Failure("the export's answer differs from the JIT's")
        size = (folder / "libcase.so").stat().st_size

    jit, library = median_round(rounds)
    cells = [milliseconds(jit), milliseconds(library), times(library / jit)]
    table.add(case.name, *cells, f"{size / 1e6:.1f} MB", f"{export_seconds:.1f} s")
    return library / jit


def run(settings: Settings) -> Table:
    table = Table("export", ["Case", "JIT", "Exported", "Exported time", "Library", "Time to export"])
    ratios = []
    for case in settings.cases(NAMES):
        with table.attempt(case.name):
            ratios.append(compete(case, settings, table))
    if ratios:
        table.note(f"In the geometric mean, exported code takes {times(statistics.geometric_mean(ratios))} as long.")
    return table
