"""Checking an answer, timing a call, and running a child process."""

import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .paths import BENCH

Array = NDArray[Any]


class Failure(Exception):
    """A case gave a wrong answer, or none."""


def check(got: Array, wanted: Array, tolerance: float) -> None:
    """The tolerance is on the norm of the difference, relative to the norm of what is wanted."""
    if got.shape != wanted.shape:
        raise Failure(f"the answer has shape {got.shape}, not {wanted.shape}")
    if np.array_equal(got, wanted):
        return
    wanted = wanted.astype(float)
    error, norm = np.linalg.norm(got - wanted), np.linalg.norm(wanted)
    if not error <= tolerance * norm:
        raise Failure(f"the answer is wrong by {error:.2g} in {norm:.2g}")


def median_seconds(call: Callable[[], object], runs: int, budget: float = math.inf) -> float:
    """Of calls that are already warm. It stops early once they have taken `budget` seconds."""
    times: list[float] = []
    while len(times) < runs and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def median_round(rounds: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The pair of times with the median ratio."""
    return sorted(rounds, key=lambda times: times[0] / times[1])[len(rounds) // 2]


def output_of(words: Sequence[object], environment: Mapping[str, str] = {}, limit: float | None = None) -> str:
    """Runs a command, in which this package can be imported. Raises TimeoutExpired after `limit` seconds."""
    try:
        child = subprocess.run(
            [str(word) for word in words],
            env={**os.environ, "PYTHONPATH": str(BENCH), **environment},
            capture_output=True,
            text=True,
            timeout=limit,
        )
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from None
    if child.returncode != 0:
        raise Failure(f"exit status {child.returncode}: {child.stderr.strip()[-1500:]}")
    return child.stdout


def module_command(module: str, *words: object) -> list[object]:
    return [sys.executable, "-m", f"{__package__}.{module}", *words]


def peak_megabytes(words: Sequence[object]) -> float:
    """The largest resident set of a command, in units of 10^6 bytes."""
    return int(output_of(module_command("peak_child", *words))) * 1024 / 1e6
