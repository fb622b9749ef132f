"""What a section of the benchmark is given, and the table that it fills."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .cases import CASES, Case
from .measure import Failure

RUNS = 5
ROUNDS = 3


@dataclass(frozen=True)
class Settings:
    weft: Path
    names: tuple[str, ...]
    quick: bool
    runs: int
    rounds: int

    def unusual_options(self) -> str:
        """The options that would give these settings again."""
        words = [*self.names, "--quick" if self.quick else ""]
        words += [f"--runs {self.runs}" if self.runs != RUNS else ""]
        words += [f"--rounds {self.rounds}" if self.rounds != ROUNDS else ""]
        return "".join(f" {word}" for word in words if word)

    def picks(self, name: str) -> bool:
        return not self.names or name.startswith(self.names)

    def case(self, name: str) -> Case:
        return CASES[name].shrunk() if self.quick else CASES[name]

    def cases(self, names: Iterable[str] = CASES) -> list[Case]:
        return [self.case(name) for name in names if self.picks(name)]


@dataclass
class Table:
    """Prints its rows as they arrive."""

    title: str
    headings: Sequence[str]
    text_columns: int = 1  # the others hold numbers
    rows: list[Sequence[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    chart: dict[str, dict[str, float]] = field(default_factory=dict)  # by rival and case, its time over Weft's

    def add(self, *cells: str) -> None:
        if not self.rows:
            print(f"\n== {self.title}")
            self._print(self.headings)
        self.rows.append([*cells, *[""] * (len(self.headings) - len(cells))])
        self._print(cells)

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)
        print(sentence, flush=True)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A failure inside becomes a row, and the other cases still run."""
        try:
            yield
        except Failure as failure:
            self.failures.append(name)
            self.add(name, "failed")
            print(f"{name}: {failure}", file=sys.stderr, flush=True)

    def markdown(self) -> str:
        rule = ["---" if column < self.text_columns else "--:" for column in range(len(self.headings))]
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.headings, rule, *self.rows))

    def _print(self, cells: Sequence[str]) -> None:
        padded = (
            cell.ljust(28) if column < self.text_columns else cell.rjust(max(len(heading), 10))
            for column, (cell, heading) in enumerate(zip(cells, self.headings))
        )
        print("  ".join(padded).rstrip(), flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.01 else 2}f} ms"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def megabytes(amount: float) -> str:
    return f"{amount:,.0f} MB"
