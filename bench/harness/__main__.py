"""Times Weft beside hand-written code, JAX and Numba. A wrong answer fails the run."""

import argparse
import sys
import time
from pathlib import Path

from . import (
    api,
    clusters,
    docs,
    export,
    files,
    groups,
    machine,
    memory,
    python,
    race,
    rivals,
    scaling,
    startup,
    variants,
)
from .cases import CASES
from .measure import Failure
from .paths import BUILD, DOCS
from .section import ROUNDS, RUNS, Settings

SECTIONS = {
    "race": race.run,
    "variants": variants.run,
    "memory": memory.run,
    "scaling": scaling.run,
    "api": api.run,
    "startup": startup.run,
    "export": export.run,
    "python": python.run,
    "files": files.run,
    "groups": groups.run,
    "clusters": clusters.run,
    "projection": clusters.project,
    "rivals": rivals.run,
}


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"only the rows that start so. The cases are {', '.join(CASES)}")
    add("-s", "--section", action="append", choices=SECTIONS, help="may be repeated (default: all)")
    add("--rivals", action="store_true", help="install JAX and Numba, which are timed wherever they are installed")
    add("--quick", action="store_true", help="tiny inputs, to check the harness: the times mean nothing")
    add("--write-docs", action="store_true", help="rewrite these sections of performance.md, and its chart")
    add("--docs", type=Path, default=DOCS, metavar="FOLDER", help="where performance.md is (default: docs)")
    add("--weft", type=Path, default=BUILD / "bin" / "weft", metavar="FILE", help="the weft command to time")
    add("--runs", type=positive, default=RUNS, metavar="N", help=f"timed runs in a round (default: {RUNS})")
    add("--rounds", type=positive, default=ROUNDS, metavar="N", help=f"default: {ROUNDS}")
    options = parser.parse_intermixed_args()
    if options.write_docs and (options.names or options.quick) and options.docs.resolve() == DOCS:
        parser.error("the project's docs take whole sections at full size; give --docs a copy to try others")
    if options.write_docs and not (options.docs / "performance.md").is_file():
        parser.error(f"there is no performance.md in {options.docs}")
    if not options.weft.is_file():
        parser.error(f"there is no file {options.weft}")
    return options


def main() -> None:
    options = parse()
    settings = Settings(options.weft.resolve(), tuple(options.names), options.quick, options.runs, options.rounds)
    chosen = set(options.section or SECTIONS.keys()) | ({"rivals"} if options.rivals else set())
    rows, failures = 0, []
    for name, run in SECTIONS.items():
        if name not in chosen:
            continue
        start = time.monotonic()
        table = run(settings)
        if not table.rows:
            continue
        print(f"({time.monotonic() - start:.0f} s)", flush=True)
        rows += len(table.rows)
        failures += [f"{case} in {name}" for case in table.failures]
        if options.write_docs:
            docs.write(options.docs, table, machine.describe(name, settings))
    if failures:
        raise Failure(f"these failed: {', '.join(failures)}")
    if rows == 0:
        raise Failure("no case was run; --help lists their names")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"bench: {failure}")
