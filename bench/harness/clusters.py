"""Two MPI processes beside two threads, the memory of four processes, and a projection from counted bytes."""

import json
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arguments import Arguments, save, scratch
from .measure import median_round, module_command, output_of
from .paths import BUILD, EXAMPLES
from .section import Settings, Table, megabytes, milliseconds, times
from .weft import Job

# This machine alone, over shared memory.
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader".split()
MPIRUN += "--mca oob_tcp_if_include lo --mca plm_rsh_agent false".split()
STEPS = 10

NODES = 64
NODE_THREADS = 32
BYTES_PER_SECOND = 12.5e9
SECONDS_PER_MESSAGE = 2e-6


@dataclass(frozen=True)
class Program:
    name: str
    file: Path
    arguments: Callable[[int], Arguments]
    size: int
    tolerance: float
    work_power: int  # the work grows as this power of the size
    projected_size: int
    counted_size: int  # small enough for 64 processes on one machine
    bytes_power: int  # the same for the bytes that a process sends


def random(*shape: int, dtype: Any = np.float64) -> Any:
    return np.random.default_rng(1).random(shape, dtype)


def clustered(count: int) -> Arguments:
    centres = 8 * random(16, 8, dtype=np.float32)
    return [random(count, 8, dtype=np.float32) + np.resize(centres, (count, 8)), centres, STEPS]


PROGRAMS = [
    Program("nbody", EXAMPLES / "nbody.weft", lambda n: [STEPS, 1e-5, random(n, 7)], 8192, 1e-9, 2, 2**20, 1024, 1),
    Program("kmeans", EXAMPLES / "placement/kmeans.weft", clustered, 2**21, 1e-3, 1, 2**33, 2**16, 0),
    Program("heat", EXAMPLES / "heat.weft", lambda n: [STEPS, random(n, n)], 4096, 1e-12, 2, 2**17, 512, 1),
]


def job_of(program: Program, size: int, settings: Settings, folder: Path) -> Job:
    return Job(settings.weft, (program.file, "main"), "default", save(program.arguments(size), folder), folder)


def distributed(processes: int, words: list[object]) -> list[object]:
    return [*MPIRUN, "-n", processes, *words, "--distribute", "--threads", 1]


def has_mpi() -> bool:
    return shutil.which("mpirun") is not None and (BUILD / "lib" / "libweft_mpi.so").exists()


def chosen(settings: Settings) -> list[tuple[Program, int]]:
    if not has_mpi():
        print("\nThere is no MPI, so nothing is measured over it.")
        return []
    return [
        (each, each.counted_size if settings.quick else each.size) for each in PROGRAMS if settings.picks(each.name)
    ]


def seconds(words: list[object]) -> float:
    return float(json.loads(output_of(words))["median_s"])


def bench_words(job: Job, settings: Settings) -> list[object]:
    return job.words("bench", "--runs", settings.runs, "--json")


def busiest(job: Job, processes: int, *options: object) -> tuple[float, float]:
    """The bytes and messages of a step: at each place that communicates, those of the process that sends most."""
    report = json.loads(output_of(distributed(processes, job.words("explain", "--json", *options))))
    sent, messages = (sum(each[key] for each in report["communications"]) for key in ("most_bytes", "most_messages"))
    return sent / STEPS, messages / STEPS


def memory_note(job: Job, size: int) -> str:
    alone = job.peak_megabytes()
    words = distributed(4, module_command("peak_child", *job.words("run", "-o", job.folder / "answer.npy")))
    peak = max(map(int, output_of(words).split())) * 1024 / 1e6
    return (
        f"With a side of {size:,}, the heat stencil peaks at {megabytes(alone)} in one process, and at "
        f"{megabytes(peak)} in the largest of four: {peak / alone:.0%}."
    )


def run(settings: Settings) -> Table:
    table = Table("clusters", ["Case", "n", "2 threads", "2 processes", "Their speed", "Bytes a step and process"])
    for program, size in chosen(settings):
        with table.attempt(program.name), scratch() as folder:
            job = job_of(program, size, settings, folder)
            output_of(distributed(2, job.words("run", "-o", folder / "answer.npy")))
            job.check(job.last_answer(), program.tolerance)
            words = bench_words(job, settings)
            threads, processes = median_round(
                [(seconds([*words, "--threads", 2]), seconds(distributed(2, words))) for _ in range(settings.rounds)]
            )
            cells = [milliseconds(threads), milliseconds(processes), times(threads / processes)]
            table.add(program.name, f"{size:,}", *cells, f"{busiest(job, 2)[0]:,.0f}")
            if program.name == "heat":
                table.note(memory_note(job_of(program, 2 * size, settings, folder), 2 * size))
    return table


def project(settings: Settings) -> Table:
    headings = ["Case", "n", "Bytes a step and node", "Messages", "Computing", "Communicating", "Projected speed-up"]
    table = Table("projection", headings)
    nodes = 4 if settings.quick else NODES
    for program, size in chosen(settings):
        with table.attempt(program.name), scratch() as folder:
            words = [*bench_words(job_of(program, size, settings, folder), settings), "--threads", 1]
            one_thread = statistics.median(seconds(words) for _ in range(settings.rounds)) / STEPS
            one_node = one_thread * (program.projected_size / size) ** program.work_power / NODE_THREADS
            small = job_of(program, program.counted_size, settings, folder)
            sent, messages = busiest(small, nodes, "--split-from", program.counted_size)
            sent *= (program.projected_size / program.counted_size) ** program.bytes_power
            computing, talking = one_node / nodes, sent / BYTES_PER_SECOND + messages * SECONDS_PER_MESSAGE
            counts = [f"{amount:,.0f}" for amount in (program.projected_size, sent, messages)]
            speed_up = one_node / (computing + talking)
            table.add(program.name, *counts, milliseconds(computing), milliseconds(talking), f"{speed_up:.1f}x")
    if table.rows:
        table.note(
            f"This is a projection to {nodes} nodes, not a measurement. Bytes and messages were counted with {nodes} "
            "processes on one machine and a small input, and the bytes scaled by n for N-body and heat. Computing is "
            f"one thread's measured time, scaled by the work and shared perfectly among {NODE_THREADS} threads a node. "
            f"A link is taken to carry {BYTES_PER_SECOND / 1e9:g} GB/s and a message to cost "
            f"{SECONDS_PER_MESSAGE * 1e6:g} microseconds, with no overlap, contention or jitter. Times are for a step, "
            "and the speed-up is over one such node."
        )
    return table
