"""Running an entry point through the `weft` command."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .arguments import Arguments, save
from .cases import Case
from .measure import Array, check, output_of, peak_megabytes


class Timing(NamedTuple):
    seconds: float
    compile_seconds: float


@dataclass(frozen=True)
class Job:
    command: Path
    source: tuple[Path, str]
    math: str
    inputs: list[str]
    folder: Path

    @staticmethod
    def of(command: Path, case: Case, arguments: Arguments, folder: Path) -> "Job":
        return Job(command, case.source, case.math, save(arguments, folder), folder)

    def with_math(self, math: str) -> "Job":
        return replace(self, math=math)

    def words(self, verb: str, *options: object) -> list[object]:
        file, entry = self.source
        program = [file, "--entry", entry, *self.inputs]
        return [self.command, verb, *program, "--device", "cpu", "--math", self.math, *options]

    def check(self, wanted: Array, tolerance: float) -> None:
        output_of(self.words("run", "-o", self.folder / "answer.npy"))
        check(self.last_answer(), wanted, tolerance)

    def peak_megabytes(self) -> float:
        return peak_megabytes(self.words("run", "-o", self.folder / "answer.npy"))

    def last_answer(self) -> Array:
        return np.asarray(np.load(self.folder / "answer.npy"))

    def time(self, runs: int) -> Timing:
        report = json.loads(output_of(self.words("bench", "--runs", runs, "--json")))
        return Timing(report["median_s"], report["compile_s"])
